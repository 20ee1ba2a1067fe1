question: Which polynomial is best beyond the data?
h: sin(pi*x/2)
inputs: grid
test: {low: 1, high: 1.5}
noise: {sd: 0.05}
basis: polynomial
learner: least_squares
engine: integrated
sweep:
  degree: range(6)
