# Normal noise.
kind: gaussian
sd: 0.3
beta: null
snr: null
