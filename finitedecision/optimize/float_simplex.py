"""The revised simplex method in floats, with an explicit inverse and steepest-edge pricing.

One basic variable of each group, its key, is eliminated (Dantzig and Van Slyke 1967). Dual pivots
on shifted costs make any basis feasible, and primal pivots then make it optimal. Tolerances are
relative to the terms of each sum, so rows and groups may have very different magnitudes.
"""

from dataclasses import dataclass

import numpy as np

from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray

MIN_SCALE = 1e-290
"""The lower bound of divisors."""
FEASIBILITY_TOLERANCE = 1e-14
_PERTURBATION = 1e-13
_PIVOT_TOLERANCE = 1e-11
_MAX_UNCERTAIN_VIOLATION = 1e-9
"""A larger violation is not compared with the bound on its rounding error."""
_PRICED_COLUMN_COUNT = 12
"""The number of columns whose edge lengths a primal pivot computes."""


def make_weyl_sequence(count: int) -> FloatArray:
    """Return `count` multiples of the golden ratio modulo 1, a low-discrepancy sequence."""
    multiples: FloatArray = np.arange(1, count + 1) * ((5**0.5 - 1) / 2)
    return multiples - np.floor(multiples)


@dataclass
class FloatSimplex:
    """A basis of `matrix` · x = b, where `rhs` is b minus the key columns.

    The ungrouped variables form the last group, whose key is a zero column. `nonkeys` has a
    variable for each row of `inverse`. Free variables must be basic, and remain so.
    """

    matrix: FloatArray
    rhs: FloatArray
    group_ids: IndexArray
    is_nonnegative: BoolArray
    is_fixed: BoolArray
    keys: IndexArray
    nonkeys: IndexArray
    inverse: FloatArray

    def __post_init__(self) -> None:
        self._column_keys = self.keys[self.group_ids]
        self._nonkey_groups = self.group_ids[self.nonkeys]
        self._nonkey_counts = np.bincount(self._nonkey_groups, minlength=len(self.keys))
        self._nonkey_counts[-1] += 1  # The zero column always remains a key.
        self._fixed_count = int(self.is_fixed[self.nonkeys].sum())
        self._signs: FloatArray = -1.0 * self.is_nonnegative[self.nonkeys]
        self._max_pivots = 50 + 4 * len(self.rhs)

    def _set_keys(self, variables: IndexArray) -> None:
        """Make `variables` keys. Of several in one group, the last counts."""
        old_keys = self.keys.copy()
        self.keys[self.group_ids[variables]] = variables
        groups = (self.keys != old_keys).nonzero()[0]
        changes = self.matrix.take(self.keys[groups], 1) - self.matrix.take(old_keys[groups], 1)
        self.rhs -= np.add.reduce(changes, 1)
        self._column_keys = self.keys.take(self.group_ids)

    def _swap_with_key(self, group: int, values: FloatArray) -> int:
        """Exchange the key of `group` with its nonkey of maximum value, and return that index."""
        is_member = self._nonkey_groups == group
        index = int(np.where(is_member, values, -np.inf).argmax())
        variables, self.nonkeys[index] = self.nonkeys[[index]], self.keys[group]
        self.inverse[index] = -(is_member @ self.inverse)
        self._set_keys(variables)
        return index

    def _replace_nonkey(self, index: int, variable: int) -> None:
        """Replace the nonkey at `index` by `variable`."""
        edge = self.matrix[:, variable] - self.matrix[:, self._column_keys[variable]]
        rates = self.inverse.dot(edge)
        row = self.inverse[index] / rates[index]
        self.inverse -= rates[:, None].dot(row[None])
        self.inverse[index], group = row, self.group_ids[variable]
        self._nonkey_counts[self._nonkey_groups[index]] -= 1
        self._nonkey_counts[group] += 1
        self._fixed_count -= int(self.is_fixed[self.nonkeys[index]])
        self.nonkeys[index], self._nonkey_groups[index] = variable, group

    def _compute_violations(self, values: FloatArray) -> FloatArray:
        """Return how far the nonkeys are outside their bounds at `values`."""
        violations = values * self._signs
        if self._fixed_count:
            np.abs(values, out=violations, where=self.is_fixed[self.nonkeys])
        return violations

    def _select_leaving_index(self, values: FloatArray, row_scales: FloatArray) -> int | None:
        """Return the index of the violated nonkey on the steepest dual edge, if there is one."""
        violations, squared_norms = self._compute_violations(values), np.vecdot(*[self.inverse] * 2)
        scores = violations / squared_norms**0.5
        if scores[index := int(scores.argmax())] > _MAX_UNCERTAIN_VIOLATION:
            return index
        scores = violations / (abs(self.inverse).dot(row_scales) + MIN_SCALE)
        return index if scores[index := int(scores.argmax())] > FEASIBILITY_TOLERANCE else None

    def _take_long_step(
        self, costs: FloatArray, slopes: FloatArray, scores: FloatArray, violation: float
    ) -> int:
        """Change keys while `violation` remains positive, and return the entering variable.

        `scores` are the reciprocals of the steps at which the reduced `costs` become zero.
        """
        candidates, limit = (scores > 0).nonzero()[0], 128
        negated_scores = -scores[candidates]
        while True:
            is_partial = len(candidates) > 3 * limit
            indices = negated_scores.argpartition(limit)[:limit] if is_partial else slice(None)
            nearest = candidates[indices][negated_scores[indices].argsort()]
            groups, drops = self.group_ids[nearest], slopes[nearest]
            total_drops = np.where(self._nonkey_counts[groups], np.inf, drops).cumsum()
            if total_drops[-1] >= violation or not is_partial:
                break
            limit = int(2 * limit * min(violation / total_drops[-1], len(candidates)))
        groups = groups[: total_drops.searchsorted(violation) + 1]
        # Only the first breakpoint of a group is certain to be on its lower envelope.
        ranks, first_ranks = np.arange(len(groups)), np.empty_like(self.keys)
        first_ranks[groups[::-1]] = ranks[::-1]
        drops = drops[: len(groups)] * (first_ranks[groups] == ranks)
        count = (~(drops < 0.01 * drops[drops.argmax()])).nonzero()[0][-1]
        variable, passed = int(nearest[count]), nearest[:count]
        if count:
            gains = slopes[passed] * (costs[variable] / slopes[variable]) - costs[passed]
            self._set_keys(passed[gains.argsort()])
        return variable

    def run_dual(self, costs: FloatArray, cost_scales: FloatArray, row_scales: FloatArray) -> bool:
        """Pivot towards a feasible basis. Return False if the constraints are infeasible.

        The reduced `costs` are shifted to be positive, and perturbed relative to `cost_scales`.
        """
        matrix, keys, nonkeys = self.matrix, self.keys, self.nonkeys
        noise = _PERTURBATION * (1 + make_weyl_sequence(len(costs)))
        costs = np.where(self.is_fixed, np.inf, abs(costs) + (cost_scales + 1e-200) * noise)
        costs[keys], costs[nonkeys] = MIN_SCALE, np.inf
        min_slopes = np.full(len(matrix), _PIVOT_TOLERANCE).dot(abs(matrix))
        min_slopes += min_slopes[self._column_keys]
        for _ in range(self._max_pivots):
            values = self.inverse.dot(self.rhs)
            sums = np.bincount(self._nonkey_groups, values, len(keys))
            sums[-1] = 0
            while sums[group := int(sums.argmax())] > 1 + FEASIBILITY_TOLERANCE:
                swapped = self._swap_with_key(group, values)
                costs[keys[group]], costs[nonkeys[swapped]] = MIN_SCALE, np.inf
                values[swapped], sums[group] = 1 - sums[group], 0
            if (index := self._select_leaving_index(values, row_scales)) is None:
                break
            row = self.inverse[index] if values[index] > 0 else -self.inverse[index]
            slopes, violation = row.dot(matrix), abs(values[index])
            slopes -= slopes.take(self._column_keys)
            scores = (slopes - min_slopes * row.dot(row) ** 0.5) / costs
            if not scores[variable := int(scores.argmax())] > 0:
                return False
            is_long = (
                slopes[variable] < violation and not self._nonkey_counts[self.group_ids[variable]]
            )
            if is_long:
                variable = self._take_long_step(costs, slopes, scores, violation)
            step = costs[variable] / slopes[variable]
            costs -= slopes * step
            if is_long:
                costs -= costs.take(self._column_keys)
            np.maximum(costs, MIN_SCALE, out=costs)
            costs[nonkeys[index]] = np.inf if self.is_fixed[nonkeys[index]] else step + MIN_SCALE
            costs[variable] = np.inf
            self._replace_nonkey(index, variable)
        return True

    def run_primal(self, costs: FloatArray, tolerances: FloatArray) -> bool:
        """Pivot while a reduced cost is below -`tolerances`. Return False at an unbounded ray."""
        matrix, nonkeys, groups = self.matrix, self.nonkeys, self._nonkey_groups
        min_prices = np.where(self.is_fixed, -np.inf, -tolerances)
        for _ in range(self._max_pivots):
            duals = (costs[self.keys[groups]] - costs[nonkeys]).dot(self.inverse)
            prices = duals.dot(matrix) + costs
            prices -= prices.take(self._column_keys)
            prices[nonkeys] = 0
            if not len(candidates := (prices < min_prices).nonzero()[0]):
                break
            candidates = candidates[prices[candidates].argsort()[:_PRICED_COLUMN_COUNT]]
            edges = matrix.take(candidates, 1) - matrix.take(self._column_keys[candidates], 1)
            all_rates = -self.inverse.dot(edges).T
            squared_norms = 1 + np.vecdot(all_rates, all_rates)
            best = (prices[candidates] / squared_norms**0.5).argmin()
            variable, rates, values = candidates[best], all_rates[best], self.inverse.dot(self.rhs)
            scores = self._compute_violations(rates) / (values.clip(min=0) + _PERTURBATION)
            key_scores = np.bincount(groups, rates, len(self.keys))
            key_scores[self.group_ids[variable]] += 1
            key_values = 1 - np.bincount(groups, values, len(self.keys))
            key_scores /= key_values.clip(min=0) + _PERTURBATION
            key_scores[-1] = 0
            index, group = int(scores.argmax()), int(key_scores.argmax())
            if key_scores[group] > max(scores[index], 0):
                if self._nonkey_counts[group]:
                    self._replace_nonkey(self._swap_with_key(group, values), variable)
                else:
                    self._set_keys(candidates[[best]])
            elif scores[index] > 0:
                self._replace_nonkey(index, variable)
            else:
                return False
        return True
