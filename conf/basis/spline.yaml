# B-splines on evenly spaced knots.
kind: spline
M: 13
degree: 3
