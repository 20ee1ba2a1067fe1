question: Does the best subset beat the lasso, if each is tuned on a validation set?
h: {kind: linear, w: j<=4}
inputs: {kind: normal, dim: 12, cov: 0.35^abs(i-j)}
basis: linear
N: 70
L: 200
learner: {kind: tuned, by: validation}
sweep:
  - {name: best subset, learner.of: best_subset, grid: range(13), noise.snr: &ratios [0.25, 0.5, 1, 2, 4, 8]}
  - {name: lasso, learner.of: lasso, grid: "geomspace(0.03,1000,40)", noise.snr: *ratios}
