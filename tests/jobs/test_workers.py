import pytest

import simlab


@pytest.mark.parametrize(
    "words", [("L=3000",), ("L=1200", "engine=integrated"), ("learner=tree", "grid=[2,4]", "L=40")]
)
@pytest.mark.system
def test_n_jobs_changes_no_bit(words):
    one, *others = (simlab.run(*words, n_jobs=n_jobs) for n_jobs in (1, 2))
    for other in others:
        assert one.decomposition.equals(other.decomposition)
        assert one.pointwise.equals(other.pointwise)
