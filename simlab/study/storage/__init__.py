"""Runs on disk: files, folders, locks and checkpoints. Nothing here runs a config's code."""
