# @package _global_
# The posterior mean of a Gaussian process, along its length scale.
learner:
  kind: gp
  kernel: rbf # or matern12, matern32, matern52
  amplitude: 1.0
  noise_sd: null # the true noise
grid: geomspace(0.03,1,13)
