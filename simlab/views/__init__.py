"""Stored results as text, figures and reports. Nothing here simulates."""
