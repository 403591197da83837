import math
import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpz_mat

from finitedecision.optimize.lifting import LiftingSolver
from finitedecision.optimize.linear_systems import SquareSystem, multiply_integers
from finitedecision.optimize.options import override_solver_options
from tests.oracles.finite import SAMPLE_MULTIPLIER


def draw_integers(rng, shape, bit_count):
    entries = [rng.randint(-(2**bit_count), 2**bit_count) for _ in range(math.prod(shape))]
    return np.array(entries, dtype=object).reshape(shape)


def solve_with_flint(matrix, rhs):
    solution = fmpz_mat(matrix.tolist()).solve(fmpz_mat(rhs[:, None].tolist()))
    return [Fraction(int(x.p), int(x.q)) for x in solution.entries()]


def convert_to_fractions(solution):
    assert solution[1] > 0
    return [Fraction(numerator, solution[1]) for numerator in solution[0]]


def draw_system(seed):
    """Draw a diagonally dominant matrix with scaled rows, and a right-hand side."""
    rng = random.Random(seed)
    size, bit_count = rng.randint(1, 12), rng.choice([1, 7, 14, 18, 38, 58, 64, 130, 300])
    matrix = draw_integers(rng, (size, size), bit_count)
    matrix += np.eye(size, dtype=object) * (size + 1 << bit_count)
    matrix *= abs(draw_integers(rng, (size, 1), rng.choice([0, 0, 30]))) + 1
    rhs = draw_integers(rng, (size,), rng.choice([0, 1, bit_count, 500]))
    if seed % 5 == 0:  # The solution is within a short distance of integers.
        rhs = matrix @ draw_integers(rng, (size,), 3) + draw_integers(rng, (size,), 0)
    return matrix.astype(np.int64) if abs(matrix).max() < 2**63 and seed % 2 else matrix, rhs


def test_solutions_match_flint():
    for seed in range(100 * SAMPLE_MULTIPLIER):
        matrix, rhs = draw_system(seed)
        solver = LiftingSolver(matrix)
        assert convert_to_fractions(solver.solve(rhs)) == solve_with_flint(matrix, rhs), seed
        solver = pickle.loads(pickle.dumps(solver))
        actual = convert_to_fractions(solver.solve(rhs, transpose=True))
        assert actual == solve_with_flint(matrix.T, rhs), seed


def test_estimates_have_the_stated_relative_error():
    estimate_count = 0
    for seed in range(60 * SAMPLE_MULTIPLIER):
        matrix, rhs = draw_system(seed)
        if estimate := LiftingSolver(matrix).estimate_transposed(rhs):
            pairs = zip(
                convert_to_fractions(estimate), solve_with_flint(matrix.T, rhs), strict=True
            )
            assert all(abs(x - expected) * 2**64 < abs(expected) for x, expected in pairs), seed
            estimate_count += 1
    assert estimate_count > 30


def test_a_zero_entry_has_no_estimate():
    solver = LiftingSolver(np.array([[3, 6], [5, 7]], dtype=object))
    assert solver.estimate_transposed(np.array([1, 2], dtype=object)) is None


@override_solver_options(lifting_min_size=0)
@pytest.mark.parametrize("bit_count", [10, 25, 28, 31, 34, 45, 200])
def test_ill_conditioned_systems_are_solved_and_singular_ones_are_refused(bit_count):
    rng = random.Random(bit_count)
    matrix, rhs = draw_integers(rng, (5, 5), bit_count), draw_integers(rng, (5,), bit_count)
    matrix[0] = matrix[1] - matrix[2]
    with pytest.raises(ZeroDivisionError):
        SquareSystem(matrix).solve(matrix.sum(axis=1))
    matrix[0, 0] += 1
    assert convert_to_fractions(SquareSystem(matrix).solve(rhs)) == solve_with_flint(matrix, rhs)


@override_solver_options(lifting_min_size=0)
@pytest.mark.parametrize("error", [1e-8, 1e-6, 1e-3, 1, math.nan])
def test_a_wrong_float_inverse_does_not_change_the_solution(monkeypatch, error):
    invert_matrix = np.linalg.inv
    monkeypatch.setattr(np.linalg, "inv", lambda matrix: invert_matrix(matrix) * (1 + error))
    for seed in range(5):
        matrix, rhs = draw_system(seed)
        assert convert_to_fractions(SquareSystem(matrix).solve(rhs)) == solve_with_flint(
            matrix, rhs
        )


@pytest.mark.parametrize("value", [2**31 - 1, 2**32, -(2**63), 2**63, 10**30])
def test_integer_products_do_not_overflow(value):
    left = np.array([value, -1], dtype=np.int64 if value < 2**63 else object)
    assert multiply_integers(left, left).tolist() == [value**2, 1]
