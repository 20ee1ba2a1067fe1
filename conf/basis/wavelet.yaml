# Haar or Daubechies wavelets, coarse to fine.
kind: wavelet
M: 16
family: haar # or db2 to db10
