name: stored
question: null
h: x1
loss: brier
N: 25
L: 4
grid: 2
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
  dim: 2
learner:
  kind: tree
  estimator: sklearn.tree.DecisionTreeClassifier
  param: max_depth
data:
  kind: simulated
