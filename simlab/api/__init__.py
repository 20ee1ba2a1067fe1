"""simlab from Python: the public functions, and the results that they return."""
