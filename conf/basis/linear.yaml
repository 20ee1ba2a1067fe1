# The inputs themselves.
kind: linear
M: null # every input
