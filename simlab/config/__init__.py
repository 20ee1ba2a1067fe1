"""From words, files and keywords to validated experiments."""
