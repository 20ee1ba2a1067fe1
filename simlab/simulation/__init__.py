"""Problems whose truth is known: h, the inputs and the noise, with their engines and metrics."""
