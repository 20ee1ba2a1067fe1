"""The table of terms, which the analysis, the figures and the reports all read."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

# The start of the name of a stored array of pointwise values.
POINTWISE = "pointwise."


@dataclass(frozen=True)
class Term:
    """A quantity that a run reports at each grid value.

    A `part` is a bias or a variance, and the parts and the noise add up to the expected loss.
    `tails` are the measures whose largest values can make it unreliable. A `squared_mean` is the
    squared length of the mean of the measure that it names. A `theory` is a formula's value, and no
    estimate. A term that is `over_nodes` is an integral taken on them. A `share` lies in [0, 1],
    and what `is_loss` has the unit of the loss. `pen` is a colour, and a place in the list of
    dashes. The main terms have their `meaning` in a few plain words.
    """

    label: str
    pen: tuple[str, int]
    part: bool = False
    signed: bool = False
    share: bool = False
    is_loss: bool = True
    tails: tuple[str, ...] = ("loss",)
    squared_mean: str | None = None
    theory: bool = False
    over_nodes: bool = True
    drawn_along_x: bool = False
    meaning: str = ""


_BIAS, _WITH_NOISE = "the average fit is wrong", "the average fit is wrong, or noise"

# The start of the name of a measure that is one of the user's own metrics.
METRIC = "metric-"
# Likewise for the square of an effect's contrast.
CONTRAST = "contrast_of_"
# The effects of engine=crossed, each with the places of its factors among inputs, noise and seed.
EFFECTS = {
    **{"anova_inputs": (0,), "anova_noise": (1,), "anova_seed": (2,)},
    **{"anova_inputs_noise": (0, 1), "anova_inputs_seed": (0, 2), "anova_noise_seed": (1, 2)},
    "anova_all": (0, 1, 2),
}
_TOGETHER = "from those two together"
_OF_WEIGHTS: dict[str, Any] = {"is_loss": False, "tails": ("weight_norm2",), "over_nodes": False}


class _Terms(dict[str, Term]):
    def __missing__(self, name: str) -> Term:
        """Any other is one of the user's own metrics."""
        pen = ("brown", "sky", "orange", "pink")[len(name) % 4], sum(name.encode()) % 8
        return Term(name, pen, signed=True, is_loss=False, tails=(METRIC + name,), over_nodes=False)


# In the order of every table.
TERMS = _Terms(
    {
        "bias2": Term(
            "bias²", ("blue", 1), part=True, squared_mean="error", drawn_along_x=True, meaning=_BIAS
        ),
        "bias": Term("bias", ("blue", 1), part=True, drawn_along_x=True, meaning=_BIAS),
        "bias2_plus_noise": Term("bias² + noise", ("blue", 1), part=True, meaning=_WITH_NOISE),
        "bias_plus_noise": Term("bias + noise", ("blue", 1), part=True, meaning=_WITH_NOISE),
        "variance": Term(
            "variance",
            ("red", 2),
            part=True,
            drawn_along_x=True,
            meaning="the fit changes with the data",
        ),
        "net_variance": Term(
            "net variance",
            ("orange", 6),
            part=True,
            signed=True,
            meaning="the cost of fits that change",
        ),
        "noise": Term(
            "noise",
            ("grey", 3),
            tails=("noise",),
            drawn_along_x=True,
            meaning="no model can predict it",
        ),
        "excess_loss": Term("excess loss", ("black", 0)),
        "expected_loss": Term(
            "expected loss", ("black", 0), tails=("loss", "noise"), meaning="the sum of these"
        ),
        "test_error": Term(
            "test error",
            ("green", 4),
            tails=("test_error", "loss"),
            over_nodes=False,
            meaning="the same, measured on new data",
        ),
        "train_error": Term(
            "training error",
            ("pink", 5),
            tails=("train_error",),
            over_nodes=False,
            meaning="the loss on a fit's own rows",
        ),
        "all_rows_loss": Term(
            "loss with all rows", ("green", 4), tails=(), meaning="of one fit to all training rows"
        ),
        "baseline_loss": Term(
            "best constant", ("grey", 3), tails=(), meaning="of the best constant"
        ),
        "bias2_plugin": Term("plug-in bias²", ("sky", 6), squared_mean="error"),
        "variance_plugin": Term("plug-in variance", ("orange", 7)),
        "structural_error": Term("structural error", ("orange", 6)),
        "estimation_error": Term("estimation error", ("sky", 7), signed=True),
        "variance_noise": Term("variance from noise", ("brown", 6)),
        "variance_inputs": Term("variance from inputs", ("pink", 7)),
        "anova_inputs": Term(
            "inputs",
            ("blue", 0),
            tails=("loss", CONTRAST + "anova_inputs"),
            meaning="variance from the inputs",
        ),
        "anova_noise": Term(
            "noise in t",
            ("red", 1),
            tails=("loss", CONTRAST + "anova_noise"),
            meaning="from the noise",
        ),
        "anova_seed": Term(
            "seed",
            ("green", 2),
            tails=("loss", CONTRAST + "anova_seed"),
            meaning="from the learner's seed",
        ),
        "anova_inputs_noise": Term(
            "inputs × noise",
            ("pink", 3),
            tails=("loss", CONTRAST + "anova_inputs_noise"),
            meaning=_TOGETHER,
        ),
        "anova_inputs_seed": Term(
            "inputs × seed",
            ("sky", 4),
            tails=("loss", CONTRAST + "anova_inputs_seed"),
            meaning=_TOGETHER,
        ),
        "anova_noise_seed": Term(
            "noise × seed",
            ("orange", 5),
            tails=("loss", CONTRAST + "anova_noise_seed"),
            meaning=_TOGETHER,
        ),
        "anova_all": Term(
            "all three",
            ("grey", 6),
            tails=("loss", CONTRAST + "anova_all"),
            meaning="from all three together",
        ),
        "bias2_given_inputs": Term("bias² given X", ("sky", 1)),
        "variance_given_inputs": Term("variance given X", ("orange", 2)),
        "bias2_theory": Term("bias², theory", ("blue", 0), tails=(), theory=True),
        "variance_theory": Term("variance, theory", ("red", 0), tails=(), theory=True),
        "posterior_variance": Term("posterior variance", ("brown", 5), drawn_along_x=True),
        "coverage": Term(
            "coverage", ("green", 0), share=True, is_loss=False, tails=(), over_nodes=False
        ),
        "degrees_of_freedom": Term(
            "degrees of freedom", ("brown", 0), is_loss=False, tails=(), over_nodes=False
        ),
        "weight_norm2": Term(
            "‖w‖²", ("sky", 0), is_loss=False, tails=("weight_norm2",), over_nodes=False
        ),
        "weight_bias2": Term("bias² of w", ("blue", 6), squared_mean="weight_error", **_OF_WEIGHTS),
        "weight_variance": Term("variance of w", ("red", 7), **_OF_WEIGHTS),
        "nonzeros": Term("weights in use", ("green", 1), is_loss=False, tails=(), over_nodes=False),
        "beta_ml": Term(
            "maximum-likelihood β",
            ("brown", 1),
            is_loss=False,
            tails=("beta_ml",),
            over_nodes=False,
        ),
        "log_likelihood": Term(
            "log likelihood", ("brown", 2), is_loss=False, signed=True, tails=(), over_nodes=False
        ),
        "member_bias2": Term("member bias²", ("sky", 5)),
        "member_variance": Term("member variance", ("orange", 4)),
        "diversity": Term("diversity", ("green", 7)),
        "best_fixed_loss": Term("best fixed loss", ("brown", 4), tails=()),
        "tuning_cost": Term("tuning cost", ("pink", 6), signed=True),
        "edge_share": Term("edge share", ("brown", 3), share=True, is_loss=False, tails=()),
    }
)
PARTS = tuple(name for name, term in TERMS.items() if term.part)
TAILS = tuple(dict.fromkeys(name for term in TERMS.values() for name in term.tails))

# What is measured on each dataset only to compute terms from. Any other measure is a term.
INGREDIENTS = (
    *("loss", "error", "code", "fit", "signs_of_few"),
    *("curvature", "choice", "fixed_loss", "member_offsets"),
    *("weights", "weight_noise", "weight_limit", "weight_error", "weight_within", "within"),
    *(CONTRAST + name for name in EFFECTS),
)
# The end of the name of a measure that holds the deviations of an integral over the nodes.
BY_NODES = "_by_nodes"


def in_order(names: Collection[str], metrics: Iterable[str] = ()) -> list[str]:
    """The names in the order of the table, and then of the metrics. Any other is an error."""
    return sorted(names, key=[*TERMS, *metrics].index)


def summands(present: Collection[str]) -> list[str]:
    """Those of a run's terms that add up to its expected loss."""
    spare = "variance" if "net_variance" in present else None
    return [name for name in (*PARTS, "noise") if name in present and name != spare]
