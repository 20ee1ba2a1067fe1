# @package _global_
# k nearest neighbours.
learner:
  kind: knn
  estimator: sklearn.neighbors.KNeighborsRegressor
  param: n_neighbors
  params: {}
grid: arange(1,11)
