# @package _global_
# Any learner, with its grid value picked on each dataset.
learner:
  kind: tuned
  of: ridge # it brings its own keys and its grid
  by: null # the criterion; by default loo where a simulation has a closed form, else kfold
  rule: min # or one_se
  folds: 5 # for kfold
  validation_size: null # for validation; N by default
