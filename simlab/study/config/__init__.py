"""From words, files and keywords to a plan of checked jobs."""
