"""The metrics that apply to any problem."""
