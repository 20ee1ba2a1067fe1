"""Results in memory and on disk. Nothing here runs code that a config names."""
