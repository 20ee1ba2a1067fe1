question: Which standard error gives honest 95% intervals for a slope?
data: intervals.py:line
learner: intervals.py:slope
N: 50
L: 2000
sweep:
  - {name: even noise, learner.errors: [classical, HC0, HC3]}
  - {name: fanning noise, data.fan: 1, learner.errors: [classical, HC0, HC3]}
  - {name: fanning and skewed, data.fan: 1, data.skew: 0.5, learner.errors: [classical, HC0, HC3]}
