"""A study from its settings to its folder: the config, the jobs and what they store."""
