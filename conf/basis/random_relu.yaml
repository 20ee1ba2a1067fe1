# Random rectified linear units.
kind: random_relu
M: 25
redraw: false # true draws them anew for each dataset
