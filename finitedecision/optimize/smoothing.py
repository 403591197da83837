"""A near-optimal basis from Newton's method on the smoothed dual of a `LinearProgram`.

The minimum price of each group is replaced by a softmin of temperature μ, and each ungrouped
variable has a primal-dual logarithmic barrier. Only the columns within a few μ of their group's
minimum enter the Hessian, so an iteration on a wide program costs little more than pricing it. The
notation is y for the row duals, x for the grouped variables, and z and s for the other nonnegative
variables and their reduced costs.
"""

from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.optimize.float_simplex import MIN_SCALE, make_weyl_sequence
from finitedecision.optimize.program import LinearProgram
from finitedecision.optimize.sifting import Start

_MAX_ITERATIONS = 30
_MAX_BACKTRACKS = 6
_SUPPORT_COST = 7
"""The reduced cost, in multiples of μ, above which a grouped variable counts as zero."""
_WORKING_SET_COST = 50
"""The same, above which the simplex method starts without the column."""
_MIN_SIGMA = 0.2
"""The minimum ratio of consecutive temperatures."""
_BARRIER_WEIGHT = 0.3
"""The duality gap of the barrier, relative to that of the softmin."""
_BOUNDARY_FRACTION = 0.99
_REGULARIZATION = 1e-10
_BLOCK_ENTRIES = 15_000
"""Temporary arrays of this size stay in the cache."""
_INACTIVE_ROW_RATIO = 3
"""A slack is basic if its weight in the Hessian is this many times that of the columns."""


class _Softmin(NamedTuple):
    """The reduced `costs` of all grouped variables, and the `values` of those in `columns`."""

    costs: FloatArray
    mu: float
    columns: IndexArray
    group_ids: IndexArray
    values: FloatArray
    log_partition: float


class _NewtonState:
    """A point near the path of the optima of the smoothed dual."""

    def __init__(self, program: LinearProgram) -> None:
        self.program, self.matrix = program, program.augmented.float_matrix
        row_count, column_count = program.row_count, program.column_count
        count, costs = program.grouped_count, program.float_costs
        self.grouped_costs = np.where(program.is_unfixed[:count], costs[:count], np.inf)
        self.variables = count + (program.is_unfixed & program.is_nonnegative)[count:].nonzero()[0]
        self.split = split = int(self.variables.searchsorted(column_count))
        self.columns, self.costs = self.matrix[:, self.variables[:split]], costs[self.variables]
        self.slack_rows = self.variables[split:] - column_count
        self.free = np.arange(column_count - program.free_count, column_count)
        self.free_columns, self.free_costs = self.matrix[:, self.free], costs[self.free]
        self.y = self.free_columns.dot(-self.free_costs / (self.free_columns**2).sum(axis=0))
        self.s = (self.costs + self._multiply_ungrouped(self.y)).clip(min=1 / row_count)
        self.y[self.slack_rows] = (self.s - self.costs)[split:]
        # The noise separates the columns that are tied only by the symmetry of the initial duals.
        self.y += (make_weyl_sequence(row_count) - 0.5) * (1e-3 / row_count)
        costs = self._compute_reduced_costs(self.y)
        if np.isnan(costs.sum()):
            raise np.linalg.LinAlgError("the initial prices are not finite")
        positive = costs[(costs > 0) & (costs < np.inf)]
        sample = np.sort(positive[:: len(positive) // 500 | 1]) if len(positive) else np.ones(1)
        # A few columns for each row determine the Hessian well enough.
        index = (6 * row_count + 200) * len(sample) // max(len(positive), 1)
        max_cost, mean = sample[index] if index < len(sample) else np.inf, sample.mean()
        mu = min(max(max_cost / _SUPPORT_COST, mean / 100), 0.3 * mean)
        self.softmin, self.z = self._compute_softmin(costs, mu + MIN_SCALE), np.empty(0)

    def _multiply_ungrouped(self, y: FloatArray) -> FloatArray:
        return np.concatenate([y.dot(self.columns), y[self.slack_rows]])

    def _compute_reduced_costs(self, y: FloatArray) -> FloatArray:
        prices: FloatArray = y.dot(self.matrix)[: self.program.grouped_count]
        prices += self.grouped_costs
        prices -= self.program.compute_group_minima(prices).repeat(self.program.group_sizes)
        return prices

    def _compute_softmin(self, costs: FloatArray, mu: float) -> _Softmin:
        columns = (costs < _SUPPORT_COST * mu).nonzero()[0]
        exponents = costs[columns] / -mu
        group_ids, values = self.program.group_ids[columns], np.exp(exponents)
        sums = np.bincount(group_ids, values, len(self.program.group_sizes))
        return _Softmin(costs, mu, columns, group_ids, values / sums[group_ids], np.log(sums).sum())

    def _factorize_covariance(self) -> tuple[FloatArray, FloatArray, float, int]:
        """Return the columns and their log x, centred within each group and multiplied by √x.

        Also return the total variance of x, and the rank of its covariance matrix.
        """
        indices = (self.softmin.values < 1).nonzero()[0]
        x, sizes = self.softmin.values[indices], np.bincount(self.softmin.group_ids[indices])
        sizes, table = sizes[sizes > 0], np.empty((len(self.y) + 1, len(x)))
        self.matrix.take(self.softmin.columns[indices], 1, table[:-1], "clip")
        table[-1] = np.log(x)
        _subtract_group_means(table, x, sizes)
        table *= np.sqrt(x)
        return table[:-1], table[-1], max(x.dot(1 - x), 1), len(x) - len(sizes)

    def take_step(self, min_sigma: float) -> float:
        """Step towards the optimum at σ ≥ `min_sigma` times μ, and return the step length.

        Set `curvatures`, the diagonal of the softmin's Hessian, `tight_count`, an estimate of the
        number of tight rows, and `distance`, the mean change of log x in the centring step.
        """
        _, mu, columns, _, x, _ = self.softmin
        row_count, s, y, split = len(self.y), self.s, self.y, self.split
        point = np.zeros(self.matrix.shape[1])
        point[columns], point[-1] = x, -1
        factor, logs, variance, rank = self._factorize_covariance()
        # The first right-hand side gives the centring step, and the second the tangent to μ = 0.
        rhs = np.zeros((2, row_count + len(self.free)))
        rhs[:, :row_count] = self.matrix.dot(point), factor.dot(logs)
        central_z = (_BARRIER_WEIGHT * mu * variance / row_count) / s
        z = self.z if len(self.z) else central_z + rhs[0, :row_count].std()
        weights, dual_residual = z / s, self.costs + self._multiply_ungrouped(y) - s
        targets = np.array([central_z - weights * dual_residual, -central_z])
        rhs[:, self.slack_rows] += targets[:, split:]
        system = np.zeros((rhs.shape[1],) * 2)
        system[:row_count, :row_count] = factor.dot(factor.T)
        diagonal = system.ravel()[:: len(system) + 1][:row_count]
        self.curvatures = diagonal / mu
        diagonal += _REGULARIZATION * diagonal[diagonal.argmax()] + MIN_SCALE
        diagonal[self.slack_rows] += mu * weights[split:]
        if split:
            system[:row_count, :row_count] += (self.columns * mu * weights[:split]) @ self.columns.T
            rhs[:, :row_count] += targets[:, :split].dot(self.columns.T)
        system[:row_count, row_count:] = self.free_columns
        system[row_count:, :row_count] = self.free_columns.T
        rhs *= mu
        rhs[0, row_count:] = -self.free_costs - y.dot(self.free_columns)
        directions = np.linalg.solve(system, rhs.T)[:row_count].T
        changes = directions.dot(factor) / mu
        is_inactive = weights[split:] > self.curvatures[self.slack_rows]
        self.tight_count = row_count - int(np.count_nonzero(is_inactive))
        self.distance = (changes[0].dot(changes[0]) / variance) ** 0.5
        # The step leaves an error that shrinks with the number of columns for each tight row.
        error = 2 * self.distance * ((self.tight_count + 1) / (rank + 1)) ** 0.5
        sigma = min(max(error, min_sigma), 1)
        dy = directions[0] + (1 - sigma) * directions[1]
        ds = dual_residual + self._multiply_ungrouped(dy)
        dz = sigma * central_z - z - weights * ds
        self.z = z + dz * _compute_step_length(dz / z)
        change = changes[0] + (1 - sigma) * (changes[1] - logs)
        curvature = mu * change.dot(change) + (weights * ds).dot(ds)
        alpha, entropy = _compute_step_length(ds / s), -x.dot(np.log(x))
        for _ in range(_MAX_BACKTRACKS):
            next_y, next_mu = y + alpha * dy, mu * (1 - alpha * (1 - sigma))
            softmin = self._compute_softmin(self._compute_reduced_costs(next_y), next_mu)
            # This Kullback-Leibler divergence is the error of the linear model of the softmin.
            divergence = x.dot(softmin.costs[columns]) + next_mu * (softmin.log_partition - entropy)
            if -np.inf < divergence < 0.8 * alpha * curvature + 0.05 * next_mu * variance:
                self.y, self.s, self.softmin = next_y, s + alpha * ds, softmin
                return alpha
            alpha *= 0.3
        return 0


def _subtract_group_means(table: FloatArray, weights: FloatArray, sizes: IndexArray) -> None:
    """Subtract from each column of `table` the weighted mean of its group, in place."""
    if len(weights) >= 6 * len(sizes):  # reduceat has a large overhead for each group.
        table -= np.add.reduceat(table * weights, sizes.cumsum() - sizes, 1).repeat(sizes, 1)
        return
    step = min(_BLOCK_ENTRIES // len(weights) + 1, len(table))
    all_ids = np.arange(step * len(sizes)).reshape(step, -1).repeat(sizes, 1)
    for start in range(0, len(table), step):
        block = table[start : start + step]
        ids, terms = all_ids[: len(block)], block * weights
        block -= np.bincount(ids.ravel(), terms.ravel()).take(ids)


def _compute_step_length(relative_changes: FloatArray) -> float:
    return _BOUNDARY_FRACTION / max(_BOUNDARY_FRACTION, float(-relative_changes.min(initial=0)))


def _select_independent_columns(matrix: FloatArray, weights: FloatArray) -> list[int]:
    """Select a basis of large weighted volume, by a pivoted Cholesky factorisation."""
    gram, factor, indices = matrix.T.dot(matrix), np.zeros(matrix.shape), []
    residuals = gram.diagonal() * (1 - 1e-11)  # That of a dependent column becomes negative.
    for rank, row in enumerate(factor):
        indices.append(index := int((residuals * weights).argmax()))
        column = gram[index] - factor[:rank, index].dot(factor[:rank])
        np.multiply(column, column[index] ** -0.5, row)
        residuals -= row * row
    return indices


def _identify_basis(state: _NewtonState) -> Start:
    """Select the variables of maximum weight in the Hessian."""
    program, matrix, weights = state.program, state.matrix, state.z / state.s
    grouped_costs, mu, columns, group_ids, x, _ = state.softmin
    keys, slack_weights = program.find_group_minimizers(grouped_costs), np.zeros(len(matrix))
    slack_weights[state.slack_rows] = weights[state.split :]
    is_inactive = slack_weights > _INACTIVE_ROW_RATIO * state.curvatures
    is_inactive[slack_weights.argmin()] = False
    rows, indices = (~is_inactive).nonzero()[0], (columns != keys[group_ids]).nonzero()[0]
    if len(indices) > (count := 3 * len(rows) + 20):
        # Prefer large values, but not columns that equal their keys in the tight rows.
        fingerprints = (~is_inactive * (1 + make_weyl_sequence(len(matrix)))).dot(matrix)
        gaps = abs(fingerprints[columns] - fingerprints[keys][group_ids])
        priorities = x * (1 + make_weyl_sequence(len(x))) * (gaps > 1e-9 * gaps.max())
        indices = indices[priorities[indices].argpartition(-count)[-count:]]
    variables = np.concatenate([columns[indices], state.variables[: state.split], state.free])
    edges = matrix.take(variables, 1)
    edges[:, : len(indices)] -= matrix.take(keys[group_ids[indices]], 1)
    free_weights = np.full(len(state.free), 1e200)
    blocks = [x[indices] / mu, weights[: state.split], free_weights, slack_weights[rows] + 1e-100]
    candidates = np.hstack([edges[rows], np.eye(len(rows))])
    selection = _select_independent_columns(candidates, np.concatenate(blocks))
    nonkeys = np.append(variables, program.column_count + rows)[selection]
    costs, working_set = np.zeros(program.variable_count), program.is_unfixed.copy()
    costs[: program.grouped_count], costs[state.variables] = grouped_costs, state.s
    working_set[: program.grouped_count] = grouped_costs < _WORKING_SET_COST * mu
    slacks = program.column_count + is_inactive.nonzero()[0]
    return Start(keys, np.append(nonkeys, slacks), working_set, costs)


def find_smoothed_start(program: LinearProgram) -> Start:
    """Decrease μ until few grouped variables are fractional, or until pivots would be faster.

    `program` must have a group. A numerical breakdown may raise `LinAlgError`.
    """
    state, min_sigma, previous_count = _NewtonState(program), 0.5, 0
    initial_mu = state.softmin.mu
    for _ in range(_MAX_ITERATIONS):
        alpha, tight_count = state.take_step(min_sigma), state.tight_count
        mu_ratio = state.softmin.mu / initial_mu
        if not alpha or mu_ratio < (0.05 if alpha < 0.31 else 1e-4):
            break
        is_stable = abs(tight_count - previous_count) <= 1 + 0.02 * tight_count and mu_ratio < 0.05
        nonkey_count = len(state.softmin.columns) - len(program.group_sizes)
        is_centred = alpha > 0.5 and state.distance < 1.5
        if is_stable and is_centred and nonkey_count < 1.2 * tight_count + 12:
            break
        min_sigma = _MIN_SIGMA if alpha > 0.5 else 0.6 if alpha > 0.2 else 1
        previous_count = tight_count
    return _identify_basis(state)
