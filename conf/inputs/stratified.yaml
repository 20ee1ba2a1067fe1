# One uniform point in each of N equal cells.
kind: stratified
low: 0.0
high: 1.0
dim: 1
