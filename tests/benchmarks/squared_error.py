"""Minimax under squared error, against Clarabel on the second-order cone program in floats."""

import math

import clarabel
import numpy as np
from scipy import sparse

import finitedecision as fd
from tests.benchmarks import problems
from tests.benchmarks.timing import PEER_TIMEOUT, Measurement, measure_time

DENSE_SHAPES = [(5, 20), (10, 100), (20, 1500), (100, 100), (200, 400), (1000, 20)]
BINOMIAL_SHAPES = [(21, 11), (101, 51), (1001, 11), (11, 301), (201, 101)]


def solve_minimax(make_model):
    result = fd.minimax(fd.Problem(make_model(), fd.squared_error()))
    return result.value, result.lower, result.rule, result.prior


def solve_with_clarabel(likelihood, targets):
    """Minimise t subject to δ(x)² ≤ s(x) and Σ P(x)·(s(x) − 2·g·δ(x)) + g² ≤ t for each θ."""
    parameter_count, outcome_count = likelihood.shape
    rows = np.hstack(
        [-2 * targets[:, None] * likelihood, likelihood, -np.ones((parameter_count, 1))]
    )
    identity = sparse.eye(outcome_count)
    blocks = [sparse.kron(identity, column) for column in ([[0], [0], [-2]], [[-1], [-1], [0]])]
    cone_rows = sparse.hstack([*blocks, sparse.csc_matrix((3 * outcome_count, 1))])
    size, settings = 2 * outcome_count + 1, clarabel.DefaultSettings()
    settings.verbose, settings.time_limit = False, PEER_TIMEOUT
    cones = [
        clarabel.NonnegativeConeT(parameter_count),
        *[clarabel.SecondOrderConeT(3)] * outcome_count,
    ]
    return clarabel.DefaultSolver(
        sparse.csc_matrix((size, size)),
        np.eye(1, size, size - 1)[0],
        sparse.vstack([sparse.csc_matrix(rows), cone_rows], format="csc"),
        np.concatenate([-(targets**2), np.tile([1.0, -1.0, 0.0], outcome_count)]),
        cones,
        settings,
    ).solve()


def generate_cases(seed):
    """Yield the name of each case, and a function that builds its model."""
    for shape in DENSE_SHAPES:
        _, _, likelihood, _ = problems.make_case("dense", (*shape, 1), seed)
        yield (
            f"dense {shape[0]}×{shape[1]}",
            lambda rows=likelihood: fd.Model(rows, fd.grid(0, 1, len(rows))),
        )
    for count, size in BINOMIAL_SHAPES:
        yield (
            f"binomial {count}×{size}",
            lambda n=size - 1, count=count: fd.binomial(n, fd.grid(0, 1, count)),
        )
    yield "hypergeometric 1001×101", lambda: fd.hypergeometric(1000, 100)


def run_benchmarks(seed):
    for name, make_model in generate_cases(seed):
        seconds, (value, *_) = measure_time(lambda: solve_minimax(make_model))  # noqa: B023
        model = make_model()
        scale = float(max(model.parameters))
        arrays = model.matrix.floats, np.array(list(model.parameters), dtype=float) / scale
        peer_seconds, solution = measure_time(lambda: solve_with_clarabel(*arrays))  # noqa: B023
        timed_out = solution.status == clarabel.SolverStatus.MaxTime
        assert timed_out or math.isclose(solution.obj_val * scale**2, value, rel_tol=1e-3), name
        yield Measurement(
            "Squared-error minimax", name, seconds, "Clarabel", peer_seconds, timed_out
        )
