"""Minimax and admissibility among the non-randomised rules, against HiGHS and CP-SAT.

Both peers work on rounded data with one thread, so neither proves its answer. Admissibility is
decided for the minimax rule. Each peer has its own process, as OR-Tools bundles another HiGHS.
"""

import math
import multiprocessing
import time

import numpy as np
lazy import highspy
lazy from ortools.sat.python import cp_model

import finitedecision as fd
from tests.benchmarks import problems
from tests.benchmarks.timing import Measurement, measure_time

CASES = [
    ("dense", (3, 100, 3)),
    ("dense", (8, 200, 4)),
    ("dense", (5, 600, 4)),
    ("dense", (15, 40, 4)),
    ("binomial", (11, 21, 11)),
    ("binomial", (21, 21, 21)),
    ("two-arm regret", (121, 169, 2)),
    ("skewed binomial", (5, 16, 5)),
    ("skewed binomial", (5, 61, 5)),
    ("iid", (3, 243, 3)),
]
TIMEOUT = 5
_INTEGER_SCALE = 10**9
"""CP-SAT needs integers. This is the value of the largest possible risk."""


def solve_with_highs(terms, bounds, costs, timeout):
    """Minimise `costs` with the sums of `terms` within `bounds`, or else the largest sum."""
    solver, (row_count, outcome_count, action_count) = highspy.Highs(), terms.shape
    start, size = time.process_time(), outcome_count * action_count
    solver.silent()
    options = {"mip_rel_gap": 0.0, "mip_abs_gap": 0.0, "threads": 1, "time_limit": float(timeout)}
    for name, value in options.items():
        solver.setOptionValue(name, value)
    indices, is_minimax = np.arange(size + 1, dtype=np.int32), costs is None
    solver.addVars(
        size + 1, np.zeros(size + 1), np.append(np.ones(size), np.inf if is_minimax else 0)
    )
    solver.changeColsIntegrality(size, indices[:-1], np.ones(size, dtype=np.uint8))
    solver.changeColsCost(size + 1, indices, np.append(np.zeros(size) if is_minimax else costs, 1))
    for row, bound in zip(terms.reshape(row_count, -1), bounds, strict=True):
        solver.addRow(-np.inf, bound, size + 1, indices, np.append(row, -1))
    for group in indices[:-1].reshape(outcome_count, -1):
        solver.addRow(1, 1, action_count, group, np.ones(action_count))
    solver.run()
    is_timeout = solver.getModelStatus() == highspy.HighsModelStatus.kTimeLimit
    return time.process_time() - start, None if is_timeout else solver.getObjectiveValue()


def solve_with_cp_sat(terms, bounds, costs, timeout):
    """Solve the problem of `solve_with_highs`, rounded to integers. Model building is not timed."""
    model, scale = cp_model.CpModel(), _INTEGER_SCALE / terms.max(axis=2).sum(axis=1).max()
    groups = [
        [model.new_bool_var("") for _ in range(terms.shape[2])] for _ in range(terms.shape[1])
    ]
    for group in groups:
        model.add_exactly_one(group)

    def build_sum(coefficients):
        integers = np.floor(coefficients * scale).astype(int).ravel().tolist()
        return cp_model.LinearExpr.weighted_sum([v for group in groups for v in group], integers)

    excess = model.new_int_var(0, _INTEGER_SCALE if costs is None else 0, "")
    for row, bound in zip(terms, bounds, strict=True):
        model.add(build_sum(row) <= excess + math.ceil(bound * scale))
    model.minimize(excess if costs is None else build_sum(costs))
    solver, start = cp_model.CpSolver(), time.process_time()
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 1, timeout
    is_solved = solver.solve(model) == cp_model.OPTIMAL
    return time.process_time() - start, solver.objective_value / scale if is_solved else None


def run_fastest_peer(pools, *problem):
    """Return the name, time and optimum of the faster peer. None as the optimum is a timeout."""
    best = "HiGHS and CP-SAT", TIMEOUT, None
    for pool, name, solve in zip(
        pools, ("HiGHS", "CP-SAT"), (solve_with_highs, solve_with_cp_sat), strict=True
    ):
        seconds, value = pool.apply(solve, (*problem, best[1]))
        if value is not None and seconds < best[1]:
            best = name, seconds, value
        elif best[2] is None:  # The solvers stop by the wall clock, so the bound is the CPU time.
            best = best[0], min(best[1], seconds), None
    return best


def describe_answer(actual, expected):
    """A peer may be wrong, because its tolerances accept rules that violate a bound slightly."""
    if actual is None:
        return {"Its optimum": "none"}
    return {"Its optimum": "agrees" if math.isclose(actual, expected, rel_tol=1e-6) else "differs"}


def measure_case(pools, family, shape, seed):
    name, _, likelihood, loss = problems.make_case(family, shape, seed)
    terms = np.array(likelihood, dtype=float)[:, :, None] * np.array(loss, dtype=float)[:, None]

    def solve(question, *arguments):
        return question(fd.Problem(fd.Model(likelihood), loss), *arguments, among="nonrandomized")

    seconds, result = measure_time(lambda: solve(fd.minimax))
    peer, peer_seconds, value = run_fastest_peer(pools, terms, np.zeros(shape[0]), None)
    columns = describe_answer(value, float(result.value))
    group = "Non-randomised minimax"
    yield Measurement(group, name, seconds, peer, peer_seconds, value is None, columns)

    rule = list(result.rule)
    seconds, verdict = measure_time(lambda: solve(fd.admissibility, rule))
    risks = terms[:, np.arange(len(rule)), rule].sum(axis=1)
    peer, peer_seconds, value = run_fastest_peer(pools, terms, risks, terms.sum(axis=0).ravel())
    assert verdict, name
    columns = describe_answer(value, risks.sum())
    group = "Non-randomised admissibility"
    yield Measurement(group, name, seconds, peer, peer_seconds, value is None, columns)


def run_benchmarks(seed):
    context = multiprocessing.get_context("spawn")
    with context.Pool(1) as highs_pool, context.Pool(1) as cp_sat_pool:
        for family, shape in CASES:
            yield from measure_case((highs_pool, cp_sat_pool), family, shape, seed)
