"""Engines choose the datasets of each draw, and run the metrics on their fits."""
