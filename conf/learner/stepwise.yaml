# @package _global_
# Least squares on basis functions that are chosen one at a time.
learner:
  kind: stepwise
grid: arange(0,11)
