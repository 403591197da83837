from fractions import Fraction

import numpy as np
import pytest

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.optimize.engine import build_game_program
from finitedecision.optimize.options import override_solver_options
from finitedecision.optimize.program import DenseColumns
from finitedecision.optimize.vertex import Vertex


@np.errstate(all="ignore")
@override_solver_options(float_filter_min_products=0)
@pytest.mark.parametrize("exponent", [-400, -315, 0, 307, 400])
def test_slack_signs_are_exact_below_float_resolution(exponent):
    # The first two rows are tight at the mixture (2/3, 1/3), where the value is 2/3.
    offsets = [Fraction(k, 10**digits) for k in (-1, 0, 1) for digits in (1, 17, 40)]
    rows = np.array([[1, 0], [0, 2], *([Fraction(1, 2) - x, 1] for x in offsets)], dtype=object)
    columns = DenseColumns(Matrix.from_rows(rows * Fraction(10) ** exponent))
    program = build_game_program(columns, np.array([2]), np.zeros(len(rows), dtype=object))
    vertex = Vertex(program, np.delete(np.arange(program.variable_count), [3, 4]), exact=True)
    assert vertex.signs.tolist() == [1, 1, 1, *np.sign(offsets)]


@pytest.mark.parametrize("bit_count", [50, 53, 54, 62, 63])
def test_sum_of_key_columns_does_not_overflow(bit_count):
    entry, group_count = 2**bit_count - 1, 500
    payoffs = Matrix(np.full((1, group_count), entry, dtype=np.int64), np.ones(1, dtype=object))
    sizes, offsets = np.ones(group_count, dtype=np.intp), np.zeros(1, dtype=object)
    program = build_game_program(DenseColumns(payoffs), sizes, offsets)
    vertex = Vertex(program, np.arange(group_count + 1), exact=True)
    assert vertex.column_values[0] == entry * group_count * vertex.denominator
