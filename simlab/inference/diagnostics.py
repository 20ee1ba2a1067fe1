"""The warnings of a run: what is in doubt, where, and what would help."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simlab.common import events
from simlab.common.arrays import Mask
from simlab.common.events import Event
from simlab.common.losses import PROBABILITY_FLOOR
from simlab.common.terms import CONTRAST, METRIC
from simlab.engines.accumulator import Accumulator
from simlab.engines.base import Engine
from simlab.inference.estimate import Estimate
from simlab.inference.ranking import Best
from simlab.inference.reliability import FEWEST_DATASETS, HEAVY_SHAPE, Reliability

_HEAVY_TAIL = (
    "A larger L may only raise it, so quote the median. More regularisation, fewer weights, a "
    "larger N or evenly spread inputs would help."
)
_SKEWED = "; the logarithm of a skewed target may help"
_FEW_LOOKED_AT = "Among so few that may be chance, and a larger L would help to tell."


@dataclass(frozen=True)
class Diagnosis:
    """Everything that the warnings are drawn from."""

    engine: Engine
    tally: Accumulator
    estimates: dict[str, Estimate]
    reliability: Reliability
    best: Best

    def warnings(self) -> list[str]:
        """Each as a sentence or two, the gravest first."""
        trust = (self._failures, self._tails, self._rows, self._quadrature)
        return [warning for check in (*trust, self._numerics, self._edges) for warning in check()]

    def _failures(self) -> Iterator[str]:
        seen = self.tally.incidents
        if failed := seen.get(events.FAILED):
            raised = seen.get(events.RAISED)
            cause = raised.detail.rstrip(".") if raised else self.engine.not_finite
            yield (
                f"{self._share(failed)} failed{self._at(self.reliability.failed)}, "
                f"{self._first(failed)} ({cause}). They are left out there, and the terms are "
                f"marked unreliable. To fit that one alone, run again with replay={failed.first}."
                + (" To try again: simlab resume DIR --retry" if raised else "")
            )
        if diverged := seen.get(events.DIVERGED):
            yield f"On {self._share(diverged)}, {self._first(diverged)}, {divergence(self.tally)}"
        for kind, warned in seen.items():
            if kind.startswith(events.WARNED):
                yield f"{warned.count:,} fits warned, {self._first(warned)}: {warned.detail}"

    def _tails(self) -> Iterator[str]:
        if self.reliability.too_few:
            datasets = self.tally.count * self.engine.source.datasets_per_draw
            fewest = max(FEWEST_DATASETS, self.engine.fewest_datasets)
            yield (
                f"{datasets} datasets are too few to check the errors, so the terms are "
                f"marked unreliable. Set L={fewest} or more."
            )
        heavy = {name: shape > HEAVY_SHAPE for name, shape in self.reliability.shapes.items()}
        loss = heavy.pop("loss", np.zeros(1, dtype=bool))
        heavy.pop("weight_norm2", None)  # no result rests on it, so its mark in the table is enough
        if loss.any():
            shape = self.reliability.shapes["loss"][loss].max()
            fix = _FEW_LOOKED_AT if self.reliability.looked_at < 200 else _HEAVY_TAIL
            yield (
                f"The mean loss is unreliable{self._at(loss)}: a few datasets dominate it (tail "
                f"shape up to {shape:.2f}). {fix}"
            )
        for name, marked in heavy.items():
            if (marked & ~loss).any():
                term, where = (
                    name.removeprefix(METRIC).removeprefix(CONTRAST),
                    self._at(marked & ~loss),
                )
                yield f"{term} is unreliable{where}: a few datasets dominate it."

    def _rows(self) -> Iterator[str]:
        yield from (doubt.warning for doubt in self.reliability.doubts if doubt.warning)
        if found := self.reliability.dominance:
            more = f" and {len(found.rows) - 5} more" if len(found.rows) > 5 else ""
            rows = f"row{'s' if len(found.rows) > 1 else ''} {', '.join(found.rows[:5])}{more}"
            yield (
                f"The terms are unreliable{self._at(found.marked)}: {found.share:.0%} of the loss "
                f"is in {rows}. Look for a mistake there. If there is none, the table is too small "
                f"for its largest errors{'' if self.engine.source.loss.classifies else _SKEWED}."
            )

    def _numerics(self) -> Iterator[str]:
        yield from self.engine.cautions
        design = self.engine.design
        if design and 0 < design.inputs_used < design.domain.dim:
            yield (
                f"With basis.M={design.size}, the fits see only the first {design.inputs_used} of "
                f"the {design.domain.dim} inputs. To use all, set basis.M={design.domain.dim + 1} "
                "or more."
            )
        if lost := self.tally.incidents.get(events.LOST_RANK):
            yield (
                f"The design matrix lost rank on {self._share(lost)}, {self._first(lost)}. With "
                "little or no penalty their fits are the minimum-norm ones, and may hang on "
                "rounding. Use λ above 0, fewer weights, or basis=legendre for a polynomial."
            )
        if few := self.tally.incidents.get(events.FEW_NEAR):
            yield (
                f"On {self._share(few)}, {self._first(few)}, some x had too few distinct points "
                "near for the local polynomial, so a lower degree was fitted there. Raise the "
                "smallest bandwidth, or lower learner.degree."
            )
        if tied := self.tally.incidents.get(events.TIED):
            yield (
                f"On {self._share(tied)}, the last component that is kept is as large as the next, "
                "so rounding chose between them. Keep both or neither, or use random inputs."
            )
        if lacked := self.tally.incidents.get(events.LACKED):
            yield (
                f"On {self._share(lacked)}, a subsample lacked a class, and so gave it no "
                f"probability. Its infinite log loss is counted as that of {PROBABILITY_FLOOR:g}, "
                "so the terms depend on that floor. Set data.stratify=true, with an N at which "
                "every subsample holds the rarest class; or use loss=brier."
            )
        if floored := self.tally.incidents.get(events.FLOORED):
            yield (
                f"On {self._share(floored)}, a class that occurs was given no probability. Its "
                f"infinite log loss is counted as that of {PROBABILITY_FLOOR:g}, so the terms "
                "depend on that floor. Use loss=brier, or a smoother classifier."
            )

    def _quadrature(self) -> Iterator[str]:
        if warning := self.engine.measure.warning:
            yield warning
            return
        fix = f"Raise nodes above {self.engine.points:,}."
        coarse = {name: marked for name, marked in self.reliability.coarse.items() if marked.any()}
        if (apart := self.reliability.disagrees).any():
            yield (
                f"test_error disagrees with expected_loss{self._at(apart)}, so the quadrature is "
                f"too coarse for the fits, or these have rare spikes. {fix}"
            )
        elif coarse:
            name = self.engine.loss_term if self.engine.loss_term in coarse else next(iter(coarse))
            yield (
                f"The quadrature is too coarse{self._at(coarse[name])}: too few nodes hold most of "
                f"{name}, so it is marked unreliable, with the terms that depend on it. {fix}"
            )

    def _edges(self) -> Iterator[str]:
        name, values, best = self.engine.parameter, self.engine.values, self.best
        if not best.reliable and len(values) > 1:
            yield f"The best value, {name} = {best.value:.4g}, rests on an unreliable mean."
        if len(values) > 1 and best.value in (values[0], values[-1]):
            side = "lower" if best.value == values[0] else "upper"
            fix = "Add smaller values above 0." if best.value == 0 else "Extend it, if it can be."
            yield f"The best value, {name} = {best.value:.4g}, is on the grid's {side} edge. {fix}"
        if (edge := self.estimates.get("edge_share")) and (share := edge.value[0]) > 0.2:
            yield f"The chosen value is on the grid's edge for {share:.0%} of datasets. Extend it."

    def _share(self, incident: Event) -> str:
        return f"{incident.count:,} of {self.tally.count:,} {self.engine.draw}s"

    def _first(self, incident: Event) -> str:
        return f"first on {self.engine.draw} {incident.first}"

    def _at(self, marked: Mask) -> str:
        """Name a stretch of the grid."""
        name, values = self.engine.parameter, self.engine.values[marked]
        if len(marked) == 1:
            return ""
        if len(values) == 1:
            return f" at {name} = {values[0]:.4g}"
        return f" at {len(values)} values of {name}, from {values[0]:.4g} to {values[-1]:.4g}"


def divergence(tally: Accumulator) -> str:
    """Say that gradient descent diverges, and at what rate it would not."""
    safe = "learner.rate=null is stable on any."
    if "curvature" in tally.largest:
        rate = 0.9 / tally.largest["curvature"].max()
        safe = f"learner.rate={rate:.2g} is stable on these, and {safe}"
    return f"gradient descent diverges. {safe}"
