from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import QUIET

import simlab
from simlab.study.storage.arrays import Arrays


def test_a_default_job_takes_at_most_3_5_MB(cli):
    cli("run", *QUIET)
    assert sum(path.stat().st_size for path in Path("run").iterdir()) <= 3_500_000


@pytest.mark.parametrize(
    "words", ["", "engine=integrated", "learner=knn", "learner=knn loss=brier h=x", "basis.M=210"]
)
@pytest.mark.statistical
def test_what_is_left_out_comes_back(monkeypatch, words):
    words = (*words.split(), "grid=[1,3]", "L=30", "n_jobs=1")
    simlab.run(*words, *QUIET)
    Path("run/checkpoint.npz").unlink()
    lean = simlab.load("run")
    monkeypatch.setattr("simlab.study.storage.arrays._same", lambda *_: False)
    whole = simlab.run(*words)
    for frame in ("pointwise", "fits", "losses"):
        pd.testing.assert_frame_equal(
            getattr(lean, frame), getattr(whole, frame), atol=1e-14, rtol=0
        )


def test_an_array_that_its_rule_does_not_give_is_kept():
    whole = {"values": np.zeros(1), "sd": np.ones(3), "pointwise.noise": np.array([[1, 1, 1.001]])}
    assert Arrays.lean(whole, 5).derived == []


def test_a_sweep_reads_large_arrays_when_they_are_wanted():
    words = ("-m", "N=10,20", "out=s", "figures=false")
    simlab.run(*words, L=100)
    early, late = simlab.load("s").runs
    assert len(early.losses) == 100 * 61
    simlab.run(*words, L=200)
    with pytest.raises(simlab.InputError, match="has changed since it was opened"):
        _ = late.losses
