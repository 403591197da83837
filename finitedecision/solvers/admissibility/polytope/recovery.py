"""Recovery of the rational atoms of a prior whose moments are on the boundary of the moment cone.

No other prior has those moments, so a working set only approaches them with clusters of points.
The Gauss-Newton method moves one point of each cluster, and continued fractions identify the limit.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.approximation import find_simplest_fraction
from finitedecision.arithmetic.types import BoolArray, FloatArray
from finitedecision.solvers.admissibility.polytope.curves import Curve
from finitedecision.solvers.admissibility.polytope.linearization import Step
from finitedecision.solvers.admissibility.polytope.sampling import Patch, SamplePool, Site, Source
from finitedecision.solvers.admissibility.polytope.steps import (
    ZERO_DISTANCE,
    Projection,
    solve_step,
)

_CLUSTER_RADII = (0.15, 0.06, 0.02, 0.005)
"""Relative to the bounding box of the piece."""

_MIN_CLUSTER_WEIGHTS = (1e-3, 1e-7)
_NEWTON_ITERATIONS = 20
_DIFFERENCE_STEP = 1e-6
_RANK_TOLERANCE = 1e-9
_IDENTIFICATION_RADII = [Fraction(1, 10**power) for power in (4, 6, 8, 10, 12)]


class _Fit:
    """Weighted sites that move, and weighted samples that do not, whose sum should be 0."""

    def __init__(
        self, pool: SamplePool, sites: list[Site], fixed_indices: list[int], weights: list[float]
    ) -> None:
        self._pool, self._fixed_indices = pool, fixed_indices
        self._patches: list[Patch] = [site.patch for site in sites]
        self._nodes = np.full((len(sites), max(len(site.node) for site in sites)), 0.5)
        self._is_free: BoolArray = np.zeros(self._nodes.shape, dtype=bool)
        for row, (patch, node) in enumerate(sites):
            self._nodes[row, : len(node)], self._is_free[row, : patch.chart.dimension] = node, True
        self._weights = np.array(weights)

    def _generate_sites(self) -> Iterator[Site]:
        for patch, node in zip(self._patches, self._nodes, strict=True):
            yield Site(patch, node[: max(patch.chart.dimension, 1)])

    def _linearize(self) -> tuple[FloatArray, FloatArray]:
        """Return the residual, and its Jacobian in the free coordinates and then the weights."""
        pool, count = self._pool, len(self._patches)
        self._is_free &= (self._nodes > 0) & (self._nodes < 1)
        vectors = np.zeros((count, pool.subspace.dimension))
        derivatives = np.zeros((*self._nodes.shape, pool.subspace.dimension))
        for patch in {id(patch): patch for patch in self._patches}.values():
            rows = [i for i, p in enumerate(self._patches) if p is patch]
            size = max(patch.chart.dimension, 1)
            offsets = _DIFFERENCE_STEP * np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])
            nodes = np.clip(self._nodes[rows, None, :size] + offsets, 0, 1)
            values = pool.evaluate(patch, nodes.reshape(-1, size)).vectors.reshape(
                len(rows), len(offsets), -1
            )
            lengths = (nodes[:, 1 : size + 1] - nodes[:, size + 1 :]).sum(axis=2, keepdims=True)
            vectors[rows], derivatives[rows, :size] = (
                values[:, 0],
                (values[:, 1 : size + 1] - values[:, size + 1 :]) / lengths,
            )
        vectors = np.vstack([vectors, pool.samples.vectors[self._fixed_indices]])
        derivatives *= self._weights[:count, None, None]
        jacobian = np.hstack([derivatives[self._is_free].T, vectors.T])
        total_row = np.r_[np.zeros(self._is_free.sum()), np.ones(len(vectors))]
        return np.r_[self._weights @ vectors, self._weights.sum() - 1], np.vstack(
            [jacobian, total_row]
        )

    def converge(self) -> bool:
        """Run the Gauss-Newton method, and return whether the residual has become 0."""
        previous_norm = np.inf
        for iteration in range(_NEWTON_ITERATIONS):
            residual, jacobian = self._linearize()
            norm = np.linalg.norm(residual)
            if not np.isfinite(jacobian).all() or (
                norm > previous_norm / 2 and (iteration > 5 or norm < ZERO_DISTANCE)
            ):
                break
            change = np.linalg.lstsq(jacobian, -residual, rcond=_RANK_TOLERANCE)[0]
            previous_norm = norm
            free_nodes = self._nodes[self._is_free] + change[: -len(self._weights)]
            clipped_nodes = free_nodes.clip(0, 1)
            self._nodes[self._is_free] = clipped_nodes
            self._weights += change[-len(self._weights) :]
        return bool(norm < ZERO_DISTANCE and self._weights.min() > -1e-9)

    def round_free_coordinates(self) -> bool:
        """While the solution is not isolated, fix a coordinate at a short decimal and converge."""
        while True:
            _, singular_values, right = np.linalg.svd(self._linearize()[1])
            rank = (singular_values > _RANK_TOLERANCE * singular_values[0]).sum()
            freedom = np.linalg.norm(right[rank:, : -len(self._weights)], axis=0)
            if freedom.max(initial=0) < 1e-4:
                return True
            index = tuple(np.argwhere(self._is_free)[freedom.argmax()])
            self._is_free[index] = False
            nodes, weights, is_free = self._nodes, self._weights, self._is_free
            for digits in (1, 2, 3, 5):
                self._nodes, self._weights = nodes.copy(), weights.copy()
                self._is_free = is_free.copy()
                self._nodes[index] = round(self._nodes[index], digits)
                if self.converge():
                    break
            else:
                return False

    def identify_atoms(self, radius: Fraction) -> list[Source]:
        """Return the sources, with each coordinate replaced by the simplest within `radius`."""
        sources = [self._pool.sources[index] for index in self._fixed_indices]
        for patch, node in self._generate_sites():
            floats = map(Fraction, patch.chart.map_floats(node[None])[0].tolist())
            pairs = zip(
                floats,
                (radius * (high - low) for low, high in patch.cell.bounding_box),
                strict=True,
            )
            sides = zip(pairs, patch.cell.bounding_box, strict=True)
            point = tuple(
                find_simplest_fraction(c - r, c + r) if r else low for (c, r), (low, _) in sides
            )
            if atom := self._pool.make_atom(patch.piece_index, patch.cell, Curve((point,))):
                sources.append(atom)
        return sources


def _merge_sites(
    sites: list[Site], weights: FloatArray, radius: float
) -> Iterator[tuple[Site, float]]:
    """Yield the centre and the weight of each cluster of `sites`, heaviest first."""
    points = np.vstack([patch.chart.map_floats(node[None]) for patch, node in sites])
    remaining = weights.copy()
    while remaining.any():
        centre = int(remaining.argmax())
        patch = sites[centre].patch
        radii = [radius * float(high - low) for low, high in patch.cell.bounding_box]
        is_near = (abs(points - points[centre]) <= radii).all(axis=1) & (remaining > 0)
        is_near &= [site.patch.cell is patch.cell for site in sites]
        members = [i for i in np.flatnonzero(is_near) if sites[i].patch is patch]
        node = np.average([sites[i].node for i in members], axis=0, weights=weights[members])
        yield Site(patch, node.round(12)), remaining[is_near].sum()
        remaining[is_near] = 0


def recover_step(pool: SamplePool, projection: Projection) -> Step | None:
    """Return an exact step whose atoms are the limits of the clusters of `projection`."""
    is_site = np.array([isinstance(pool.sources[i], Site) for i in projection.support])
    sites = [s for i in projection.support if isinstance(s := pool.sources[i], Site)]
    fixed_indices = projection.support[~is_site].tolist()
    fixed_weights = projection.weights[~is_site].tolist()
    tried_counts = {0}
    for radius in _CLUSTER_RADII if sites else ():
        all_clusters = list(_merge_sites(sites, projection.weights[is_site], radius))
        for min_weight in _MIN_CLUSTER_WEIGHTS:
            clusters = [(site, weight) for site, weight in all_clusters if weight > min_weight]
            if len(clusters) in tried_counts:
                continue
            tried_counts.add(len(clusters))
            fit = _Fit(
                pool,
                [site for site, _ in clusters],
                fixed_indices,
                [*(w for _, w in clusters), *fixed_weights],
            )
            if fit.converge() and fit.round_free_coordinates():
                steps = (solve_step(pool, fit.identify_atoms(r)) for r in _IDENTIFICATION_RADII)
                if step := next(filter(None, steps), None):
                    return step
    return None
