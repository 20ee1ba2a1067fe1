question: With 13 weights and its best λ, which basis learns a sine best?
inputs: stratified
engine: integrated
basis:
  M: 13
grid: exp(linspace(-9,4,53))
sweep:
  basis: [gaussian, sigmoid, spline, legendre, fourier, wavelet]
