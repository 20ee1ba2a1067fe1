# @package _global_
# Least squares on the leading principal components of the basis.
learner:
  kind: pcr
grid: arange(0,16)
