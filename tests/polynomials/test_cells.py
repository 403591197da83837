"""Cells, against membership tests on a grid and volumes from Qhull."""

import math
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.spatial import ConvexHull

from finitedecision.polynomials.cells import Cell, HalfSpace


@pytest.mark.parametrize("seed", range(30))
def test_intersection_contains_the_grid_points_of_its_half_spaces(seed):
    rng, dimension = random.Random(seed), seed % 3 + 1
    half_spaces = [
        HalfSpace(tuple(rng.choices(range(-2, 3), k=dimension)), rng.randint(-1, 2), is_strict)
        for is_strict in rng.choices([False, True], k=2)
    ]
    cell = Cell.from_box([(-1, 1)] * dimension).intersect(half_spaces)
    for point in product([Fraction(k, 2) for k in range(-3, 4)], repeat=dimension):
        expected = max(map(abs, point)) <= 1 and all(h.contains(point) for h in half_spaces)
        assert (cell is not None and cell.contains(point)) == expected
    if cell and cell.affine_dimension == dimension > 1:
        simplices = np.array(cell.triangulate(), dtype=float)
        volume = abs(np.linalg.det(simplices[:, 1:] - simplices[:, :1])).sum()
        expected = ConvexHull(np.array(cell.vertices, dtype=float)).volume
        assert volume / math.factorial(dimension) == pytest.approx(expected)


def test_diagonal_of_a_square_has_dimension_one_and_no_interior():
    below, above = HalfSpace((1, -1), 0), HalfSpace((-1, 1), 0)
    diagonal = Cell.from_simplex(1).multiply(Cell.from_box([(0, 1)])).intersect([below, above])
    assert diagonal.triangulate() == [((0, 0), (1, 1))]
    assert (diagonal.affine_dimension, diagonal.is_box) == (1, False)
    assert diagonal.intersect([below.negate()]) is None
