"""What each term means, in a whole sentence, for the readers of a report."""

from collections.abc import Iterable

from simlab.core.terms import EFFECTS, ERROR_ESTIMATES
from simlab.study.storage.run import Run

ERRORS = (
    "A number after ± is one standard error. It says how much the estimate would change if the "
    "study were repeated. A 95% interval is about twice as wide on each side."
)
_TOGETHER = "Without the true function, its two causes cannot be told apart"
_MEANINGS = {
    "bias2": "how far the mean fit is from the truth. It is high if the model underfits",
    "bias": "the loss of the central fit, beyond the noise. It is high if the model underfits",
    "bias2_plus_noise": f"the loss of the mean fit. {_TOGETHER}",
    "bias_plus_noise": f"the loss of the central fit. {_TOGETHER}",
    "variance": "how much the fit changes between datasets. It is high if the model overfits",
    "net_variance": "what the changes of the fit add to the loss. They can also mend a wrong vote",
    "noise": "the loss that even the true function has. No model can remove it",
    "excess_loss": "the expected loss without the noise",
    "expected_loss": "the mean loss of a fit on new data",
    "test_error": "the expected loss, measured again on new noisy targets",
    "train_error": "the loss of a fit on its own training data, which is too optimistic",
    "all_rows_loss": "the loss of a fit to all the training rows",
    "gain": "how much the last doubling of the training rows lowered the loss",
    "averaging_gain": "how much the mean of fits to parts of the rows beats one fit to all of them",
    "bias2_at_least": "a lower bound on the bias², from a reference model",
    "bias_at_least": "a lower bound on the bias, from a reference model",
    "baseline_loss": "the loss of the best constant, which ignores the inputs",
    "bias2_plugin": "the textbook's estimate of the bias², which is slightly too high",
    "variance_plugin": "the textbook's estimate of the variance, which is slightly too low",
    "structural_error": "the excess loss that the model would keep with unlimited data",
    "estimation_error": "the rest of the excess loss, which comes from having few data",
    "variance_noise": "the part of the variance that comes from the noise in the targets",
    "variance_inputs": "the part of the variance that comes from which inputs were drawn",
    "bias2_given_inputs": "the bias², if the inputs are taken as given",
    "variance_given_inputs": "the variance, if the inputs are taken as given",
    "bias2_theory": "the formula for the bias² given the inputs, when N is large",
    "variance_theory": "the formula for the variance given the inputs, when N is large",
    "posterior_variance": "how uncertain a Bayesian fit says that it is",
    "coverage": "the share of the inputs at which the 95% credible band holds the true function",
    "degrees_of_freedom": "the effective number of parameters of the fit",
    "weight_norm2": "the sum of the squared weights, without the constant's",
    "weight_bias2": "how far the mean weights are from the true weights",
    "weight_variance": "how much the weights change from one dataset to another",
    "nonzeros": "the number of weights that are not 0, without the constant's",
    "beta_ml": "the precision of the noise, as maximum likelihood estimates it",
    "log_likelihood": "the log likelihood of the training data under the fit",
    "member_bias2": "the bias² of a single member of the ensemble",
    "member_variance": "the variance of a single member of the ensemble",
    "diversity": "how much the members differ from each other, which is what averaging gains",
    "best_fixed_loss": "the loss of the one grid value that is best over all datasets",
    "tuning_cost": "what choosing the value from the data adds to the best fixed loss",
    "edge_share": "how often the tuning chose an end of the grid",
}
_OF_AN_ESTIMATE = {
    "mean": "the mean of the estimates",
    "bias": "the mean of the estimate less the true value",
    "variance": "the variance of the estimate over datasets",
    "empirical_se": "the standard deviation of the estimate over datasets",
    "model_se": "the standard error that the method itself reports",
    "mse": "the mean squared distance of the estimate from the true value",
    "coverage": "how often the method's interval holds the true value",
    "power": "how often the method's interval leaves out 0",
    "all_rows": "the mean of the metric with this name, for fits to all the training rows",
    "rmse": "the typical distance of the estimate from a fit's own expected loss",
    "correlation": "how closely the estimate follows a fit's own expected loss",
}


def meaning(term: str, run: Run) -> str:
    """Return the sentences that explain one of a run's terms."""
    own = _MEANINGS.get(term) or _OF_AN_ESTIMATE.get(term.partition(".")[2])
    if term in EFFECTS:
        own = f"the part of the variance that comes from this source: {run.terms[term].label}"
    if term in ERROR_ESTIMATES:
        own = (
            f"an estimate of the expected loss that needs no true function: {run.terms[term].label}"
        )
    return f"This is {own or 'the mean of the metric with this name'}."


def glossary(names: Iterable[str], runs: list[Run]) -> dict[str, str]:
    """Explain those of the names that are terms of the runs."""
    owners = {term: run for run in runs for term in run.terms}
    return {name: meaning(name, owners[name]) for name in names if name in owners}
