name: stored
question: null
h: sin(2*pi*x)
basis:
  intercept: true
  kind: gaussian
  M: 4
  s: null
loss: squared
N: 25
L: 24
grid:
- 0.1
- 1
engine: monte_carlo
rtol: null
seed: 0
nodes: null
replay: null
metrics:
- kfold
folds: 5
n_jobs: 1
cluster: null
out: null
figures: false
plot:
  at: null
  terms: null
inputs:
  kind: uniform
  low: 0.0
  high: 1.0
  dim: 1
noise:
  kind: gaussian
  sd: 0.3
  beta: null
  snr: null
learner:
  kind: ridge
  penalize_intercept: false
  scaling: sum
data:
  kind: simulated
