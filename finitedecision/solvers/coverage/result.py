"""The result of `compute_coverage`."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast, overload

import numpy as np

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.types import FloatArray, NumberArray, NumberLike, Real
from finitedecision.containers.base import Block, Evidence, Result
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.tables import Table
from finitedecision.containers.vectors import Vector
from finitedecision.errors import UnsupportedError
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.solvers.coverage.certificate import build_evidence
from finitedecision.solvers.coverage.reading import ConfidenceSets


@dataclass(frozen=True, eq=False, repr=False)
class Coverage(Result):
    """The probability that the confidence interval contains θ. Call it at any θ."""

    model: Model | PolynomialModel
    confidence_sets: ConfidenceSets
    function: PiecewisePolynomial | Vector
    """The coverage on an interval, or at each of finitely many parameters."""
    exact: bool

    @overload
    def __call__(self, theta: NumberArray) -> FloatArray: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, theta: NumberLike) -> Real: ...
    def __call__(self, theta: NumberArray | NumberLike) -> FloatArray | Real:
        if isinstance(self.function, Vector) and isinstance(theta, np.ndarray):
            return np.array([self.function[point] for point in theta], dtype=float)
        value: FloatArray | Real = self.function[theta]
        return value

    __getitem__ = __call__
    __iter__ = None  # Python would otherwise iterate by indexing with 0, 1, …

    @cached_property
    def _infimum(self) -> Real:
        function = self.function
        return min(function.values()) if isinstance(function, Vector) else function.minimum()

    def minimum(self) -> Real:
        """Return the infimum, which is the confidence coefficient. It need not be attained."""
        return self._infimum

    def maximum(self) -> Real:
        """Return the supremum."""
        function = self.function
        return max(function.values()) if isinstance(function, Vector) else function.maximum()

    def argmin(self) -> Real:
        """Return the least θ that attains the infimum, or else the least that approaches it."""
        function = self.function
        if isinstance(function, Vector):
            _, theta = min((value, theta) for theta, value in function.items())
            return cast("Real", theta)
        return (-function).argmax()

    def _sympy_(self) -> object:
        return self.function._sympy_()

    def table(self) -> Table:
        return self.function.table()

    def build_explanation(self) -> list[Block]:
        return [
            f"On Θ = {self.model.parameters}, the infimum of the coverage, which is the confidence "
            f"coefficient, is {format_short_number(self.minimum())}."
        ]

    def _build_evidence(self) -> Evidence:
        if isinstance(self.model, Model):
            raise UnsupportedError("coverage has a certificate only where Θ is an interval")
        return build_evidence(self.model, self.confidence_sets.regions)
