"""A batch of networks as one function of their stacked weights."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from simlab.core.errors import FAILURES, InputError, describe
from simlab.core.streams import Streams
from simlab.learners.guard import Guard

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    # In double precision, this takes a third off the time that training with torch.tanh needs.
    "tanh": lambda z: 2 * torch.sigmoid(2 * z) - 1,
    "relu": torch.relu,
    "sigmoid": torch.sigmoid,
    "gelu": torch.nn.functional.gelu,
    "identity": lambda z: z,
}


class State(NamedTuple):
    """The `weights` (B, W) that are trained, and any other tensors (B, ...) by their names."""

    weights: Tensor
    buffers: dict[str, Tensor]

    def copied_to(self, device: Any) -> "State":
        """A copy that further training leaves alone."""
        buffers = {name: each.to(device, copy=True) for name, each in self.buffers.items()}
        return State(self.weights.detach().to(device, copy=True), buffers)

    def picked(self, places: np.ndarray) -> "State":
        """Of the networks at these places."""
        buffers = {name: each[places] for name, each in self.buffers.items()}
        return State(self.weights[places], buffers)


class Architecture(ABC):
    """A network has `size` weights, and computes about so many `units` at each point."""

    size: int
    units: int

    @property
    def always_starts_alike(self) -> bool:
        """Whether its start looks random, but is the same for every dataset."""
        return False

    @abstractmethod
    def start(self, streams: Streams, datasets: range) -> State:
        """Each dataset's own start, on the CPU so that it is the same for any device."""

    @abstractmethod
    def __call__(self, state: State, x: Tensor, training: bool) -> Tensor:
        """The outputs (B, C, n) at inputs (B, d, n). Small products are quicker this way round."""


class Perceptron(Architecture):
    """Fully connected layers of these `widths`, from the inputs to the outputs."""

    def __init__(self, widths: list[int], activation: str) -> None:
        self._activation, self._layers = activation, list(itertools.pairwise(widths))
        # Each layer has its matrix (outputs, inputs), and then its offsets.
        self._sizes = [size for a, b in self._layers for size in (a * b, b)]
        self.size, self.units = sum(self._sizes), sum(widths)

    def start(self, streams: Streams, datasets: range) -> State:
        # As torch.nn.Linear starts. Without hidden units there is no symmetry to break.
        bounds = [(len(self._layers) > 1) / math.sqrt(a) for a, _ in self._layers for _ in "wb"]
        uniform = 2 * streams.uniform("network", datasets, self.size) - 1
        return State(torch.from_numpy(uniform * np.repeat(bounds, self._sizes)), {})

    def __call__(self, state: State, x: Tensor, training: bool) -> Tensor:
        z, pieces = x, iter(state.weights.split(self._sizes, dim=1))
        for place, (inputs, outputs) in enumerate(self._layers):
            z = _ACTIVATIONS[self._activation](z) if place else z
            matrix, offsets = next(pieces).unflatten(1, (outputs, inputs)), next(pieces)
            z = torch.baddbmm(offsets[..., None], matrix, z)
        return z


@dataclass
class OwnModule(Architecture):
    """The user's `factory(dim)`, which is called anew for each dataset under a seed of its own."""

    factory: Callable[[int], Any]
    dim: int

    def __post_init__(self) -> None:
        self._template = self._built(0)
        named = self._template.named_parameters()
        self._shapes = {name: each.shape for name, each in named if each.requires_grad}
        self.size = sum(shape.numel() for shape in self._shapes.values())
        if not self.size:
            raise InputError("learner.module: has no weights to train. Give it a layer with some.")
        self.units = self.dim + sum(max(shape, default=1) for shape in self._shapes.values())

    def _built(self, seed: int) -> Any:
        with Guard(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            np.random.seed(seed)
            try:
                module = self.factory(self.dim)
            except FAILURES as error:
                raise InputError(
                    f"learner.module: failed when called with d = {self.dim} ({describe(error)}). "
                    "It must take the number of inputs, and give a new torch module."
                ) from error
        if not isinstance(module, torch.nn.Module):
            raise InputError(
                f"learner.module: gave a {type(module).__name__}. It must give a torch.nn.Module."
            )
        return module

    def start(self, streams: Streams, datasets: range) -> State:
        weights, others = [], []
        for seed in streams.uniform("network module", datasets) * 2**32:
            module = self._built(int(seed))
            named = itertools.chain(module.named_parameters(), module.named_buffers())
            own = {name: _double(each.detach().cpu()) for name, each in named}
            weights.append(torch.cat([own.pop(name).ravel() for name in self._shapes]))
            others.append(own)
        buffers = {name: torch.stack([own[name] for own in others]) for name in others[0]}
        return State(torch.stack(weights), buffers)

    def __call__(self, state: State, x: Tensor, training: bool) -> Tensor:
        def one(tensors: dict[str, Tensor], points: Tensor) -> Tensor:
            return torch.func.functional_call(self._template, tensors, (points,))

        pieces = state.weights.split([shape.numel() for shape in self._shapes.values()], dim=1)
        weights = {
            name: piece.reshape(len(x), *shape)
            for (name, shape), piece in zip(self._shapes.items(), pieces, strict=True)
        }
        self._template.train(training)
        y = torch.func.vmap(one)(weights | state.buffers, x.mT.contiguous())
        return y.reshape(len(x), x.shape[2], -1).mT

    @property
    def always_starts_alike(self) -> bool:
        weights = self.start(Streams(0), range(2)).weights
        return bool(weights.any()) and torch.equal(*weights)

    def check(self, outputs: list[int]) -> None:
        """Refuse a module that cannot be trained in a batch, or has another number of outputs."""
        state, x = self.start(Streams(0), range(2)), torch.zeros(2, self.dim, 7).double()
        try:
            with torch.enable_grad():
                y = self(state._replace(weights=state.weights.requires_grad_()), x, training=True)
                y.sum().backward()
        except FAILURES as error:
            if "randomness" in str(error):
                raise InputError(
                    "learner.module: draws random numbers while it trains, as dropout does. These "
                    "would depend on the batch, so remove them."
                ) from None
            raise InputError(
                f"learner.module: failed on float64 inputs (n, {self.dim}) under torch.func.vmap "
                f"({describe(error)[:250]}). Keep its tensors in parameters or buffers, and do "
                "not branch on their values."
            ) from error
        if y.shape[1] not in outputs:
            raise InputError(
                f"learner.module: gives {y.shape[1]} outputs for each point. Give it "
                f"{' or '.join(map(str, outputs))}."
            )


def _double(tensor: Tensor) -> Tensor:
    return tensor.double() if tensor.is_floating_point() else tensor
