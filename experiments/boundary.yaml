question: Why is a local line better than a local mean at the edge of the data?
h: sin(2*x)
inputs: grid
N: 100
learner: local
grid: 0.1
engine: integrated
sweep:
  learner.degree: [0, 1]
  test.at: [0, 0.025, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3]
