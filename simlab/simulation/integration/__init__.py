"""Quadrature: the nodes on which a simulated problem is integrated."""
