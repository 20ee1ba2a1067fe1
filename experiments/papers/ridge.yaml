# A lecture on least squares, ridge regression and gradient descent. For Korean, add --lang ko.
format: [pdf, png]
style: slides
defaults: {L: 500}
runs:
  degrees:
    inputs: stratified
    N: 12
    basis: polynomial
    learner: least_squares
    sweep: {degree: [1, 3, 9]}
  capacity:
    inputs: grid
    N: 20
    basis: legendre
    learner: least_squares
    sweep: {degree: range(1,12)}
  plane: &two_inputs
    h: {kind: linear, w: [2, 1]}
    inputs: {kind: normal, dim: 2, cov: 0.85^abs(i-j)}
    noise.sd: 1.5
    N: 12
    basis: {kind: linear, intercept: false}
    lambda: [0, "logspace(-1,3,25)"]
  descent:
    <<: *two_inputs
    lambda: null
    learner: {kind: gradient_descent, rate: 0.04}
    grid: [0, "unique(round(logspace(0,3,28)))"]
  wide: {inputs: stratified, N: 15, basis.s: 0.08, lambda: "logspace(-5,2,29)"}
  early: {inputs: stratified, N: 15, basis.s: 0.08, learner: gradient_descent}
figures:
  01-least-squares: {plot: dataset, of: degrees, residuals: true}
  02-many-datasets: {plot: fits, of: degrees}
  03-structural-and-estimation-error:
    {plot: best, of: capacity, terms: [structural_error, estimation_error, excess_loss]}
  04-ridge-objective: {plot: objective, of: plane, at: "0, 2.15, 21.5"}
  05-spectrum: {plot: spectrum, of: wide, at: "0.0001, 0.1, 10"}
  06-ridge-fits: {plot: fits, of: wide, at: "10, 0.3, 0.00001"}
  07-ridge-weights: {plot: weights, of: wide, dataset: 0}
  08-trade-off: {plot: tradeoff, of: wide}
  09-descent: {plot: objective, of: descent, at: "4, 28, 1000"}
  10-early-stopping: {plot: tradeoff, of: early}
  11-ridge-animation: {plot: dataset, of: wide, along: grid, format: gif}
tables:
  weights: {weights: degrees, dataset: 0}
