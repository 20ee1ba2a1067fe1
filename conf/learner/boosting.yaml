# @package _global_
# Gradient-boosted stumps.
learner:
  kind: boosting
  estimator: sklearn.ensemble.GradientBoostingRegressor
  param: n_estimators
  params:
    max_depth: 1
grid: [3, 10, 30, 100]
