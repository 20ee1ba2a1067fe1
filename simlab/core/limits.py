"""Input past these limits is refused before any work."""

FORMULA_LENGTH = 2_000
FORMULA_DEPTH = 200
GRID_LENGTH = 2_000
MEMORY_BYTES = 4 * 10**9
DATASETS = 10**9
INPUT_DIMENSIONS = 1_000
SWEEP_JOBS = 2_000
STUDY_BYTES = 10**6
TABLE_BYTES = 2 * 10**9
CATEGORIES = 1_000
NAME_LENGTH = 200

# Larger values of h, of the noise or of a fit would overflow once their squares are squared.
MAGNITUDE = 1e60
