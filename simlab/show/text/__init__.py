"""Stored results in words: labels, findings, tables and the summary on the screen."""
