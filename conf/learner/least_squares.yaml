# @package _global_
# Maximum likelihood; the minimum-norm solution where it is not unique.
learner:
  kind: least_squares
  penalize_intercept: false # whether w0 counts in that norm
grid: null
