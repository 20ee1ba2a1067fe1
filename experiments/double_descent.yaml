question: Why does the loss peak where the weights just match the points, and then fall again?
h: sin(pi*x1) + x2*x3
inputs:
  dim: 4
N: 40
L: 400
noise:
  sd: 0.2
basis: random_relu
grid: 1e-4
engine: integrated
sweep:
  basis.M: [6, 8, 12, 17, 23, 29, 34, 38, 42, 46, 52, 60, 75, 100, 150, 250, 400]
