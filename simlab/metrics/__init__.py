"""Metrics: everything that is measured on a dataset, and how its mean becomes a term."""
