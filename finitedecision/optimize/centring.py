"""A floating-point search for a row-stochastic K with M·K = B, or for a Farkas certificate.

This is the Mehrotra predictor-corrector method with a zero objective (Mehrotra 1992). The program
is block-angular: each column of K has its own block of equations, and only the row sums couple the
blocks. Each block is eliminated by a QR factorisation. The caller verifies the iterates.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray
from finitedecision.optimize.path_following import Direction, NewtonSolver, compute_mehrotra_step

_MAX_ITERATIONS = 80
_BOUNDARY_FRACTION = 0.9
_MIN_CENTRING = 0.1
_REGULARIZATION = 1e-14
"""The relative increase of the diagonal of the Schur complement."""
_FARKAS_MARGIN = 1e-13
"""The relative margin by which duals must indicate infeasibility."""
_MIN_ERROR = 1e-16
"""The relative residual below which further steps change only rounding errors."""
_MIN_LOG_ENTRY = -600
"""A lower bound for the logarithm of an entry of the starting point, which prevents underflow."""


type _PathState = tuple[FloatArray, FloatArray, FloatArray, FloatArray]
"""x, s, and the primal and dual residuals. Each has a row for each column of K."""


class KernelIterate(NamedTuple):
    """A positive matrix K that approximately solves the equations."""

    kernel: FloatArray
    support_mask: BoolArray
    """The entries that do not tend to zero, by the Tapia indicator."""
    error: float
    """The residual, relative to that of the starting point."""
    duals: FloatArray | None
    """Multipliers of the equations, if they are a Farkas certificate in floating point."""


def has_small_schur_order(column_count: int, equation_count: int) -> bool:
    """Return whether the Schur complement, of order M's `column_count`, is small enough."""
    return column_count <= max(3 * equation_count, min(10 * equation_count, 2000))


def _compute_starting_point(sources: Matrix, targets: Matrix) -> FloatArray:
    """Return a positive K whose rows are proportional to the bounds K[x, y] ≤ B[i, y] / M[i, x]."""
    logs = np.array([np.nanmin(targets.logs.T - column, axis=1) for column in sources.logs.T])
    logs = np.clip(logs, logs.min(where=logs > -np.inf, initial=0) - 5, 0)
    logs = (logs - logs.max(axis=1, keepdims=True)).clip(min=_MIN_LOG_ENTRY)
    kernel = np.exp(logs)
    return np.asarray(kernel / kernel.sum(axis=1, keepdims=True))


def _factorize_newton_system(
    sources: FloatArray, free_columns: IndexArray, state: _PathState, ridge: float
) -> tuple[NewtonSolver, FloatArray]:
    """Return a solver for the Newton system at `state`, and the R factor of each block.

    The solver returns R · dy in place of dy. `ridge` regularises blocks of deficient rank.
    """
    x, s, r_primal, r_dual = state
    scales, r_sums = np.sqrt(x) / np.sqrt(s), 1 - x.sum(axis=0)
    blocks = scales[:, :, None] * sources.mT
    if ridge:
        ridge_blocks = np.tile(ridge * np.eye(sources.shape[1]), (len(x), 1, 1))
        blocks = np.concatenate([blocks, ridge_blocks], axis=1)
    q, r_factors = np.linalg.qr(blocks)
    q, r_blocks = q[:, : x.shape[1]], np.linalg.solve(r_factors.mT, r_primal)[:, :, 0]
    factor = (scales[:, free_columns, None] * q[:, free_columns]).transpose(1, 0, 2)
    factor = factor.reshape(len(free_columns), -1)
    diagonal = (x / s).sum(axis=0)[free_columns] * (1 + _REGULARIZATION)
    schur_complement = np.diag(diagonal) - factor @ factor.T

    def project_onto_blocks(rhs: FloatArray) -> tuple[FloatArray, FloatArray]:
        coordinates = np.einsum("yxi,yx->yi", q, rhs) - r_blocks
        return scales * (rhs - np.einsum("yxi,yi->yx", q, coordinates)), coordinates

    def solve_newton_system(target: FloatArray) -> Direction:
        r_products, sum_duals = target / s - x, np.zeros(x.shape[1])
        rhs = r_products / scales + r_dual * scales
        residual = r_sums - project_onto_blocks(rhs)[0].sum(axis=0)
        sum_duals[free_columns] = np.linalg.solve(schur_complement, residual[free_columns])
        dx, coordinates = project_onto_blocks(rhs + scales * sum_duals)
        return dx, (r_products - dx) / scales / scales, (coordinates,)

    return solve_newton_system, r_factors


def generate_iterates(
    sources: FloatArray,
    targets: FloatArray,
    free_columns: IndexArray,
    start: FloatArray,
    tolerance: float = 0,
) -> Iterator[KernelIterate]:
    """Yield the iterates from the positive matrix `start`.

    `sources` is a stack of one M, or of one M for each column of K, all with the same null space.
    Either each M has full row rank and a basis outside `free_columns`, or all columns are free and
    the equations may have residuals of about `tolerance`.
    """
    x = start.T
    s, y, error = 1 / x, np.zeros(targets.shape[::-1]), 1.0
    r_dual = s
    for _ in range(_MAX_ITERATIONS):
        state = x, s, targets.T[:, :, None] - sources @ x[:, :, None], r_dual
        try:
            ridge = tolerance / np.sqrt((x * s).mean())
            solve, r_factors = _factorize_newton_system(sources, free_columns, state, ridge)
            step = compute_mehrotra_step(x, s, solve, _BOUNDARY_FRACTION, _MIN_CENTRING)
            (dx, ds, (coordinates,)), alpha_p, alpha_d = step
            dy = np.linalg.solve(r_factors, coordinates[:, :, None])[:, :, 0]
        except np.linalg.LinAlgError:
            return
        support_mask = alpha_p * dx / x > alpha_d * ds / s
        x, s, y = x + alpha_p * dx, s + alpha_d * ds, y + alpha_d * dy
        error, r_dual = error * (1 - alpha_p), r_dual * (1 - alpha_d)
        if not (np.isfinite(y).all() and np.isfinite(x).all() and x.min() > 0):
            return
        terms = y * targets.T
        margin = (y[:, None] @ sources).min(axis=0).sum() - terms.sum()
        is_infeasible = margin > _FARKAS_MARGIN * abs(terms).sum()
        yield KernelIterate(x.T, support_mask.T, error, y.T if is_infeasible else None)
        if 0 < error < _MIN_ERROR:
            return


def generate_scaled_iterates(
    sources: Matrix, targets: Matrix, tolerance: float
) -> Iterator[KernelIterate]:
    """Yield the iterates for `sources` of any rank, with a relative `tolerance` per equation."""
    m, b = sources.floats, targets.floats
    limits.require_within_limit(
        m.size * b.shape[1], limits.CELLS, "entries of the equations of a kernel"
    )
    start = _compute_starting_point(sources, targets)
    scales = np.where(b > 0, b, m @ start).clip(min=UNDERFLOW_ERROR)
    scaled_sources, free_columns = m / scales.T[:, :, None], np.arange(len(start))
    for iterate in generate_iterates(
        scaled_sources, b / scales, free_columns, start, tolerance / 100
    ):
        yield iterate if iterate.duals is None else iterate._replace(duals=iterate.duals / scales)
