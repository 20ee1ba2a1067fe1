# @package _global_
# Least squares with the penalty lambda on the absolute weights.
learner:
  kind: lasso
grid: exp(linspace(-3,2,21))
