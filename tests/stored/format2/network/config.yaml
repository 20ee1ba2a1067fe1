name: stored
question: null
h: sin(2*pi*x)
loss: squared
N: 25
L: 4
grid: 3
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
  dim: 1
noise:
  kind: gaussian
  sd: 0.3
  beta: null
learner:
  kind: network
  width: 2
  depth: null
  activation: tanh
  optimizer: adam
  rate: 0.01
  weight_decay: 0.0
  device: cpu
  module: null
data:
  kind: simulated
