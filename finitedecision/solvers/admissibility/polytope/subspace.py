"""The linear subspace that contains every perturbation whose risk is nowhere worse."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from finitedecision.arithmetic.types import BoolArray, FloatArray, ObjectArray
from finitedecision.polynomials.multivariate import MultiPolynomial


@dataclass(frozen=True, eq=False)
class Subspace:
    """The span of the columns of `basis`, which has a row of FLINT rationals for each variable."""

    basis: ObjectArray

    @staticmethod
    def from_dimension(dimension: int) -> Subspace:
        """Return the whole space of `dimension` variables."""
        return Subspace(np.eye(dimension, dtype=int).astype(object) * fmpq(1))

    @property
    def dimension(self) -> int:
        """The number of basis vectors."""
        return int(self.basis.shape[1])

    @cached_property
    def float_basis(self) -> FloatArray:
        """`basis` in floats."""
        return self.basis.astype(float)

    @cached_property
    def is_active(self) -> BoolArray:
        """The mask of the variables that are not 0 on the whole subspace."""
        return np.asarray(self.basis.astype(bool).any(axis=1))

    @cached_property
    def _integer_basis(self) -> tuple[fmpz_mat, fmpz]:
        return fmpq_mat(self.basis.tolist()).numer_denom()

    def project(self, functional: ObjectArray) -> ObjectArray:
        """Return the value of the linear `functional` at each basis vector."""
        numerators, denominator = fmpq_mat([functional.tolist()]).numer_denom()
        integers, scale = self._integer_basis
        return np.array(
            [fmpq(value, denominator * scale) for value in (numerators * integers).entries()]
        )

    def combine_polynomials(self, polynomials: Sequence[MultiPolynomial]) -> list[MultiPolynomial]:
        """Return the linear combination of `polynomials` with each basis vector."""
        return [
            sum((p * c for p, c in zip(polynomials, column, strict=True) if c), 0 * polynomials[0])
            for column in self.basis.T.tolist()
        ]

    def restrict(self, functionals: Iterable[ObjectArray]) -> Subspace:
        """Return the subspace on which all `functionals` are 0, by Gaussian elimination."""
        basis, live_columns = self.basis.copy(), np.arange(self.dimension)
        for functional in functionals:
            if not len(live_columns):
                break
            support = np.flatnonzero(functional)
            if (values := functional[support] @ basis[np.ix_(support, live_columns)]).any():
                nonzeros, pivot = np.flatnonzero(values), int(abs(values).argmax())
                rows = np.flatnonzero(pivot_column := basis[:, live_columns[pivot]])
                basis[np.ix_(rows, live_columns[nonzeros])] -= np.outer(
                    pivot_column[rows], values[nonzeros] / values[pivot]
                )
                live_columns = np.delete(live_columns, pivot)
        return Subspace(basis[:, live_columns])

    def fix_variables(self, indices: Iterable[int]) -> Subspace:
        """Return the subspace on which the variables at `indices` are 0."""
        return self.restrict(np.eye(len(self.basis), dtype=int)[list(indices)].astype(object))
