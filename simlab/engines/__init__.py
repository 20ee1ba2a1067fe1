"""Engines turn fits into moments that can be merged, and moments into terms."""
