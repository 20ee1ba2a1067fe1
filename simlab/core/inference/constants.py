"""Every number in the rules for errors, intervals and verdicts.

A derived number follows from a formula. A conventional one is a published or customary choice. A
calibrated one was chosen on simulations, and benchmarks/ablation.py shows what fails without it.
"""

from statistics import NormalDist

# Intervals

# Conventional: the level of every interval.
LEVEL = 0.95
# Derived: a normal interval at that level reaches so many errors to each side.
Z_95 = NormalDist().inv_cdf((1 + LEVEL) / 2)
# Conventional: an answer calls a bias clear only at this stricter level.
CLEAR_LEVEL = 0.99
# Conventional: a grouped jackknife is steady with a few dozen groups, at a fixed memory.
JACKKNIFE_GROUPS = 50
# Conventional: with several inputs, the groups are dealt to so many blocks of nodes. More blocks
# would lower the error of the loss, but leave too few fits in a block for the variance at L = 30.
NODE_BLOCKS = 10
# Calibrated on skewed losses at L = 30: the long half of an interval grows by 1 + this × τ², for
# the L-skewness τ.
SKEW_WEIGHT = 6
# Conventional: with fewer draws than this, a standard error may be small by chance. So `rtol` does
# not stop a run sooner, and test_error is not held against expected_loss.
FEWEST_FOR_A_STEADY_ERROR = 100
# Derived: a variance needs two draws, and its jackknife leaves one out.
FEWEST_DRAWS = 3
# Conventional: with no event in n cases, the rate may still be 3/n (the rule of three).
RULE_OF_THREE = 3

# The tail check

# Conventional: above this Pareto shape, no practical sample settles a mean (Vehtari et al., 2024).
HEAVY_SHAPE = 0.7
# Derived: above this Pareto shape, the variance is infinite.
INFINITE_VARIANCE_SHAPE = 0.5
# Derived: a generalised Pareto distribution with the shape k has the L-skewness (1 + k)/(3 − k)
# (Hosking, 1990). This is its value where the variance becomes infinite.
INFINITE_VARIANCE_SKEWNESS = (1 + INFINITE_VARIANCE_SHAPE) / (3 - INFINITE_VARIANCE_SHAPE)
# Calibrated on Pareto and lognormal values: near there, the L-skewness of n values has about this
# standard error, over √n.
SKEWNESS_ERROR = 0.5
# Conventional: the tail is the largest fifth of the values, and a Pareto fit needs five.
FEWEST_DATASETS = 25
# Conventional: the largest tail that is fitted, which is 3√L at L = 10,000. It bounds the memory.
LARGEST_TAIL = 300
# Conventional: "a few" are the largest 5 of 1,000 datasets.
DATASETS_FOR_EACH_OF_THE_FEW = 200
# Calibrated on polynomials: the check of a small linear model sees at least so many datasets.
FIRST_LOOK = 1_000
# Calibrated on polynomials: it sees so many where the first suggest an infinite variance.
SECOND_LOOK = 4_000
# Calibrated on run time: a linear model is small, and those datasets take about a second, if the
# matrix that it factorises has at most so many entries.
SMALL_MATRIX = 5_000

# Nodes

# Calibrated on steep functions: nodes whose error is over this share of a term are too few.
COARSE_SHARE = 0.1
# Conventional: a gap of so many errors is no chance, even with thousands of grid values and runs.
BEYOND_CHANCE = 6

# Votes

# Derived: a class may still win a vote if it is within so many errors of the leader.
UNDECIDED = Z_95
# Derived: a tied vote's leader gains φ(0) errors by luck, and the vote is then within one error
# with the chance 2Φ(1) − 1. Their ratio, for each vote within one error, bounds the luck of all.
LUCK_OF_A_LEADER = NormalDist().pdf(0) / (2 * NormalDist().cdf(1) - 1)
# Calibrated on votes with known chances: with fewer fits in a round than this, the bias that the
# jackknife leaves is larger than its correction, in this proportion.
FEW_VOTES = 5
# Calibrated on the same votes: the jackknife may overshoot the variance by this share of its
# correction.
VARIANCE_BELOW = 0.25

# Tables

# Conventional: how many ways of halving the training rows the rounds take in turn, as in Nadeau
# and Bengio (2003).
SPLITS = 10
# Conventional: the halves repeat about so many of a run's fits, which is a few for each split.
HALVED_FITS = 120
# Conventional: at most so many repeats of the folds also fit all their training rows, as in ten
# times repeated cross-validation.
FULL_SIZE_REPEATS = 10
# Derived: a pair of rows enters a mean twice, with either as the test row. That at most doubles
# the variance which the test rows show.
BOTH_ROLES = 2**0.5
# Conventional: rows in time are cut into so many consecutive blocks (batch means).
TIME_BLOCKS = 20
# Calibrated on halves that nearly interpolate: a loss's error shrinks from the halves to the table
# at least as this multiple of the variance does.
LOSS_SCALE = 2
# Calibrated on the variance of least squares: at least this share of the squared gaps between the
# halves counts as the table's own error, and not as chance.
LEAST_REAL = 0.25
# Calibrated on lognormal and Pareto targets: the largest rows that a table has missed hold at most
# so many times the loss of the largest rows that it has.
MISSED_PER_SEEN = 3
# Conventional: a warning names up to so many rows.
FEW_ROWS = 5
# Conventional: a remark names a few rows that hold this share of the loss.
INFLUENTIAL_SHARE = 0.3
# Calibrated on skewed targets: the terms are unreliable if a few rows hold this share of it.
EXTREME_SHARE = 0.8
# Calibrated on small tables: but only if their mean loss is so many times that of the other rows.
INFLUENTIAL_FACTOR = 20
# Conventional: an error from fewer groups than this is not trusted. Of the groups, one in so many
# may be named as influential.
FEWEST_GROUPS = 10
# Conventional: the loss for new groups is much higher if it is so many times that for known ones.
MUCH_HIGHER = 1.5
# Conventional: columns are in different units if their standard deviations differ so many times.
OTHER_UNITS = 10
# Conventional: a target with up to so many whole values may hold the codes of classes.
FEW_VALUES = 10
# Calibrated on least squares: a fit nearly interpolates if its weights are within this share of N.
NEAR_INTERPOLATION = 0.2

# Comparisons and advice

# Calibrated on grids that reach a very small λ: a grid value counts with at most so many times the
# error of the best one, so that its noise cannot make it a tie.
NOISIEST = 3
# Conventional: two routes to one loss may differ by this share of it, through rounding in single
# precision.
ROUTES = 1e-6
# Conventional: an interval may miss, or a test reject a true null value, up to so many times as
# often as it should (Bradley, 1978).
LIBERAL_FACTOR = 1.5
# Conventional: such a rate is in doubt if it may be further than this from what it should be.
DOUBTFUL_GAP = 0.05
# Conventional: up to this share of missing answers is of little consequence (Schafer, 1999).
MOST_MISSING = 0.05
# Conventional: a tuned learner's grid is too short if this share of its choices is on an edge.
EDGE_SHARE = 0.2
# Conventional: a loss is near the noise if no remedy may gain this share of it.
SMALL_GAIN = 0.1
# Conventional: and if none surely gains this share.
NEGLIGIBLE_GAIN = 0.02
# Conventional: a correlation under this is too small to matter (Cohen, 1988).
SMALL_CORRELATION = 0.1
# Conventional: a model whose loss is within this share of the best one's is about as good.
AS_GOOD = 0.05
