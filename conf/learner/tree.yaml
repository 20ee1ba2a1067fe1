# @package _global_
# A regression tree.
learner:
  kind: tree
  estimator: sklearn.tree.DecisionTreeRegressor
  param: max_depth
  params: {}
grid: arange(1,9)
