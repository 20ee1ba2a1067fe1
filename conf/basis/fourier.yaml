# Sines and cosines of rising frequency.
kind: fourier
M: 11
