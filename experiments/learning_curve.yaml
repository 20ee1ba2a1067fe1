question: How fast do bias² and variance fall as the dataset grows?
engine: integrated
sweep:
  N: [10, 20, 40, 80, 160, 320, 640]
