question: What do Figures 3.5 and 3.6 of PRML show, in true squared error?
inputs: grid
L: 100
learner:
  penalize_intercept: true
# Steps of 0.05, with the book's −0.31 put in.
grid: "[exp(linspace(-2.6,2.6,105)), exp(-0.31)]"
plot:
  at: exp([2.6, -0.31, -2.4])
