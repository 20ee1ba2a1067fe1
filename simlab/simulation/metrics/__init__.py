"""The metrics that need the true function."""
