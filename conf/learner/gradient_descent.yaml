# @package _global_
# Gradient descent from zero, stopped after a number of steps.
learner:
  kind: gradient_descent
  rate: null # half the largest stable rate of each dataset
grid: unique(round(logspace(0,4,41)))
