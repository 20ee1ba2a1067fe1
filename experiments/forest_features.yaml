question: What does a forest gain by letting each split see only some of the inputs?
h: friedman1
inputs.dim: 10
noise.sd: 5
N: 100
L: 60
nodes: 1024
learner: {kind: forest, param: max_features, params: {n_estimators: 30, max_depth: 5}}
grid: [1, 2, 3, 5, 7, 10]
plot.terms: [bias2, variance, excess_loss]
