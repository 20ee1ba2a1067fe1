question: Does cross-validation estimate the loss of my own fit, or the mean loss of the method?
h: linear
inputs: {kind: normal, dim: 10}
noise.sd: 1
basis: linear
learner: least_squares
metrics: [kfold, loo, validation]
L: 2000
plot.terms: [expected_loss, kfold, loo, train_error]
sweep:
  N: [30, 45, 70, 100, 150]
