"""The floating-point dual simplex method, against SciPy on degenerate games."""

import numpy as np
import pytest
from scipy.optimize import linprog

from finitedecision.optimize.dual_simplex import DualSimplex, Row


@pytest.mark.parametrize("seed", range(20))
def test_game_value_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    row_count, group_count, column_count = shape = rng.integers(1, 9, 3)
    rows = rng.integers(-2, 3, shape) * (rng.random(shape) < 0.6).astype(float)

    def find_row(q, bound):
        index = (payoffs := np.tensordot(rows, q)).argmax()
        return Row(index, rows[index], True) if payoffs[index] > bound else None

    simplex = DualSimplex(Row(0, rows[0], True), rows.sum(axis=0))
    q = simplex.solve(find_row, 1e-13, 1000)
    expected = linprog(
        np.eye(q.size + 1)[-1],
        np.column_stack([rows.reshape(row_count, -1), -np.ones(row_count)]),
        np.zeros(row_count),
        np.column_stack([np.eye(group_count).repeat(column_count, axis=1), np.zeros(group_count)]),
        np.ones(group_count),
        bounds=[(0, 1)] * q.size + [(None, None)],
    ).fun
    dual_value = np.tensordot(simplex.multipliers, rows[simplex.identifiers], 1).min(axis=1).sum()
    assert [np.tensordot(rows, q).max(), dual_value] == pytest.approx([expected] * 2, abs=1e-11)
