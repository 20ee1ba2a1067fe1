"""The base types, the losses, the terms and their errors. Every other folder builds on these."""
