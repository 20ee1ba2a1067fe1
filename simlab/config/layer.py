"""The settings from one source: a study file, or the command line with Python's keywords."""

import itertools
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simlab.core import limits, plugins
from simlab.core.errors import InputError

_CODE_KEYS = ("h", "noise.sd", "noise.beta", "basis")
_ESTIMATOR_KEYS = ("learner", "learner.estimator")
_OUT_ALIASES = ("hydra.run.dir", "hydra.sweep.dir")


@dataclass
class Layer:
    """Dotted `settings`, and `sweeps`: products of values, whose jobs are taken together."""

    folder: Path
    settings: dict[str, Any] = field(default_factory=dict)
    sweeps: list[dict[str, list[Any]]] = field(default_factory=list)

    def set(self, key: str, value: Any) -> None:
        """Add a setting."""
        key = "out" if key in _OUT_ALIASES else key
        if key in self.settings:
            raise InputError(f"{key}: is given twice. Keep one.")
        self.settings[key] = self._anchored(key, value)

    def add_sweep(self, product: dict[str, list[Any]]) -> None:
        """Add the jobs for every combination of these values."""
        for key, values in product.items():
            if not values:
                raise InputError(f"{key}: has no values to sweep over. List at least one.")
            if len(values) <= limits.SWEEP_JOBS and any(values.count(v) > 1 for v in values):
                raise InputError(
                    f"{key}: a value is repeated in the sweep. Remove it. "
                    "A decimal takes a point, not a comma."
                )
        self.sweeps.append({k: [self._anchored(k, v) for v in vs] for k, vs in product.items()})

    @property
    def size(self) -> int:
        """The number of points."""
        return sum(math.prod(map(len, product.values())) for product in self.sweeps) or 1

    def points(self) -> list[dict[str, Any]]:
        """The swept settings of each job."""
        return [
            dict(zip(product, values, strict=True))
            for product in self.sweeps or [{}]
            for values in itertools.product(*product.values())
        ]

    def _anchored(self, key: str, value: Any) -> Any:
        if key == "learner.estimator" and isinstance(value, list):
            return [self._anchored(key, step) for step in value]
        if key in ("data.path", "data.test_path") and isinstance(value, str):
            return str((self.folder / Path(value).expanduser()).resolve())
        if not isinstance(value, str):
            return value
        is_path = plugins.is_reference(value) if key in _CODE_KEYS else key in _ESTIMATOR_KEYS
        return plugins.anchor(value, self.folder) if is_path else value
