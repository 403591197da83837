"""The projection of the risk set onto two parameters, in floats.

The projection is a Minkowski sum with one term for each outcome: the convex hull of the losses,
scaled by the outcome's two probabilities. Its edges are those of the terms, sorted by angle.
"""

import numpy as np

from finitedecision.arithmetic.types import FloatArray
from finitedecision.optimize.hulls import find_lower_hull

_COLLINEAR_ANGLE_TOLERANCE = 1e-12


def _compute_lower_boundary(probabilities: FloatArray, losses: FloatArray) -> FloatArray | None:
    """Return the vertices counterclockwise, from the lexicographic minimum to the maximum."""
    first_vertex, edge_arrays = np.zeros(2), [np.zeros((0, 2))]
    for support_mask in ((True, True), (True, False), (False, True)):
        scales = probabilities[((probabilities > 0) == support_mask).all(axis=1)]
        points = np.where(support_mask, losses, 0)
        points = np.unique(points[np.isfinite(points).all(axis=1)], axis=0)
        if not len(scales):
            continue
        if not len(points):
            return None
        magnitude = abs(points).max() or 1
        hull = np.array(find_lower_hull((points / magnitude).tolist())) * magnitude
        first_vertex += scales.sum(axis=0) * hull[0]
        edge_arrays.append((scales[:, None] * np.diff(hull, axis=0)).reshape(-1, 2))
    edges = np.vstack(edge_arrays)
    edges = edges[edges.any(axis=1)]
    angles = np.arctan2(edges[:, 1], edges[:, 0])
    sort_indices = np.argsort(angles)
    path = np.vstack([first_vertex, first_vertex + edges[sort_indices].cumsum(axis=0)])
    is_vertex = np.diff(angles[sort_indices], append=np.inf) > _COLLINEAR_ANGLE_TOLERANCE
    return path[np.append(True, is_vertex)]


def compute_risk_polygon(
    probabilities: FloatArray, losses: FloatArray
) -> tuple[FloatArray, FloatArray] | None:
    """Return the vertices of the set of finite risks, and those of its Pareto frontier.

    `probabilities` has one row for each outcome, and `losses` one for each action. Return None if
    no rule has finite risk at both parameters.
    """
    lower_hull = _compute_lower_boundary(probabilities, losses)
    upper_hull = _compute_lower_boundary(probabilities, -losses)
    if lower_hull is None or upper_hull is None:
        return None
    return np.vstack([lower_hull, -upper_hull[1:]]), lower_hull[: lower_hull[:, 1].argmin() + 1]
