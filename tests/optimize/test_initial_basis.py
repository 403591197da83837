"""Each floating-point source of bases, against SciPy's optimal value."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import binom

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.optimize import highs, initial_basis, sifting
from finitedecision.optimize.engine import build_game_program, solve_program
from finitedecision.optimize.faces import optimize_over_face
from finitedecision.optimize.options import override_solver_options
from finitedecision.optimize.program import DenseColumns
from finitedecision.optimize.simplex import run_simplex
from finitedecision.optimize.vertex import Vertex


def build_program(terms):
    row_count, group_count, size = terms.shape
    columns = DenseColumns(Matrix(terms.reshape(row_count, -1).astype(float)))
    return build_game_program(columns, np.full(group_count, size), np.zeros(row_count))


def solve_with_scipy(terms):
    row_count, group_count, size = terms.shape
    rows = np.column_stack([terms.reshape(row_count, -1), -np.ones(row_count)])
    sums = np.pad(np.eye(group_count).repeat(size, axis=1), ((0, 0), (0, 1)))
    costs = np.append(np.zeros(group_count * size), 1)
    return linprog(costs, rows, np.zeros(row_count), sums, np.ones(group_count)).fun


def solve_with_first_candidate(program, warm_start=None):
    """Return the source of the first candidate, which must be optimal, and its solution."""
    with np.errstate(all="ignore"):
        source, basis = next(initial_basis.generate_candidate_bases(program, warm_start))
        vertex, _ = initial_basis.check_float_optimum(program, basis)
    return source, dict(zip(vertex.variables.tolist(), vertex.values, strict=True))


@pytest.mark.parametrize("max_entry", [3, 100])
@pytest.mark.parametrize(
    ("shape", "expected_source"),
    [
        ((6, 10, 4), "float simplex"),
        ((20, 60, 6), "smoothed Newton"),
        ((70, 1, 70), "smoothed Newton"),
        ((200, 3, 4), "row-generation"),
    ],
)
def test_first_candidate_is_optimal(shape, expected_source, max_entry):
    for seed in range(3):
        terms = np.random.default_rng(seed).integers(0, max_entry, shape)
        source, values = solve_with_first_candidate(program := build_program(terms))
        assert source == expected_source
        assert values[program.column_count - 1] == pytest.approx(solve_with_scipy(terms))


@pytest.mark.parametrize("seed", range(3))
def test_aggregation_gives_an_optimal_basis_without_pivots(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    terms = rng.integers(0, 50, (7, 6, 4))[:, rng.integers(0, 6, 150)] * rng.random((150, 1))
    program, run_pivots = build_program(terms), sifting._Round.run_pivots

    def optimize_aggregate(state, *arguments):
        assert state.program is not program
        return run_pivots(state, *arguments)

    monkeypatch.setattr(sifting._Round, "run_pivots", optimize_aggregate)
    source, values = solve_with_first_candidate(program)
    assert source == "aggregated"
    assert values[program.column_count - 1] == pytest.approx(solve_with_scipy(terms))


@pytest.mark.parametrize("min_work", [0, np.inf])
def test_basis_is_optimal_if_the_value_is_tiny(min_work):
    # The mixture (1/3, 2/3) of the last two columns equalises the rows at 5/3 · 1e-100.
    terms = np.array([[[1, 3e-100, 1e-100]], [[1, 1e-100, 2e-100]]])
    with override_solver_options(smoothing_min_work=min_work):
        _, values = solve_with_first_candidate(build_program(terms))
    assert [values[1], values[2], values[3] * 1e100] == pytest.approx([1 / 3, 2 / 3, 5 / 3])


@pytest.mark.parametrize("percentages", [(4, 32, 59, 64, 71, 75, 91, 95), (9, 18, 30, 31, 73, 77)])
def test_basis_is_optimal_if_duals_differ_by_thirty_digits(percentages):
    likelihood = binom.pmf(np.arange(201), 200, np.array(percentages)[:, None] / 100)
    terms = likelihood[:, :, None] * (1 - np.eye(len(percentages)))[:, None]
    with np.errstate(all="ignore"):
        _, basis = next(initial_basis.generate_candidate_bases(program := build_program(terms)))
        result = run_simplex(Vertex(program, basis, exact=True))
    assert set(result.vertex.variables) == set(basis) and result.costs.is_feasible


def test_a_face_is_optimized_from_the_first_basis(caplog):
    # The first row makes every mixture optimal, so the best column of each group is known.
    terms = np.random.default_rng(0).random((5, 12, 4))
    terms[0] = 1
    caplog.set_level("DEBUG", logger="finitedecision")
    optimum = solve_program(program := build_program(terms))
    costs = dict.fromkeys(range(program.column_count, program.variable_count), -1)
    columns = sorted(optimize_over_face(optimum, costs).values)[:-1]
    assert columns == list(terms.sum(axis=0).argmin(axis=1) + 4 * np.arange(12))
    assert "warm-started" in caplog.text


def test_highs_is_the_fallback_if_sifting_does_not_terminate(monkeypatch):
    monkeypatch.setattr(sifting, "_MAX_ROUNDS", 0)
    terms = np.random.default_rng(0).random((20, 20, 5))
    source, values = solve_with_first_candidate(program := build_program(terms))
    assert source == "HiGHS"
    assert values[program.column_count - 1] == pytest.approx(solve_with_scipy(terms))


@pytest.mark.parametrize("size", [1, 2, 3])
def test_highs_bases_are_optimal_for_each_group_size(size):
    terms = np.random.default_rng(size).integers(0, 100, (120, 15, size))
    program = build_program(terms)
    for basis in highs.find_basis_by_row_generation(program, 120), highs.find_highs_basis(program):
        vertex, _ = initial_basis.check_float_optimum(program, basis)
        value = vertex.column_values[vertex.columns == program.column_count - 1]
        assert value == pytest.approx([solve_with_scipy(terms)])


def test_row_generation_resolves_differences_below_the_tolerance_of_highs():
    rng = np.random.default_rng(0)
    terms = rng.integers(0, 3, (4, 3, 4)).repeat(100, axis=0) + 5e-11 * rng.random((400, 3, 4))
    source, values = solve_with_first_candidate(program := build_program(terms))
    assert source == "row-generation"
    assert values[program.column_count - 1] == pytest.approx(solve_with_scipy(terms))


def test_sifting_stops_at_a_basis_that_recurs(monkeypatch):
    monkeypatch.setattr(sifting, "FEASIBILITY_TOLERANCE", -1)  # No basis passes the check.
    terms = np.random.default_rng(0).random((6, 10, 4))
    source, values = solve_with_first_candidate(program := build_program(terms))
    assert source == "float simplex"
    assert values[program.column_count - 1] == pytest.approx(solve_with_scipy(terms))
