# @package _global_
# Ridge, or a smoother, with its grid value picked on each dataset.
learner:
  kind: tuned
  of: null # ridge; or a smoother, such as kernel_ridge, with its own keys
  by: loo # or gcv, kfold, evidence
  folds: 5 # for kfold
  penalize_intercept: false
  scaling: sum
grid: exp(linspace(-3,3,61))
