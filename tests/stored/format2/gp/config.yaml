name: stored
question: null
h: sin(2*pi*x)
loss: squared
N: 25
L: 4
grid: 0.2
engine: monte_carlo
rtol: null
seed: 0
nodes: 128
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
  kind: gp
  kernel: rbf
  amplitude: 1.0
  noise_sd: null
data:
  kind: simulated
