# @package _global_
# Least squares on the best subset of up to 20 basis functions.
learner:
  kind: best_subset
grid: arange(0,11)
