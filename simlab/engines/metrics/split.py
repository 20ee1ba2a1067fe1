"""The terms into which every decomposition splits the loss (PRML eq. 3.41 to 3.44)."""

from dataclasses import replace
from functools import partial

from simlab.core.terms import Term, Terms

_Part = partial(Term, part_of="expected_loss", section="loss")
_Bias = partial(_Part, pen=("blue", 1), role="bias", meaning="the average fit is wrong")
_NoisyBias = partial(_Bias, meaning="the average fit is wrong, or noise", holds_noise=True)
_UNDERFITS = "It is high if the model underfits"
_TOGETHER = "Without the true function, its two causes cannot be told apart"

SPLIT: Terms = {
    "bias2": _Bias(
        "bias²",
        sentence=f"how far the mean fit is from the truth. {_UNDERFITS}",
        squared_mean="error",
        rounded_beside="variance",
        drawn_along_x=True,
    ),
    "bias": _Bias(
        "bias",
        sentence=f"the loss of the central fit, beyond the noise. {_UNDERFITS}",
        drawn_along_x=True,
    ),
    "bias2_plus_noise": _NoisyBias(
        "bias² + noise", sentence=f"the loss of the mean fit. {_TOGETHER}"
    ),
    "bias_plus_noise": _NoisyBias(
        "bias + noise", sentence=f"the loss of the central fit. {_TOGETHER}"
    ),
    "variance": _Part(
        "variance",
        ("red", 2),
        "how much the fit changes between datasets. It is high if the model overfits",
        "the fit changes with the data",
        role="variance",
        drawn_along_x=True,
    ),
    "net_variance": _Part(
        "net variance",
        ("orange", 6),
        "what the changes of the fit add to the loss. They can also mend a wrong vote",
        "the cost of fits that change",
        role="variance",
        least=None,
    ),
    "noise": _Part(
        "noise",
        ("grey", 3),
        "the loss that even the true function has. No model can remove it",
        "no model can predict it",
        role="noise",
        holds_noise=True,
        tails=("noise",),
        drawn_along_x=True,
    ),
    "excess_loss": Term(
        "excess loss", ("black", 0), "the expected loss without the noise", role="total"
    ),
    "expected_loss": Term(
        "expected loss",
        ("black", 0),
        "the mean loss of a fit on new data",
        "the sum of these",
        role="total",
        holds_noise=True,
        section="loss",
        tails=("loss", "noise"),
    ),
    "bias2_plugin": Term(
        "plug-in bias²",
        ("sky", 6),
        "the textbook's estimate of the bias², which is slightly too high",
        squared_mean="error",
        rounded_beside="variance",
    ),
    "variance_plugin": Term(
        "plug-in variance",
        ("orange", 7),
        "the textbook's estimate of the variance, which is slightly too low",
    ),
}
# Under the 0–1 loss it is the net variance that adds to the loss (Domingos, 2000).
VARIANCE_OF_VOTES = replace(SPLIT["variance"], part_of=None, section=None)
# The name of each bias where the targets were observed with noise.
WITH_NOISE = {"bias2": "bias2_plus_noise", "bias": "bias_plus_noise"}
PLUGINS = ("bias2_plugin", "variance_plugin")
