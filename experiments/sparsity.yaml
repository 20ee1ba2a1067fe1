question: When does the lasso beat ridge?
h: {kind: linear, norm: 1}
inputs: {kind: normal, dim: 40, cov: 0.35^abs(i-j)}
N: 50
L: 100
basis: {kind: linear, intercept: false}
lambda: geomspace(0.3,1000,19)
sweep:
  - {name: 3 true weights, h.w: j<=3, learner: [ridge, lasso], noise.snr: &ratios [0.25, 1, 4, 16]}
  - {name: 40 equal weights, h.w: 1, learner: [ridge, lasso], noise.snr: *ratios}
