# The same evenly spaced points, ends included, in every dataset.
kind: grid
low: 0.0
high: 1.0
dim: 1
