# Datasets drawn from h, inputs and noise.
kind: simulated
