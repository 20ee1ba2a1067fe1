"""Figures. Importing this package loads matplotlib and seaborn, so it is done on demand."""
