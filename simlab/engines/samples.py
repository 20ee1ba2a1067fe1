"""What is kept of a run's first few datasets, for figures that show single fits."""

import numpy as np

from simlab.common.arrays import Array
from simlab.learners.fits import Curves, Fits, WeightFits
from simlab.problems.simulated import Simulated

KEPT_FITS = 20
KEPT_WEIGHTS = 256
_KEPT_NUMBERS = 200_000
_FEWEST_POINTS = 4


def samples_of(fits: Fits, curve: Curves, variances: dict[str, Curves]) -> dict[str, Curves]:
    """The fits at the shown points, as their `weights` where those are fewer, and their bands."""
    shapes = curve.shapes
    if shapes is not None and shapes.ndim == 2 and len(shapes) < shapes.shape[1]:
        samples = {"weights": Curves(curve.coefficients)}
    else:
        samples = {"fits": curve}
        if isinstance(fits, WeightFits):
            samples["weights"] = Curves(fits.weights[..., :KEPT_WEIGHTS])
    if isinstance(fits, WeightFits) and fits.weight_limit is not None:
        samples["limits"] = Curves(fits.weight_limit[..., :KEPT_WEIGHTS])
    if "posterior_variance" in variances:
        band = variances["posterior_variance"]
        # With fixed inputs the datasets share one band.
        each = np.broadcast_to(band.coefficients, (len(fits.data.t), *band.coefficients.shape[1:]))
        samples["bands"] = Curves(each, band.shapes)
    return samples


def dataset_arrays(source: Simulated, draws: range) -> dict[str, Array]:
    """The inputs (n, N, d), the targets and h (n, N). Large datasets keep every k-th point."""
    N, dim = source.N, source.domain.dim
    step = -(-N // max(_KEPT_NUMBERS // (len(draws) * (dim + 2)), _FEWEST_POINTS))
    batches = [draws] if step == 1 else [range(draw, draw + 1) for draw in draws]
    parts: dict[str, list[Array]] = {"x": [], "t": [], "h": []}
    for batch in batches:
        (data,) = source.datasets(batch)
        for name, kept in parts.items():
            values = getattr(data, name)[:, ::step]
            kept.append(np.broadcast_to(values, (len(batch), *values.shape[1:])).copy())
    return {f"dataset_{name}": np.concatenate(kept) for name, kept in parts.items()}
