"""The rank of a float likelihood that is too ill-conditioned for a rank-revealing factorisation.

A binomial of 30 trials is an example. No minor of exp(η·t) is zero when the η and the t are
distinct (Karlin, Total Positivity, 1968), and the log-likelihood shows that form accurately.
"""

from collections.abc import Iterator

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scaling import exponentiate_columns
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, NumberArray
from finitedecision.optimize.spans import (
    FloatSpan,
    Span,
    build_span,
    compute_pivot_order,
    has_full_binary_rank,
)
from finitedecision.solvers.sufficiency.partitions import (
    find_first_indices,
    group_proportional_columns,
)


def _find_core_columns(support: BoolArray) -> BoolArray:
    """Repeatedly remove the columns that are row singletons of `support`; mask the remainder."""
    core_mask, row_counts = np.ones(support.shape[1], dtype=bool), support.sum(axis=1)
    while (singleton_mask := core_mask & support[row_counts == 1].any(axis=0)).any():
        core_mask = core_mask & ~singleton_mask
        row_counts = row_counts - support[:, singleton_mask].sum(axis=1)
    return core_mask


def _compute_exponential_rank(logs: FloatArray, tolerance: float) -> int:
    """Return the rank of exp(`logs`) if it is a one-parameter exponential family, and otherwise 0.

    No two columns may be proportional.
    """
    logs = logs[(logs > -np.inf).any(axis=1)]
    if not logs.size or logs.min() == -np.inf:
        return 0
    log_odds = logs - logs[:, :1] - logs[0] + logs[0, 0]
    row, column = np.unravel_index(abs(log_odds).argmax(), log_odds.shape)
    etas, pivot = log_odds[:, column], log_odds[row, column]
    if abs(np.outer(etas, log_odds[row]) - pivot * log_odds).max() > tolerance * abs(pivot):
        return 0
    return min(1 + int((np.diff(np.sort(etas)) > tolerance).sum()), logs.shape[1])


class _StructuredSpan(FloatSpan):
    """A span whose pivots are determined by the matrix structure, at any condition number."""

    def __init__(
        self,
        matrix: Matrix,
        tolerance: float,
        representatives: IndexArray,
        singletons: IndexArray,
        core: IndexArray,
        has_structure: bool,
    ) -> None:
        self._matrix, self._representatives = matrix, representatives
        self._core, self._has_structure = core, has_structure
        super().__init__(matrix.numerators, tolerance, np.union1d(singletons, core))

    @property
    def has_uncertain_rank(self) -> bool:
        is_proved = self._has_structure and has_full_binary_rank(self._matrix)
        return super().has_uncertain_rank or not is_proved

    def generate_dependency_masks(self) -> Iterator[BoolArray]:
        is_multiple = self.pivots[:, None] == self._representatives[self.free_columns]
        is_core = np.isin(self.pivots, self._core)[:, None]
        yield np.where(is_multiple.any(axis=0), is_multiple, is_core)

    def compute_null_vectors(self, columns: IndexArray) -> NumberArray:
        vectors, scales = super().compute_null_vectors(columns), self.entries.max(axis=0)
        for vector, column in zip(vectors.T, columns, strict=True):
            if (pivot := self._representatives[column]) in self.pivots:
                vector[self.pivots], vector[pivot] = 0, -scales[column] / scales[pivot]
        return vectors


def build_likelihood_span(matrix: Matrix, tolerance: float) -> Span:
    """Build the column span of the likelihood `matrix`, which has no zero column."""
    span = build_span(matrix, tolerance)
    if not isinstance(span, FloatSpan) or len(span.pivots) == min(matrix.shape):
        return span
    group_ids = group_proportional_columns(matrix, tolerance)
    representatives = find_first_indices(group_ids)
    core_mask = _find_core_columns(matrix.support[:, representatives])
    singletons, core = representatives[~core_mask], representatives[core_mask]
    core_rank = _compute_exponential_rank(matrix.logs[:, core], tolerance)
    has_structure = bool(core_rank) or not len(core)
    if not has_structure and not span.has_rank_gap:
        # The columns are ill-conditioned rather than dependent, so use the binary values.
        block = matrix.select_columns(core).select_rows(matrix.support[:, core].any(axis=1))
        core_rank = min(block.shape) if has_full_binary_rank(block) else 0
    if (len(core) and not core_rank) or len(singletons) + core_rank <= len(span.pivots):
        return span
    if core_rank < len(core):
        core = core[compute_pivot_order(exponentiate_columns(matrix.logs[:, core]))[0][:core_rank]]
    representatives = representatives[group_ids]
    return _StructuredSpan(matrix, tolerance, representatives, singletons, core, has_structure)
