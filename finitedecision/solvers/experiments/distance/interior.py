"""Candidates for the optimal face, by an interior-point method in floats.

The barrier weights each variable by the masses of its outcomes, so that rare outcomes converge
with the others. The variables of y are K(y | ·), S(·, y) and U(·, y), whose last two reduced costs
are π − L and L. S can grow with U, so its sum is an equation here.
"""

from collections.abc import Iterator

import numpy as np
lazy from scipy.linalg import lapack

from finitedecision.arithmetic.types import FloatArray
from finitedecision.optimize.path_following import Direction, compute_mehrotra_step
from finitedecision.solvers.experiments.distance.faces import Face

_MAX_ITERATIONS = 60
_STEP_FRACTION = 0.99
_MIN_MASS = 1e-100
_REGULARIZATION = 1e-15
"""The relative increase of the diagonal of the normal equations."""
_MAX_GAP, _MIN_GAP = 1e-6, 1e-13
"""The range of relative duality gaps in which faces are proposed."""
_MIN_DECREASE, _MAX_UNDECIDED_DECREASE = 0.03, 1e-3
"""The factor of the gap between two faces, and a further one while indicators are not decisive."""
_MIN_INDICATOR = 0.5
_MAX_RESIDUAL = 1e-4
"""The error of a row sum of K at which floats have broken down."""
_TIGHT_RESIDUAL = 1e-3
"""The relative residual above which a cell is not tight, however small it is."""

type _Iterate = tuple[FloatArray, FloatArray, FloatArray, float]
"""The variables, their reduced costs, their Tapia indicators, and the relative duality gap.

An indicator tends to 1 if its variable is positive on the optimal face, and otherwise to −1.
"""


class _NewtonSystem:
    """The Newton systems of the program of `a` and `b`, by the normal equations of each block.

    The linking rows are the sums of K and of S. The free variable t borders their Schur complement.
    """

    def __init__(self, a: FloatArray, b: FloatArray) -> None:
        (p, n), identity = a.shape, np.eye(len(a))
        self._a, self._rhs, self._block = a, b.T.copy(), np.hstack([a, -identity, identity])
        self._sums = np.repeat([1.0, 0.0], [n, p + 1])

    def _build_normal_equations(self, ratios: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Store the borders. Return the diagonal blocks, and the diagonal of the linking rows."""
        (m, p), count = self._rhs.shape, sum(self._a.shape)
        linked_block = self._block[:, :count]
        self._borders = (linked_block * ratios[:, None, :count]).reshape(m * p, -1)
        normal_matrices = (self._borders @ linked_block.T).reshape(m, -1)
        diagonals = normal_matrices[:, :: p + 1]
        diagonals += ratios[:, count:] + _REGULARIZATION * diagonals
        diagonal = ratios[:, :count].sum(axis=0) * (1 + _REGULARIZATION)
        return normal_matrices.reshape(m, p, p), diagonal

    def factorize(self, x: FloatArray, ratios: FloatArray) -> None:
        """Eliminate the blocks at the point `x`, where x / s is `ratios`."""
        normal_matrices, diagonal = self._build_normal_equations(ratios)
        self._inverses = np.linalg.inv(normal_matrices)
        borders = self._borders.reshape(*self._rhs.shape, -1)
        self._factors = (self._inverses @ borders).reshape(self._borders.shape)
        self._factorize_schur(np.diag(diagonal) - self._borders.T @ self._factors)

    def _factorize_schur(self, complement: FloatArray) -> None:
        """Factorise `complement`, whose last rows are the sums of S, with the border of t."""
        matrix, p = np.zeros((len(complement) + 1,) * 2), len(self._a)
        matrix[:-1, :-1] = complement
        matrix[-1, -p - 1 : -1] = matrix[-p - 1 : -1, -1] = -1
        self._lu = lapack.dgetrf(matrix)[:2]

    def _solve_schur(self, sums: FloatArray) -> FloatArray:
        """Return the linking duals, if the linking rows would equal `sums` without them."""
        rhs = self._sums.copy()
        rhs[:-1] -= sums
        return np.asarray(lapack.dgetrs(*self._lu, rhs)[0][:-1])

    def _solve_duals(self, base: FloatArray) -> tuple[FloatArray, FloatArray]:
        residuals = self._rhs - base @ self._block.T
        sums = base[:, : sum(self._a.shape)].sum(axis=0)
        dw = self._solve_schur(sums + residuals.ravel() @ self._factors)
        residuals -= (self._borders @ dw).reshape(residuals.shape)
        return np.matvec(self._inverses, residuals), dw

    def compute_prices(self, base: FloatArray) -> FloatArray:
        """Return the decrease of s for which `base` plus `ratios` times it solves the equations."""
        dy, dw = self._solve_duals(base)
        prices: FloatArray = dy @ self._block
        prices[:, : len(dw)] += dw
        return prices


class _WideNewtonSystem(_NewtonSystem):
    """For many outcomes of A, the sums of K are eliminated instead of the blocks."""

    def factorize(self, x: FloatArray, ratios: FloatArray) -> None:
        normal_matrices, diagonal = self._build_normal_equations(ratios)
        (p, n), size = self._a.shape, self._rhs.size
        self._diagonal, self._factors = diagonal[:n], self._borders[:, :n] / diagonal[:n]
        matrix, cells = np.diag([*np.zeros(size), *diagonal[n:]]), np.arange(size).reshape(-1, p)
        matrix[cells[:, :, None], cells[:, None]] = normal_matrices
        matrix[:size, :size] -= self._factors @ self._borders[:, :n].T
        matrix[:size, size:], matrix[size:, :size] = self._borders[:, n:], self._borders.T[n:]
        self._factorize_schur(matrix)

    def _solve_duals(self, base: FloatArray) -> tuple[FloatArray, FloatArray]:
        (p, n), size = self._a.shape, self._rhs.size
        sums = self._sums - np.append(base[:, : n + p].sum(axis=0), 0)
        residuals = (self._rhs - base @ self._block.T).ravel() - self._factors @ sums[:n]
        duals = lapack.dgetrs(*self._lu, np.append(residuals, sums[n:]))[0]
        dw = sums[:n] / self._diagonal - duals[:size] @ self._factors
        return duals[:size].reshape(-1, p), np.append(dw, duals[size:-1])


class _TallNewtonSystem(_NewtonSystem):
    """For many parameters, S and U are eliminated, and each block is a least-squares problem."""

    def factorize(self, x: FloatArray, ratios: FloatArray) -> None:
        (p, n), count = self._a.shape, sum(self._a.shape)
        roots, excesses, deficits = np.sqrt(ratios[:, :n]), ratios[:, n:-p], ratios[:, -p:]
        self._x, self._weights = x, 1 / np.sqrt(excesses + deficits)
        self._scales = np.hstack([roots, excesses * self._weights])
        blocks = np.hstack([np.eye(n) / roots[:, None], self._weights[:, :, None] * self._a])
        self._q = np.linalg.qr(blocks).Q
        factors = (self._q.mT * self._scales[:, None]).reshape(-1, count)
        diagonal = (excesses * deficits * self._weights**2).sum(axis=0)
        self._factorize_schur(factors.T @ factors + np.diag(np.append(np.zeros(n), diagonal)))

    def _solve_duals(self, base: FloatArray) -> tuple[FloatArray, FloatArray]:
        (p, n), x, q, scales = self._a.shape, self._x, self._q, self._scales
        residuals = self._rhs - x[:, :n] @ self._a.T + base[:, n:-p] - base[:, -p:]
        rhs = np.hstack([(base[:, :n] - x[:, :n]) / scales[:, :n], self._weights * residuals])
        values = np.hstack([x[:, :n], base[:, n:-p] - scales[:, n:] * rhs[:, n:]])
        values += scales * np.matvec(q, np.vecmat(rhs, q))
        dw = self._solve_schur(values.sum(axis=0))
        rhs += scales * dw
        rhs -= np.matvec(q, np.vecmat(rhs, q))
        return self._weights * rhs[:, n:], dw


def _generate_iterates(a: FloatArray, b: FloatArray) -> Iterator[_Iterate]:
    """Yield the iterates of Mehrotra's method, from a dual feasible point."""
    p, n = a.shape
    system_type = _WideNewtonSystem if n > 2 * b.size else _NewtonSystem
    system = (_TallNewtonSystem if p > 2 * n else system_type)(a, b)
    source_masses, masses = a.mean(axis=0) + _MIN_MASS, b.mean(axis=0)[:, None] + _MIN_MASS
    kernel = np.minimum(source_masses, masses)
    x = np.hstack([kernel / kernel.sum(axis=0), masses.repeat(2 * p, axis=1)])
    weights = x * np.append(source_masses, np.full(2 * p, 0.5 / p))
    s = 1 / x

    def solve_newton_system(target: FloatArray) -> Direction:
        prices = system.compute_prices(base := target / s)
        directions.append(base - x + ratios * prices)
        return directions[-1], prices / -weights, ()

    for _ in range(_MAX_ITERATIONS):
        directions: list[FloatArray] = []
        system.factorize(x, ratios := x / (s * weights))
        (dx, ds, _), primal_step, dual_step = compute_mehrotra_step(
            x, s, solve_newton_system, _STEP_FRACTION
        )
        indicators = 2 * directions[0] / x + 1  # The first direction is the affine one.
        x, s = x + primal_step * dx, s + dual_step * ds
        yield x, s * weights, indicators, float(np.vdot(x, s)) / x.size


def _identify_face(a: FloatArray, b: FloatArray, iterate: _Iterate) -> Face:
    """Classify the variables of `iterate`. The sign of a cell is that of A·K − B on the face."""
    (p, n), (values, costs, indicators, gap) = a.shape, iterate
    support, is_zero = indicators[:, :n] > 0, indicators[:, n:] < 0
    is_zero = is_zero[:, :p] & is_zero[:, p:]
    kernel, losses = values[:, :n] * support, costs[:, -p:]
    residuals = kernel @ a.T - b.T
    is_active = indicators[:, n:].reshape(-1, 2, p).min(axis=1).max(axis=0) < 0
    is_tight = is_zero & (abs(residuals) <= _TIGHT_RESIDUAL * b.T)
    prior, digit_count = costs[0, n:-p] + losses[0], max(int(-np.log10(gap + _MIN_GAP)), 1)
    return Face(support, is_tight, residuals > 0, is_active, kernel, losses, prior, digit_count)


def generate_faces(a: FloatArray, b: FloatArray) -> Iterator[Face]:
    """Yield candidates of increasing accuracy for the optimal face, until floats break down."""
    max_gap, iterates, count = _MAX_GAP, _generate_iterates(a, b), a.shape[1]
    pending, previous_signs = None, b""
    while max_gap > _MIN_GAP:
        try:
            with np.errstate(all="raise", under="ignore"):
                values, _, indicators, gap = iterate = next(iterates)
        except FloatingPointError, np.linalg.LinAlgError, StopIteration:
            break
        if not abs(values[:, :count].sum(axis=0) - 1).max() < _MAX_RESIDUAL:
            break
        pending, signs = iterate, (indicators[:, :count] > 0).tobytes()
        is_stable, previous_signs = gap < max_gap and signs == previous_signs, signs
        is_decisive = is_stable and abs(indicators[:, :count]).min() > _MIN_INDICATOR
        if is_decisive or gap < max_gap * _MAX_UNDECIDED_DECREASE:
            pending, max_gap = None, gap * _MIN_DECREASE
            yield _identify_face(a, b, iterate)
    if pending:
        yield _identify_face(a, b, pending)
