"""Float mode, against the product's exact mode and against NumPy."""

from functools import partial

import numpy as np

import finitedecision as fd
from tests.benchmarks import problems
from tests.benchmarks.timing import Measurement, format_duration, measure_time

MODE_CASES = [("dense", (60, 500, 20)), ("wide", (7, 3000, 5)), ("binomial", (51, 101, 51))]


def call_solver(solver, likelihood, loss, **mode):
    return solver(fd.Problem(fd.Model(likelihood, **mode), loss))


def compare_with_exact_mode(seed):
    for family, shape in MODE_CASES:
        name, rng, likelihood, loss = problems.make_case(family, shape, seed)
        prior, floats = (
            problems.draw_prior(shape[0], rng, 2),
            (np.array(likelihood, float), np.array(loss, float)),
        )
        rule = list(fd.bayes_rules(fd.Problem(fd.Model(likelihood), loss), prior).rule)
        solvers = {
            "Bayes risk": lambda problem, prior=prior: fd.bayes_rules(problem, prior).risk,
            "admissibility": lambda problem, rule=rule: bool(fd.admissibility(problem, rule)),
            "minimax": lambda problem: fd.minimax(problem).value,
        }
        for title, solver in solvers.items():
            seconds, rounded = measure_time(partial(call_solver, solver, *floats, exact=False))
            exact_seconds, exact = measure_time(partial(call_solver, solver, likelihood, loss))
            assert abs(rounded - exact) <= 1e-8 * exact, name
            columns = {"In exact mode": format_duration(exact_seconds)}
            yield Measurement("Float mode", f"{title}, {name}", seconds, extra_columns=columns)


def compare_with_numpy(seed):
    rng = np.random.default_rng(seed)
    likelihood, prior = rng.dirichlet(np.ones(5000), 500), rng.dirichlet(np.ones(500))
    loss = rng.random((500, 500))
    problem = fd.Problem(fd.Model(likelihood), loss)

    def solve_bayes_rules():
        bayes = fd.bayes_rules(problem, prior)
        return bayes.rule, bayes.risk, bayes.count

    seconds, (rule, *_) = measure_time(solve_bayes_rules)
    peer_seconds, action_indices = measure_time(
        lambda: (likelihood.T @ (prior[:, None] * loss)).argmin(axis=1)
    )
    assert list(rule) == action_indices.tolist()
    yield Measurement(
        "Bayes rules in float mode", "500×5000×500, already built", seconds, "NumPy", peer_seconds
    )


def run_benchmarks(seed):
    yield from compare_with_exact_mode(seed)
    yield from compare_with_numpy(seed)
