"""The vertices of the risk set: the Minkowski sum over outcomes of the hulls of the risk terms.

A vertex of the sum is the sum of the vertices that minimise one linear function. It is admissible
exactly when the weights of that function can be positive.
"""

import math

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.scalars import divide_integers
from finitedecision.arithmetic.scaling import scale_rows_to_unit
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.containers.vectors import Vector
from finitedecision.optimize.dominance_filter import compute_dense_ranks
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.point_sets import PointSets
from finitedecision.optimize.supported_sums import enumerate_supported_sums
from finitedecision.problem.binary import convert_to_exact_problem
from finitedecision.problem.problem import TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.progress import track_progress
from finitedecision.solvers.admissibility.term_sets import build_term_sets

_LIMIT_REMEDY = "Iterate over admissible_rules(problem), which is lazy."
_SAMPLED_DIRECTIONS = 30_000
_MAX_SAMPLED_OUTCOMES = 200
_ESTIMATE_SAFETY_FACTOR = 0.8
_MAX_SMALL_RULE_COUNT = 2_000
_MAX_SMALL_PLANAR_TERMS = 1_000

type _Vertices = tuple[list[Rule], list[Vector]]
"""A rule for each vertex, and its risk."""


def _check_vertex_estimate(
    sets: PointSets, denominators: ObjectArray, is_admissible: bool, limit: int, description: str
) -> None:
    """Raise `LimitError` if the Chao1 estimate of the vertex count exceeds `limit` (Chao, 1984).

    The estimate uses the numbers of vertices that random directions select once and twice.
    """
    dimension, sizes = len(denominators), sets.is_valid.sum(axis=1).tolist()
    edge_count = sum(math.comb(size, 2) for size in sizes)
    max_cell_count = sum(math.comb(edge_count, k) for k in range(dimension))
    if dimension <= 2:  # A sum of polygons has at most as many vertices as they have in all.
        max_cell_count = sum(sizes)
    if min(math.prod(sizes), max_cell_count) <= limit:
        return
    rng, shape = np.random.default_rng(0), (_SAMPLED_DIRECTIONS, dimension)
    directions = rng.exponential(size=shape) ** 2 * (is_admissible or rng.choice([-1, 1], shape))
    vertex_ids = np.zeros(_SAMPLED_DIRECTIONS, dtype=np.intp)
    for points in sets.integers[:_MAX_SAMPLED_OUTCOMES] * (math.lcm(*denominators) // denominators):
        floats = scale_rows_to_unit((points - points[0]).reshape(1, -1))[0].reshape(points.shape)
        minimizers = (directions @ floats.T).argmin(axis=1)
        vertex_ids = np.unique(vertex_ids * len(points) + minimizers, return_inverse=True)[1]
    singletons, doubletons = np.bincount(np.bincount(vertex_ids), minlength=3)[1:3]
    estimate = vertex_ids.max() + 1 + singletons * (singletons - 1) / (2 * doubletons + 2)
    description += ", by a low estimate"
    limits.require_within_limit(
        estimate * _ESTIMATE_SAFETY_FACTOR, limit, description, _LIMIT_REMEDY
    )


class VertexEnumerator:
    """Lists one rule for each vertex of a risk set, in lexicographic order of risk."""

    def __init__(self, problem: TableProblem) -> None:
        self._problem, self._dimension = problem, len(problem.parameters)
        problem = convert_to_exact_problem(problem)
        self._sets = build_term_sets(problem, np.ones(self._dimension, bool)).drop_duplicates()
        self._denominators = problem.model.matrix.denominators * problem.loss.matrix.denominators

    @property
    def is_small(self) -> bool:
        """Whether the admissible vertices are few enough to enumerate for display."""
        term_count = len(self._problem.outcomes) * len(self._problem.loss.actions)
        if self._dimension <= 2 and term_count <= _MAX_SMALL_PLANAR_TERMS:
            return True
        rule_count: int = math.prod(self._sets.is_valid.sum(axis=1).tolist())
        return rule_count <= _MAX_SMALL_RULE_COUNT

    def list_vertices(self, is_admissible: bool) -> _Vertices:
        """List each vertex, or each admissible one."""
        problem, limit = self._problem, limits.HELD_RULES
        sets, description = self._sets, "vertices of the risk set"
        if is_admissible:
            sets = sets.select_points(sets.mask_undominated())
            description = f"admissible {description}"
        if self._dimension > get_solver_options().double_description_max_dimension:
            limit = limits.LP_VERTICES
        _check_vertex_estimate(sets, self._denominators, is_admissible, limit, description)
        keys, key_type = set[bytes](), np.min_scalar_type(sets.points.shape[1])
        with track_progress(f"Listing {description}", "vertices") as advance_progress:
            for rows in enumerate_supported_sums(sets, strict=True, any_sign=not is_admissible):
                rows = np.ascontiguousarray(rows, key_type)
                keys.update(rows.view(f"V{rows[0].nbytes}").ravel().tolist())
                limits.require_within_limit(len(keys), limit, description, _LIMIT_REMEDY)
                advance_progress(len(rows))
        vertices = np.frombuffer(b"".join(keys), key_type).reshape(len(keys), -1)
        sums = sets.points[0].take(vertices[:, 0], axis=0)
        for points, rows in zip(sets.points[1:], vertices.T[1:], strict=True):
            sums += points.take(rows, axis=0)
        order = np.lexsort((compute_dense_ranks(sums) if sums.dtype == object else sums).T[::-1])
        if problem.exact:
            risks = divide_integers(sums[order].T, self._denominators[:, None]).T
        else:
            risks = (sums[order] / self._denominators).astype(float)
        labels = sets.get_labels(vertices[order])
        return (
            Rule.build_from_rows(problem.outcomes, problem.loss.actions, labels),
            [Vector(problem.parameters, row, "risk") for row in risks],
        )
