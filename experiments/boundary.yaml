question: Why is a local line better than a local mean at the edge of the data?
h: sin(2*x)
inputs: grid
N: 100
learner: local
grid: 0.1
engine: integrated
sweep:
  learner.degree: [0, 1]
  test.at: linspace(0,0.3,13)
