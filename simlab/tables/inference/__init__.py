"""The errors that come from a table being one sample, on plain arrays."""
