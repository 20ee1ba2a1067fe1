"""A user's plain function as a basis."""

from collections.abc import Callable
from typing import Any

import numpy as np

from simlab.bases.base import Basis
from simlab.common.arrays import Array
from simlab.common.errors import FAILURES, InputError, describe
from simlab.problems.inputs import Domain
from simlab.tables.table import Kind


class FunctionBasis(Basis):
    """The columns of `function(x)`, where x is (n,), or (n, d) for several inputs."""

    M: None = None  # type: ignore[assignment]
    function: Callable[[Array], Any]

    def features(self, x: Array, domain: Domain) -> Array:
        return np.asarray(self.function(x[:, 0] if domain.dim == 1 else x))

    def _form(self) -> Kind:
        return "array"

    def _size(self, domain: Domain) -> int:
        try:
            with np.errstate(all="ignore"):
                return 1 + self.features(np.full((2, domain.dim), domain.high), domain).shape[1]
        except FAILURES as error:
            raise InputError(
                f"basis: the function failed ({describe(error)}). "
                "It must map n points to an array (n, M − 1)."
            ) from error
