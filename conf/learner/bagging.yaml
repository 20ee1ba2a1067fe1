# @package _global_
# Bagged full trees.
learner:
  kind: bagging
  estimator: sklearn.ensemble.BaggingRegressor
  param: n_estimators
  params: {}
grid: [1, 3, 10]
