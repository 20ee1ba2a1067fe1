# @package _global_
# A random forest.
learner:
  kind: forest
  estimator: sklearn.ensemble.RandomForestRegressor
  param: max_depth
  params:
    n_estimators: 20
grid: [1, 2, 4, 8]
