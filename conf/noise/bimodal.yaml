# An even mixture of two normals.
kind: bimodal
sd: 0.3
beta: null
snr: null
separation: 0.9 # the modes, in standard deviations from 0
