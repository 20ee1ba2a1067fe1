# @package _global_
# A neural network with one hidden layer.
learner:
  kind: mlp
  estimator: sklearn.neural_network.MLPRegressor
  param: alpha
  params:
    hidden_layer_sizes: [16]
    activation: tanh
    solver: lbfgs
    max_iter: 500
grid: logspace(-4,0,5)
