name: stored
question: null
loss: squared
N: 15
L: 4
grid: 2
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
  kind: tree
  estimator: sklearn.tree.DecisionTreeRegressor
  param: max_depth
data:
  kind: table
  path: rows.csv
  target: t
  test_path: null
  test_size: null
  sampling: disjoint
  missing: error
  text: auto
  categorical: []
  ignore: []
  separator: null
  decimal: null
  encoding: null
