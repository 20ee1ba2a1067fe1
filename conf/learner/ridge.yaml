# @package _global_
# Least squares with the penalty lambda on the squared weights.
learner:
  kind: ridge
  penalize_intercept: false
  scaling: sum # or mean, of the squared errors
grid: exp(linspace(-3,3,61))
