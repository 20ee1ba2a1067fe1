"""The interactive page on which a reader moves the swept keys, and draws new datasets."""
