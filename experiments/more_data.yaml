question: Can more data make the loss worse, and does the right λ prevent that?
h: {kind: linear, norm: 1}
inputs: {kind: normal, dim: 40}
noise.sd: 0.5
basis: {kind: linear, intercept: false}
lambda: logspace(-2,3,16)
L: 200
engine: integrated
sweep:
  N: [10, 18, 25, 30, 35, 40, 45, 50, 60, 75, 100]
