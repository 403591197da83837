"""Matrices with labelled rows and columns: garbling kernels and loss tables."""

from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike
lazy import pandas as pd

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import divide_arrays
from finitedecision.arithmetic.types import NumberArray, ObjectArray
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.containers.tables import Table
from finitedecision.containers.vectors import Vector
from finitedecision.problem.priors.finite import Distribution


class LabeledMatrix(Vector):
    """A vector of row vectors: `matrix[i][j]` indexes by label, and iteration yields the rows."""

    columns: Labels
    matrix: Matrix
    _corner_text = "θ \\ a"
    name = "Loss L(θ, a)"

    def __init__(self, labels: Labels, columns: Labels, matrix: Matrix) -> None:
        self._set_attributes(labels=labels, columns=columns, matrix=matrix, exact=matrix.exact)

    def _make_row(self, index: int) -> Vector:
        return Vector(self.columns, self.matrix.get_row(index), "loss")

    @cached_property
    def array(self) -> ObjectArray:  # type: ignore[override]
        return np.fromiter(map(self._make_row, range(len(self))), dtype=object)

    def to_numpy(self, dtype: DTypeLike = float) -> NumberArray:
        """Convert to a float64 array. `dtype=object` keeps exact entries."""
        return self.matrix.get_entries().astype(dtype)

    def to_pandas(self) -> pd.DataFrame:
        """Convert to a `DataFrame`, with exact entries as `Fraction`s."""
        return self.table().to_pandas()

    def inline(self) -> str:
        return "{" + join_texts(map(repr, self), len(self)) + "}"

    def __repr__(self) -> str:
        return str(self)

    def build_explanation(self) -> list[Block]:
        axes = self._corner_text, self.labels, self.columns
        return [Table(*axes, self.matrix.get_entry, caption=self.name)]


class Kernel(LabeledMatrix):
    """A Markov kernel: `kernel[x][y]` is the probability that the outcome x is reported as y."""

    _corner_text = "x \\ y"
    name = "Kernel K(y | x)"

    def _make_row(self, index: int) -> Distribution:
        return Distribution.from_array(self.columns, self.matrix.get_row(index))

    def round_entries(self) -> Kernel:
        """Return this kernel in float mode."""
        return Kernel(self.labels, self.columns, self.matrix.convert_to_float_mode())

    def compute_distances(self, source: Matrix, target: Matrix) -> NumberArray:
        """Return the total variation distance between each row of `source`·K and of `target`."""
        product = source @ self.matrix
        actual = product.numerators * target.denominators[:, None]
        norms = abs(actual - target.numerators * product.denominators[:, None]).sum(axis=1)
        return divide_arrays(norms, 2 * product.denominators * target.denominators)
