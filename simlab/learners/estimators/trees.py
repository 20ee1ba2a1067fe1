"""scikit-learn's trees: grown without repeated checks, and read at any depth."""

import copy
from typing import Any

import numpy as np

from simlab.core.arrays import Array
from simlab.learners.estimators.templates import steps_of

TREES = ("DecisionTree", "ExtraTree")
FORESTS = ("RandomForest", "ExtraTrees")
_LEAF, _UNDEFINED = -1, -2
_SEEDS = np.iinfo(np.int32).max


def encodes_categories(model: Any) -> bool:
    """Return whether the model is told to encode some columns, which its trees alone do not do.

    Whether a dataset's codes change by that depends on the dataset, so no one check would show it.
    """
    return getattr(model, "categorical_features", None) is not None


def grow_quickly(model: Any, x: Any, t: Array) -> list[Any] | None:
    """Return the trees that `model.fit` would grow, or None unless the case is a plain one.

    For a small dataset, scikit-learn spends most of its time on checks, copies and new generators.
    The same random numbers are drawn here from the global generator, which is quick to seed.
    """
    is_bag = type(model).__name__.startswith("Bagging")
    tree = _tree_of_bag(model) if is_bag else _tree_of(model)
    if tree is None or hasattr(x, "tocsr") or not _is_plain(model) or not _is_plain(tree):
        return None
    x = as_inputs(x)
    if not np.isfinite(x).all():
        return None
    if tree is model:
        return [_grown(model, model.random_state, x, t, None)]
    np.random.seed(model.random_state)
    grown = []
    for seed in np.random.randint(_SEEDS, size=model.n_estimators):
        np.random.seed(seed)
        counts = np.bincount(np.random.randint(len(t), size=len(t)), minlength=len(t))
        if is_bag:
            np.random.seed(seed)
            seed = np.random.randint(_SEEDS)
        grown.append(_grown(tree, seed, x, t, counts.astype(float) if model.bootstrap else None))
    return grown


def _tree_of(model: Any) -> Any:
    """Return a tree itself, the unfitted tree of a forest, or else None."""
    name = type(model).__name__
    if not name.startswith(FORESTS):
        return model if name.startswith(TREES) else None
    tree = copy.copy(model.estimator)
    vars(tree).update({each: getattr(model, each) for each in model.estimator_params})
    return tree


def _tree_of_bag(bag: Any) -> Any:
    """Return the unfitted tree of a bag that takes a bootstrap sample and all inputs, or None."""
    from sklearn.base import is_classifier
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeClassifier if is_classifier(bag) else DecisionTreeRegressor
    tree = kind() if bag.estimator is None else bag.estimator
    takes_all_inputs = _is_whole(bag.max_features) and not bag.bootstrap_features
    is_usual = type(tree) is kind and bag.bootstrap and takes_all_inputs
    return tree if is_usual and not encodes_categories(tree) else None


def _is_plain(model: Any) -> bool:
    """Return whether a tree or an ensemble has none of the settings that need its own `fit`."""
    given = vars(model)
    has_all_rows = given.get("max_samples") is None or _is_whole(given["max_samples"])
    is_unusual = given.get("oob_score") or given.get("criterion") == "poisson"
    has_none = all(given.get(each) is None for each in ("class_weight", "monotonic_cst"))
    return has_all_rows and has_none and not is_unusual


def _is_whole(share: Any) -> bool:
    """scikit-learn takes the integer 1 for a count."""
    return isinstance(share, float) and share == 1


def _grown(unfitted: Any, seed: int, x: Array, t: Array, weights: Array | None) -> Any:
    tree = object.__new__(type(unfitted))
    vars(tree).update(vars(unfitted), random_state=None)
    np.random.seed(seed)
    return tree.fit(x, t, weights, check_input=False)


def as_inputs(x: Any) -> Any:
    """Return x in the form in which a fitted tree takes it without a check."""
    if hasattr(x, "tocsr"):
        return x.tocsr().astype(np.float32)
    return np.asarray(x, dtype=np.float32)


def at_depths(tree: Any, x: Any, depths: np.ndarray | None) -> Array:
    """Return the predictions (K, P) of a tree that is cut at each depth, or (P,) if it is whole.

    Those of a classifier are probabilities, with a last axis C.
    """
    nodes = tree.tree_
    values = nodes.value[:, 0] if hasattr(tree, "classes_") else nodes.value[:, 0, 0]
    if depths is None:
        return values[nodes.apply(x)]
    # Nodes are numbered depth first, so a node's ancestor is the last one up to it that is as high.
    is_kept = nodes.compute_node_depths() - 1 <= depths[:, None]
    ancestors = np.maximum.accumulate(is_kept * np.arange(nodes.node_count), axis=1)
    return values[ancestors].take(nodes.apply(x), axis=1)


def pruned(model: Any, depth: int) -> Any:
    """Return a copy of a fitted tree or forest, or of its Pipeline, that is cut at a depth."""
    model = copy.deepcopy(model)
    last = steps_of(model)[-1]
    last.max_depth = depth
    for tree in getattr(last, "estimators_", [last]):
        # A classifier that saw a single class was never fitted.
        if not hasattr(tree, "tree_"):
            continue
        kind, arguments, state = tree.tree_.__reduce__()
        depths = tree.tree_.compute_node_depths() - 1
        is_kept = depths <= depth
        nodes = state["nodes"].copy()
        is_leaf = (depths == depth) | (nodes["left_child"] == _LEAF)
        for side in ("left_child", "right_child"):
            nodes[side] = np.where(is_leaf, _LEAF, is_kept.cumsum()[nodes[side]] - 1)
        nodes["feature"][is_leaf] = nodes["threshold"][is_leaf] = _UNDEFINED
        kept = {"nodes": nodes[is_kept], "values": state["values"][is_kept]}
        kept |= {"node_count": int(is_kept.sum()), "max_depth": int(depths[is_kept].max())}
        tree.max_depth = depth
        tree.tree_ = kind(*arguments)
        tree.tree_.__setstate__(state | kept)
    return model
