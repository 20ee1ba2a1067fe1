"""A batch of networks as one function of their stacked weights."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from simlab.core.streams import Streams


class _Tanh(torch.autograd.Function):  # type: ignore[misc]
    """numpy's tanh, as PyTorch's takes ten times as long on some processors."""

    @staticmethod
    def forward(context: Any, z: Tensor) -> Tensor:
        y = torch.from_numpy(np.tanh(z.numpy()))
        context.save_for_backward(y)
        return y

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Tensor:
        return torch.ops.aten.tanh_backward(*gradients, *context.saved_tensors)


_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "tanh": lambda z: _Tanh.apply(z) if z.is_cpu else torch.tanh(z),
    "relu": torch.relu,
    "sigmoid": torch.sigmoid,
    "gelu": torch.nn.functional.gelu,
    "identity": lambda z: z,
}


class Place(NamedTuple):
    """The `device` on which networks are computed, and the `dtype` of their numbers."""

    device: str
    dtype: torch.dtype

    @classmethod
    def of(cls, device: str, is_single: bool) -> "Place":
        """Return the place for single or double precision."""
        return cls(device, torch.float32 if is_single else torch.float64)

    def put(self, tensor: Tensor) -> Tensor:
        """Return a copy of a tensor here. Whole numbers keep their type."""
        dtype = self.dtype if tensor.is_floating_point() else tensor.dtype
        # Apple's GPUs refuse doubles, so the type is changed first.
        return tensor.detach().to(dtype).to(self.device, copy=True)


def is_available(device: str) -> bool:
    """Return whether this machine has a device."""
    return device == "cpu" or bool(getattr(torch, device).is_available())


class State(NamedTuple):
    """The `weights` (B, W) that are trained, and any other tensors (B, ...) by their names."""

    weights: Tensor
    buffers: dict[str, Tensor]

    def copied(self, copy: Callable[[Tensor], Tensor] = torch.clone) -> "State":
        """A copy that further training leaves alone."""
        buffers = {name: copy(each) for name, each in self.buffers.items()}
        return State(copy(self.weights.detach()), buffers)

    def picked(self, places: np.ndarray) -> "State":
        """Return the state of the networks at these places."""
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
        self._activation = activation
        self._layers = list(itertools.pairwise(widths))
        # Each layer has its matrix (outputs, inputs), and then its offsets.
        self._sizes = [size for a, b in self._layers for size in (a * b, b)]
        self.size = sum(self._sizes)
        self.units = sum(widths)

    def start(self, streams: Streams, datasets: range) -> State:
        # As torch.nn.Linear starts. Without hidden units there is no symmetry to break.
        scale = 1 if len(self._layers) > 1 else 0
        bounds = np.repeat([scale / math.sqrt(inputs) for inputs, _ in self._layers], 2)
        uniform = 2 * streams.uniform("network", datasets, self.size) - 1
        return State(torch.from_numpy(uniform * np.repeat(bounds, self._sizes)), {})

    def __call__(self, state: State, x: Tensor, training: bool) -> Tensor:
        z = x
        pieces = iter(state.weights.split(self._sizes, dim=1))
        for place, (inputs, outputs) in enumerate(self._layers):
            z = _ACTIVATIONS[self._activation](z) if place else z
            matrix = next(pieces).unflatten(1, (outputs, inputs))
            offsets = next(pieces)
            z = torch.baddbmm(offsets[..., None], matrix, z)
        return z
