"""A floating-point dual simplex method with row generation, over a product of simplices:

    minimise t  subject to  ⟨G_i, q⟩ ≤ t for objective rows,  ⟨G_i, q⟩ ≤ 0 for the other rows,

where each row of the matrix q is a probability vector. A basis has k rows G_i, one key column in
each group (row of q), and k − 1 further columns, as in generalized upper bounding. The long-step
ratio test changes many keys in one pivot. Every test is relative to the entries that it compares,
so the method reaches gaps near the rounding error, and groups with tiny entries get the right key.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray

_PIVOT_TOLERANCE = 1e-13
"""The least pivot, relative to the sum of the magnitudes of its terms."""
_TIE_TOLERANCE = 4e-15
"""The relative reduced cost below which two columns are tied."""
_PERTURBATION = 1e-250
"""The ε of the lexicographic ratio test. A step below `_MIN_STEP` is a multiple of it."""
_MIN_STEP = 1e-200
_PIVOT_OVERHEAD = 400_000
"""The fixed cost of a pivot, in floating-point operations."""


class Row(NamedTuple):
    """A constraint, with an identifier of the caller's choice."""

    identifier: int
    coefficients: FloatArray
    is_objective: bool


type SeparationOracle = Callable[[FloatArray, float], Row | None]
"""Maps q and a bound on t to a violated row, or to None if there is none."""


type _Ray = tuple[FloatArray, float]
"""A direction of the multipliers, and the slope of the dual function along it."""


class _Breakpoints(NamedTuple):
    """The steps at which a column becomes the cheapest of its group, in ascending order."""

    steps: FloatArray
    groups: IndexArray
    columns: IndexArray
    slope_drops: FloatArray

    def select(self, indices: IndexArray | BoolArray) -> _Breakpoints:
        steps, groups, columns, slope_drops = self
        return _Breakpoints(steps[indices], groups[indices], columns[indices], slope_drops[indices])


class DualSimplex:
    """A dual feasible basis. It persists between calls of `solve`, which are thus warm-started.

    Among tied columns, those with the least `secondary_costs` are preferred.
    """

    def __init__(self, row: Row, secondary_costs: FloatArray) -> None:
        self.identifiers = np.array([row.identifier])
        self.multipliers: FloatArray = np.ones(1)
        """The dual value of each basic row, or a Farkas certificate if `is_feasible` is false."""
        self.is_feasible, self.is_singular = True, False
        self.work = 0
        """An estimate of the floating-point operations of the last call of `solve`."""
        self._rows, self._objective_flags = row.coefficients[None], np.ones(1)
        self._secondary_costs = secondary_costs
        self._keys: IndexArray = np.lexsort((secondary_costs, row.coefficients))[:, 0]
        self._all_groups = np.arange(len(self._keys))
        self._groups, self._columns = np.empty((2, 0), dtype=np.intp)
        self._reset_perturbation()

    def _reset_perturbation(self) -> None:
        """Choose the terms in ε of the costs and the multipliers, which prevent cycling."""
        key_costs = self._secondary_costs[self._all_groups, self._keys, None]
        self._cost_shifts: FloatArray = abs(self._secondary_costs - key_costs)
        self._cost_shifts[self._groups, self._columns] = 0
        self._multiplier_shifts: FloatArray = np.ones(len(self.multipliers))

    def _build_matrix(self) -> FloatArray:
        """Return the coefficients of the basic columns that are not keys, and of t."""
        rows, groups = self._rows, self._groups
        differences = rows[:, groups, self._columns] - rows[:, groups, self._keys[groups]]
        return np.column_stack([differences, -self._objective_flags])

    def _solve_primal(self) -> tuple[FloatArray, FloatArray, float]:
        """Return the basis matrix, q and t. A key with a negative value is replaced."""
        matrix = self._build_matrix()
        key_sums = self._rows[:, self._all_groups, self._keys].sum(axis=1)
        solution = np.linalg.solve(matrix, -key_sums)
        q = np.zeros(self._rows.shape[1:])
        q[self._groups, self._columns] = solution[:-1]
        q[self._all_groups, self._keys] = key_values = 1 - q.sum(axis=1)
        if len(groups := np.flatnonzero(key_values < 0)):
            old_keys = self._keys.copy()
            self._keys[groups] = q[groups].argmax(axis=1)
            is_new_key = self._columns == self._keys[self._groups]
            self._columns[is_new_key] = old_keys[self._groups[is_new_key]]
            matrix = self._build_matrix()
        return matrix, q, float(solution[-1])

    def solve(self, find_row: SeparationOracle, tolerance: float, max_pivots: int) -> FloatArray:
        """Pivot until `find_row` accepts q, and return q. `tolerance` is relative.

        After `max_pivots`, or at a singular basis, q is the last iterate made nonnegative.
        """
        q = np.eye(self._rows.shape[2])[self._keys]
        self.work, visited = 0, set[int]()
        try:
            for _ in range(max_pivots):
                matrix, q, t = self._solve_primal()
                if (digest := hash(q.tobytes())) in visited:  # Rounding errors caused a cycle.
                    tolerance, visited = tolerance * 10, set()
                visited.add(digest)
                ray = self._release_column(matrix, q, tolerance * abs(t) / 4)
                if not (
                    ray := ray or self._add_row(matrix, q, t, find_row(q, t + tolerance * abs(t)))
                ):
                    break
                self._move_multipliers(*ray)
                self.work += _PIVOT_OVERHEAD + 20 * self._rows.size + matrix.size * len(matrix) // 5
                if not self.is_feasible:
                    break
        except np.linalg.LinAlgError:
            self.is_singular = True
        q = np.where(q > _TIE_TOLERANCE, q, 0)
        return q / q.sum(axis=1, keepdims=True)

    def _release_column(self, matrix: FloatArray, q: FloatArray, tolerance: float) -> _Ray | None:
        """Remove the most negative column from the basis, if its effect exceeds `tolerance`."""
        values = q[self._groups, self._columns]
        if values.min(initial=0) > -_TIE_TOLERANCE:
            return None
        violations = -values * abs(matrix[:, :-1]).max(axis=0)
        if violations[index := violations.argmax()] <= tolerance:
            return None
        is_kept = np.arange(len(matrix)) != index
        direction = np.linalg.solve(matrix.T, ~is_kept)
        self._groups, self._columns = self._groups[is_kept[:-1]], self._columns[is_kept[:-1]]
        return direction, -values[index]

    def _add_row(self, matrix: FloatArray, q: FloatArray, t: float, row: Row | None) -> _Ray | None:
        """Add `row` to the basis, unless its violation is a rounding error."""
        if row is None:
            return None
        entries, groups = row.coefficients, self._groups
        violation = np.vdot(entries, q) - t * row.is_objective
        is_basic = (self._rows[self.identifiers == row.identifier] == entries).all(axis=(1, 2))
        if is_basic.any() or violation <= _TIE_TOLERANCE / 4 * np.vdot(abs(entries), abs(q)):
            return None
        differences = entries[groups, self._keys[groups]] - entries[groups, self._columns]
        direction = np.linalg.solve(matrix.T, np.concatenate([differences, [row.is_objective]]))
        self._append_row(row)
        return np.concatenate([direction, [1]]), violation

    def _append_row(self, row: Row) -> None:
        self._rows = np.concatenate([self._rows, row.coefficients[None]])
        self._objective_flags = np.append(self._objective_flags, row.is_objective)
        self.identifiers = np.append(self.identifiers, row.identifier)
        self.multipliers = np.append(self.multipliers, 0)
        self._multiplier_shifts = np.append(self._multiplier_shifts, 0)

    def _move_multipliers(self, direction: FloatArray, slope: float) -> None:
        """Maximise the dual along `direction`, where it starts with `slope`. Restore the basis."""
        magnitudes = abs(direction)
        direction[magnitudes < _TIE_TOLERANCE * magnitudes.max()] = 0
        is_blocking = direction < -_PIVOT_TOLERANCE * magnitudes.max()
        ratios = np.full(len(direction), np.inf)
        multipliers = self.multipliers + _PERTURBATION * self._multiplier_shifts
        np.divide(multipliers, -direction, out=ratios, where=is_blocking)
        index = np.lexsort((direction, ratios))[0]
        steps, groups, columns, drops = self._find_breakpoints(direction, slope, ratios[index])
        count = int(np.searchsorted(drops.cumsum(), slope * (1 - _PIVOT_TOLERANCE)))
        self._keys[groups[:count]] = columns[:count]
        step = steps[count] if count < len(steps) else ratios[index]
        if step == np.inf:
            self.is_feasible, self.multipliers = False, np.maximum(direction, 0)
            return
        if step >= _MIN_STEP:
            self.multipliers = np.maximum(self.multipliers + step * direction, 0)
        else:
            shifts = direction * (step / _PERTURBATION)
            self._multiplier_shifts = np.maximum(self._multiplier_shifts + shifts, 0)
            self._cost_shifts += np.tensordot(shifts, self._rows, 1)
        if count < len(steps):
            self._groups = np.append(self._groups, groups[count])
            self._columns = np.append(self._columns, columns[count])
        else:
            self._delete_row(index)
        if step >= _MIN_STEP:
            self._reset_perturbation()

    def _delete_row(self, index: int) -> None:
        is_kept = np.arange(len(self.multipliers)) != index
        self._rows, self._objective_flags = self._rows[is_kept], self._objective_flags[is_kept]
        self.identifiers, self.multipliers = self.identifiers[is_kept], self.multipliers[is_kept]
        self._multiplier_shifts = self._multiplier_shifts[is_kept]

    def _find_breakpoints(self, direction: FloatArray, slope: float, limit: float) -> _Breakpoints:
        """List the breakpoints of the dual before the step `limit`, until `slope` is used up."""
        weights, shape = np.array([self.multipliers, direction]), self._rows.shape[1:]
        rows = self._rows.reshape(len(direction), -1)
        prices = [*(weights @ rows).reshape(2, *shape), self._cost_shifts]
        tables = np.array([*prices, *(abs(weights) @ abs(rows)).reshape(2, *shape)])
        tables[1, self._groups, self._columns] = np.inf  # A basic column stays tied with its key.
        has_basic_column = np.zeros(shape[0], dtype=bool)
        has_basic_column[self._groups] = True
        groups, keys, steps = self._all_groups, self._keys, np.zeros(shape[0])
        batches: list[_Breakpoints] = []
        while True:
            indices = np.arange(len(groups))
            key_entries = tables[:, indices, keys, None]
            costs, rates, shifts = tables[:3] - key_entries[:3]
            cost_scales, rate_scales = tables[3:] + key_entries[3:]
            noise = _TIE_TOLERANCE * cost_scales
            is_falling = rates < -_PIVOT_TOLERANCE * rate_scales
            tie_costs = _PERTURBATION * np.maximum(shifts, 0)
            ratios, safe_ratios = np.full((2, *costs.shape), np.inf)
            np.divide(np.where(costs > noise, costs, tie_costs), -rates, ratios, where=is_falling)
            if limit >= _MIN_STEP:  # Harris's test: prefer the blocking row to a near tie.
                np.divide(np.maximum(costs, 0) + noise, -rates, safe_ratios, where=is_falling)
                ratios[safe_ratios >= limit] = np.inf
            keys = ratios.argmin(axis=1)
            steps = np.maximum(steps, ratios[indices, keys])
            drops = np.where(has_basic_column[groups], np.inf, -rates[indices, keys])
            is_active = steps < limit
            batches.append(_Breakpoints(steps, groups, keys, drops).select(is_active))
            merged = _Breakpoints(*map(np.concatenate, zip(*batches, strict=True)))
            merged = merged.select(np.argsort(merged.steps, kind="stable"))
            if len(batches) >= shape[1] - 1:
                break
            if (count := np.searchsorted(merged.slope_drops.cumsum(), slope)) < len(merged.steps):
                limit = merged.steps[count]
            is_active = steps < limit
            if not is_active.any():
                break
            groups, keys, steps = groups[is_active], keys[is_active], steps[is_active]
            tables = tables[:, is_active]
        return merged
