"""An exact point of a face of the program, and the exact test of its optimality.

The equations of a face may be dependent, and may have many solutions. They are solved on a maximal
nonsingular subsystem, with the other variables and duals fixed at rounded floats.
"""

import math
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.denominators import compute_lcm
from finitedecision.arithmetic.linear_algebra import convert_to_flint_matrix
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import divide_numbers
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, ObjectArray
from finitedecision.optimize.linear_systems import (
    convert_to_integer_array,
    find_pivot_columns,
    solve_square_system,
)
from finitedecision.optimize.spans import compute_pivot_order


def _multiply_sparse(left: ObjectArray, right: ObjectArray) -> ObjectArray:
    """Return `left @ right`, skipping the zeros of `left`."""
    products = np.zeros((len(left), right.shape[1]), dtype=object)
    rows, columns = left.nonzero()
    np.add.at(products, rows, left[rows, columns, None] * right[columns])
    return products


class Face(NamedTuple):
    """The variables that may be positive, and a float solution with `digit_count` good digits."""

    support: BoolArray
    """The entries of K."""
    is_tight: BoolArray
    """The cells with A·K = B."""
    has_excess: BoolArray
    """The cells with A·K ≥ B, unless they are tight. The remaining ones have A·K ≤ B."""
    is_active: BoolArray
    """The parameters whose distance is t."""
    kernel: FloatArray
    losses: FloatArray
    prior: FloatArray
    digit_count: int


class IntegerProgram:
    """A is `a / denominators` and B is `b / (denominators * scale)`, so `a` is short."""

    def __init__(self, sources: Matrix, targets: Matrix) -> None:
        gcds = np.gcd(np.gcd.reduce(sources.numerators, axis=1), sources.denominators)
        self.a: ObjectArray = sources.numerators // gcds[:, None]
        self.denominators: ObjectArray = sources.denominators // gcds
        self.scale = compute_lcm(set(gcds))
        self.b: ObjectArray = targets.numerators.T * (self.scale // gcds)
        self.float_a = sources.floats


class ExactPoint(NamedTuple):
    """A primal and a dual solution of the equations of a face, which may violate any sign."""

    kernel: ObjectArray
    residuals: ObjectArray
    """A·K − B, times the denominators of the program."""
    t: int
    denominator: int
    """The denominator of the three primal fields."""
    losses: ObjectArray
    prior: ObjectArray
    """With `losses`, divided by the denominators of the program, and up to a positive factor."""

    def verify_optimality(self, program: IntegerProgram) -> Fraction | None:
        """Return the deficiency if K and the losses are feasible and give it as equal bounds."""
        kernel, losses, prior, denominator = self.kernel, self.losses, self.prior, self.denominator
        if kernel.min() < 0 or (kernel.sum(axis=0) != denominator).any():
            return None
        if losses.min() < 0 or (losses > prior).any() or not prior.any():
            return None
        if (np.maximum(self.residuals, 0).sum(axis=0) > self.t * program.denominators).any():
            return None
        actions = np.array(list(set(map(tuple, losses.tolist()))), dtype=object)
        gain = _multiply_sparse(actions, program.a).min(axis=0).sum() * program.scale
        gain -= (losses * program.b).sum()
        is_optimal = gain * denominator == self.t * (prior @ program.denominators) * program.scale
        return divide_numbers(self.t, denominator) if is_optimal else None


class _Block(NamedTuple):
    """The tight cells `rows` of the outcome `y`, solved for the entries of K at `pivots`."""

    y: int
    rows: IndexArray
    pivots: IndexArray
    others: IndexArray
    solutions: ObjectArray
    """`inverse` times the columns of `others`."""
    inverse: ObjectArray
    """A generalised inverse times `divisor`. The columns of dependent rows are zero."""
    divisor: int


def _factorize_block(a: ObjectArray, face: Face, is_free: BoolArray, y: int) -> _Block:
    """Eliminate the tight cells of `y`, with the largest entries of K as pivots."""
    rows, columns = face.is_tight[y].nonzero()[0], is_free[y].nonzero()[0]
    columns = columns[face.kernel[y, columns].argsort()[::-1]]
    augmented = np.concatenate([a[rows[:, None], columns], np.eye(len(rows), dtype=object)], axis=1)
    echelon, divisor, _ = convert_to_flint_matrix(augmented).rref()
    entries = convert_to_integer_array(echelon if divisor > 0 else -echelon)
    pivots = entries.astype(bool).argmax(axis=1)
    pivots, is_other = pivots[pivots < len(columns)], np.ones(len(columns), dtype=bool)
    is_other[pivots] = False
    left, inverse = entries[: len(pivots), : len(columns)], entries[: len(pivots), len(columns) :]
    others = columns[is_other]
    return _Block(y, rows, columns[pivots], others, left[:, is_other], inverse, abs(int(divisor)))


def _round_floats(values: FloatArray, scale: int) -> ObjectArray:
    """Return `values * scale`, rounded down to integers. `scale` may exceed the float range."""
    ratios = map(float.as_integer_ratio, values.ravel().tolist())
    return np.array([n * scale // d for n, d in ratios], dtype=object).reshape(values.shape)


def _select_variable_rows(face: Face) -> BoolArray:
    """Return the rows of K with several entries: of each support, twice its number of equations."""
    is_variable: BoolArray = face.support.sum(axis=0) != 1
    quotas = 2 * (face.is_tight.sum(axis=1) @ face.support + face.is_active.sum())
    counts = Counter[bytes]()
    for x in is_variable.nonzero()[0]:
        counts[key := face.support[:, x].tobytes()] += 1
        is_variable[x] = counts[key] <= quotas[x]
    return is_variable


class _FaceSystem:
    """The equations of `face`. The rows of K that are not variables are rounded to constants.

    The Schur complement has a row for each outcome of A and each active parameter, and a column
    for t and for each free entry of K, at `_ys` and `_xs`, divided by the divisor of its block.
    """

    def __init__(self, program: IntegerProgram, face: Face) -> None:
        is_variable, active = _select_variable_rows(face), face.is_active.nonzero()[0]
        self._program, self._face, self._active = program, face, active
        self._has_excess = face.has_excess & ~face.is_tight & face.is_active
        self._constant_rows, self._is_free = (~is_variable).nonzero()[0], face.support & is_variable
        outcomes = (face.is_tight.any(axis=1) & self._is_free.any(axis=1)).nonzero()[0].tolist()
        self._blocks = [_factorize_block(program.a, face, self._is_free, y) for y in outcomes]
        self._divisors = divisors = np.ones(len(program.b), dtype=object)
        for block in self._blocks:
            self._is_free[block.y, block.pivots], divisors[block.y] = False, block.divisor
        self._ys, self._xs = ys, xs = self._is_free.nonzero()
        indices = self._is_free.cumsum().reshape(self._is_free.shape)
        self._schur = schur = np.zeros((len(is_variable) + len(active), len(ys) + 1), dtype=object)
        a, has_excess, bottom = (
            program.a[active],
            self._has_excess[:, active],
            schur[len(is_variable) :],
        )
        schur[xs, indices[ys, xs]], bottom[:, 0] = divisors[ys], -program.denominators[active]
        columns, rows = has_excess[ys].nonzero()
        bottom[rows, columns + 1] = a[rows, xs[columns]] * divisors[ys[columns]]
        for y, _, pivots, others, solutions, _, _ in self._blocks:
            columns, rows = indices[y, others], has_excess[y].nonzero()[0][:, None]
            schur[pivots[:, None], columns] = -solutions
            bottom[rows, columns] -= a[rows, pivots] @ solutions
        self._all_rows = np.append(is_variable, face.is_active[active]).nonzero()[0]
        self._rows, self._columns = self._all_rows, np.arange(len(ys) + 1)

    def select_subsystem(self) -> None:
        """Restrict the Schur complement to a maximal nonsingular and well-conditioned submatrix."""
        schur, ys, xs = self._schur[self._rows], self._ys, self._xs
        rows, columns = schur[:, 1:].nonzero()
        scales = np.maximum(-schur[:, 0], 1)[rows] * self._divisors[ys[columns]]
        floats = np.zeros((len(schur), len(ys)))
        with suppress(OverflowError):
            floats[rows, columns] = schur[rows, columns + 1] / scales
        permutation, _ = compute_pivot_order(floats * self._face.kernel[ys, xs])
        order = np.concatenate([[0], permutation[: len(schur)] + 1])
        self._columns = order[find_pivot_columns(convert_to_flint_matrix(schur[:, order]))]
        if len(self._columns) < len(schur):
            transpose = convert_to_flint_matrix(schur[:, self._columns].T)
            self._rows = self._rows[find_pivot_columns(transpose)]

    def _solve_primal(self, matrix: ObjectArray) -> tuple[ObjectArray, ObjectArray, int, int]:
        """Return the numerators of K, of A·K − B and of t, and their denominator."""
        program, face, lcm = self._program, self._face, compute_lcm(set(self._divisors))
        ys, xs = self._ys[self._columns[1:] - 1], self._xs[self._columns[1:] - 1]
        is_fixed, constants = self._is_free.copy(), self._constant_rows
        is_fixed[:, constants] = face.support[:, constants]
        keys = (face.kernel + face.support)[:, constants].argmax(axis=0)
        is_fixed[ys, xs] = is_fixed[keys, constants] = False
        is_fixed, kernel, unit = is_fixed & (face.kernel > 0), np.zeros(is_fixed.shape, object), 1
        if (values := face.kernel[is_fixed]).size:
            unit = 10 ** (face.digit_count - int(np.log10(values.min())))
            kernel[is_fixed] = _round_floats(values, unit) * program.scale
        kernel[keys, constants] = unit * program.scale - kernel[:, constants].sum(axis=0)
        residuals = _multiply_sparse(kernel, program.a.T) - program.b * unit
        excesses = residuals.sum(axis=0, where=self._has_excess, initial=0) * lcm
        kernel *= lcm
        for y, rows, pivots, _, _, inverse, divisor in self._blocks:
            values, rows = inverse @ -residuals[y, rows], self._has_excess[y].nonzero()[0]
            kernel[y, pivots] = values * (factor := lcm // divisor)
            excesses[rows] += program.a[rows[:, None], pivots] @ values * factor
        unit *= lcm
        rhs = np.concatenate([unit * program.scale - kernel.sum(axis=0), -excesses[self._active]])
        solution, factor = solve_square_system(matrix, rhs[self._rows])
        steps, t, unit = np.zeros_like(kernel), solution[0], unit * factor
        steps[ys, xs] = solution[1:]
        kernel[face.support] *= factor
        kernel[ys, xs] = solution[1:] * self._divisors[ys]
        for block in self._blocks:
            kernel[block.y, block.pivots] -= block.solutions @ steps[block.y, block.others]
        gcd = math.gcd(unit, t, *kernel[face.support])
        kernel[face.support] //= gcd
        residuals = _multiply_sparse(kernel, program.a.T) - program.b * (unit // gcd)
        return kernel, residuals, t // gcd, unit // gcd * program.scale

    def _fix_duals(self, is_fixed: BoolArray) -> tuple[ObjectArray, ObjectArray, ObjectArray]:
        """Round the losses at `is_fixed`, and the duals of the omitted linking rows.

        Return them, and the right-hand side that they leave for the transposed Schur complement.
        """
        program, face, decimal = self._program, self._face, 10 ** (self._face.digit_count + 3)
        lcm = compute_lcm(set(program.denominators))
        factors, costs = lcm // program.denominators, face.losses @ program.float_a
        losses = _round_floats(face.losses * is_fixed, decimal) * factors
        prior = _round_floats(face.prior, decimal) * factors
        duals = np.append(_round_floats(-costs.min(axis=0), decimal) * lcm, prior[self._active])
        duals[self._rows], prices = 0, _multiply_sparse(losses, program.a)
        for y, _, pivots, others, solutions, _, divisor in self._blocks:
            prices[y, others] = prices[y, others] * divisor - prices[y, pivots] @ solutions
        rhs = -np.array([decimal * lcm, *prices[self._ys, self._xs]], dtype=object)
        return losses, duals, rhs - _multiply_sparse(duals[None], self._schur)[0]

    def _solve_dual(self, matrix: ObjectArray) -> tuple[ObjectArray, ObjectArray]:
        """Return the weighted losses and the prior, as in `ExactPoint`."""
        a, is_fixed = self._program.a, self._face.is_tight.copy()
        for block in self._blocks:
            is_fixed[block.y, block.rows] = ~block.inverse.any(axis=0)
        if is_fixed.any() or len(self._rows) < len(self._all_rows):
            losses, duals, rhs = self._fix_duals(is_fixed)
        else:
            losses, duals, rhs = (np.zeros(n, object) for n in (is_fixed.shape, *self._schur.shape))
            rhs[0] = -1
        solution, factor = solve_square_system(matrix.T, rhs[self._columns])
        duals, prior = duals * factor, np.zeros(len(a), dtype=object)
        duals[self._rows] = solution
        prior[self._active] = duals[a.shape[1] :]
        losses, parts = np.where(self._has_excess, prior, losses * factor), []
        for block in self._blocks:
            rows = losses[block.y].nonzero()[0]
            prices = losses[block.y, rows] @ a[rows[:, None], block.pivots] + duals[block.pivots]
            parts.append((block, -prices @ block.inverse))
        factor = compute_lcm({b.divisor // math.gcd(b.divisor, *part) for b, part in parts})
        losses[is_fixed] *= factor
        losses = np.where(self._has_excess, prior := prior * factor, losses)
        for block, part in parts:
            losses[block.y, block.rows] += part * factor // block.divisor
        return losses, prior

    def solve(self) -> ExactPoint:
        """Solve the subsystem. It raises `ZeroDivisionError` unless that is nonsingular."""
        if len(self._rows) != len(self._columns):
            raise ZeroDivisionError
        matrix = self._schur[self._rows[:, None], self._columns]
        return ExactPoint(*self._solve_primal(matrix), *self._solve_dual(matrix))


def solve_face(program: IntegerProgram, face: Face) -> ExactPoint | None:
    """Return a solution of the equations of `face`, or None if they do not determine t."""
    if not face.is_active.any():
        return None
    system = _FaceSystem(program, face)
    try:
        return system.solve()
    except ZeroDivisionError:
        system.select_subsystem()
        return system.solve()
