"""The optimal face of a solved linear program, and the uniqueness of its solutions."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from finitedecision.arithmetic.linear_algebra import compute_rank
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import BoolArray, IndexArray, Number, NumberArray
from finitedecision.optimize.engine import Solution, solve_program
from finitedecision.optimize.program import LinearProgram

_FACE_PENALTY = 10**6
"""The cost of violating an equation of an optimal face that rounding has made empty."""


def is_isolated_vertex(optimum: Solution) -> bool:
    """Return whether all nonbasic reduced costs are nonzero, which proves `optimum` unique."""
    return not (optimum.has_zero_reduced_cost & ~optimum.vertex.is_basic).any()


def optimize_over_face(optimum: Solution, costs: Mapping[int, Number]) -> Solution:
    """Minimise the secondary objective `costs` over the optimal face of `optimum`."""
    if is_isolated_vertex(optimum):
        return optimum
    fixed_indices = np.flatnonzero(~optimum.has_zero_reduced_cost)
    face = replace(optimum.program, costs=costs, fixed=fixed_indices)
    solution = solve_program(face, optimum.vertex)
    if not solution.is_feasible:
        solution = solve_program(face.relax_equations(_FACE_PENALTY), optimum.vertex)
    return solution if solution.is_feasible else optimum


def _find_positive_variables(optimum: Solution, candidates: BoolArray) -> BoolArray:
    """Mask some `candidates` that are positive on the optimal face: at least one, if any is."""
    candidates = candidates & optimum.has_zero_reduced_cost & optimum.program.is_nonnegative
    if not candidates.any():
        return candidates
    solution = optimize_over_face(optimum, dict.fromkeys(np.flatnonzero(candidates).tolist(), -1))
    mask = solution.is_positive.copy()
    if solution.is_unbounded:
        variables, entries = solution.compute_ray()
        mask[variables[entries > 0]] = True
    return mask & candidates


def is_unique_optimum(optimum: Solution) -> bool:
    """Return whether no optimal solution has a positive variable that is zero in `optimum`."""
    if optimum.is_positive[optimum.vertex.is_basic & optimum.program.is_nonnegative].all():
        # At a nondegenerate vertex every edge has positive length.
        return is_isolated_vertex(optimum)
    return not _find_positive_variables(optimum, ~optimum.is_positive).any()


def _compute_edge_directions(program: LinearProgram, variables: IndexArray) -> NumberArray:
    """Return the columns of `variables`, each minus the first of its group."""
    columns, matrix = variables[variables < program.column_count], program.augmented
    if program.exact:
        edges = matrix.take_columns(columns).get_entries()
    else:
        edges = matrix.float_matrix[:, columns]
    group_ids = program.group_ids[columns]
    first_indices = group_ids[group_ids >= 0].searchsorted(group_ids[group_ids >= 0])
    edges[:, : len(first_indices)] -= edges[:, first_indices]
    slack_rows = variables[len(columns) :] - program.column_count
    slacks = np.eye(program.row_count, dtype=int)[:, slack_rows]
    return np.hstack([edges, slacks.astype(edges.dtype)])


def _is_constant_on_span(
    program: LinearProgram, mask: BoolArray, functions: list[Mapping[int, Number]]
) -> bool:
    """Test whether the equations determine `functions`, if only the variables in `mask` vary."""
    group_ids = program.group_ids
    counts = np.bincount(group_ids[mask] + 1, minlength=len(program.group_sizes) + 1)
    variables = np.flatnonzero(mask & ((group_ids < 0) | (counts[group_ids + 1] > 1)))
    varying = set(variables.tolist())
    functions = [function for function in functions if not varying.isdisjoint(function)]
    if not functions:
        return True
    rows = np.array([[f.get(j, 0) for j in variables.tolist()] for f in functions], dtype=object)
    grouped_ids = group_ids[variables[variables < program.grouped_count]]
    rows[:, : len(grouped_ids)] -= rows[:, grouped_ids.searchsorted(grouped_ids)]
    edges = Matrix.from_rows(_compute_edge_directions(program, variables)).numerators
    return compute_rank(edges) == compute_rank(
        np.vstack([edges, Matrix.from_rows(rows).numerators])
    )


def are_constant_on_face(optimum: Solution, functions: Iterable[Mapping[int, Number]]) -> bool:
    """Return whether the linear `functions` of the columns are constant on the exact optimal face.

    Its affine hull is given by the equations, and by the variables that are zero on all of it.
    """
    program, function_list = optimum.program, list(functions)
    candidates = optimum.has_zero_reduced_cost
    is_positive = optimum.is_positive | ~program.is_nonnegative
    has_few_candidates = candidates.sum() <= len(program.group_sizes) + 3 * program.row_count
    if has_few_candidates and _is_constant_on_span(program, candidates, function_list):
        return True
    while _is_constant_on_span(program, is_positive, function_list):
        if not (mask := _find_positive_variables(optimum, ~is_positive)).any():
            return True
        is_positive = is_positive | mask
    return False


def has_unique_dual(optimum: Solution, projection: NumberArray | None = None) -> bool:
    """Return whether the optimal dual y is unique or, if given, whether y · `projection` is.

    By strict complementarity (Goldman and Tucker 1956), the affine hull of the optimal y is defined
    by zero reduced costs for the variables that are positive somewhere on the optimal face.
    """
    program, vertex = optimum.program, optimum.vertex
    is_positive = optimum.is_positive | ~program.is_nonnegative
    while (mask := _find_positive_variables(optimum, vertex.is_basic & ~is_positive)).any():
        is_positive = is_positive | mask
    if is_positive[vertex.variables].all():
        return True
    if projection is None:
        return False
    while (mask := _find_positive_variables(optimum, ~is_positive)).any():
        is_positive = is_positive | mask
    edges = _compute_edge_directions(program, np.flatnonzero(is_positive))
    augmented_matrix = Matrix.from_rows(np.hstack([edges, projection]))
    edge_rank = compute_rank(Matrix.from_rows(edges).numerators)
    return edge_rank == compute_rank(augmented_matrix.numerators)
