# Independent uniform points.
kind: uniform
low: 0.0
high: 1.0
dim: 1
