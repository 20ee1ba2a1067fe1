"""Where data come from, and where the loss is taken."""
