"""The dual simplex method in floats, vectorised over a batch of branch-and-bound nodes.

Each node minimises t subject to Σ x_j · column_j ≤ capacity + t, where the x of each group sum to
one, and only the allowed x may be positive. One basic variable of each group, its key, is
eliminated (Dantzig and Van Slyke 1967). The results are candidates, and the caller proves bounds.
"""

from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray

_FEASIBILITY_TOLERANCE = 1e-11
_COST_TOLERANCE = 1e-12
"""Added to each reduced cost in the ratio test, which then prefers large pivots (Harris 1973)."""
_MIN_PIVOT = 1e-10
_MAX_PIVOTS_PER_ROW = 20


class Relaxations(NamedTuple):
    """A basic solution for each node. After a numerical breakdown its floats are NaN."""

    keys: IndexArray
    nonkeys: IndexArray
    """The other basic variables: first t, as -1, then columns, and slacks after the columns."""
    values: FloatArray
    """The values of `nonkeys`."""
    weights: FloatArray
    """The dual values of the rows."""
    edge_norms: FloatArray
    """For each of `nonkeys`, the norm of its row of the inverse basis."""


class _Batch:
    """The bases of the unfinished nodes. The variables are the columns, the slacks, 0, and t."""

    def __init__(
        self,
        columns: FloatArray,
        group_ids: IndexArray,
        capacity: FloatArray,
        allowed: BoolArray,
        basis: tuple[IndexArray, IndexArray],
    ) -> None:
        (node_count, column_count), row_count = allowed.shape, len(capacity)
        self.vectors = np.vstack(
            [columns, np.eye(row_count), np.zeros(row_count), -np.ones(row_count)]
        )
        self.group_ids = np.append(group_ids, np.full(row_count + 2, basis[0].shape[1]))
        self.group_starts = np.flatnonzero(np.diff(self.group_ids, prepend=-1))
        self.nodes, self.nonkeys = np.arange(node_count), basis[1].copy()
        self.keys = np.column_stack([basis[0], np.full(node_count, column_count + row_count)])
        nonkey_keys = self.keys[self.nodes[:, None], self.group_ids[self.nonkeys]]
        self.inverse = np.linalg.inv((self.vectors[self.nonkeys] - self.vectors[nonkey_keys]).mT)
        self.costs = self._compute_edge_products(-self.inverse[:, 0]).clip(min=0)
        self.costs[:, :column_count][~allowed] = self.costs[:, -1] = np.inf
        self.capacity, self.rhs = capacity, self._compute_rhs(capacity, self.keys)

    def _compute_rhs(self, capacity: FloatArray, keys: IndexArray) -> FloatArray:
        is_key = np.zeros((len(keys), len(self.vectors)))
        is_key[np.arange(len(keys))[:, None], keys] = 1
        return np.asarray(capacity - is_key @ self.vectors)

    def _compute_edge_products(self, rows: FloatArray) -> FloatArray:
        """Multiply each node's entry of `rows` by each vector minus the key of its group."""
        products: FloatArray = rows @ self.vectors.T
        products -= products[np.arange(len(rows))[:, None], self.keys].take(self.group_ids, axis=1)
        return products

    def replace_forbidden_keys(self) -> None:
        """Replace each forbidden key that is alone in the basis by the cheapest of its group."""
        nodes: IndexArray = np.arange(len(self.keys))[:, None]
        is_replaced = self.costs[nodes, self.keys] == np.inf
        is_replaced[nodes, self.group_ids[self.nonkeys]] = False
        if len(nodes := np.flatnonzero(is_replaced.any(axis=1))):
            costs, is_replaced = self.costs[nodes], is_replaced[nodes]
            minima = np.minimum.reduceat(costs, self.group_starts, axis=1)
            costs -= np.where(is_replaced, minima, 0).take(self.group_ids, axis=1)
            indices, variables = np.nonzero((costs == 0) & is_replaced[:, self.group_ids])
            self.keys[nodes[indices], self.group_ids[variables]] = variables
            self.costs[nodes] = costs
            self.rhs[nodes] = self._compute_rhs(self.capacity, self.keys[nodes])

    def retain_nodes(self, mask: BoolArray) -> None:
        """Discard the nodes outside `mask`."""
        self.nodes, self.keys, self.nonkeys = self.nodes[mask], self.keys[mask], self.nonkeys[mask]
        self.inverse, self.costs, self.rhs = self.inverse[mask], self.costs[mask], self.rhs[mask]

    def swap_with_keys(self, nodes: IndexArray, positions: IndexArray) -> None:
        """In each of `nodes`, exchange the nonkey at its position with the key of its group."""
        variables = self.nonkeys[nodes, positions]
        groups = self.group_ids[variables]
        keys = self.keys[nodes, groups]
        is_member = self.group_ids[self.nonkeys[nodes]] == groups[:, None]
        self.inverse[nodes, positions] = -(is_member[:, None] @ self.inverse[nodes])[:, 0]
        self.rhs[nodes] -= self.vectors[variables] - self.vectors[keys]
        self.keys[nodes, groups], self.nonkeys[nodes, positions] = variables, keys

    def pivot(self, positions: IndexArray, signs: FloatArray) -> None:
        """Move the nonkey at each node's position, whose value has that sign, out of the basis."""
        nodes, inverse, costs = np.arange(len(positions)), self.inverse, self.costs
        rows = inverse[nodes, positions] * signs[:, None]
        rates = self._compute_edge_products(rows)
        entering = (rates / (costs + _COST_TOLERANCE)).argmax(axis=1)
        pivots = rates[nodes, entering]
        pivots[pivots < _MIN_PIVOT] = np.nan
        rates *= (costs[nodes, entering] / pivots)[:, None]
        costs -= rates
        np.maximum(costs, 0, out=costs)
        entering_groups = self.group_ids[entering]
        entering_keys = self.keys[nodes, entering_groups]
        edges = self.vectors[entering] - self.vectors[entering_keys]
        rows /= pivots[:, None]
        inverse -= (inverse @ edges[:, :, None]) * rows[:, None]
        inverse[nodes, positions], self.nonkeys[nodes, positions] = rows, entering


def solve_relaxations(
    columns: FloatArray,
    group_ids: IndexArray,
    capacity: FloatArray,
    allowed: BoolArray,
    basis: tuple[IndexArray, IndexArray],
    cutoff: float,
) -> Relaxations:
    """Pivot from each node's dual feasible keys and nonkeys, until optimal or until t > `cutoff`.

    Every group needs an allowed column in every node. NumPy's warnings must be suppressed.
    """
    batch, shape = _Batch(columns, group_ids, capacity, allowed, basis), basis[1].shape
    result = Relaxations(basis[0].copy(), basis[1].copy(), *np.empty((3, *shape)))
    has_forbidden_key = True
    for remaining_count in reversed(range(_MAX_PIVOTS_PER_ROW * (len(capacity) + 5))):
        if has_forbidden_key:
            batch.replace_forbidden_keys()
        nodes: IndexArray = np.arange(len(batch.nodes))[:, None]
        groups = batch.group_ids[batch.nonkeys]
        values = (batch.inverse @ batch.rhs[:, :, None])[:, :, 0]
        flat_groups = nodes * batch.keys.shape[1] + groups
        key_values = 1 - np.bincount(flat_groups.ravel(), values.ravel())[flat_groups]
        key_values[groups == batch.group_ids[-1]] = 1
        # A forbidden variable leaves the basis whatever its value.
        is_forbidden_key = batch.costs[nodes, batch.keys[nodes, groups]] == np.inf
        key_violations = np.where(is_forbidden_key, abs(key_values) + 1, -key_values)
        violations = np.where(batch.costs[nodes, batch.nonkeys] == np.inf, abs(values) + 1, -values)
        leaves_key, has_forbidden_key = key_violations > violations, bool(is_forbidden_key.any())
        violations = np.maximum(violations, key_violations) - _FEASIBILITY_TOLERANCE
        violations[:, 0] = 0
        norms = np.sqrt(np.einsum("nij,nij->ni", batch.inverse, batch.inverse))
        positions, nodes = (violations / norms).argmax(axis=1), nodes[:, 0]
        is_active = (
            (violations[nodes, positions] > 0) & (values[:, 0] <= cutoff) & (remaining_count > 0)
        )
        swaps = leaves_key[nodes, positions]
        signs = np.copysign(1, np.where(leaves_key, key_values, values)[nodes, positions])
        if not is_active.all():
            is_done, done_nodes = ~is_active, batch.nodes[~is_active]
            arrays = batch.keys[:, :-1], batch.nonkeys, values, -batch.inverse[:, 0], norms
            for output, array in zip(result, arrays, strict=True):
                output[done_nodes] = array[is_done]
            if is_done.all():
                break
            batch.retain_nodes(is_active)
            positions, swaps, signs = positions[is_active], swaps[is_active], signs[is_active]
        if swaps.any():
            batch.swap_with_keys(np.flatnonzero(swaps), positions[swaps])
        batch.pivot(positions, signs)
    return result
