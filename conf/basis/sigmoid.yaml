# Logistic steps of width s.
kind: sigmoid
M: 25
s: null # the spacing of the centres
