# Independent normal points.
kind: normal
mean: 0.0
sd: 1.0
low: null # where the basis is laid out; mean - 3 sd by default
high: null
dim: 1
