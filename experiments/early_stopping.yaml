question: Does stopping gradient descent early do as well as a ridge penalty?
engine: integrated
sweep:
  - name: ridge
    learner.penalize_intercept: true
    grid: exp(linspace(-4,4,41))
  - name: early stopping
    learner: gradient_descent
    grid: unique(round(logspace(0,3,41)))
