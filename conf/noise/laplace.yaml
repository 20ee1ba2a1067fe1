# Double-exponential noise.
kind: laplace
sd: 0.3
beta: null
snr: null
