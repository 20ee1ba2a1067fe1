question: How fast does a local line converge, if its bandwidth shrinks as N^(-1/5)?
learner: local
grid: 0.11*N^(-1/5)
inputs: stratified
engine: integrated
L: 30
sweep:
  N: [50, 100, 200, 400, 800]
