import logging
import random
from fractions import Fraction

import numpy as np
import pytest

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.optimize.engine import build_game_program, solve_program
from finitedecision.optimize.options import override_solver_options
from finitedecision.optimize.program import DenseColumns, LinearProgram
from tests.oracles.finite import INF, SAMPLE_MULTIPLIER, compute_weighted_sum, solve_linear_program

ENTRIES = [-2, -1, 0, 0, 0, 1, 1, Fraction(2, 3), Fraction(1, 10**30)]


def build_program(matrix, rhs, costs, **options):
    columns = DenseColumns(Matrix.from_rows(np.array(matrix, dtype=object) * Fraction(1)))
    rhs, costs = np.array(rhs, dtype=object), dict(enumerate(costs))
    return LinearProgram.from_blocks([columns], rhs, costs, **options)


def test_random_programs_match_the_tableau_oracle(stage):
    statuses = set()
    for seed in range(150 * SAMPLE_MULTIPLIER):
        rng = random.Random(seed)
        sizes = [rng.randint(1, 3) for _ in range(rng.randint(0, 4))]
        free_count, row_count = rng.randint(0, 1), rng.randint(1, 4)
        column_count = sum(sizes) + rng.randint(1, 3) + free_count
        matrix = [rng.choices(ENTRIES, k=column_count) for _ in range(row_count)]
        rhs, costs = rng.choices(ENTRIES, k=row_count), rng.choices(ENTRIES, k=column_count)
        senses = rng.choices(["<=", "<=", "="], k=row_count)
        fixed = column_count + np.flatnonzero([sense == "=" for sense in senses])
        options = {"group_sizes": np.array(sizes, int), "free_count": free_count, "fixed": fixed}
        solution = solve_program(build_program(matrix, rhs, costs, **options))
        group_ids = [group_id for group_id, size in enumerate(sizes) for _ in range(size)]
        group_ids += [None] * (column_count - sum(sizes))
        constraints = [*zip(matrix, senses, rhs, strict=True)]
        constraints += [([int(g == i) for g in group_ids], "=", 1) for i in range(len(sizes))]
        expected = solve_linear_program(
            [*costs, -costs[-1] * free_count],
            [([*row, -row[-1] * free_count], sense, bound) for row, sense, bound in constraints],
        )
        statuses.add(expected if expected in (None, -INF) else "optimal")
        assert solution.is_feasible == (expected is not None), seed
        assert solution.is_unbounded == (expected == -INF), seed
        if solution.is_unbounded:
            variables, entries = solution.compute_ray()
            ray_costs = [costs[j] if j < column_count else 0 for j in variables]
            assert compute_weighted_sum(entries, ray_costs) < 0
        elif solution.is_feasible:
            point = [solution.values.get(j, 0) for j in range(column_count)]
            assert compute_weighted_sum(point, costs) == expected, seed
            for row, sense, bound in constraints:
                actual = compute_weighted_sum(point, row)
                assert actual <= bound if sense == "<=" else actual == bound
    assert statuses == {None, -INF, "optimal"}


@override_solver_options(max_degenerate_pivots=3)
def test_blands_rule_terminates_on_beales_cycling_example():
    matrix = [[Fraction(1, 4), -8, -1, 9], [Fraction(1, 2), -12, Fraction(-1, 2), 3], [0, 0, 1, 0]]
    costs = [Fraction(-3, 4), 20, Fraction(-1, 2), 6]
    assert solve_program(build_program(matrix, [0, 0, 1], costs)).values == {0: 1, 2: 1}


def test_entries_may_exceed_the_float_range(stage):
    large = Fraction(10) ** 400
    solution = solve_program(build_program([[large, 1], [1 / large, 1]], [large, 1], [-1, -1]))
    x = large * (large - 1) / (large**2 - 1)
    assert solution.values == {0: x, 1: 1 - x / large}


def build_diagonal_game(dtype):
    payoffs = DenseColumns(Matrix(np.diag([1, 2, 3]).astype(dtype)))
    return build_game_program(payoffs, np.array([3]), np.zeros(3, dtype))


@pytest.mark.parametrize(
    ("dtype", "options", "stage_name", "source"),
    [
        (object, {}, "the exact simplex method", "slack"),
        (object, {"float_stage_min_entries": 0}, "the exact simplex method", "float simplex"),
        (
            float,
            {"float_stage_min_entries": 0},
            "the floating-point optimality check",
            "float simplex",
        ),
        (
            object,
            {"multiprecision_min_bits": 0},
            "the exact simplex method after multiprecision pivots",
            "slack",
        ),
    ],
)
def test_debug_log_names_the_stage_that_solved_a_program(
    caplog, dtype, options, stage_name, source
):
    with caplog.at_level(logging.DEBUG, "finitedecision"), override_solver_options(**options):
        solution = solve_program(build_diagonal_game(dtype))
    assert solution.game_value == pytest.approx(6 / 11)
    message = f"3×4 program solved by {stage_name}, from the {source} basis"
    assert caplog.record_tuples == [("finitedecision.optimize.engine", logging.DEBUG, message)]


def test_nothing_is_logged_at_info_level(caplog):
    with caplog.at_level(logging.INFO, "finitedecision"):
        solve_program(build_diagonal_game(object))
    assert caplog.records == []
