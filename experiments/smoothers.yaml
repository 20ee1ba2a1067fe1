question: At the same degrees of freedom, which smoother learns a sine best?
inputs: stratified
N: 40
L: 200
engine: integrated
sweep:
  learner: [kernel_ridge, smoothing_spline, local, knn]
