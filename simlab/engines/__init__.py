"""Engines choose the draws, and measure the fits to them."""
