question: Given two points of a sine, is a line or a constant the better model?
h: sin(pi*x)
inputs:
  low: -1
N: 2
L: 100000
noise:
  sd: 0
basis: polynomial
learner: least_squares
sweep:
  - {name: constant, basis.M: 1}
  - {name: line, basis.M: 2}
