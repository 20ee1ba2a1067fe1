"""Statistics on plain arrays: errors, intervals, tails and rankings. Nothing here fits."""
