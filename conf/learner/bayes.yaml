# @package _global_
# The posterior mean under a normal prior of precision alpha.
learner:
  kind: bayes
grid: exp(linspace(-1,5,61))
