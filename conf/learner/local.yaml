# @package _global_
# A polynomial fitted about each x, with Gaussian weights.
learner:
  kind: local
  degree: 1 # 0 is Nadaraya-Watson
grid: geomspace(0.04,0.64,13)
