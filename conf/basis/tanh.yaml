# Hyperbolic-tangent steps of width s.
kind: tanh
M: 25
s: null # the spacing of the centres
