# @package _global_
# Any scikit-learn regressor, by import path.
learner:
  kind: sklearn
  estimator: null
  param: null # the parameter that the grid sets
  params: {}
grid: null
