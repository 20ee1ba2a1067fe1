"""The table of terms: every quantity that a run can report, with its label and its properties."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

# The start of the name of a stored array of pointwise values.
POINTWISE = "pointwise."
# The start of the name of a stored array with a value for each tested row of a table.
BY_ROW = "by_row."
# The start of the name of a measure with its sign reversed, whose largest values are the smallest.
NEGATED = "negated "
# The start of the name of a measure behind a term that the user named, and of its stored values.
OWN, RECORD = "metric ", "record "
# The measure behind the degrees of freedom of a learner that is not linear in t.
COVARIANCES = "covariances of degrees_of_freedom"
# The end of the name of a metric for fits to all the training rows of a table.
ALL_ROWS = ".all_rows"
RECORD_COLUMNS = ("param", "value", "dataset", "loss", "train_error")


@dataclass(frozen=True)
class Term:
    """A quantity that a run reports at each grid value."""

    label: str
    # A colour, and a place in the list of dashes.
    pen: tuple[str, int]
    # A few plain words for the summary.
    meaning: str = ""
    # A bias or a variance. The parts and the noise add up to the expected loss.
    part: bool = False
    # The range: any sign, or [0, 1]. Other terms are at least 0.
    signed: bool = False
    share: bool = False
    # Whether the term has the unit of the loss.
    is_loss: bool = True
    # The measures whose largest values can make the term unreliable, its own first.
    tails: tuple[str, ...] = ("loss",)
    # The vector measure of whose mean the term is the squared length.
    squared_mean: str | None = None
    # The value of a formula, and no estimate.
    theory: bool = False
    # An integral that is taken on the quadrature nodes.
    over_nodes: bool = True
    drawn_along_x: bool = False
    # Which value is the best: the lowest, unless it is the highest or that nearest to a target.
    maximize: bool = False
    target: float | None = None


# The effects of engine=crossed, each with the places of its factors among inputs, noise and seed.
EFFECTS = {
    "anova_inputs": (0,),
    "anova_noise": (1,),
    "anova_seed": (2,),
    "anova_inputs_noise": (0, 1),
    "anova_inputs_seed": (0, 2),
    "anova_noise_seed": (1, 2),
    "anova_all": (0, 1, 2),
}
# The label, the colour and the meaning of each effect.
_EFFECT_WORDS = (
    ("inputs", "blue", "variance from the inputs"),
    ("noise in t", "red", "from the noise"),
    ("seed", "green", "from the learner's seed"),
    ("inputs × noise", "pink", "from the inputs and the noise together"),
    ("inputs × seed", "sky", "from the inputs and the seed together"),
    ("noise × seed", "orange", "from the noise and the seed together"),
    ("all three", "grey", "from all three together"),
)
_BIAS, _WITH_NOISE = "the average fit is wrong", "the average fit is wrong, or noise"

_Part = partial(Term, part=True)
_MainPart = partial(Term, part=True, drawn_along_x=True)
# A loss on observed targets, and a property of the fits that is no loss.
_Error = partial(Term, over_nodes=False)
_Difference = partial(Term, signed=True, tails=())
_Property = partial(Term, is_loss=False, tails=(), over_nodes=False)
_OfWeights = partial(_Property, tails=("weight_norm2",))


# The terms NAME.MEASURE of an estimate. Each has the tails of the measures in its `tails`.
_OF_AN_ESTIMATE = {
    "mean": _Property("mean", ("black", 0), "the mean estimate", signed=True, tails=("mean",)),
    "bias": _Property(
        "bias",
        ("blue", 1),
        "the mean estimate less the truth",
        signed=True,
        tails=("mean",),
        target=0,
    ),
    "variance": _Property("variance", ("red", 2), "of the estimate", tails=("mse",)),
    "empirical_se": _Property(
        "empirical se", ("red", 2), "the estimate's real standard deviation", tails=("mse",)
    ),
    "model_se": _Property(
        "model se", ("orange", 4), "the standard error that the method reports", tails=("model_se",)
    ),
    "mse": _Property("mean squared error", ("black", 0), "bias² + variance", tails=("mse",)),
    "coverage": _Property(
        "coverage", ("green", 0), "how often the interval holds the truth", share=True, target=0.95
    ),
    "power": _Property(
        "power", ("pink", 5), "how often the interval leaves out 0", share=True, maximize=True
    ),
}
PERFORMANCE_MEASURES = tuple(_OF_AN_ESTIMATE)


# The criteria that estimate the expected loss, each with its label and its pen.
ERROR_ESTIMATES = {
    "kfold": ("cross-validation", ("orange", 6)),
    "loo": ("leave-one-out", ("sky", 7)),
    "validation": ("validation error", ("green", 2)),
    "bootstrap632": (".632 bootstrap", ("red", 4)),
    "gcv": ("GCV", ("brown", 1)),
    "cp": ("Cp", ("pink", 2)),
}


def _of_an_error_estimate(name: str) -> dict[str, Term]:
    (label, pen), tails = ERROR_ESTIMATES[name], (name, "loss")
    return {
        name: _Error(label, pen, "estimates the expected loss", tails=(name,)),
        f"{name}.bias": Term(
            f"bias of {label}",
            pen,
            "the estimate less a fit's true loss",
            signed=True,
            tails=tails,
            target=0,
        ),
        f"{name}.rmse": _Error(
            f"RMSE of {label}", pen, "its distance from a fit's true loss", tails=tails
        ),
        f"{name}.correlation": _Property(
            f"correlation of {label}",
            pen,
            "how well it follows a fit's true loss",
            signed=True,
            maximize=True,
            tails=tails,
        ),
    }


class _Terms(dict[str, Term]):
    def __missing__(self, name: str) -> Term:
        """Describe a term of one of the user's estimates, or one of the user's metrics."""
        if name.endswith(ALL_ROWS):
            metric = self[name.removesuffix(ALL_ROWS)]
            return replace(metric, label=f"{metric.label} with all rows", tails=())
        of_estimate = re.fullmatch(r"(\w+)\.(\w+)", name)
        if of_estimate and (kind := _OF_AN_ESTIMATE.get(of_estimate[2])):
            term = replace(kind, label=f"{kind.label} of {of_estimate[1]}")
            measures = [f"{OWN}{of_estimate[1]}.{measure}" for measure in kind.tails]
        else:
            pen = ("brown", "sky", "orange", "pink")[len(name) % 4], sum(name.encode()) % 8
            term, measures = _Property(name, pen, signed=True), [OWN + name]
        return replace(term, tails=(*measures, *(NEGATED + m for m in measures if term.signed)))


# In the order of every table.
TERMS = _Terms(
    bias2=_MainPart("bias²", ("blue", 1), _BIAS, squared_mean="error"),
    bias=_MainPart("bias", ("blue", 1), _BIAS),
    bias2_plus_noise=_Part("bias² + noise", ("blue", 1), _WITH_NOISE),
    bias_plus_noise=_Part("bias + noise", ("blue", 1), _WITH_NOISE),
    variance=_MainPart("variance", ("red", 2), "the fit changes with the data"),
    net_variance=_Part("net variance", ("orange", 6), "the cost of fits that change", signed=True),
    noise=Term(
        "noise", ("grey", 3), "no model can predict it", tails=("noise",), drawn_along_x=True
    ),
    excess_loss=Term("excess loss", ("black", 0)),
    expected_loss=Term("expected loss", ("black", 0), "the sum of these", tails=("loss", "noise")),
    test_error=_Error(
        "test error", ("green", 4), "the same, measured on new data", tails=("test_error", "loss")
    ),
    train_error=_Error(
        "training error", ("pink", 5), "the loss on a fit's own rows", tails=("train_error",)
    ),
    **{
        name: term for each in ERROR_ESTIMATES for name, term in _of_an_error_estimate(each).items()
    },
    all_rows_loss=Term(
        "loss with all rows", ("green", 4), "of a fit to all training rows", tails=()
    ),
    gain=_Difference("gain", ("brown", 6), "what the last doubling of rows gained"),
    averaging_gain=_Difference(
        "gain from averaging", ("pink", 7), "what averaging smaller fits gains"
    ),
    bias2_at_least=_Difference("bias², at least", ("sky", 7), "a lower bound on the bias²"),
    bias_at_least=_Difference("bias, at least", ("sky", 7), "a lower bound on the bias"),
    baseline_loss=Term("best constant", ("grey", 3), "of the best constant", tails=()),
    bias2_plugin=Term("plug-in bias²", ("sky", 6), squared_mean="error"),
    variance_plugin=Term("plug-in variance", ("orange", 7)),
    structural_error=Term("structural error", ("orange", 6)),
    estimation_error=Term("estimation error", ("sky", 7), signed=True),
    variance_noise=Term("variance from noise", ("brown", 6)),
    variance_inputs=Term("variance from inputs", ("pink", 7)),
    **{
        name: Term(label, (colour, place), meaning, tails=(f"contrast {name}", "loss"))
        for place, (name, (label, colour, meaning)) in enumerate(
            zip(EFFECTS, _EFFECT_WORDS, strict=True)
        )
    },
    bias2_given_inputs=Term("bias² given X", ("sky", 1)),
    variance_given_inputs=Term("variance given X", ("orange", 2)),
    bias2_theory=Term("bias², theory", ("blue", 0), tails=(), theory=True),
    variance_theory=Term("variance, theory", ("red", 0), tails=(), theory=True),
    posterior_variance=Term("posterior variance", ("brown", 5), drawn_along_x=True),
    coverage=_Property("coverage", ("green", 0), share=True),
    degrees_of_freedom=_Property("degrees of freedom", ("brown", 0), tails=(COVARIANCES,)),
    weight_norm2=_OfWeights("‖w‖²", ("sky", 0)),
    weight_bias2=_OfWeights("bias² of w", ("blue", 6), squared_mean="weight_error"),
    weight_variance=_OfWeights("variance of w", ("red", 7)),
    nonzeros=_Property("weights in use", ("green", 1)),
    beta_ml=_Property("maximum-likelihood β", ("brown", 1), tails=("beta_ml",)),
    log_likelihood=_Property("log likelihood", ("brown", 2), signed=True),
    member_bias2=Term("member bias²", ("sky", 5)),
    member_variance=Term("member variance", ("orange", 4)),
    diversity=Term("diversity", ("green", 7)),
    best_fixed_loss=Term("best fixed loss", ("brown", 4), tails=()),
    tuning_cost=Term("tuning cost", ("pink", 6), signed=True),
    edge_share=Term("edge share", ("brown", 3), share=True, is_loss=False, tails=()),
)
PARTS = tuple(name for name, term in TERMS.items() if term.part)


def in_order(names: Collection[str]) -> list[str]:
    """Sort terms as the table does. Those that the user named come last, in their own order."""
    return [name for name in TERMS if name in names] + [name for name in names if name not in TERMS]


def summands(present: Collection[str]) -> list[str]:
    """Return the terms of a run that add up to its expected loss."""
    spare = "variance" if "net_variance" in present else None
    return [name for name in (*PARTS, "noise") if name in present and name != spare]


def estimands_of(present: Collection[str]) -> list[str]:
    """Return the names of the parameters that a run with these terms has estimated."""
    return [name.removesuffix(".mean") for name in present if name.endswith(".mean")]


def coverage_terms(present: Collection[str]) -> list[str]:
    """Return the coverage of the first estimand that has one, or nothing."""
    terms = (f"{name}.coverage" for name in estimands_of(present))
    return [term for term in terms if term in present][:1]


def main_terms(present: Collection[str], ranked_by: str = "expected_loss") -> list[str]:
    """Return the terms of a run that its summary shows. Those of any estimands come first.

    A metric on a table is shown for the same fits as the loss that the run is `ranked_by`.
    """
    spare = {f"{name}.variance" for name in estimands_of(present)}
    for name in (name for name in present if name + ALL_ROWS in present):
        spare.add(name if ranked_by == "all_rows_loss" else name + ALL_ROWS)
    spare |= {f"{name}.mean" for name in estimands_of(present) if f"{name}.bias" in present}
    names = [
        name for name in present if name.partition(".")[0] in estimands_of(present) and "." in name
    ]
    names += [*summands(present), "expected_loss"]
    if "variance_noise" not in present:  # else no targets were drawn, and the test error is a copy
        names.append("test_error")
    if "baseline_loss" in present:
        names += ["all_rows_loss", "gain", "averaging_gain", "bias2_at_least", "bias_at_least"]
        names += ["baseline_loss", "train_error"]
    # What the user chose an engine or a metric for.
    names += [name for name in present if name.partition(".")[0] in ERROR_ESTIMATES]
    names += [name for name in present if name in EFFECTS or name not in TERMS]
    return [name for name in dict.fromkeys(names) if name in present and name not in spare]
