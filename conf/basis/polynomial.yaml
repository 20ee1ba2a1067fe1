# Raw powers of x; degree d is M = d + 1.
kind: polynomial
M: 10
