question: How does least squares of minimum norm fare as the inputs outnumber the points?
h: {kind: linear, norm: 1}
inputs: normal
N: 60
L: 200
noise: {snr: 4}
basis: {kind: linear, intercept: false}
learner: least_squares
engine: integrated
sweep:
  inputs.dim: [6, 12, 20, 30, 40, 48, 75, 90, 120, 180, 300, 600]
