question: Does a wider network have more variance?
learner: network
inputs: {kind: stratified, low: -1, high: 1}
h: sin(pi*x) + x^2
grid: 1000
L: 200
sweep:
  learner.width: [1, 2, 4, 8, 16, 32, 64]
