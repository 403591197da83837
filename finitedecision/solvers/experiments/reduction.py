"""Presolve for a pair of experiments, and the postsolve that expands a kernel.

Under the uniform prior an experiment is a distribution of posteriors, and every comparison depends
only on the difference of the two distributions (Blackwell, 1953). So outcomes with the same
posterior are merged. In exact mode, the common mass of each posterior is subtracted from both.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.denominators import compute_lcm
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.types import IndexArray, NumberArray
from finitedecision.problem.models.finite import Model
from finitedecision.solvers.experiments.kernel import Kernel
from finitedecision.solvers.sufficiency.partitions import (
    compute_group_weights,
    drop_null_outcomes,
    find_first_indices,
    group_proportional_columns,
    merge_columns,
    reduce_groups,
)


class GarblingWitness(NamedTuple):
    """A reduced kernel, or separating losses. With neither, the experiments are equivalent."""

    kernel: Matrix | None = None
    losses: NumberArray | None = None


class ReducedPair(ABC):
    """Experiments `a` and `b`, reduced to the likelihoods `sources` and `targets`."""

    sources: Matrix
    targets: Matrix

    def __init__(self, a: Model, b: Model, group_ids: IndexArray) -> None:
        """Store `group_ids`, which has the posterior of each non-null outcome of a, then of b."""
        self.a, self.b = a, b
        source_ids, target_ids = np.split(group_ids, [a.support_mask.sum()])
        self.source_ids, self._rows = np.unique(source_ids, return_inverse=True)
        self.target_ids, self._columns = np.unique(target_ids, return_inverse=True)

    @abstractmethod
    def _build_group_kernel(self, reduced_kernel: Matrix | None) -> NumberArray:
        """Return the kernel from `source_ids` to `target_ids`, up to a factor in each row."""

    def expand_kernel(self, reduced_kernel: Matrix | None) -> Kernel:
        """Extend `reduced_kernel` to all outcomes. None means equivalent experiments."""
        a, b = self.a, self.b
        shape = len(a.outcomes), len(b.outcomes)
        limits.require_within_limit(shape[0] * shape[1], limits.CELLS, "entries of a kernel")
        weights = self._build_group_kernel(reduced_kernel)[np.ix_(self._rows, self._columns)]
        masses, totals = compute_group_weights(drop_null_outcomes(b), self._columns)
        factors = masses * (compute_lcm(set(totals)) // totals) if a.exact else masses / totals
        entries = make_constant_array(shape, 0, a.exact)
        entries[np.ix_(a.support_mask, b.support_mask)] = weights * factors
        entries[~a.support_mask, b.support_mask.argmax()] = 1
        return Kernel(a.outcomes, b.outcomes, Matrix(entries).normalize_rows())


class FloatPair(ReducedPair):
    """Two float experiments, with outcomes merged if they are proportional within `tolerance`."""

    def __init__(self, a: Model, b: Model, tolerance: float) -> None:
        matrix_a, matrix_b = map(drop_null_outcomes, (a, b))
        stacked_matrix = Matrix.from_logs(np.hstack([matrix_a.logs, matrix_b.logs]))
        super().__init__(a, b, group_proportional_columns(stacked_matrix, tolerance))
        self.sources = merge_columns(matrix_a, self._rows)
        self.targets = merge_columns(matrix_b, self._columns)

    def _build_group_kernel(self, reduced_kernel: Matrix | None) -> NumberArray:
        return np.eye(len(self.source_ids)) if reduced_kernel is None else reduced_kernel.floats


class ExactPair(ReducedPair):
    """Two exact experiments without their common mass. Both have the same row denominators."""

    def __init__(self, a: Model, b: Model) -> None:
        matrices = matrix_a, matrix_b = drop_null_outcomes(a), drop_null_outcomes(b)
        denominators = np.lcm(matrix_a.denominators, matrix_b.denominators)
        blocks = [m.numerators * (denominators // m.denominators)[:, None] for m in matrices]
        stacked_matrix = np.hstack(blocks)
        group_ids = group_proportional_columns(Matrix(stacked_matrix, denominators))
        super().__init__(a, b, group_ids)
        masses = np.gcd.reduce(stacked_matrix, axis=0)
        directions = (stacked_matrix // masses)[:, find_first_indices(group_ids)]
        is_source = np.arange(len(group_ids)) < matrix_a.shape[1]
        supply = reduce_groups(group_ids, np.where(is_source, masses, 0))
        demand = reduce_groups(group_ids, np.where(is_source, 0, masses))
        self._common = np.minimum(supply, demand)
        self._surplus, self._deficit = supply - self._common, demand - self._common
        self.sources = Matrix((directions * self._surplus)[:, self._surplus != 0], denominators)
        self.targets = Matrix((directions * self._deficit)[:, self._deficit != 0], denominators)

    def _build_group_kernel(self, reduced_kernel: Matrix | None) -> NumberArray:
        common_mass, surplus = self._common[self.source_ids], self._surplus[self.source_ids]
        weights = make_constant_array((len(self.source_ids), len(self.target_ids)), 0, True)
        diagonal = common_mass.copy()
        if reduced_kernel is not None:
            rows, columns = np.flatnonzero(surplus), np.flatnonzero(self._deficit[self.target_ids])
            diagonal[rows] *= reduced_kernel.denominators
            factors = np.where(common_mass, surplus, 1)[rows, None]
            weights[np.ix_(rows, columns)] = reduced_kernel.numerators * factors
        common_indices = np.flatnonzero(common_mass)
        target_indices = self.target_ids.searchsorted(self.source_ids[common_indices])
        weights[common_indices, target_indices] = diagonal[common_indices]
        return weights
