"""Minimax, against the faster of SoPlex and QSopt_ex, and against HiGHS in floats."""

import math
from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import finitedecision as fd
from tests.benchmarks import peers, problems
from tests.benchmarks.program_files import format_program
from tests.benchmarks.timing import PEER_TIMEOUT, Measurement, measure_time

CASES = [
    ("dense", (60, 500, 20)),
    ("dense", (40, 250, 15)),
    ("wide", (7, 3000, 5)),
    ("wide", (12, 2000, 6)),
    ("binomial", (41, 41, 41)),
    ("binomial", (61, 61, 61)),
    ("binomial", (101, 101, 101)),
    ("ties", (40, 600, 20)),
    ("ties", (8, 6000, 10)),
    ("game", (150, 1, 150)),
    ("game", (250, 1, 250)),
    ("repeated", (40, 250, 15)),
    ("repeated", (120, 100, 10)),
    ("tall", (1000, 10, 10)),
    ("tall", (3000, 4, 5)),
    ("tall", (400, 30, 8)),
    ("binomial", (1001, 4, 21)),
    ("two-arm regret", (121, 169, 2)),
]


def solve_minimax(likelihood, loss):
    result = fd.minimax(fd.Problem(fd.Model(likelihood), loss))
    return result.value, result.rule, result.prior


def format_peer_program(likelihood, loss):
    outcomes, actions = range(len(likelihood[0])), range(len(loss[0]))
    rows = [
        (
            {
                **{f"d{x}_{a}": probabilities[x] * losses[a] for x in outcomes for a in actions},
                "t": -1,
            },
            "<=",
            0,
        )
        for probabilities, losses in zip(likelihood, loss, strict=True)
    ]
    rows += [({f"d{x}_{a}": 1 for a in actions}, "=", 1) for x in outcomes]
    return format_program({"t": 1}, rows, free=["t"])


def build_scipy_program(likelihood, loss):
    terms = np.array(likelihood, float)[:, :, None] * np.array(loss, float)[:, None]
    parameter_count, outcome_count, action_count = terms.shape
    rows = sparse.csr_array(
        np.column_stack([terms.reshape(parameter_count, -1), -np.ones(parameter_count)])
    )
    sums = sparse.kron(sparse.eye_array(outcome_count), np.ones((1, action_count)))
    sums = sparse.hstack([sums, np.zeros((outcome_count, 1))])
    costs = np.append(np.zeros(outcome_count * action_count), 1)
    return costs, rows, np.zeros(parameter_count), sums, np.ones(outcome_count)


def run_benchmarks(seed):
    for family, shape in CASES:
        name, _, *tables = problems.make_case(family, shape, seed)
        seconds, (value, *_) = measure_time(partial(solve_minimax, *tables))
        peer, _, result = peers.run_fastest_peer([format_peer_program(*tables)], PEER_TIMEOUT)
        assert result.timed_out or result.value == value, name
        row = Measurement("Minimax", name, seconds, peer, result.seconds, result.timed_out)
        yield row._replace(group="Minimax, exact peers")
        highs_seconds, solution = measure_time(
            partial(linprog, *build_scipy_program(*tables), options={"time_limit": PEER_TIMEOUT})
        )
        assert not solution.success or math.isclose(solution.fun, value, rel_tol=1e-4), name
        if highs_seconds < result.seconds:
            row = Measurement(
                "Minimax", name, seconds, "HiGHS", highs_seconds, not solution.success
            )
        yield row
