question: How much of a full tree's variance do ten bagged trees remove?
h: exp(-x^2) + 1.5*exp(-(x - 2)^2)
inputs:
  low: -5
  high: 5
N: 50
L: 500
noise:
  sd: 0.1
sweep:
  - {name: one tree, learner: sklearn.tree.DecisionTreeRegressor}
  - {name: ten bagged trees, learner: bagging, grid: 10}
