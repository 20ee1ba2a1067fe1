"""What every layer shares: terms, losses, settings, formulas, random streams and errors."""
