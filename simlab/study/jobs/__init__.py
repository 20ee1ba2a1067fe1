"""A plan carried out: by workers here, on a cluster, or through a launcher."""
