# @package _global_
# Any learner, with its grid value picked on each dataset.
learner:
  kind: tuned
  of: ridge # it brings its own keys and its grid
  by: null # loo, gcv, evidence or kfold; by default loo where that has a closed form, else kfold
  folds: 5 # for kfold
