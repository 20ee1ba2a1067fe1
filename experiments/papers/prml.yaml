# Figures 1.4–1.8, 3.1, 3.5, 3.6 and 3.8 and Tables 1.1 and 1.2 of PRML, from simlab's own datasets.
format: [pdf, png]
runs:
  degrees:
    inputs: grid
    N: 10
    basis: polynomial
    learner: least_squares
    sweep: {degree: [0, 1, 3, 9]}
  every_degree:
    inputs: grid
    N: 10
    basis: polynomial
    learner: least_squares
    sweep: {degree: range(10)}
  more_points:
    inputs: grid
    basis: polynomial
    degree: 9
    learner: least_squares
    sweep: {N: [15, 100]}
  penalised:
    inputs: grid
    N: 10
    basis: polynomial
    degree: 9
    # With the penalty Nλ, these values of ln λ have the effect that the book shows.
    learner: {penalize_intercept: true, scaling: mean}
    lambda: [0, "exp(linspace(-36,0,37))"]
  powers: {basis: polynomial, degree: 10, inputs: {low: -1}, lambda: 1, L: 30}
  gaussians: {basis: {kind: gaussian, M: 12}, inputs: {low: -1}, lambda: 1, L: 30}
  sigmoids: {basis: {kind: sigmoid, M: 12, s: 0.1}, inputs: {low: -1}, lambda: 1, L: 30}
  book: {study: prml}
  bayesian:
    basis: {kind: gaussian, M: 10}
    beta: 25
    learner: bayes
    grid: 2
    L: 200
    sweep: {N: [1, 2, 4, 25]}
figures:
  figure-1.4: {plot: dataset, of: degrees}
  figure-1.5:
    <<: &root_errors
      dataset: 0
      terms: [sqrt(train_error), sqrt(expected_loss)]
      labels: {sqrt(train_error): training, sqrt(expected_loss): test}
      ylabel: $E_\mathrm{RMS}$
      ylim: 0,1
    plot: best
    of: every_degree
  figure-1.6: {plot: dataset, of: more_points}
  figure-1.7: {plot: dataset, of: penalised, at: "exp([-18, 0])"}
  figure-1.8: {<<: *root_errors, plot: tradeoff, of: penalised}
  figure-3.1:
    size: 7x2.3
    plot: basis
    ylabel: $\phi_j(x)$
    panels:
      - {of: powers, title: polynomials}
      - {of: gaussians, title: Gaussians}
      - {of: sigmoids, title: sigmoids}
  figure-3.5: {plot: fits, of: book}
  figure-3.6: {plot: tradeoff, of: book}
  figure-3.8: {plot: dataset, of: bayesian}
tables:
  table-1.1: {weights: degrees, dataset: 0}
  table-1.2: {weights: penalised, dataset: 0, at: "0, exp(-18), 1"}
