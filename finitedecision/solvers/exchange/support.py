"""Priors with fewer points: the merging of clusters, and Carathéodory's reduction."""

import numpy as np

from finitedecision.arithmetic.types import FloatArray
from finitedecision.solvers.exchange.master import Iterate, MasterProblem
from finitedecision.solvers.exchange.pieces import PiecePoints

_MIN_SEPARATION = 1e-3
"""The distance, relative to the size of the cell, within which two maxima are one."""
_RANK_TOLERANCE = 1e-9
"""An error ε in the optimality conditions of the rule lowers the Bayes risk by O(ε²)."""


def _compute_distances(
    master: MasterProblem, points: PiecePoints, others: PiecePoints
) -> FloatArray:
    """Return the distances in units of the cell's widths. Between pieces they are infinite."""
    widths = np.array([piece.widths for piece in master.pieces])[points.piece_indices]
    offsets: FloatArray = points.coordinates[:, None] - others.coordinates
    offsets /= widths[:, None]
    distances: FloatArray = np.linalg.norm(offsets, axis=2)
    distances[points.piece_indices[:, None] != others.piece_indices] = np.inf
    return distances


def merge_support(master: MasterProblem, iterate: Iterate, maxima: PiecePoints) -> Iterate:
    """Replace the points that are nearest to each of `maxima` by their centroid on its face."""
    rule, support, weights = iterate
    is_near = _compute_distances(master, maxima, maxima) < _MIN_SEPARATION
    nearest_indices = _compute_distances(master, support, maxima).argmin(axis=1)
    indices, clusters = np.unique(is_near.argmax(axis=1)[nearest_indices], return_inverse=True)
    merged, masses = maxima.select(indices), np.bincount(clusters, weights).astype(float)
    for i, point in enumerate(merged.coordinates):
        piece, is_member = master.pieces[merged.piece_indices[i]], clusters == i
        offset = weights[is_member] @ support.coordinates[is_member] / masses[i] - point
        tangents, _ = piece.find_face(point)
        point[:] = piece.move_within_faces(point, tangents @ (offset / piece.widths**2) @ tangents)
    return Iterate(rule, merged, masses)


def reduce_support(master: MasterProblem, iterate: Iterate) -> Iterate:
    """Remove points from the prior, keeping its Bayes rule and not lowering its Bayes risk.

    A linear master problem has basic solutions, which are returned unchanged.
    """
    rule, support, weights = iterate
    table = master.tabulate(support)
    bayes_rule = master.compute_bayes_rule(table, weights)
    gradients, _, curvatures = master.linearize(table, weights, bayes_rule)
    if curvatures is None:
        return iterate
    risks, columns = master.compute_risks(table, bayes_rule), gradients / np.sqrt(curvatures)
    columns = np.column_stack([columns / (abs(columns).max(initial=0) or 1), np.ones(support.size)])
    basis, singular_values, _ = np.linalg.svd(columns)
    null_vectors = basis.T[np.count_nonzero(singular_values > _RANK_TOLERANCE) :].copy()
    for rank, vector in enumerate(null_vectors):
        vector *= (-1 if vector @ risks < 0 else 1) / abs(vector).max()
        steps = np.divide(weights, -vector, out=np.full(support.size, np.inf), where=vector < 0)
        weights = np.maximum(weights + steps[index := steps.argmin()] * vector, 0)
        null_vectors[rank + 1 :] -= np.outer(
            null_vectors[rank + 1 :, index], vector / vector[index]
        )
        weights[index] = null_vectors[rank + 1 :, index] = 0
    return Iterate(rule, support.select(weights > 0), weights[weights > 0] / weights.sum())
