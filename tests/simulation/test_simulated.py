import numpy as np
from helpers import datasets, engine_for


def test_a_dataset_depends_only_on_its_index():
    engine, other = (engine_for("inputs=normal", "noise=student_t", seed=seed) for seed in (0, 1))
    whole, part = datasets(engine, range(100)), datasets(engine, range(71, 74))
    assert np.array_equal(whole.t[71:74], part.t)
    assert not np.array_equal(whole.t, datasets(other, range(100)).t)
