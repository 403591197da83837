"""Deficiency by the block structure of its program. The oracle checks both bounds exactly."""

import random
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import finitedecision as fd
from finitedecision.optimize.options import override_solver_options
from finitedecision.solvers.experiments import programs
from finitedecision.solvers.experiments.distance import interior, refinement, solver
from tests.oracles.experiments import make_stochastic_matrix, to_lists, verify_deficiency


@pytest.fixture
def faces_at_every_size():
    with override_solver_options(optimal_face_min_entries=0):
        yield


def generate_pairs(count):
    rng = random.Random(0)
    for zeros in [0, 0.5] * (count // 2):
        yield [make_stochastic_matrix(rng, 4, n, 5, zeros=zeros) for n in (4, 5)]


def test_deficiency_is_optimal_in_every_stage(stage):
    for a, b in generate_pairs(6):
        assert verify_deficiency(a, b) > 0


@pytest.mark.parametrize(("trials", "max_denominator"), [((2, 4), 64), ((3, 4), 256)])
def test_small_problem_has_short_fractions(trials, max_denominator):
    """The kernel is not unique, and a rounded interior point has denominators near 10**6."""
    result = fd.deficiency(*(fd.binomial(n, ["1/4", "3/4"]) for n in trials))
    assert all(p.denominator <= max_denominator for row in result.kernel for p in row)
    assert {loss for row in result.loss for loss in row} == {0, 1}


@pytest.mark.parametrize("change_count", [1, 2, 6])
def test_wrong_basis_of_highs_is_rejected(monkeypatch, change_count):
    rng, run_simplex = np.random.default_rng(0), refinement.FloatSolver._run_simplex

    def run_simplex_wrongly(*arguments):
        if (mask := run_simplex(*arguments)) is not None:
            for _ in range(change_count):
                indices = [rng.choice(np.flatnonzero(m)) for m in (mask, ~mask)]
                mask[indices] = False, True
        return mask

    monkeypatch.setattr(refinement.FloatSolver, "_run_simplex", run_simplex_wrongly)
    monkeypatch.setattr(refinement, "_MAX_REFINEMENTS", 5)
    monkeypatch.setattr(solver, "_MAX_FACES", 0)
    for a, b in generate_pairs(4):
        assert verify_deficiency(a, b) > 0


def test_refinement_solves_tiny_probabilities_without_exact_pivots(monkeypatch):
    thetas = ["0.01", "0.05", "0.2", "0.5", "0.9", "0.99"]
    a, b = fd.binomial(15, thetas), fd.binomial(25, thetas)
    monkeypatch.setattr(programs, "solve_program", None)
    monkeypatch.setattr(solver, "_MAX_FACES", 0)
    assert verify_deficiency(*(to_lists(map(m.distribution, thetas)) for m in (a, b))) > 0
    assert fd.verify(fd.deficiency(a, b).certificate())


def make_face_cases():
    rng, thetas = random.Random(1), [Fraction(k, 10) for k in range(11)]

    def draw_pair(parameter_count, *counts, **options):
        return [make_stochastic_matrix(rng, parameter_count, n, **options) for n in counts]

    return {
        "dense": draw_pair(6, 7, 8, max_weight=100),
        "many parameters": draw_pair(25, 3, 6, max_weight=100),
        "many outcomes of a": draw_pair(4, 60, 4, max_weight=100),
        "many outcomes of b": draw_pair(3, 4, 30, max_weight=100),
        "zeros and ties": draw_pair(8, 9, 9, max_weight=2, zeros=0.5),
        "repeated parameters": [rows * 2 for rows in draw_pair(4, 6, 6, max_weight=9)],
        "symmetric": [to_lists(map(fd.binomial(n, thetas).distribution, thetas)) for n in (8, 9)],
        "rare outcomes": [
            to_lists(map(fd.binomial(n, thetas[1:4]).distribution, thetas[1:4])) for n in (20, 30)
        ],
    }


@pytest.mark.parametrize(("name", "pair"), make_face_cases().items(), ids=make_face_cases())
def test_optimal_face_is_solved_without_simplex_method(
    monkeypatch, faces_at_every_size, name, pair
):
    monkeypatch.setattr(solver, "FloatSolver", None)
    assert verify_deficiency(*pair) > 0, name


@pytest.mark.parametrize("field", ["support", "is_tight", "has_excess", "is_active", "kernel"])
def test_wrong_face_is_rejected(monkeypatch, faces_at_every_size, field):
    rng, identify_face = np.random.default_rng(0), interior._identify_face

    def identify_face_wrongly(*arguments):
        face = identify_face(*arguments)
        entries = getattr(face, field)
        index = rng.integers(entries.size)
        entries.flat[index] = not entries.flat[index]
        return face

    monkeypatch.setattr(interior, "_identify_face", identify_face_wrongly)
    for a, b in generate_pairs(4):
        assert verify_deficiency(a, b) > 0


def test_refinement_recovers_from_distant_bounds(monkeypatch):
    thetas = [Fraction(k, 21) for k in (1, 2, 4, 7, 9, 12, 15, 17, 20)]
    a, b = (
        to_lists(map(fd.binomial(n, points).distribution, points))
        for n, points in [(20, [theta**2 for theta in thetas]), (14, thetas)]
    )
    monkeypatch.setattr(programs, "solve_program", None)
    monkeypatch.setattr(solver, "_MAX_FACES", 0)
    assert verify_deficiency(a, b) > 0


@pytest.mark.parametrize("exact", [True, False])
def test_memory_is_linear_in_the_outcomes_of_a(exact):
    rng, outcome_count = random.Random(0), 1500
    a, b = (make_stochastic_matrix(rng, 3, n, 1000) for n in (outcome_count, 2))
    b[0], b[1] = [1, 0], [0, 1]
    models = fd.Model(a, exact=exact), fd.Model(b, exact=exact)
    fd.deficiency(*models)  # Exclude the lazy imports from the peak.
    tracemalloc.start()
    try:
        result = fd.deficiency(*models)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 4 * outcome_count**2
    assert result.value == pytest.approx(result.witness.risks[0] - result.witness.risks[1])


def test_too_many_parameters_are_refused(monkeypatch):
    monkeypatch.setattr(fd.limits, "PROGRAM_CELLS", 1000)
    thetas = [Fraction(k, 20) for k in range(21)]
    with pytest.raises(fd.LimitError, match="1,764 is past the limit of 1,000"):
        fd.deficiency(fd.binomial(1, thetas), fd.binomial(2, thetas))
