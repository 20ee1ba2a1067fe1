# @package _global_
# Ridge with lambda picked from the grid on each dataset.
learner:
  kind: tuned
  by: loo # or gcv, kfold, evidence
  folds: 5 # for kfold
  penalize_intercept: false
  scaling: sum
grid: exp(linspace(-3,3,61))
