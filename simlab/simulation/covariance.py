"""The covariance of normal inputs: a formula in i, j and d, a CSV file, or rows of numbers."""

import functools
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from simlab.core import limits
from simlab.core.arrays import Array, ratio, times_transpose
from simlab.core.errors import InputError
from simlab.core.formula import Formula

# Numbers in a file are rounded, which may leave an eigenvalue of 0 slightly under it.
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Covariance:
    """Σ = root·rootᵀ. A diagonal one has a vector (d,) as its root."""

    root: Array

    def colour(self, white: Array) -> Array:
        """Points (..., d) with this covariance, from uncorrelated ones."""
        return white * self.root if self.root.ndim == 1 else times_transpose(white, self.root)

    def times(self, factor: float) -> "Covariance":
        """Return the covariance of the points multiplied by a factor."""
        return self if factor == 1 else Covariance(self.root * factor)

    def of(self, w: Array) -> float:
        """The variance of wᵀx."""
        along = w * self.root if self.root.ndim == 1 else w @ self.root
        return float(along @ along)

    @property
    def largest_sd(self) -> float:
        """The largest standard deviation of any coordinate."""
        return float(np.linalg.norm(self.root.reshape(len(self.root), -1), axis=1).max())

    def spectrum(self, w: Array) -> tuple[Array, Array] | None:
        """The eigenvalues, and w's coordinates along the eigenvectors, if rounding allows."""
        if self.root.ndim == 1:
            return self.root**2, w
        from scipy.linalg import eigh

        values, vectors = eigh((self.root @ self.root.T).T, overwrite_a=True, driver="evr")
        is_real = values > 1e-12 * values[-1]
        sd = np.linalg.norm(self.root, axis=1)
        if (
            not is_real.all()
            and np.linalg.matrix_rank(ratio(self.root, sd[:, None]), 1e-7) > is_real.sum()
        ):
            return None
        return np.where(is_real, values, 0), w @ vectors


def is_matrix_file(setting: Any) -> bool:
    """Whether the setting names a file."""
    return isinstance(setting, str) and setting.lower().endswith((".csv", ".txt", ".tsv"))


def read_covariance(key: str, setting: Any, dim: int) -> Covariance:
    """A checked covariance of `dim` inputs; the identity for None."""
    if setting is None:
        return Covariance(np.ones(dim))
    if not is_matrix_file(setting):
        return _read(key, setting, dim)
    try:
        if Path(setting).stat().st_size > limits.TABLE_BYTES:
            raise InputError(f"{key}: {setting} is too large for a covariance. Check the path.")
        return _read(key, Path(setting).read_bytes(), dim)
    except OSError as error:
        raise InputError(f"{key}: {setting} cannot be read ({error.strerror}).") from None


# The jobs of a sweep share one copy.
@functools.lru_cache(maxsize=2)
def _read(key: str, setting: Any, dim: int) -> Covariance:
    matrix = _matrix(key, setting, dim)
    if matrix.shape != (dim, dim):
        rows, columns = matrix.shape
        fix = f"Set inputs.dim={rows}." if rows == columns else "Make it square."
        raise InputError(f"{key}: has {rows} × {columns} numbers, but inputs.dim is {dim}. {fix}")
    size = np.abs(matrix).max()
    if not 0 < size < limits.MAGNITUDE:
        raise InputError(f"{key}: must be finite, and not all 0. In a formula, i and j start at 1.")
    # As correlations, so that an input with a large unit hides no fault of the others.
    diagonal = matrix.diagonal()
    scale = np.sqrt(np.where(diagonal != 0, np.abs(diagonal), 1), dtype=float)
    scaled = matrix / scale / scale[:, None]
    if (gap := np.abs(scaled - scaled.T)).max() > _ROUNDING:
        i, j = np.unravel_index(gap.argmax(), gap.shape)
        raise InputError(
            f"{key}: is not symmetric: it is {matrix[i, j]:.4g} at i = {i + 1}, j = {j + 1}, and "
            f"{matrix[j, i]:.4g} the other way round. In a formula, write abs(i-j)."
        )
    del gap
    if np.count_nonzero(matrix) == np.count_nonzero(diagonal) and diagonal.min() >= 0:
        return Covariance(np.sqrt(diagonal, dtype=float))
    del matrix, diagonal
    return Covariance(scale[:, None] * _root(key, scaled))


def _root(key: str, matrix: Array) -> Array:
    """Return the Cholesky factor, or the symmetric root of a matrix that is nearly singular.

    Each is unique, so every processor draws the same points.
    """
    try:
        root = np.asarray(np.linalg.cholesky(matrix), dtype=float)
        if (root.diagonal() ** 2 > 1e-8 * matrix.diagonal()).all():
            return root
    except np.linalg.LinAlgError:
        pass
    values, vectors = np.linalg.eigh(matrix)
    if values[0] < -_ROUNDING * values[-1]:
        raise InputError(
            f"{key}: is not positive semi-definite: some mix of the inputs has a variance under "
            "0. Make the entries off the diagonal smaller, or give more digits."
        )
    return vectors * np.sqrt(np.where(values > 1e-12 * values[-1], values, 0)) @ vectors.T


def _matrix(key: str, setting: Any, dim: int) -> Array:
    if isinstance(setting, bytes):
        return _from_file(key, setting)
    if isinstance(setting, tuple):
        try:
            return np.array(setting, dtype=float, ndmin=2).reshape(len(setting), -1)
        except (ValueError, TypeError):
            raise InputError(f"{key}: its rows must be numbers, and all equally long.") from None
    index = np.arange(1.0, dim + 1)
    formula = Formula(key, str(setting))
    if dim > 1 and not formula.names & {"i", "j"}:
        raise formula.error(
            "would make all inputs equal. For a scale, set inputs.sd; else use i and j."
        )
    values = formula.evaluate({"i": index[:, None], "j": index[None], "d": np.array(float(dim))})
    return np.broadcast_to(values, (dim, dim))


def _from_file(key: str, content: bytes) -> Array:
    import charset_normalizer

    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16"]).best()
    text = str(decoded or "").lstrip("\ufeff").replace("−", "-")
    if not text.strip():
        raise InputError(f"{key}: the file is empty, or is not Unicode text. Save it as UTF-8.")
    separator = next((mark for mark in ";\t," if mark in text), None)
    lines = [line.replace('"', "").strip().rstrip(separator) for line in text.splitlines()]
    rows = "\n".join(line if separator == "," else line.replace(",", ".") for line in lines if line)
    try:
        return np.loadtxt(io.StringIO(rows), comments=None, delimiter=separator, ndmin=2)
    except ValueError as error:
        raise InputError(
            f"{key}: the file is not a table of numbers ({str(error).partition(';')[0][:90]}). "
            "Give plain numbers only, with no header and no row names."
        ) from None
