"""Vertices from the simplex method of HiGHS, made exact by iterative refinement.

While the exact solution of a basis violates a sign, HiGHS solves the program again, shifted to that
solution and magnified (Gleixner, Steffy and Wolter 2016). The variables are K(y | ·), S(·, y) and
U(·, y) for each y, then the slack of each distance, and t.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
lazy import highspy

from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.types import BoolArray, FloatArray, ObjectArray
from finitedecision.optimize.highs import create_highs_solver, run_highs
from finitedecision.solvers.experiments.distance.faces import (
    ExactPoint,
    Face,
    IntegerProgram,
    solve_face,
)

_STRATEGIES: tuple[int, ...] = 4, 1
"""The primal and the dual simplex method."""
_MIN_BASIC_VALUE = 1e-5
_MAX_SHRINKS, _SHRINK_FACTOR = 3, 1e-4
_MAX_REFINEMENTS = 40
_MAX_MAGNITUDE = 10**16
"""Magnified bounds and costs are clipped to this. HiGHS reads 10**20 as infinite."""


def _join_variables[T: np.generic](
    blocks: list[np.typing.NDArray[T]], *linking: np.typing.ArrayLike
) -> np.typing.NDArray[T]:
    """Return one vector for the `blocks` K, S and U, and for the `linking` variables."""
    return np.concatenate([np.hstack(blocks), *linking], axis=None)


def _mark_face(face: Face) -> BoolArray:
    """Return the mask of the variables that may be positive on `face`."""
    cells = [face.has_excess & ~face.is_tight, ~face.has_excess & ~face.is_tight]
    return _join_variables([face.support, *cells], ~face.is_active, True)


class FloatSolver:
    """The program of `a` and `b` in HiGHS. `is_basic` is the latest basis, at first from `face`."""

    def __init__(self, a: FloatArray, b: FloatArray, face: Face | None) -> None:
        (p, n), m, identity = a.shape, b.shape[1], np.eye(len(a))
        self._shape, self._solver = (m, n, p), create_highs_solver()
        block = np.vstack([np.hstack([a, -identity, identity]), np.arange(n + 2 * p) < n + p])
        (columns, rows), offsets = block.T.nonzero(), np.arange(m)[:, None]
        entries = np.concatenate([np.tile(block[rows, columns], m), np.repeat([1, -1], p)])
        rows = np.where(rows < p, rows + offsets * p, columns + m * p)  # The last row links.
        rows = np.append(rows, np.tile(np.arange(p), 2) + m * p + n).astype(np.int32)
        count = m * block.shape[1] + p + 1
        starts = (columns + offsets * block.shape[1]).ravel().searchsorted(np.arange(count))
        starts[-p - 1 :] += np.arange(p + 1)
        rhs = np.concatenate([b.T.ravel(), np.ones(n), np.zeros(p)])
        self._solver.addRows(len(rhs), rhs, rhs, 0, rows[:0], rows[:0], entries[:0])
        costs, lower_bounds = np.zeros((2, count))
        costs[-1], lower_bounds[-1] = 1, -np.inf
        bounds, starts = (lower_bounds, np.full(count, np.inf)), starts.astype(np.int32)
        self._solver.addCols(count, costs, *bounds, len(entries), starts, rows, entries)
        self._solver.setOptionValue("simplex_iteration_limit", 50 * len(rhs))
        # Scaling would magnify the tiny entries, and with them the condition numbers.
        self._solver.setOptionValue("simplex_scale_strategy", 0)
        self._visited_bases = set[bytes]()
        is_slack = np.arange(n + 2 * p) >= n + p
        self._slack_mask = np.concatenate([np.tile(is_slack, m), np.arange(p + 1) < p])
        self.is_basic, self._strategies, self._origin = self._slack_mask, _STRATEGIES, np.empty(0)
        if face:  # HiGHS completes the basis, which is stabler than using uncertain variables.
            is_tight = face.is_tight | (abs(face.kernel @ a.T - b.T) < _MIN_BASIC_VALUE)
            support = face.kernel > _MIN_BASIC_VALUE
            self.is_basic = _mark_face(face._replace(support=support, is_tight=is_tight))

    def _split_variables[T: np.generic](
        self, vector: np.typing.NDArray[T]
    ) -> list[np.typing.NDArray[T]]:
        """Return the entries of `vector` for K, S, U and the slacks of the distances."""
        m, n, p = self._shape
        return [*np.hsplit(vector[: -p - 1].reshape(m, -1), [n, n + p]), vector[-p - 1 : -1]]

    def _run_simplex(self, strategy: int, is_basic: BoolArray) -> BoolArray | None:
        """Return the final basis from `is_basic`, which HiGHS repairs, or None on an error."""
        solver, start, status = self._solver, highspy.HighsBasis(), highspy.HighsBasisStatus
        statuses, (m, n, p) = (status.kLower, status.kBasic), self._shape
        start.col_status = list(map(statuses.__getitem__, is_basic.tolist()))
        start.row_status, start.alien = [status.kLower] * solver.getNumRow(), True
        solver.clearSolver()
        solver.setBasis(start)
        solver.setOptionValue("simplex_strategy", strategy)
        run_highs(solver)
        # The ratio test of HiGHS misses a bound so distant that it absorbs the tolerance.
        for _ in range(_MAX_SHRINKS if self._origin.size else 0):
            if solver.getModelStatus() == highspy.HighsModelStatus.kUnbounded:
                self._move_origin(self._origin * _SHRINK_FACTOR)
                run_highs(solver)
        if not (basis := solver.getBasis()).valid or solver.getInfo().simplex_iteration_count < 0:
            return None
        mask: BoolArray = np.array(list(map(int, basis.col_status))) == int(status.kBasic)
        has_logical = np.array(list(map(int, basis.row_status))) == int(status.kBasic)
        mask[self._slack_mask] |= np.delete(has_logical, slice(m * p, m * p + n))
        return mask

    def find_new_basis(self) -> bool:
        """Solve from `is_basic`, or else from the slacks. Return whether the result is new."""
        starts = self.is_basic, self._slack_mask
        for start, strategy in product(starts, self._strategies):
            mask = self._run_simplex(strategy, start)
            if mask is not None and mask.tobytes() not in self._visited_bases:
                self._visited_bases.add(mask.tobytes())
                self.is_basic = mask
                return True
        return False

    def get_solution(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return K, the weighted losses and the prior of the latest solve."""
        solution = self._solver.getSolution()
        _, _, losses, prior = self._split_variables(np.array(solution.col_dual))
        return self._split_variables(np.array(solution.col_value))[0], losses, prior

    def get_face(self) -> Face:
        """Return the vertex of the latest basis, as a face that fixes variables at zero."""
        support, has_excess, has_deficit, has_slack = self._split_variables(self.is_basic)
        is_active = ~(has_slack | (has_excess & has_deficit).any(axis=0))
        kernel, losses, prior = (np.zeros(mask.shape) for mask in (support, has_excess, has_slack))
        is_tight = ~(has_excess | has_deficit)
        return Face(support, is_tight, has_excess, is_active, kernel, losses, prior, 0)

    def shift_program(self, program: IntegerProgram, face: Face, point: ExactPoint) -> None:
        """Make the variables magnified corrections to `point`, at its magnified reduced costs."""
        n, denominators, residuals = self._shape[1], program.denominators, point.residuals
        has_excess = np.where(face.is_active, face.has_excess, residuals > 0) & ~face.is_tight
        self.is_basic = _mark_face(face._replace(has_excess=has_excess))
        unit, excesses = denominators.max() << 64, residuals * has_excess
        factors, slacks = unit // denominators, point.t * denominators - excesses.sum(axis=0)
        blocks = [point.kernel * unit, excesses * factors, (excesses - residuals) * factors]
        omitted = (point.denominator - point.kernel.sum(axis=0)) * unit
        values = _join_variables(blocks, slacks * factors, 0, omitted)
        values = _magnify_violations(values, np.append(~self.is_basic, np.ones(n, dtype=bool)))
        prices = multiply_matrices(point.losses, program.a)
        prices -= prices[face.support.argmax(axis=0), np.arange(n)]
        prior, losses = point.prior * denominators, point.losses * denominators
        costs = _join_variables([prices, prior - losses, losses], prior, 0)
        costs = _magnify_violations(costs, self.is_basic)
        self._solver.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
        self._strategies = _STRATEGIES[:: 1 if costs.min() < 0 else -1]
        self._move_origin(values)

    def _move_origin(self, origin: FloatArray) -> None:
        """Set the bounds from `origin`, which has the variables and the residuals of K's sums."""
        (m, n, p), self._origin = self._shape, origin
        rhs = np.concatenate([np.zeros(m * p), origin[-n:], np.zeros(p)])
        count, lower_bounds = len(origin) - n, np.append(-origin[: -n - 1], -np.inf)
        indices = np.arange(count, dtype=np.int32)
        self._solver.changeRowsBounds(len(rhs), indices[: len(rhs)], rhs, rhs)  # type: ignore[attr-defined]
        self._solver.changeColsBounds(count, indices, lower_bounds, np.full(count, np.inf))


def _magnify_violations(numerators: ObjectArray, must_be_zero: BoolArray) -> FloatArray:
    """Scale `numerators` so that the largest violation is 1, or else the largest is the maximum.

    A negative entry is a violation, and so is a positive one where `must_be_zero`.
    """
    if not (violation := max(-numerators.min(), numerators[must_be_zero].max(initial=0))):
        return np.asarray((numerators / (numerators.max() or 1)).astype(float) * _MAX_MAGNITUDE)
    return np.asarray(
        (np.minimum(numerators, violation * _MAX_MAGNITUDE) / violation).astype(float)
    )


def generate_vertices(program: IntegerProgram, solver: FloatSolver) -> Iterator[ExactPoint]:
    """Yield the exact solution of each basis of `solver`, which is then refined."""
    for _ in range(_MAX_REFINEMENTS):
        if not solver.find_new_basis():
            return
        if point := solve_face(program, face := solver.get_face()):
            yield point
            solver.shift_program(program, face, point)
