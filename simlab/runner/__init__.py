"""Carrying out experiments: workers, checkpoints and folders."""
