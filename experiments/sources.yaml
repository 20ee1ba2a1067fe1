question: Where does the variance of a random-feature model come from?
h: {kind: linear, norm: 1}
inputs: {kind: normal, dim: 8}
N: 30
L: 400
noise: {snr: 4}
basis: {kind: random_relu, redraw: true}
lambda: 0.003
engine: crossed
nodes: 1024
sweep:
  basis.M: [4, 8, 14, 22, 30, 40, 60, 120]
