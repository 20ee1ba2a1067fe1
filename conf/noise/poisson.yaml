# Counts with the mean h(x).
kind: poisson
