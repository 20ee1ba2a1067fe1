"""Problems: where datasets come from, and where the loss of a fit is taken."""
