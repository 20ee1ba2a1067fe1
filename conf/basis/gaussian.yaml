# Gaussian bumps of width s.
kind: gaussian
M: 25
s: null # the spacing of the centres
