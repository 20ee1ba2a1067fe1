name: stored
question: null
loss: brier
N: 45
L: 8
grid: 5
rtol: null
seed: 0
replay: null
n_jobs: 1
cluster: null
out: null
figures: false
plot:
  at: null
  terms: null
learner:
  kind: knn
  estimator: sklearn.neighbors.KNeighborsClassifier
  param: n_neighbors
data:
  kind: table
  path: rows.csv
  target: t
  test_path: null
  test_size: null
  sampling: disjoint
  group: firm
  stratify: true
  missing: error
  text: auto
  categorical: []
  ignore: []
  separator: null
  decimal: null
  encoding: null
