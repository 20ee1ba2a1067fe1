# Polynomials that are orthonormal on the interval.
kind: legendre
M: 10
