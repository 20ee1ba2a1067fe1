"""The engine for a configuration: of a simulated problem, or of a table."""

from simlab.arrays import Array
from simlab.bases.base import Basis
from simlab.bases.custom import FunctionBasis
from simlab.bases.design import Design
from simlab.bases.polynomial import Linear
from simlab.config.schema import Settings
from simlab.engines.classification import Classification
from simlab.engines.integrated import Integrated
from simlab.engines.monte_carlo import MonteCarlo
from simlab.engines.resampling import Resampling
from simlab.engines.simulation import Simulation
from simlab.errors import InputError
from simlab.learners import templates
from simlab.learners.base import Learner, Smoother
from simlab.learners.estimator import Estimator
from simlab.losses import LOSSES
from simlab.problems.functions import Function
from simlab.problems.inputs import Domain, Inputs
from simlab.problems.noise import Noise
from simlab.problems.problem import LabelProblem, Problem
from simlab.streams import Streams
from simlab.tables.preparing import Form, prepare
from simlab.tables.source import TableSource

_ENGINES: dict[str, type[Simulation]] = {"monte_carlo": MonteCarlo, "integrated": Integrated}
_ENCODERS = ("ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder")


def simulation(
    settings: Settings, inputs: Inputs, noise: Noise, basis: Basis, learner: Learner, grid: Array
) -> Simulation:
    """The checked engine of a simulated problem."""
    loss = LOSSES[settings.loss]
    if settings.N is None:
        raise InputError("N: has no value. Give the number of points in a dataset.")
    if settings.engine == "integrated" and (loss.classifies or not isinstance(learner, Smoother)):
        raise InputError(
            "engine: integrated needs a squared loss and a fit that is linear in t, as with ridge, "
            "least_squares, gradient_descent, bayes and knn. Use engine=monte_carlo."
        )
    h = Function.read("h", settings.h, inputs.dim)
    problem = (LabelProblem if loss.classifies else Problem)(
        h, inputs, noise, settings.N, Streams(settings.seed)
    )
    design = Design(basis, inputs.domain, problem.streams) if learner.uses_basis else None
    kind = Classification if loss.classifies else _ENGINES[settings.engine]
    engine = kind(problem, design, learner, grid, loss, settings.nodes)
    engine.check()
    return engine


def resampling(
    settings: Settings, source: TableSource, basis: Basis, learner: Learner, grid: Array
) -> Resampling:
    """The checked engine of a table."""
    if settings.engine == "integrated":
        raise InputError("engine: integrated needs the true noise, which a table lacks. Remove it.")
    if learner.uses_basis and "keep" in (source.missing, source.text):
        key = "data.missing" if source.missing == "keep" else "data.text"
        raise InputError(
            f"{key}: keep passes on cells that a basis cannot take. Remove it, or name an "
            "estimator that can, as in learner=sklearn.ensemble.HistGradientBoostingRegressor."
        )
    loss, streams = LOSSES[settings.loss], Streams(settings.seed)
    table = prepare(source, loss, _form(source.text, basis, learner), streams)
    pool, bootstrap = len(table.pool), source.sampling == "bootstrap"
    N = settings.N or (pool if bootstrap else max(pool // (2 if loss.quadratic else 5), 2))
    if not bootstrap and pool < (fits := loss.fewest_fits) * N:
        raise InputError(
            f"N: {fits} disjoint subsamples of {N:,} need more than the {pool:,} rows that are not "
            f"test rows. Set N={pool // fits} or less, or data.sampling=bootstrap."
        )
    design = (
        Design(basis, Domain(0, 1, table.inputs.shape[1]), streams) if learner.uses_basis else None
    )
    engine = Resampling(table, design, learner, grid, loss, N, bootstrap, streams)
    engine.check()
    return engine


def _form(text: str, basis: Basis, learner: Learner) -> Form:
    if not isinstance(learner, Estimator):
        # The other bases are laid out on [0, 1].
        return "array" if isinstance(basis, Linear | FunctionBasis) else "unit"
    if text == "auto":
        parts = templates.parts(templates.build(learner.estimator, learner.params, {}))
        return "text" if any(type(part).__name__ in _ENCODERS for part in parts) else "frame"
    return "text" if text == "keep" else "frame"
