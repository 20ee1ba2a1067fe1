question: How much of the loss is the basis's fault, and how much the data's?
h: runge
inputs:
  kind: stratified
  low: -1
N: 100
noise:
  sd: 0.1
basis: legendre
learner: least_squares
engine: integrated
sweep:
  basis.M: range(1,24,2)
plot:
  terms: [structural_error, estimation_error, excess_loss]
