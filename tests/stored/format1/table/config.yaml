name: stored
question: null
loss: squared
N: 7
L: 4
grid:
- 0.1
- 1
rtol: null
seed: 0
replay: null
n_jobs: -1
cluster: null
out: null
figures: false
plot:
  at: null
  terms: null
basis:
  kind: linear
  M: null
learner:
  kind: ridge
  penalize_intercept: false
  scaling: sum
data:
  kind: table
  path: <Python object table>
  target: null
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
