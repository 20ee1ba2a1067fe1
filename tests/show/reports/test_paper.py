"""`simlab make`."""

import subprocess
from pathlib import Path

import pytest
from helpers import snapshot
from legibility import assert_legible, legend

import simlab
from simlab.engines.base import Engine
from simlab.show.figures.text import families_for
from simlab.show.reports.paper.paper import Paper
from simlab.study.jobs.paper_jobs import PaperJobs

PAPER = r"""
labels: {bias2: bias$^2$}
runs:
  sizes: {L: 30, n_jobs: 1, basis.M: 5, grid: [0.1, 1], sweep: {N: [10, 20]}}
  again: {L: 30, basis.M: 5, grid: [0.1, 1], N: 20}
figures:
  overview:
    size: 7x2.6
    panels:
      - {plot: tradeoff, of: again, xlabel: $\ln\lambda$}
      - {plot: curves, of: sizes}
tables:
  ranking: {compare: [sizes]}
"""


def paper(text=PAPER, *changes):
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    Path("paper.yaml").write_text(text, encoding="utf-8")
    return "paper.yaml"


def figures(path):
    read = Paper.read(Path(path))
    results = PaperJobs(read.plans, Path("outputs/paper/jobs"), Path()).results()
    return {name: figure.draw(results)[0] for name, figure in read.figures.items()}


@pytest.fixture
def simulated(monkeypatch):
    """The N of each dataset of a run's own that has been fitted since the last look."""
    seen, tally = [], Engine.accumulate

    def counting(engine, draws, position=0):
        seen.extend(engine.experiment.problem.N for draw in draws if draw < 60 and len(draws) <= 60)
        return tally(engine, draws, position)

    def since():
        found, seen[:] = sorted(seen), []
        return found

    monkeypatch.setattr(Engine, "accumulate", counting)
    return since


@pytest.mark.system
def test_only_what_is_missing_is_computed(cli, simulated):
    assert "Jobs to compute: 2 of 2" in cli("make", paper(), "--dry-run").out
    assert not Path("outputs").exists()
    assert cli("make", paper()).status == 0
    assert simulated() == [10] * 30 + [20] * 30
    before = snapshot("outputs/paper")
    assert {"overview.pdf", "ranking.tex", "ranking.md"} < {path.name for path in before}
    assert cli("make", paper()).status == 0
    assert (simulated(), snapshot("outputs/paper")) == ([], before)
    assert cli("make", paper(PAPER, "bias$^2$", "B")).status == 0
    assert simulated() == []
    assert "from B" in Path("outputs/paper/tables/ranking.md").read_text("utf-8")
    assert cli("make", paper(PAPER, "[10, 20]", "[15, 20]")).status == 0
    assert simulated() == [15] * 30
    assert legend(figures("paper.yaml")["overview"])[-2:] == ["N = 15", "N = 20"]
    assert cli("make", paper(PAPER, "L: 30", "L: 40")).status == 0
    assert simulated() == [10] * 10 + [20] * 10
    assert cli("make", paper()).status == 0
    assert simulated() == []
    assert before.items() <= snapshot("outputs/paper").items()


def test_a_changed_function_is_computed_again(cli):
    paper("runs: {own: {h: mine.py:h, L: 30, grid: 1}}\ntables: {t: {summary: own, terms: bias2}}")
    found = []
    for formula in ("x", "9*x"):
        Path("mine.py").write_text(f"def h(x): return {formula}")
        assert "Jobs computed: 1" in cli("make", "paper.yaml").out
        found.append(Path("outputs/paper/tables/t.md").read_text("utf-8"))
    assert found[0] != found[1]


def test_studies_and_folders_are_found_beside_the_file(cli):
    simlab.run(L=30, grid=[1, 2], out="project/earlier", figures=False)
    before = snapshot("project/earlier")
    Path("project/mine.yaml").write_text("N: 12\nL: 30\ngrid: [1, 2]")
    runs = "runs: {old: {folder: earlier}, new: {study: mine, seed: 2}}"
    Path("project/p.yaml").write_text(runs + "\ntables: {t: {compare: [old, new]}}")
    assert cli("make", "project/p.yaml").status == 0
    rows = Path("project/outputs/p/tables/t.md").read_text("utf-8").splitlines()
    assert [row.split("|")[1].strip() for row in rows[2:]] == ["old", "new"]
    assert snapshot("project/earlier") == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("of: sizes", "of: sises", "line 11, in figures.overview.panels[2]: of: there is no run"),
        ("plot: curves", "plot: curve", "panels[2]: plot: a sweep has no figure curve. Did you"),
        ("plot: curves", "plot: losses", "losses is of one run"),
        ("of: sizes}", "of: sizes, hue: basis}", "hue: basis is not swept"),
        ("of: sizes}", "of: sizes, x: M/N}", "x: M is no number"),
        ("of: sizes}", "of: sizes, terms: [bias3]}", "Did you mean bias"),
        ("of: sizes}", "of: sizes, title: a, b}", "Put quotes"),
        ("of: sizes}", "of: sizes, font: serif}", "is for the whole figure"),
        ("of: again,", "of: again, hue: N,", "hue: is no option of tradeoff"),
        ("tradeoff, of: again,", "fits, of: again, at: 50,", "at: is off the grid"),
        (r"\lambda$", r"\lamda$", r"line 10, in figures.overview.panels[1]: xlabel: $\ln\lamda$"),
        ("plot: tradeoff", "plot: choices", "choices: needs a run of learner=tuned"),
        ("compare: [sizes]", "weights: sizes, dataset: 25", "only 0 to 19"),
        (r"$\ln\lambda$", r'"$\lambda$"', "single quotes"),
        (r"$\ln\lambda$", r'"$\beta$"', "single quotes"),
        (r"$\ln\lambda$", "$편향$", "Put it outside"),
        ("7x2.6", "7,5x2,6", "line 8, in figures.overview: size:"),
        ("N: 20}", "N: -1}", "line 5, in runs.again: N:"),
        ("  again:", "  sizes:", "line 5, in runs: sizes: is given twice"),
        ("  overview:", "  ../overview:", "becomes a file's"),
        ("figures:", "figure:", "line 6: figure: there is no such key. Did you mean figures?"),
        ("compare:", "compair:", "in tables.ranking"),
        ("{L: 30, basis.M: 5, grid: [0.1, 1], N: 20}", "{folder: gone}", "in runs.again: gone"),
    ],
)
def test_a_mistake_names_its_place_before_any_work(refused, old, new, message):
    assert message in refused("make", paper(PAPER, old, new))
    assert not Path("outputs").exists()


def test_run_and_make_point_to_each_other(refused):
    assert "simlab make paper.yaml" in refused("run", paper())
    assert "simlab run paper.yaml" in refused("make", paper("N: 10"))


SIX = r"""
labels: {bias2: bias$^2$, N: $N$, noise.sd: $\sigma$, degree: $M - 1$}
runs:
  bases: {L: 60, sweep: {basis: [gaussian, spline], N: [15, 50]}}
  sizes: {L: 60, sweep: {N: [20, 40, 80, 160], noise.sd: [0.1, 0.3]}}
  degrees:
    {inputs: grid, basis: legendre, learner: least_squares, L: 60, sweep: {degree: range(9)}}
figures:
  six:
    size: 7x4.6
    columns: 3
    panels:
      - {plot: curves, of: bases, xlabel: $\ln\lambda$}
      - {plot: curves, of: bases, term: bias2}
      - {plot: differences, of: bases}
      - {plot: best, of: sizes, hue: noise.sd, terms: variance, curves: {$1/N$: 1/x}}
      - {plot: best, of: degrees, title: 'Least squares, $\sum_j w_j \phi_j(x)$, by degree'}
      - {plot: curves, of: sizes, x: N}
"""


@pytest.mark.parametrize("label", ["bias$^2$", "편향$^2$, variance: 분산"])
@pytest.mark.system
def test_six_panels_from_three_sweeps_need_no_touching_up(label, program, caplog, short_checks):
    if not label.isascii() and families_for("편")[1]:
        program("a font with Hangul")
    figure = figures(paper(SIX, "bias$^2$", label))["six"]
    assert_legible(figure)
    assert [ax.get_title("left")[:3] for ax in figure.axes] == [f"({c})" for c in "abcdef"]
    assert (len(figure.legends), legend(figure).count("Gaussian")) == (1, 1)
    assert min(ax.get_position().width for ax in figure.axes) > 0.15
    assert "glyph" not in caplog.text


@pytest.mark.system
def test_the_tables_compile_and_keep_names_as_text(cli, program):
    text = r"""
labels: {bias2: 'bias$^2$ & 5%', variance: '$\text{\input}\sigma$'}
runs:
  "$x_1$ & #1": {L: 30, basis: polynomial, degree: 2, grid: 1}
  other: {L: 30, grid: 1}
tables:
  a: {compare: ["$x_1$ & #1", other]}
  b: {weights: "$x_1$ & #1", dataset: 2}
"""
    assert cli("make", paper(text), "--out", ".").status == 0
    body = r"\input{tables/a}\par\input{tables/b}"
    start = r"\documentclass{article}\usepackage{booktabs}\pdfpagewidth=50cm\begin{document}"
    Path("mine.tex").write_text(start + body + r"\end{document}")
    subprocess.run([program("pdflatex"), "-halt-on-error", "mine"], check=True, capture_output=True)
    found = subprocess.check_output([program("pdftotext"), "-layout", "mine.pdf", "-"], text=True)
    weights = simlab.run(basis="polynomial", degree=2, grid=1, L=30).fitted_weights
    assert f"{abs(weights.query('dataset == 2')['weight'].iloc[1]):.2f}" in found
    assert all(part in found for part in ("1$ & #1", "bias2 &", "5%", r"\input"))


@pytest.mark.system
@pytest.mark.parametrize("columns", ["[learner]", "[term]", "[learner, data.shape]"])
def test_a_factorial_table_fits_an_article_and_the_study_is_described(cli, program, columns):
    text = f"""
runs:
  models: {{study: survival, L: 30, sweep: {{N: [100, 200]}}}}
tables:
  a: {{summary: models, columns: {columns}}}
  b: {{methods: models}}
"""
    assert cli("make", paper(text), "--out", ".").status == 0
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    Path("mine.tex").write_text(start + r"\noindent\input{tables/a}\end{document}")
    log = subprocess.check_output([program("pdflatex"), "-halt-on-error", "mine"], text=True)
    assert r"Overfull \hbox" not in log
    described = Path("tables/b.md").read_text("utf-8")
    for part in ("100 and 200", "1 and 1.5", "12 runs", "cox", "30 datasets", simlab.__version__):
        assert part in described
