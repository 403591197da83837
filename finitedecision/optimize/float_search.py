"""Branch and bound in floats, on batches of nodes, for the search of `branch_and_bound`.

The duals of a node's linear relaxation give a surrogate constraint (Glover 1968). It prunes the
node, or fixes variables by their reduced costs, with a margin that exceeds every rounding error.
Nodes that floats cannot decide are returned to the caller.
"""

import heapq
from collections.abc import Callable, Generator, Iterator
from itertools import compress, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray
from finitedecision.optimize import node_simplex
from finitedecision.optimize.choices import Layout, ProofNode
from finitedecision.optimize.engine import build_game_program, solve_program
from finitedecision.optimize.linear_systems import bound_dot_product_error
from finitedecision.optimize.program import DenseColumns
from finitedecision.optimize.vertex import Vertex

UNDECIDED_RANGE = 1e-10
"""Floats do not decide a node whose least violation is nearer to zero."""
_MIN_FRACTION = 1e-7
_MAX_INITIAL_ROWS = 16
"""With more constraints, one joins the relaxations only when a solution violates it."""
_RESTART_NODE_COUNTS = range(200, 4000)
"""In this range, a search restarts if the root's reduced costs remove most of its columns."""
_MAX_BATCH_SIZE = 512
_MAX_BATCH_ENTRIES = 100_000
_MAX_QUEUE_BYTES = 200_000_000
"""While the open nodes take more memory, the search is depth first."""
_NODE_OVERHEAD_BYTES = 500


class _Node(NamedTuple):
    priority: tuple[int, float, int]
    masks: NDArray[np.uint8]
    """The packed masks of the allowed columns and of the keys."""
    nonkeys: IndexArray
    proof: ProofNode | None


class _SolvedBatch:
    """The relaxations of some nodes, on the `columns` that are not constant in all of them."""

    def __init__(
        self, search: FloatSearch, allowed: BoolArray, is_key: BoolArray, nonkeys: IndexArray
    ) -> None:
        size, rows, group_ids = len(search.terms), search.rows, search.layout.group_ids
        is_used = np.append((allowed | is_key).any(axis=0), np.zeros(len(rows) + 1, dtype=bool))
        is_used[nonkeys] = True
        is_used = is_used[:size]
        is_constant = is_used & (np.bincount(group_ids, is_used)[group_ids] == 1) & (group_ids > 0)
        self.columns = np.flatnonzero(is_used & ~is_constant)
        self.constants = np.flatnonzero(is_constant)
        self.layout = search.layout.select_columns(self.columns)
        self.terms = search.terms[self.columns]
        self.constant_sums: FloatArray = is_constant @ search.terms
        self.allowed = allowed[:, self.columns]
        variables = np.concatenate([self.columns, size + np.arange(len(rows))])
        local_indices = np.full(size + len(rows) + 1, -1)
        local_indices[variables] = np.arange(len(variables))
        keys = np.flatnonzero(is_key[:, self.columns]).reshape(len(is_key), -1) % len(self.columns)
        with np.errstate(all="ignore"):
            solutions = node_simplex.solve_relaxations(
                self.terms[:, rows],
                self.layout.group_ids,
                (search.capacity - self.constant_sums)[rows],
                self.allowed,
                (keys, local_indices[nonkeys]),
                cutoff=UNDECIDED_RANGE,
            )
        self.nodes = np.arange(len(keys))[:, None]
        self.keys, self.edge_norms = solutions.keys, solutions.edge_norms
        self.nonkeys = np.append(variables, [-1, -1])[solutions.nonkeys]
        is_valid = np.isfinite(solutions.values + solutions.weights).all(axis=1, keepdims=True)
        is_column = (solutions.nonkeys >= 0) & (solutions.nonkeys < len(self.columns)) & is_valid
        self.members = np.where(is_column, solutions.nonkeys, 0)
        """The basic columns that are not keys, padded with 0."""
        self.partners = self.keys[self.nodes, self.layout.group_ids[self.members]]
        self.fractions = np.where(is_column, solutions.values, 0)
        self.weights = np.zeros((len(keys), len(search.capacity)))
        self.weights[:, rows] = np.where(is_valid, solutions.weights, 0).clip(min=0)
        self.weights /= np.maximum(self.weights.sum(axis=1, keepdims=True), 1)

    def compute_values(self, fractions: FloatArray) -> FloatArray:
        """Return the value of every column, if `members` have the values `fractions`."""
        values = np.zeros(self.allowed.shape)
        values[self.nodes, self.keys] = 1
        offsets = self.nodes * len(self.columns)
        np.add.at(values.ravel(), (offsets + self.members).ravel(), fractions.ravel())
        np.subtract.at(values.ravel(), (offsets + self.partners).ravel(), fractions.ravel())
        return values

    def fix_variables(self, capacity: FloatArray, margin: float) -> FloatArray:
        """Forbid the columns that violate each surrogate constraint, and return its violation."""
        prices = np.where(self.allowed.T, self.terms @ self.weights.T, np.inf)
        minima = np.minimum.reduceat(prices, self.layout.group_starts)
        bounds: FloatArray = minima.sum(axis=0) - self.weights @ (capacity - self.constant_sums)
        self.allowed = (prices <= (minima + (margin - bounds))[self.layout.group_ids]).T
        return bounds

    def select_branches(self, values: FloatArray) -> tuple[IndexArray, BoolArray]:
        """Return each node's branching column, and whether it has a fractional group."""
        nodes, members, partners = self.nodes, self.members, self.partners
        distances = np.minimum(self.fractions, values[nodes, partners])
        is_fractional = (
            self.allowed[nodes, members]
            & self.allowed[nodes, partners]
            & (distances > _MIN_FRACTION)
        )
        # The inverse of an edge norm estimates the increase of the bound per unit of distance.
        scores = np.where(is_fractional, abs(distances) ** 0.25 / self.edge_norms, -1)
        columns = np.minimum(members, partners)[nodes[:, 0], scores.argmax(axis=1)]
        columns = self.layout.balance_branches(self.allowed, values, columns)
        return columns, is_fractional.any(axis=1)


class FloatSearch:
    """A best-first search with dives. The terms are nonnegative, and each sum is at most 1."""

    def __init__(
        self,
        terms: FloatArray,
        layout: Layout,
        capacity: FloatArray,
        record_step: Callable[[ProofNode, FloatArray], None],
    ) -> None:
        self.terms, self.layout, self.capacity = terms, layout, capacity
        """The caller may decrease `capacity` between two candidates."""
        self.rows = np.arange(len(capacity))
        """The constraints that the relaxations have."""
        self.undecided_nodes: list[tuple[BoolArray, ProofNode | None]] = []
        self._record_step, self._node_count, self._counter = record_step, 0, count()
        self.margin = 4 * bound_dot_product_error(len(layout.group_starts) + len(capacity))
        self._queue: list[_Node] = []

    def solve_root(self) -> tuple[FloatArray, Vertex]:
        """Return the duals of the root's relaxation, with a sum of at most 1, and its basis."""
        columns = DenseColumns(Matrix(self.terms.T))
        root = solve_program(build_game_program(columns, self.layout.group_sizes, self.capacity))
        weights = root.duals.clip(min=0)
        return weights / max(weights.sum(), 1), root.vertex

    def _compute_root_mask(self) -> BoolArray:
        """Mask the columns that the root's surrogate constraint still allows."""
        return np.asarray(self._root_costs <= self._root_weights @ self.capacity + self.margin)

    def _create_root(self, proof: ProofNode | None) -> _Node:
        """Return the root with an optimal basis, and store its surrogate constraint."""
        size, (self._root_weights, vertex) = len(self.terms), self.solve_root()
        prices = self.terms @ self._root_weights
        minima = np.minimum.reduceat(prices, self.layout.group_starts)
        self._root_costs = prices - minima[self.layout.group_ids] + minima.sum()
        if proof:
            self._record_step(proof, self._root_weights)
        is_slack = vertex.is_basic[size + 1 :]
        self.rows = np.flatnonzero(~is_slack | (len(is_slack) <= _MAX_INITIAL_ROWS))
        slacks = size + np.flatnonzero(is_slack[self.rows])
        masks = np.arange(2 * size) < size
        masks[size + vertex.keys] = True
        nonkeys = np.concatenate([[-1], vertex.nonkeys[vertex.nonkeys < size], slacks])
        return _Node((0, 0, 0), np.packbits(masks), nonkeys, proof)

    def _unpack_nodes(
        self, nodes: list[_Node]
    ) -> tuple[list[_Node], BoolArray, BoolArray, IndexArray]:
        """Return the nodes that have a column in each group, with their masks and bases."""
        size, group_ids = len(self.terms), self.layout.group_ids
        packed_masks = np.array([node.masks for node in nodes])
        masks = np.unpackbits(packed_masks, axis=1, count=2 * size).view(bool)
        allowed, is_key = masks[:, :size] & self._compute_root_mask(), masks[:, size:]
        nonkeys = np.tile(size + np.arange(len(self.rows)), (len(nodes), 1))
        for row, node in zip(nonkeys, nodes, strict=True):
            row[: len(node.nonkeys)] = node.nonkeys
        # Only a group with a forbidden key can be empty.
        is_suspect = np.bincount(group_ids, (is_key & ~allowed).any(axis=0))[group_ids] > 0
        starts = self.layout.select_columns(is_suspect).group_starts
        is_open = np.logical_or.reduceat(allowed.T[is_suspect], starts).all(axis=0)
        return list(compress(nodes, is_open)), allowed[is_open], is_key[is_open], nonkeys[is_open]

    def _generate_roundings(self, batch: _SolvedBatch) -> Iterator[IndexArray]:
        """Yield the rounded solutions of `batch` that are feasible within the margin."""
        values = batch.compute_values((batch.fractions > 0.5).astype(float))
        sums = values @ batch.terms + batch.constant_sums
        for index in np.argsort((sums - self.capacity).max(axis=1)).tolist():
            if (sums[index] - self.capacity).max() > self.margin:
                break
            if values[index].min() >= 0:
                yield np.append(batch.constants, batch.columns[values[index] > 0])

    def _add_violated_rows(
        self, batch: _SolvedBatch, values: FloatArray, is_open: BoolArray
    ) -> BoolArray:
        """Add the most violated missing row of each open node, and mask the nodes that had one."""
        if len(self.rows) == len(self.capacity):
            return np.zeros(len(values), dtype=bool)
        violations = values @ batch.terms + batch.constant_sums - self.capacity
        violations[:, self.rows] = 0
        mask: BoolArray = is_open & (violations.max(axis=1) > UNDECIDED_RANGE)
        self.rows = np.append(self.rows, sorted(set(violations[mask].argmax(axis=1)))).astype(int)
        return mask

    def _process_batch(self, nodes: list[_Node]) -> Generator[IndexArray, None, list[_Node]]:
        """Bound and branch `nodes`. Yield their rounded solutions, and return their children."""
        nodes, allowed, is_key, nonkeys = self._unpack_nodes(nodes)
        if not (proofs := [node.proof for node in nodes]):
            return []
        try:
            batch = _SolvedBatch(self, allowed, is_key, nonkeys)
        except np.linalg.LinAlgError:
            self.undecided_nodes += zip(allowed, proofs, strict=True)
            return []
        yield from self._generate_roundings(batch)
        bounds = batch.fix_variables(self.capacity, self.margin)
        for proof, weights in zip(proofs, batch.weights, strict=True):
            if proof:
                self._record_step(proof, weights)
        allowed[:, batch.columns], is_key[:, batch.columns] = batch.allowed, False
        is_key[batch.nodes, batch.columns[batch.keys]] = True

        values, is_open = batch.compute_values(batch.fractions), bounds <= self.margin
        is_retried = self._add_violated_rows(batch, values, is_open)
        branches, is_split = batch.select_branches(values)
        is_split &= ~is_retried & (bounds < -UNDECIDED_RANGE)
        undecided_indices = np.flatnonzero(is_open & ~is_split & ~is_retried)
        self.undecided_nodes += [(allowed[i].copy(), proofs[i]) for i in undecided_indices]

        branches, parents = batch.columns[branches[is_split]], np.flatnonzero(is_split)
        masks = np.vstack(
            [*self.layout.split_masks(allowed[parents], branches), allowed[is_retried]]
        )
        parents = np.concatenate([parents, parents, np.flatnonzero(is_retried)])
        proofs = [proofs[index] for index in parents.tolist()]
        for index, column in enumerate(branches.tolist()):
            if proof := proofs[index]:
                children = proof.split(*self.layout.get_branch(column))
                proofs[index], proofs[index + len(branches)] = children
        packed_masks = np.packbits(np.hstack([masks, is_key[parents]]), axis=1)
        priorities = self._compute_priorities(bounds[parents])
        return list(map(_Node, priorities, packed_masks, batch.nonkeys[parents], proofs))

    def _compute_priorities(self, bounds: FloatArray) -> list[tuple[int, float, int]]:
        """Order new nodes by `bounds`, corrected for the changes of the capacity."""
        node_bytes = _NODE_OVERHEAD_BYTES + len(self.terms) // 4 + 8 * len(self.rows)
        level = -self._node_count if len(self._queue) * node_bytes > _MAX_QUEUE_BYTES else 0
        shifted_bounds = (bounds + self._root_weights @ self.capacity).tolist()
        return [(level, bound, next(self._counter)) for bound in shifted_bounds]

    def _select_nodes(self, children: list[_Node]) -> list[_Node]:
        """Return the next batch: the best of `children`, and then the best open nodes."""
        max_size = _MAX_BATCH_ENTRIES // (len(self.terms) // 2 + len(self.rows) ** 2)
        size = max(min(max_size, _MAX_BATCH_SIZE, 16 + self._node_count // 8), 8)
        children.sort()
        nodes = children[: size // 2]
        for child in children[len(nodes) :]:
            heapq.heappush(self._queue, child)
        pop_count = min(size - len(nodes), len(self._queue))
        return nodes + [heapq.heappop(self._queue) for _ in range(pop_count)]

    def generate_candidates(
        self, proof: ProofNode | None, advance_progress: Callable[[int], object]
    ) -> Iterator[IndexArray]:
        """Search the tree, and yield each choice of columns that is feasible within the margin."""
        nodes = [self._create_root(proof)]
        while nodes:
            self._node_count += len(nodes)
            advance_progress(len(nodes))
            nodes = self._select_nodes((yield from self._process_batch(nodes)))
            if nodes and self._node_count in _RESTART_NODE_COUNTS:
                mask, group_ids = self._compute_root_mask(), self.layout.group_ids
                if 3 * (mask & (np.bincount(group_ids, mask)[group_ids] > 1)).sum() < len(mask):
                    if proof:
                        proof.branch, proof.children = None, ()
                    self.undecided_nodes = [(mask, proof)]
                    return
