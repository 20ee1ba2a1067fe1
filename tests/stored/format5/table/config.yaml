name: stored
question: null
loss: brier
N: 45
L: 16
grid:
- 1
- 2
rtol: null
seed: 0
replay: null
metrics:
- accuracy
n_jobs: 1
cluster: null
out: null
figures: false
plot:
  at: null
  terms: null
learner:
  kind: tree
  estimator: sklearn.tree.DecisionTreeClassifier
  param: max_depth
data:
  kind: table
  path: rows.csv
  target: t
  folds: 4
  test_size: null
  test_path: null
  sampling: disjoint
  group: null
  time: null
  gap: 0
  copies: auto
  weight: null
  rank_by: all_rows_loss
  stratify: false
  missing: error
  na: []
  text: auto
  categorical: []
  ignore: []
  segments: []
  positive: null
  separator: null
  decimal: null
  encoding: null
  header: null
