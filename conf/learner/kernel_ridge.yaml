# @package _global_
# Ridge regression with a kernel.
learner:
  kind: kernel_ridge
  kernel: rbf # or matern12, matern32, matern52
  s: 0.2 # the length scale
grid: exp(linspace(-7,3,41))
