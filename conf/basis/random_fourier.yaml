# Random cosines that approximate a Gaussian kernel of width s.
kind: random_fourier
M: 25
s: null # a tenth of the interval for each input
redraw: false # true draws them anew for each dataset
