name: stored
question: null
h: linear
loss: squared
N: 25
L: 24
grid: 1
engine: crossed
rtol: null
seed: 0
nodes: null
replay: null
test:
  mean: 1
n_jobs: 1
cluster: null
out: null
figures: false
plot:
  at: null
  terms: null
inputs:
  kind: normal
  mean: 0.0
  sd: 1.0
  cov: 0.5^abs(i-j)
  low: null
  high: null
  dim: 3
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
