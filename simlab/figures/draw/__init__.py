"""The functions that draw each kind of figure. Each takes a canvas and a result."""
