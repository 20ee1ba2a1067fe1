name: stored
question: null
loss: brier
N: 45
L: 8
grid:
- 1
- 3
rtol: null
seed: 0
replay: null
metrics: null
n_jobs: 1
cluster: null
out: null
figures: false
plot:
  at: null
  terms: null
learner:
  kind: tuned
  of: tree
  by: kfold
  folds: 5
  estimator: sklearn.tree.DecisionTreeClassifier
  param: max_depth
data:
  kind: table
  path: rows.csv
  target: t
  test_path: null
  test_size: null
  sampling: disjoint
  group: firm
  stratify: false
  missing: error
  na: []
  text: auto
  categorical: []
  ignore: []
  separator: null
  decimal: null
  encoding: null
  header: null
