"""Newton's method on the optimality conditions, which moves the points of the prior.

At a solution, each point is a stationary point of the risk within its face, the risks at the points
are equal, and the rule is Bayes. The derivatives in θ are central differences: an error ε in a
point changes the bounds by O(ε²).
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.solvers.exchange.master import Iterate, MasterProblem
from finitedecision.solvers.exchange.pieces import PiecePoints

_DIFFERENCE_STEP = 3e-5
_MAX_ITERATIONS = 10
_MAX_POINTS = 300
_REGULARIZATION = 1e-13
_STEP_TOLERANCE = 1e-8
"""Convergence is quadratic, so the error after a step of this size is at the rounding level."""


class _Stencil(NamedTuple):
    """The support, then its shifts along each tangent, the opposite shifts, and the cross terms."""

    points: PiecePoints
    point_indices: IndexArray
    """The index in the support of the point of each tangent."""
    tangents: FloatArray
    steps: FloatArray
    pairs: IndexArray
    """The two rows of the indices of the tangents that belong to the same point."""


def _build_stencil(master: MasterProblem, support: PiecePoints) -> _Stencil:
    point_indices: list[int] = []
    pairs: list[tuple[int, int]] = []
    bases, steps = [], []
    for index, point in enumerate(support.coordinates):
        basis, distance = master.pieces[support.piece_indices[index]].find_face(point)
        bases.append(basis)
        pairs += combinations(range(len(point_indices), len(point_indices) + len(basis)), 2)
        point_indices += [index] * len(basis)
        steps += [min(_DIFFERENCE_STEP, distance / 2)] * len(basis)
    tangents, step_array = np.concatenate(bases), np.array(steps)
    point_array = np.array(point_indices, np.intp)
    pair_array = np.array(pairs, np.intp).reshape(-1, 2).T
    shifts, pair_points = tangents * step_array[:, None], point_array[pair_array[0]]
    cross_shifts = shifts[pair_array].sum(axis=0)
    indices = [np.arange(support.size), point_array, point_array, pair_points, pair_points]
    points = support.select(np.concatenate(indices))
    points.coordinates[support.size :] += np.vstack([shifts, -shifts, cross_shifts, -cross_shifts])
    return _Stencil(points, point_array, tangents, step_array, pair_array)


def _differentiate_risks(risks: FloatArray, stencil: _Stencil) -> tuple[FloatArray, FloatArray]:
    """Return the gradient and the block-diagonal Hessian along the tangents of `stencil`."""
    steps, (first, second) = stencil.steps, stencil.pairs
    sizes = [len(steps), len(steps), len(first), len(first)]
    centers, forward, backward, cross_forward, cross_backward = np.split(
        risks, len(risks) - np.cumsum(sizes[::-1])[::-1]
    )
    centers = centers[stencil.point_indices]
    differences = forward + backward - 2 * centers
    hessian = np.diag(differences)
    cross_differences = cross_forward + cross_backward - 2 * centers[first]
    cross_differences -= differences[first] + differences[second]
    hessian[first, second] = hessian[second, first] = cross_differences / 2
    return (forward - backward) / (2 * steps), hessian / np.outer(steps, steps)


def _solve_equilibrated(matrix: FloatArray, rhs: FloatArray, signs: FloatArray) -> FloatArray:
    """Solve a symmetric system after Ruiz scaling, regularised by `signs` on the diagonal."""
    scales = np.ones(len(rhs))
    for _ in range(3):
        norms = (abs(matrix) * scales).max(axis=1) * scales
        scales /= np.sqrt(np.where(norms > 0, norms, 1))
    scaled_matrix = matrix * np.outer(scales, scales) + np.diag(_REGULARIZATION * signs)
    solution: FloatArray = np.linalg.solve(scaled_matrix, rhs * scales)
    return solution * scales


def _take_step(master: MasterProblem, iterate: Iterate) -> tuple[Iterate, float]:
    """Return the next iterate, without the points whose weight is negative, and the step size."""
    rule, support, weights = iterate
    stencil, size = _build_stencil(master, support), support.size
    table, end = master.tabulate(stencil.points), size + len(stencil.steps)
    risks = master.compute_risks(table, rule)
    slopes, hessian = _differentiate_risks(risks, stencil)
    gradients, cost_gradient, curvatures = master.linearize(table, weights, rule)
    mixed = (gradients[size:end] - gradients[end : 2 * end - size]) / (2 * stencil.steps[:, None])
    jacobian = np.vstack([gradients[:size], mixed])
    stationarity = weights @ gradients[:size] + cost_gradient
    # The unknowns are Δweights, weight·Δθ, Δvalue, and Δrule unless it is eliminated.
    is_objective = master.is_objective[support.piece_indices]
    rule_size = jacobian.shape[1] if curvatures is None else 0
    matrix = np.zeros((end + 1 + rule_size,) * 2)
    matrix[size:end, size:end] = hessian / weights[stencil.point_indices, None]
    matrix[end, :size] = matrix[:size, end] = -1.0 * is_objective
    residuals = np.zeros(len(matrix))
    residuals[:size] = risks[:size] - is_objective * (weights * is_objective @ risks[:size])
    residuals[size:end] = slopes
    if curvatures is None:
        matrix[:end, end + 1 :], matrix[end + 1 :, :end] = jacobian, jacobian.T
        residuals[end + 1 :] = stationarity
    else:
        matrix[:end, :end] -= (jacobian / curvatures) @ jacobian.T
        residuals[:end] -= jacobian @ (stationarity / curvatures)
    step = _solve_equilibrated(
        matrix, -residuals, np.where(np.arange(len(matrix)) < end, -1.0, 1.0)
    )
    if not np.isfinite(step).all():
        raise np.linalg.LinAlgError
    distances = step[size:end] / weights[stencil.point_indices]
    displacements = np.zeros(support.coordinates.shape)
    np.add.at(displacements, stencil.point_indices, distances[:, None] * stencil.tangents)
    coordinates = support.coordinates.copy()
    for index, mask in support.generate_piece_masks():
        coordinates[mask] = master.pieces[index].move_within_faces(
            coordinates[mask], displacements[mask]
        )
    weights = weights + step[:size]
    is_kept = weights > 0
    support = support._replace(coordinates=coordinates).select(is_kept)
    weights = weights[is_kept] / (weights[is_kept & is_objective].sum() or 1)
    rule = master.update_rule(Iterate(rule, support, weights), step[end + 1 :])
    return Iterate(rule, support, weights), max(
        abs(step[:size]).max(), abs(distances).max(initial=0)
    )


def refine_iterate(master: MasterProblem, iterate: Iterate) -> Iterate:
    """Take Newton steps from `iterate`, until they converge or stop getting shorter."""
    previous_size = 1.0
    for iteration in range(_MAX_ITERATIONS if 0 < iterate.support.size <= _MAX_POINTS else 0):
        try:
            candidate, step_size = _take_step(master, iterate)
        except np.linalg.LinAlgError:
            break
        if not candidate.support.size or step_size > previous_size:
            break
        iterate, previous_size = candidate, step_size if iteration else 1.0
        if step_size < _STEP_TOLERANCE:
            break
    return iterate
