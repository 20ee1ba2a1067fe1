question: Where does a network's variance come from, as it trains?
learner: {kind: network, width: 16}
inputs: {kind: uniform, low: -1, high: 1}
h: sin(pi*x) + x^2
grid: unique(round(logspace(0,3,13)))
engine: crossed
L: 1600
