"""Linear smoothers on the raw inputs: y(x) = s(x)ᵀt."""
