import numpy as np
import pytest
from helpers import datasets, engine_for
from numpy.testing import assert_allclose

import simlab
from simlab.core.points import Points

pytestmark = pytest.mark.usefixtures("short_checks")


@pytest.mark.parametrize(
    "words", ["grid=[0.1,1]", "learner=tree", "basis=random_relu basis.redraw=true"]
)
def test_fits_predict_at_any_points_however_they_are_asked(words):
    engine = engine_for(*words.split())
    fits = engine.experiment.learner.fit(datasets(engine, range(3)), engine.experiment.task)
    stored = simlab.run(*words.split(), L=3, n_jobs=1).fits["y"].to_numpy().reshape(-1, 3, 201)
    some, others = Points(np.array([[0.25], [0.5]])), Points(np.full((3, 1, 1), 1.0))
    for found in (fits.predict(some, others), fits.predict(some) + fits.predict(others)):
        y = np.concatenate([each.y.values() for each in found], axis=2)
        assert_allclose(y.swapaxes(0, 1), stored[..., [50, 100, 200]])
