"""The sequence of methods: faces from the interior-point method, then vertices from HiGHS.

A small program skips the faces. A vertex is as fast there, and has shorter fractions.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.types import FloatArray, NumberArray
from finitedecision.optimize.options import get_solver_options
from finitedecision.solvers.experiments.distance.faces import (
    ExactPoint,
    Face,
    IntegerProgram,
    solve_face,
)
from finitedecision.solvers.experiments.distance.interior import generate_faces
from finitedecision.solvers.experiments.distance.refinement import FloatSolver, generate_vertices

_MAX_FACES = 3


class DistanceSolution(NamedTuple):
    """K, and the duals by θ and y and by θ, up to a common positive factor."""

    kernel: Matrix
    losses: NumberArray
    prior: NumberArray
    value: Fraction | None = None
    """The largest distance of K, if it has been computed."""


def _generate_exact_points(
    program: IntegerProgram, a: FloatArray, b: FloatArray, faces: Iterable[Face]
) -> Iterator[ExactPoint]:
    """Yield a point of each of `faces`, and then vertices, starting from the last face."""
    face = None
    for face in faces:
        if point := solve_face(program, face):
            yield point
    yield from generate_vertices(program, FloatSolver(a, b, face))


def solve_by_blocks(sources: Matrix, targets: Matrix) -> DistanceSolution | None:
    """Return an optimum, or None if the program is too small for a float stage or that fails."""
    options, entry_count = get_solver_options(), sources.numerators.size * targets.shape[1]
    if entry_count < options.float_stage_min_entries:
        return None
    a, b = sources.floats, targets.floats
    face_count = _MAX_FACES if entry_count >= options.optimal_face_min_entries else 0
    faces = islice(generate_faces(a, b), face_count)
    if sources.exact:
        program = IntegerProgram(sources, targets)
        for point in _generate_exact_points(program, a, b, faces):
            if (value := point.verify_optimality(program)) is not None:
                denominators = make_constant_array(a.shape[1], point.denominator, True)
                kernel = Matrix(point.kernel.T, denominators)
                losses, prior = (x * program.denominators for x in (point.losses, point.prior))
                return DistanceSolution(kernel, losses.T, prior, value)
        return None
    solver = FloatSolver(a, b, next(faces, None))
    if not solver.find_new_basis():
        return None
    entries, duals, weights = solver.get_solution()
    if not ((entries > 0).any(axis=0).all() and (weights > 0).any()):
        return None
    return DistanceSolution(Matrix(entries.T.clip(0)).normalize_rows(), duals.T, weights)
