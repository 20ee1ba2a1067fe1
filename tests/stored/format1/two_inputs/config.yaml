name: stored
question: null
h: x1*x2
loss: squared
N: 25
L: 4
engine: monte_carlo
rtol: null
seed: 0
nodes: null
replay: null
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
  dim: 2
noise:
  kind: gaussian
  sd: 0.3
  beta: null
basis:
  kind: linear
  M: null
learner:
  kind: least_squares
  penalize_intercept: false
data:
  kind: simulated
