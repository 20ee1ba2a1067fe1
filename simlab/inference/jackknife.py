"""The error that the draws give, by a grouped jackknife."""

from collections.abc import Callable, Mapping

import numpy as np

from simlab.common.arrays import Array, ratio
from simlab.common.moments import Moments
from simlab.common.uncertainty import DRAWS
from simlab.inference.estimate import Estimate

Reader = Callable[[Mapping[str, Moments]], dict[str, Array]]


def jackknife(read: Reader, groups: Mapping[str, Moments], exact: bool) -> dict[str, Estimate]:
    """Each term that `read` finds in the pooled groups, with its error."""
    values = read({name: moments.pooled() for name, moments in groups.items()})
    if exact:
        return {name: Estimate(value, {DRAWS: 0 * value[None]}) for name, value in values.items()}
    without = read({name: moments.without_each() for name, moments in groups.items()})
    sizes = next(iter(groups.values())).count
    # √((G − 1)/G) for equal groups; this form stays unbiased for a mean when they are not.
    scale = np.sqrt(1 - ratio(sizes, sizes.sum(axis=0)))
    return {
        name: Estimate(value, {DRAWS: scale * (value - without[name])})
        for name, value in values.items()
    }
