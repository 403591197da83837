import logging

import numpy as np
import pytest

from finitedecision.optimize.options import override_solver_options
from finitedecision.optimize.program import make_integer_columns
from finitedecision.optimize.stiemke import solve_alternative


def test_witness_satisfies_its_side_of_the_alternative(stage):
    rng, sides = np.random.default_rng(0), set()
    for _ in range(40):
        matrix = rng.integers(-2, 4, size=rng.integers(1, 7, size=2))
        weights, columns, coefficients = solve_alternative(make_integer_columns(matrix))
        sides.add(weights is None)
        if weights is None:
            sums = matrix[:, columns] @ coefficients
            assert min(coefficients) >= 0 and max(sums) <= 0 and min(sums) < 0
        else:
            assert min(weights) > 0 and min(weights @ matrix) >= 0
    assert sides == {False, True}


@pytest.mark.parametrize(
    ("rows", "options", "expected"),
    [
        ([[1, -1], [0, 0]], {}, "the signs of the entries"),
        ([[2, -1], [-1, 2]], {}, "small integer weights"),
        ([[1, -2], [-2, 1]], {"interior_point_min_entries": 0}, "a rounded interior point"),
        ([[1, -2], [-2, 1]], {}, "exact column generation"),
    ],
)
def test_debug_log_names_the_stage_that_found_the_witness(caplog, rows, options, expected):
    with caplog.at_level(logging.DEBUG, "finitedecision"), override_solver_options(**options):
        solve_alternative(make_integer_columns(np.array(rows)))
    assert caplog.messages[-1] == f"2×2 alternative solved by {expected}"
