# @package _global_
# The cubic smoothing spline, for one input.
learner:
  kind: smoothing_spline
grid: exp(linspace(-12,0,49))
