"""Where datasets come from: the true function, the inputs and the noise."""
