name: stored
question: null
h: sigmoid(6*x-3)
loss: zero_one
N: 25
L: 4
grid: 3
engine: monte_carlo
rtol: null
seed: 0
nodes: 64
replay: null
metrics: null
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
learner:
  kind: knn
  estimator: sklearn.neighbors.KNeighborsClassifier
  param: n_neighbors
data:
  kind: simulated
