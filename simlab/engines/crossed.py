"""The crossed engine: the variance split among the inputs, the noise and the learner's seed."""

import itertools
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np

from simlab.common import events
from simlab.common.arrays import Array, squared_norm
from simlab.common.terms import BY_NODES, CONTRAST, EFFECTS
from simlab.engines.accumulator import Observations
from simlab.engines.base import ENGINES
from simlab.engines.monte_carlo import MonteCarlo
from simlab.engines.workload import TEST_POINTS, Workload
from simlab.learners.fits import Curves, Task
from simlab.problems.simulated import CROSSED_FITS, Simulated

_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
# The weight of each corner in each effect's contrast.
_CONTRASTS = np.array([(-1) ** _CORNERS[:, list(own)].sum(axis=1) for own in EFFECTS.values()]) / 8


@ENGINES.add("crossed")
class Crossed(MonteCarlo):
    """A draw has a fit for each of two sets of inputs, two of noise and two seeds.

    Its first fit is the Monte Carlo engine's. The mean of the eight stands for the draw, and
    their spread about it is the measure `within`.
    """

    draw = "draw"
    # An effect is a difference of skewed squares, whose intervals need more draws than a mean's.
    fewest_datasets = 50 * CROSSED_FITS

    @property
    def could_integrate(self) -> bool:
        return False

    def _workload(self, nodes: int | None) -> Workload:
        one = super()._workload(nodes)
        if one.asked:
            # Each corner is a batch of its own. At full size, a usual run would be one chunk.
            asked = one.asked._replace(size=one.asked.size // 2)
            seconds = CROSSED_FITS * one.chunk_seconds / one.largest_chunk
            return Workload.as_asked(asked, CROSSED_FITS * one.dataset_bytes, seconds)
        smallest, largest = (
            max(n // CROSSED_FITS, 1) for n in (one.smallest_chunk, one.largest_chunk)
        )
        return Workload(CROSSED_FITS * one.dataset_bytes, smallest, largest, one.batched)

    @cached_property
    def _second(self) -> tuple[Simulated, Task]:
        """The source of the second inputs and noise, and the task with the second seed."""
        source, design = replace(self.source, streams=self.source.streams.second), self.design
        if design and not design.fixed:
            design = replace(design, streams=source.streams)
        return source, replace(self.task, source=source, design=design)

    def observe(self, draws: range) -> Observations:
        sources, tasks = (self.source, self._second[0]), (self.task, self._second[1])
        inputs = [each.inputs.training(each.streams, draws, each.N) for each in sources]
        test = self.source.test(draws, TEST_POINTS)
        corners = [
            self.observe_fits(self.fit(source.observed(draws, x), task), test)
            for x, source, task in itertools.product(inputs, sources, tasks)
        ]
        first = corners[0]
        measures = {name: _mean([c.measures[name] for c in corners]) for name in first.measures}
        curves = {
            name: Curves(_mean([c.curves[name].values() for c in corners])) for name in first.curves
        }
        fits = [corner.fit.values() for corner in corners if corner.fit]
        curves["within"] = Curves(_within(fits))
        seen = Observations(
            Curves(_mean(fits)), measures, curves, _incidents(corners), samples=first.samples
        )
        measures |= self._contrasts([corner.measures["error"] for corner in corners])
        if weights := [corner.weights for corner in corners if corner.weights is not None]:
            seen.weights, spread = _mean(weights), _within(weights)
            curves["weight_noise"] = Curves(spread)
            if "weight_error" in measures:
                measures["weight_within"] = spread[..., 1:].sum(axis=-1)
        return seen

    def _contrasts(self, errors: list[Array]) -> dict[str, Array]:
        """The integral of each contrast's square. Together they are the spread within the draw."""
        # From the first corner, so that a factor with no effect has exactly none.
        contrasts = np.tensordot(_CONTRASTS, np.array(errors) - errors[0], 1)
        names = [CONTRAST + name for name in EFFECTS]
        squares = squared_norm(contrasts)
        found = dict(zip(names, squares, strict=True)) | {"within": squares.sum(axis=0)}
        if self.nodes.parts is not None:
            deviations = self.nodes.error_deviations(contrasts)
            found |= {name + BY_NODES: each for name, each in zip(names, deviations, strict=True)}
            found[f"within{BY_NODES}"] = deviations.sum(axis=0)
            found[f"error{BY_NODES}"] = self.nodes.error_deviations(_mean(errors))
        return found


def _mean(values: list[Array]) -> Array:
    return reduce(np.add, values) / len(values)


def _within(values: list[Array]) -> Array:
    mean = _mean(values)
    return _mean([(each - mean) ** 2 for each in values])


def _incidents(corners: list[Observations]) -> events.Events:
    """Warnings are counted by fits. Of the rest, the corner with the most stands for its draws."""
    found = reduce(events.merged, (corner.incidents for corner in corners))
    return {
        kind: each
        if events.WARNED in kind
        else replace(
            each, count=max(c.incidents[kind].count for c in corners if kind in c.incidents)
        )
        for kind, each in found.items()
    }
