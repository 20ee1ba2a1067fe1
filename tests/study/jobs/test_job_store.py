import json
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import QUIET, assert_same_numbers, plan, snapshot

import simlab
from simlab.study.jobs.paper_jobs import PaperJobs

pytestmark = pytest.mark.usefixtures("short_checks")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("run", "N=30", *QUIET), "another configuration, with N=25"),
        (("run", "L=20", *QUIET), "1,000 datasets already"),
        (("run", "-m", "N=5,6", *QUIET), "holds a run"),
        (("resume", "run", "L=10"), "1,000 datasets already"),
        (("resume", "run", "N=10"), "resume can change only"),
    ],
)
def test_a_folder_of_another_configuration_is_untouched(cli, refused, words, message):
    cli("run", *QUIET)
    before = snapshot("run")
    assert message in refused(*words)
    assert snapshot("run") == before


@pytest.mark.parametrize("name", ["thesis.tex", "config.yaml", "run.json"])
def test_other_peoples_files_are_untouched(refused, name):
    Path("run").mkdir()
    Path("run", name).write_text("{}")
    refused("run", *QUIET)
    assert snapshot("run") == {Path("run", name): b"{}"}


@pytest.mark.system
def test_a_refused_extension_leaves_a_sweep_whole(cli, refused):
    cli("run", "-m", "N=10,20", "grid=1", "L=100", *QUIET)
    cli("resume", "run/1", "L=400")
    before = snapshot("run")
    assert "400 datasets already" in refused("resume", "run", "L=200")
    assert snapshot("run") == before


@pytest.mark.parametrize(
    ("key", "other"), [("scaling: sum", "learner.scaling=mean"), ("seed: 0", "seed=1")]
)
@pytest.mark.system
def test_a_run_from_before_a_key_existed_matches_its_default(cli, refused, key, other):
    cli("run", "L=30", *QUIET)
    config = Path("run/config.yaml")
    lines = config.read_text().splitlines()
    config.write_text("\n".join(line for line in lines if line.strip() != key))
    assert len(config.read_text().splitlines()) == len(lines) - 1
    record = json.loads(Path("run/run.json").read_bytes()) | {"config": config.read_text()}
    Path("run/run.json").write_text(json.dumps(record))
    assert "another configuration" in refused("run", "L=30", other, *QUIET)
    assert cli("run", "L=60", *QUIET).status == 0
    assert_same_numbers(simlab.load("run"), simlab.run(L=60), rtol=1e-9)


def test_a_new_key_with_a_default_leaves_a_papers_jobs_where_they_are():
    (job,) = plan("grid=1").jobs
    later = replace(job, config=job.config | {"new": 5}, defaults=job.defaults | {"new": 5})
    other = replace(later, config=job.config | {"new": 6})

    def folders(each):
        return list(PaperJobs({"a": plan("grid=1").with_jobs([each])}, Path("jobs"), Path()).jobs)

    assert folders(later) == folders(job) != folders(other)
