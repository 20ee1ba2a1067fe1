"""How the weights and the groups of rows reach every part of an estimator that takes them."""

import inspect
from typing import Any, NamedTuple

from simlab.core.keys import ESTIMATOR_ARGUMENTS

_WEIGHT = "sample_weight"


class FitKeywords(NamedTuple):
    """The keywords by which `fit` takes the `weights` and the `groups`.

    If the estimator `is_routed`, scikit-learn's metadata routing hands them on to its parts.
    """

    weights: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    is_routed: bool = False

    @classmethod
    def of(cls, model: Any, parts: list[Any], is_weighted: bool, has_groups: bool) -> "FitKeywords":
        """Find the keywords of a model with these parts."""
        from sklearn import get_config

        splits_by_group = has_groups and any(map(_splits_by_group, parts))
        # Without routing, these have no keyword that reaches their transformers.
        has_branches = any(
            hasattr(p, "transformers") or hasattr(p, "transformer_list") for p in parts
        )
        needs_routing = splits_by_group or (is_weighted and has_branches)
        is_routed = needs_routing or get_config()["enable_metadata_routing"]
        weights = tuple(_weight_names(model)) if is_weighted else ()
        weights = (_WEIGHT,) if is_routed and weights else weights
        takes_groups = splits_by_group or (has_groups and "groups" in _arguments(model))
        return cls(weights, ("groups",) if takes_groups else (), is_routed)


def _splits_by_group(part: Any) -> bool:
    if not (hasattr(part, "split") and hasattr(part, "get_metadata_routing")):
        return False
    return bool(part.get_metadata_routing().consumes("split", ["groups"]))


def _weight_names(model: Any) -> list[str]:
    """Return a keyword for each step that takes weights, or none if the last step takes none."""
    if hasattr(model, "steps"):
        *transformers, (name, last) = model.steps
        taking = [(n, step) for n, step in transformers if _is_weighted_transformer(step)]
        steps = [*taking, (name, last)] if _weight_names(last) else []
        return [f"{n}__{inner}" for n, step in steps for inner in _weight_names(step)]
    arguments = _arguments(model)
    if _WEIGHT in arguments:
        return [_WEIGHT]
    if not any(each.kind is each.VAR_KEYWORD for each in arguments.values()):
        return []
    # A search or a wrapper passes further keywords on to its estimator.
    inner = (getattr(model, name, None) for name in ESTIMATOR_ARGUMENTS)
    wrapped = [each for each in inner if hasattr(each, "fit")]
    return _weight_names(wrapped[0]) if wrapped else [_WEIGHT]


def _is_weighted_transformer(step: Any) -> bool:
    return hasattr(step, "steps") or _WEIGHT in _arguments(step)


def _arguments(model: Any) -> Any:
    return inspect.signature(model.fit).parameters if hasattr(model, "fit") else {}


def ask_for_weights(part: Any) -> None:
    """Let a part's `fit` and its score take the weights, unless the user has decided on that."""
    from sklearn import config_context
    from sklearn.metrics import get_scorer
    from sklearn.utils.metadata_routing import MetadataRequest

    with config_context(enable_metadata_routing=True):
        if isinstance(getattr(part, "scoring", None), str) and hasattr(part, "cv"):
            part.scoring = get_scorer(part.scoring)
        for owner in (part, getattr(part, "scoring", None)):
            if owner is None or not hasattr(owner, "_get_metadata_request"):
                continue
            asked: MetadataRequest = owner._get_metadata_request()
            for method in ("fit", "score"):
                is_open = getattr(asked, method).requests.get(_WEIGHT, False) is None
                if is_open and hasattr(owner, f"set_{method}_request"):
                    getattr(owner, f"set_{method}_request")(sample_weight=True)
