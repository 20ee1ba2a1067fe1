"""The keys outside the config groups."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from simlab.common import limits
from simlab.common.component import Component, Count, Number, Whole
from simlab.common.losses import LOSSES


def _not_zero(n_jobs: int) -> int:
    if n_jobs == 0:
        raise ValueError("is no number of cores: write 1 or more, or -1 for all")
    return n_jobs


Label = Annotated[str, Field(max_length=limits.NAME_LENGTH, coerce_numbers_to_str=True)]


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | None) else [value]


class PlotKeys(Component):
    """What a study wants its figures to show."""

    at: Any
    terms: Annotated[list[str] | None, BeforeValidator(_listed)]


class TopKeys(Component):
    """The top-level keys."""

    name: Label | None
    question: Label | None
    h: Any
    loss: Literal[*LOSSES]  # type: ignore[valid-type]
    N: Count | None
    L: Annotated[Whole, Field(ge=2, le=limits.DATASETS)]
    grid: Any
    engine: Literal["monte_carlo", "integrated", "crossed"]
    rtol: Annotated[Number, Field(gt=0, lt=1)] | None
    seed: Annotated[Whole, Field(ge=0)]
    nodes: Annotated[Whole, Field(ge=64)] | None
    replay: Annotated[Whole, Field(ge=0, lt=limits.DATASETS)] | None
    metrics: Annotated[list[Any] | None, BeforeValidator(_listed)]
    n_jobs: Annotated[Whole, Field(le=4096), AfterValidator(_not_zero)]
    cluster: str | None
    out: str | None
    figures: bool
