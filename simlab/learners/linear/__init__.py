"""Linear models on a basis: y(x) = wᵀφ(x)."""
