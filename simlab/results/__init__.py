"""Finished runs, and their comparison."""
