"""Exact search for a kernel K with A·K = B, or for losses on which B has the smaller Bayes risk.

The stages run in order of cost: Brier scores, linear algebra, a rounded interior point, and a
linear program. Every witness is verified exactly, and the last stage always finds one.
"""

import logging
from collections.abc import Iterable

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators, compute_lcm
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.scaling import exponentiate_columns
from finitedecision.arithmetic.tolerances import TOLERANCE
from finitedecision.arithmetic.types import FloatArray, ObjectArray
from finitedecision.optimize import centring
from finitedecision.optimize.program import DenseColumns
from finitedecision.optimize.spans import ExactSpan, Span, compute_pivot_order
from finitedecision.solvers.experiments.programs import minimize_excess
from finitedecision.solvers.experiments.reduction import ExactPair, GarblingWitness
from finitedecision.solvers.experiments.repair import repair_kernel
from finitedecision.solvers.experiments.separation import (
    generate_brier_losses,
    quantize_floats,
    verify_exact_losses,
)

_LOGGER = logging.getLogger(__name__)

_MIN_INTERIOR_POINT_CELLS = 40
"""For a smaller kernel, a vertex is as fast to find as an interior point, and is simpler."""

_MAX_ROUNDING_ATTEMPTS = 5
_ROUNDING_RESIDUAL = 1e-5
"""The residual of the first iterate that is rounded. Each attempt divides it by 100."""

_RESTART_RESIDUAL = 1e-2
"""The residual of the scaled iterate from which the interior-point method restarts."""

_MIN_INITIAL_MASS = 1e-100
"""An offset that keeps the initial kernel positive."""


def _build_weighted_span(sources: Matrix, log_weights: FloatArray | float) -> Span:
    """Build the span of `sources`, with pivots that are well conditioned after column scaling."""
    permutation, _ = compute_pivot_order(exponentiate_columns((sources.logs + log_weights).T).T)
    return ExactSpan(sources.numerators, permutation)


def _compute_coordinates(span: Span, columns: ObjectArray) -> Matrix:
    """Express `columns` in the basis of the pivots of `span`."""
    numerators, denominator = span.solve_coordinates(columns)
    return Matrix(numerators, make_constant_array(len(numerators), denominator, True))


class _KernelEquations:
    """The system A·K = B, transformed so that the pivot columns of A are the identity."""

    def __init__(self, pair: ExactPair) -> None:
        self.pair, self.span = pair, _build_weighted_span(pair.sources, 0)
        self.rhs = _compute_coordinates(self.span, pair.targets.numerators)

    def _verify_duals(self, duals: ObjectArray) -> GarblingWitness | None:
        """Convert `duals`, which weight the numerators of A and B, to losses and verify them."""
        return verify_exact_losses(self.pair, duals * self.pair.sources.denominators[:, None])

    def find_witness_by_elimination(self) -> GarblingWitness | None:
        """Return the witness if the system has at most one solution, and otherwise None.

        The losses have a zero action, and an action that is strictly better only at outcomes of b.
        """
        span, coefficients, targets = self.span, self.rhs.numerators, self.pair.targets.numerators
        mismatches = span.find_mismatches(coefficients, targets * self.rhs.denominators[0])
        if mismatches.any():
            duals = span.find_separating_functional(targets[:, mismatches.any(axis=0).argmax()])
        elif len(span.free_columns):
            return None
        elif coefficients.min() >= 0:
            return GarblingWitness(Matrix(coefficients[np.argsort(span.pivots)]).normalize_rows())
        else:
            unit_vector = make_constant_array((len(coefficients), 1), 0, True)
            unit_vector[coefficients.min(axis=1).argmin()] = 1
            duals = span.solve_transpose_system(unit_vector)[0][:, 0]
        return self._verify_duals(np.column_stack([duals * 0, duals]))

    def _round_duals(self, spans: list[Span], duals: FloatArray) -> GarblingWitness | None:
        """Round float `duals` in the coordinates of `spans`, and verify them."""
        blocks = zip(spans, np.hsplit(quantize_floats(duals), len(spans)), strict=True)
        solutions = [span.solve_transpose_system(block) for span, block in blocks]
        lcm = compute_lcm({denominator for _, denominator in solutions})
        return self._verify_duals(np.hstack([n * (lcm // d) for n, d in solutions]))

    def _round_iterates(
        self, spans: list[Span], rhs_blocks: Iterable[Matrix], x0: FloatArray
    ) -> GarblingWitness | None:
        """Iterate from `x0`, in the coordinates of one span or of one for each column of K."""
        matrices = np.array([DenseColumns(s.compute_echelon_form()).float_matrix for s in spans])
        rhs = np.hstack([DenseColumns(block).float_matrix for block in rhs_blocks])
        sources, targets = self.span.entries, self.pair.targets.numerators
        attempt_count, max_residual, previous_mask = 0, _ROUNDING_RESIDUAL, np.empty(0, dtype=bool)
        for iterate in centring.generate_iterates(matrices, rhs, self.span.free_columns, x0):
            witness, has_stable_support = None, np.array_equal(iterate.support_mask, previous_mask)
            if iterate.duals is not None:
                attempt_count, witness = attempt_count + 1, self._round_duals(spans, iterate.duals)
            elif not iterate.error or (iterate.error < max_residual and has_stable_support):
                candidate = iterate.kernel * (iterate.support_mask | (iterate.error == 0))
                attempt_count, max_residual = attempt_count + 1, iterate.error / 100
                kernel = repair_kernel(sources, targets, matrices, candidate)
                witness = None if kernel is None else GarblingWitness(kernel)
            if witness is not None or attempt_count == _MAX_ROUNDING_ATTEMPTS:
                return witness
            previous_mask = iterate.support_mask
        return None

    def find_witness_by_barrier(self) -> GarblingWitness | None:
        """Round an iterate of the interior-point method to an exact witness, or return None."""
        sources, targets = self.pair.sources, self.pair.targets
        source_count = sources.shape[1]
        is_small = source_count * targets.shape[1] < _MIN_INTERIOR_POINT_CELLS
        if is_small or not centring.has_small_schur_order(source_count, self.rhs.numerators.size):
            return None
        masses = targets.floats.sum(axis=0) + _MIN_INITIAL_MASS
        initial_kernel = np.tile(masses / masses.sum(), (source_count, 1))
        if witness := self._round_iterates([self.span], [self.rhs], initial_kernel):
            return witness
        # The entries of K may exceed the float range, so use a separate scaled basis per column.
        iterates = centring.generate_scaled_iterates(sources, targets, TOLERANCE)
        if (restart := next((i for i in iterates if i.error < _RESTART_RESIDUAL), None)) is None:
            return None
        initial_kernel = restart.kernel / restart.kernel.sum(axis=1, keepdims=True)
        spans = [_build_weighted_span(sources, np.log(weights)) for weights in initial_kernel.T]
        columns = map(_compute_coordinates, spans, np.hsplit(targets.numerators, len(spans)))
        return self._round_iterates(spans, columns, initial_kernel)

    def find_witness_by_lp(self) -> GarblingWitness | None:
        """Return the witness from an exact vertex of the linear program. It is never None."""
        kernel, duals = minimize_excess(self.span.compute_echelon_form(), self.rhs)
        if duals is None:
            return GarblingWitness(kernel)
        numerators = clear_denominators(duals.ravel())[0].reshape(duals.shape)
        return self._verify_duals(self.span.solve_transpose_system(numerators)[0])


def solve_exact_garbling(pair: ExactPair) -> GarblingWitness:
    """Return a kernel from `pair.sources` to `pair.targets`, or losses that separate them."""
    source_count, target_count = pair.sources.shape[1], pair.targets.shape[1]
    if target_count <= 1:
        kernel = Matrix(make_constant_array((source_count, 1), 1, True)) if target_count else None
        return GarblingWitness(kernel)
    with np.errstate(all="ignore"):
        losses = next(generate_brier_losses(pair.sources, pair.targets), None)
        if losses is not None and (witness := verify_exact_losses(pair, quantize_floats(losses))):
            _LOGGER.debug("blackwell: decided by a Brier score")
            return witness
        system = _KernelEquations(pair)
        for stage in (
            system.find_witness_by_elimination,
            system.find_witness_by_barrier,
            system.find_witness_by_lp,
        ):
            if witness := stage():
                _LOGGER.debug("blackwell: decided by %s", stage.__name__)
                return witness
    raise AssertionError("the exact duals of an infeasible program must separate")
