import gc
import math
import random

import numpy as np
import pytest

from finitedecision.optimize import (
    concave,
    initial_basis,
    node_simplex,
    stiemke_candidates,
)
from finitedecision.optimize.options import override_solver_options
from finitedecision.solvers.experiments.distance import interior as distance_interior


def pytest_collection_finish():
    """Exclude the imported modules and the collected tests from later garbage collections."""
    gc.freeze()


def _generate_random_bases(program, warm_start):
    """Yield a random list of variables, and then one with the shape of a basis."""
    rng, variables = random.Random(program.column_count), range(program.variable_count)
    group_ids = range(len(program.group_sizes))
    keys = [rng.choice(np.flatnonzero(program.group_ids == group_id)) for group_id in group_ids]
    yield "random", np.array(rng.choices(variables, k=program.row_count + len(keys)))
    nonkeys = rng.sample([v for v in variables if v not in keys], program.row_count)
    yield "random", np.array([*keys, *nonkeys])


def _make_random_candidate(matrix):
    rng = np.random.default_rng(matrix.size)
    weights, columns = rng.random(len(matrix)) ** 8, rng.permutation(matrix.shape[1])[:2]
    coefficients = np.ones(len(columns)) if rng.choice([False, True]) else None
    return stiemke_candidates.Candidate(weights, columns, coefficients, has_margin=True)


def _generate_random_iterates(a, b):
    rng, shape = np.random.default_rng(a.size), (b.shape[1], a.shape[1] + 2 * len(a))
    for gap in (1e-7, 1e-10):
        values = rng.random(shape)
        yield values / values.sum(axis=0), rng.random(shape), rng.choice([-1.0, 1.0], shape), gap


def _take_random_step(state, min_gap, is_damped, ridge):
    """Move to a random point, and claim that it is optimal."""
    step = np.random.default_rng(state.slacks.size).random(len(state.residual))
    step = (step - step.mean()) * state.slacks.min()
    state.slacks = state.slacks + np.concatenate([step, -step])[: state.slacks.size]
    state.duals, state.residual = min_gap / state.slacks.size / state.slacks, step * 0
    state.displacement = step


def _solve_relaxations_wrongly(*arguments, solve=node_simplex.solve_relaxations, **options):
    """Return random duals and values, with the right bases."""
    relaxations = solve(*arguments, **options)
    weights, values = np.random.default_rng(len(arguments[0])).random(
        (2, *relaxations.values.shape)
    )
    return relaxations._replace(weights=weights - 0.2, values=values)


@pytest.fixture
def empty_html_figures(monkeypatch):
    """Skip the drawing of the figures of HTML reports, whose captions remain."""
    monkeypatch.setattr("finitedecision.display.report.html._render_svg", lambda plot: b"")


@pytest.fixture(params=["default", "every fast path", "floats off", "random candidates"])
def stage(request, monkeypatch):
    """Run a test with the defaults, with every fast path, without floats, and with wrong floats."""
    changes = {}
    if request.param != "default":
        threshold = math.inf if request.param == "floats off" else 0
        changes = {
            "tries_small_weights": False,
            "float_stage_min_entries": threshold,
            "singleton_elimination_min_size": threshold,
            "lifting_min_size": threshold,
            "dual_estimate_min_bits": threshold,
            "multiprecision_min_bits": threshold,
            "null_space_min_parameters": threshold,
            "interior_point_min_entries": threshold,
            "optimal_face_min_entries": threshold,
            "float_filter_min_products": threshold,
        }
    if request.param == "every fast path":
        changes |= {"double_description_max_dimension": 0, "min_batch_size": 2}
        changes |= {"smoothing_min_work": 0, "aggregation_min_groups": 1}
    if request.param == "random candidates":
        monkeypatch.setattr(initial_basis, "generate_candidate_bases", _generate_random_bases)
        monkeypatch.setattr(distance_interior, "_generate_iterates", _generate_random_iterates)
        monkeypatch.setattr(stiemke_candidates, "find_candidate", _make_random_candidate)
        monkeypatch.setattr(concave._PathState, "take_step", _take_random_step)
        monkeypatch.setattr(node_simplex, "solve_relaxations", _solve_relaxations_wrongly)
    with override_solver_options(**changes):
        yield
