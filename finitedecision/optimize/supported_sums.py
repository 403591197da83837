"""The supported efficient points of a Minkowski sum, by backtracking (Ehrgott 2005, chapter 8).

A choice of one point from each set is supported if some weights π > 0 make each chosen point
minimal in its set. A supported partial choice always extends to all sets, so every branch of the
search yields a result.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from flint import fmpz_mat

from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.types import FloatArray, IndexArray, ObjectArray
from finitedecision.optimize.double_description import ConeBatch, convert_to_unit_rows
from finitedecision.optimize.engine import build_game_program, solve_program
from finitedecision.optimize.fan_rays import find_rays, generate_cones
from finitedecision.optimize.linear_systems import convert_to_integer_array
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.point_sets import PointSets
from finitedecision.optimize.program import Columns, DenseColumns
from finitedecision.optimize.stiemke import solve_alternative
lazy from finitedecision.optimize.normal_fan import FanSearch

_MAX_SCALE_BITS = 100
"""The difference in bit length between coordinates above which they are scaled for floats."""


def find_strict_weights(columns: Columns) -> ObjectArray | None:
    """Return integer weights π ≥ 0 with π · `columns` > 0, or None if there are none."""
    row_count, column_count = columns.float_matrix.shape
    offsets = make_constant_array(row_count, 0, True)
    solution = solve_program(build_game_program(columns, np.array([column_count]), offsets))
    return clear_denominators(solution.duals)[0] if solution.game_value > 0 else None


class _DifferenceColumns(Columns):
    """The competitors of each chosen point, minus that point."""

    def __init__(self, search: _ProgramSearch, choices: IndexArray) -> None:
        self._search, self._choices = search, choices
        is_competitor = search.sets.is_valid & (choices >= 0)[:, None]
        is_competitor[np.arange(len(choices)), choices] = False
        self._set_ids, self._point_ids = is_competitor.nonzero()
        pairs = enumerate(choices.tolist())
        self.float_matrix = np.hstack([search.get_differences(i, j) for i, j in pairs if j >= 0])

    def take_columns(self, indices: IndexArray) -> Matrix:
        points, set_ids = self._search.sets.integers, self._set_ids[indices]
        normals = (
            points[set_ids, self._point_ids[indices]] - points[set_ids, self._choices[set_ids]]
        )
        return Matrix(np.ascontiguousarray(normals.T), self._search.denominators)


type _Node = tuple[ObjectArray, IndexArray]
"""Supporting weights, and the choice from each set, which is -1 if it is not yet made."""


class _ProgramSearch:
    """The search in high dimension, where linear programs find one point of each cone."""

    def __init__(self, sets: PointSets, strict: bool) -> None:
        self.sets, self._strict = sets, strict
        # A common scale for the coordinates prevents float overflow in the linear programs.
        scale = max(sets.integers.max(), -sets.integers.min(), 1)
        self.denominators: ObjectArray = np.full(sets.integers.shape[2], scale, dtype=object)
        self.get_differences = cache(self._compute_differences)

    def _compute_differences(self, index: int, choice: int) -> FloatArray:
        points = self.sets.integers[index, self.sets.is_valid[index]]
        normals = np.delete(points, choice, axis=0) - points[choice]
        return DenseColumns(Matrix(normals.T, self.denominators)).float_matrix

    def _generate_children(
        self, weights: ObjectArray, choices: IndexArray
    ) -> Iterator[_Node | None]:
        """Try each point of one set by ascending value, and yield None if it is unsupported."""
        sets, open_sets = self.sets, np.flatnonzero(choices < 0)
        values = sets.floats[open_sets] @ convert_to_unit_rows(weights[None])[0]
        values[~sets.is_valid[open_sets]] = np.inf
        # The set of maximum margin comes first, so that backtracking varies near ties first.
        index = open_sets[np.diff(np.sort(values)[:, :2])[:, 0].argmax()]
        products = (sets.integers[index, sets.is_valid[index]] @ weights).tolist()
        order = sorted(range(len(products)), key=products.__getitem__)
        for choice in order:
            child_choices = choices.copy()
            child_choices[index] = choice
            best_competitor = order[1] if choice == order[0] else order[0]
            if products[best_competitor] - products[choice] >= self._strict:
                yield weights, child_choices
                continue
            columns = _DifferenceColumns(self, child_choices)
            point = (
                find_strict_weights(columns) if self._strict else solve_alternative(columns).weights
            )
            yield None if point is None else (point, child_choices)

    def generate_choices(self) -> Iterator[IndexArray]:
        """Yield each supported choice, as an array of one row."""
        weights = make_constant_array(len(self.denominators), 1, True)
        root: _Node = weights, np.where(self.sets.is_valid.sum(axis=1) == 1, 0, -1)
        stack: deque[Iterator[_Node | None]] = deque([iter([root])])
        while stack:
            for node in stack[-1]:
                if node is None:  # The later points are worse, so all other branches precede them.
                    stack.rotate()
                elif node[1].min() >= 0:
                    yield node[1][None]
                else:
                    stack.append(self._generate_children(*node))
                break
            else:
                stack.pop()


def _project_onto_span(sets: PointSets) -> PointSets:
    """Drop each coordinate that the earlier ones determine on the affine span of the sum."""
    differences = (sets.points - sets.points[:, :1]).reshape(-1, sets.points.shape[2])
    echelon, _, rank = fmpz_mat(differences.tolist()).rref()
    if rank == differences.shape[1]:
        return sets
    pivots = convert_to_integer_array(echelon)[: max(rank, 1)].astype(bool).argmax(axis=1)
    return replace(sets, points=sets.points[..., pivots])


def _equilibrate_coordinates(sets: PointSets, max_bits: int) -> PointSets:
    """Scale the coordinates by powers of two, if their bit lengths differ by over `max_bits`."""
    lengths = np.array([x.bit_length() for x in abs(sets.points).max(axis=(0, 1)).tolist()])
    shifts = lengths.max() - lengths
    return replace(sets, points=sets.integers << shifts) if shifts.max() > max_bits else sets


def enumerate_supported_sums(
    sets: PointSets, *, strict: bool = False, any_sign: bool = False
) -> Iterator[IndexArray]:
    """Yield arrays whose rows are the supported choices from `sets`, as indices of points.

    With `strict`, each chosen point must be the only minimiser among the distinct points of its
    set. Then `any_sign` allows all weights, and a choice may be yielded more than once.
    """
    max_dimension = get_solver_options().double_description_max_dimension
    if any_sign and sets.points.shape[2] <= max_dimension:
        sets = _project_onto_span(sets)
    dimension = sets.points.shape[2]
    if dimension > max_dimension:
        sets = _equilibrate_coordinates(sets, 1)
        if any_sign:  # With the negated sum as a coordinate, positive weights give every direction.
            sets = replace(sets, points=np.dstack([sets.integers, -sets.integers.sum(axis=2)]))
        return _ProgramSearch(sets, strict).generate_choices()
    if sets.points.dtype == object:
        sets = _equilibrate_coordinates(sets, _MAX_SCALE_BITS)
    if masks := find_rays(sets, any_sign):
        return generate_cones(*masks, strict)
    roots = ConeBatch.make_orthant(dimension)
    if any_sign:  # These dimension + 1 cones cover the space.
        rays = np.vstack([np.eye(dimension, dtype=np.intp), np.full(dimension, -1)])
        ray_ids = np.nonzero(~np.eye(dimension + 1, dtype=bool))[1].reshape(-1, dimension)
        roots = ConeBatch.from_simplicial_cones(rays, ray_ids)
    return FanSearch(sets, strict).generate_choices(roots)
