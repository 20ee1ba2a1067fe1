"""Neural networks, trained many at once. PyTorch is imported only when one is asked for."""

import importlib
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, PrivateAttr

from simlab.common import limits, plugins
from simlab.common.component import Count, Number, Positive, Whole
from simlab.common.errors import InputError, describe
from simlab.common.losses import Loss
from simlab.common.settings import Settings
from simlab.learners.base import LEARNERS, Batching, Learner, require_grid
from simlab.learners.fits import Fits, Task
from simlab.problems.base import Datasets

# The numbers in a step of a batch: on a CPU they should stay in its cache, and a GPU wants many.
_BATCH_NUMBERS = {"cpu": 2**17, "cuda": 2**24}
_LARGEST_BATCH = {"cpu": 250, "cuda": 5_000}
_Layers = Annotated[list[Count], Field(max_length=limits.LAYERS)]


@LEARNERS.add("network")
class Network(Learner):
    """Full-batch training, stopped after each number of steps in the grid."""

    hidden: Annotated[_Layers, BeforeValidator(lambda v: v if isinstance(v, list) else [v])]
    width: Count | None
    depth: Annotated[Whole, Field(ge=0, le=limits.LAYERS)] | None
    activation: Literal["tanh", "relu", "sigmoid", "gelu", "identity"]
    optimizer: Literal["adam", "gd"]
    rate: Positive
    weight_decay: Annotated[Number, Field(ge=0)]
    device: Literal["cpu", "cuda"]
    module: Any

    objective = "y(x) is a network, after steps on the mean loss of all its training points"
    not_finite = "training diverged; lower learner.rate"
    uses_basis = batched = False
    _network: Any = PrivateAttr(default=None)
    _steps: int = PrivateAttr(default=0)

    @classmethod
    def read(cls, settings: Settings, loss: Loss) -> Self:
        try:
            importlib.import_module("torch")
        except (ImportError, OSError) as error:
            raise InputError(
                f"learner: network needs PyTorch, which did not load ({describe(error)[:100]}). "
                "Run: pip install torch"
            ) from None
        return settings.read(cls, "learner")

    @property
    def parameter(self) -> str:
        return "steps"

    @property
    def _layers(self) -> list[int]:
        if self.width is None and self.depth is None:
            return self.hidden
        width = self.width or next(iter(self.hidden), 1)
        return [width] * (1 if self.depth is None else self.depth)

    def unused_keys(self) -> dict[str, str]:
        if self.module is not None:
            keys = ("hidden", "width", "depth", "activation")
            return dict.fromkeys(keys, "learner.module gives the network")
        return {"hidden": "learner.width gives the layers"} if self.width else {}

    def prepared(self, task: Task) -> Learner:
        grid, N = task.grid, task.source.N
        whole = (grid >= 0) & (grid <= limits.STEPS) & (grid == np.round(grid))
        require_grid(whole, grid, f"steps are whole numbers from 0 to {limits.STEPS:,}.")
        if len(self.hidden) > 1 and self.depth is not None and not (self.width or self.module):
            raise InputError("learner.depth: learner.hidden gives the layers too. Keep one.")
        ready = self.model_copy()
        ready._network, ready._steps = self._architecture(task), int(grid.max())
        what = f"a network of {ready._network.size:,} weights on {N:,} points"
        limits.check_memory("learner", 8 * ready.scratch(N, len(grid)), what, "its width, or N")
        return ready

    def _architecture(self, task: Task) -> Any:
        from simlab.learners.networks.architectures import Perceptron
        from simlab.learners.networks.own import OwnModule

        dim, classes = (
            task.source.domain.dim,
            len(task.source.classes) * task.source.loss.classifies,
        )
        outputs = {0: [1], 2: [1, 2]}.get(classes, [classes])
        if self.module is None:
            return Perceptron([dim, *self._layers, outputs[0]], self.activation)
        factory = self.module
        if isinstance(factory, str):
            factory = plugins.resolve("learner.module", factory)
        own = OwnModule(factory, dim)
        own.check(outputs)
        return own

    def fit(self, data: Datasets, task: Task) -> Fits:
        from simlab.learners.networks.fits import NetworkFits
        from simlab.learners.networks.training import Optimizer

        optimizer = Optimizer(self.optimizer == "adam", self.rate, self.weight_decay)
        return NetworkFits(
            data, task, self._network, optimizer, self.device, task.source.in_users_units
        )

    def cautions(self, task: Task) -> list[str]:
        if not self._network.always_starts_alike:
            return []
        return [
            "learner.module gives every dataset the same start, so the variance leaves out that "
            "of the start. To include it, build a new module in each call, and set no seed there."
        ]

    def remarks(self, task: Task) -> list[str]:
        if not task.source.in_users_units:
            return []
        what = "inputs" if task.source.loss.classifies else "inputs and target"
        return [f"Each network sees its {what} scaled to mean 0 and sd 1 on its own rows."]

    def check_machine(self) -> None:
        from simlab.learners.networks.fits import check_device

        check_device(self.device)

    @property
    def record(self) -> dict[str, Any]:
        from simlab.learners.networks.fits import device_record

        return device_record(self.device)

    def scratch(self, N: int, K: int) -> int:
        network = self._network
        return 4 * N * network.units + (K + 6) * network.size if network else 0

    def flops(self, N: int, K: int, points: int, dim: int) -> int:
        # A unit's activation and its passes through memory cost far more than a product.
        per_point = 12 * self._network.size + 500 * self._network.units
        return per_point * (N * self._steps + K * points // 3)

    def batching(self, N: int, K: int) -> Batching:
        in_a_step = N * self._network.units + self._network.size
        # The states that are kept along the grid must fit too.
        room = min(_BATCH_NUMBERS[self.device] // in_a_step, 2**27 // self.scratch(N, K))
        return Batching(int(np.clip(room, 1, _LARGEST_BATCH[self.device])), self.device != "cpu")
