"""All of simlab's own terms, for readers that have no declaration at hand."""

from collections.abc import Iterable

from simlab.core.terms import Term, Terms, in_order, own_term
from simlab.engines.metrics.base import Metric
from simlab.simulation.engines import MonteCarlo
from simlab.simulation.metrics.sources import CrossedDecomposition, IntegratedDecomposition
from simlab.study.storage.run import Run
from simlab.tables.decomposition import RoundDecomposition
from simlab.tables.engine import TableEngine

_METRICS: tuple[type[Metric], ...] = (
    IntegratedDecomposition,
    CrossedDecomposition,
    RoundDecomposition,
    *MonteCarlo.metric_types,
    *TableEngine.metric_types,
)
_DECLARED = {name: term for metric in _METRICS for name, term in metric.terms.items()}
TERMS: Terms = {name: _DECLARED[name] for name in in_order(_DECLARED)}


def declared(name: str, runs: Iterable[Run] = ()) -> Term:
    """Return a term as the first of the runs with that term declares it, or else as usual."""
    own = (run.terms[name] for run in runs if name in run.terms)
    return next(own, None) or TERMS.get(name) or own_term(name)
