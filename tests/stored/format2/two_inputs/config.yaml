name: stored
question: null
h: x1*x2
loss: squared
N: 25
L: 4
grid:
- 0.1
engine: monte_carlo
rtol: null
seed: 0
nodes: 256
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
  kind: ridge
  penalize_intercept: false
  scaling: sum
data:
  kind: simulated
