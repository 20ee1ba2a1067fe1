# Normal points, with any covariance.
kind: normal
mean: 0.0
sd: 1.0
cov: null # a formula in i, j and d, or a CSV file; times sd²
low: null # where the basis is laid out; mean - 3 sd by default
high: null
dim: 1
