"""Users' own code: how it is named, imported and told from an earlier version of itself."""
