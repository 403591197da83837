import numpy as np
import pytest

from finitedecision.optimize.linear_systems import MODULUS, find_null_vector, solve_square_system
from finitedecision.optimize.options import override_solver_options
from finitedecision.optimize.spans import ExactSpan


@pytest.mark.parametrize("transpose", [False, True])
@override_solver_options(singleton_elimination_min_size=0)
def test_singleton_elimination_solves_a_block_triangular_system(transpose):
    rows = [[-3, 0, 5, 7], [0, 4, 1, 2], [0, 0, 2, 3], [0, 0, 5, -1]]
    matrix, rhs = np.array(rows, dtype=object), np.array([1, 2, 3, 4], dtype=object)
    matrix = matrix.T if transpose else matrix
    numerators, denominator = solve_square_system(matrix, rhs)
    assert denominator > 0 and list(matrix @ numerators) == list(rhs * denominator)


def test_null_vector_requires_a_null_space_of_dimension_one():
    assert list(find_null_vector(np.array([[2, -1, 0], [4, -2, 0], [0, 3, -2]], object))) == [
        1,
        2,
        3,
    ]
    assert find_null_vector(np.array([[2, -1, 0]], object)) is None
    assert find_null_vector(np.array([[1, 0], [0, 1]], object)) is None


def test_rank_deficiency_modulo_the_prime_does_not_change_results():
    matrix = np.array([[1, 2], [1, 2 + MODULUS]], dtype=object)
    assert find_null_vector(matrix) is None
    assert list(ExactSpan(matrix).pivots) == [0, 1]
