"""Admissibility, against SoPlex, QSopt_ex and HiGHS, each on the better of two programs.

Each admissible rule is Bayes for a prior of full support. A perturbation makes it inadmissible.
"""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

import finitedecision as fd
from tests.benchmarks import peers, problems
from tests.benchmarks.program_files import format_program
from tests.benchmarks.timing import PEER_TIMEOUT, Measurement, measure_time

CASES = [
    ("dense", (40, 300, 10), 2),
    ("dense", (80, 600, 15), 0),
    ("dense", (60, 400, 15), 12),
    ("wide", (10, 4000, 8), 1),
    ("binomial", (51, 101, 51), 0),
    ("binomial", (51, 101, 51), 6),
    ("binomial", (51, 101, 51), 12),
    ("ties", (40, 1000, 20), 1),
]


def decide_admissibility(likelihood, loss, rule):
    verdict = fd.admissibility(fd.Problem(fd.Model(likelihood), loss), rule)
    return verdict.admissible, verdict.priors, verdict.dominated_by


def format_peer_programs(likelihood, loss, rule):
    """Format the programs for a prior with weights ≥ 1, and for a rule of maximum total slack."""
    parameters, actions = range(len(loss)), range(len(loss[0]))
    differences = {
        (x, a): [p[x] * (row[a] - row[action]) for p, row in zip(likelihood, loss, strict=True)]
        for x, action in enumerate(rule)
        for a in actions
        if a != action
    }
    weights = [f"p{i}" for i in parameters]
    bayes = [(dict(zip(weights, column, strict=True)), ">=", 0) for column in differences.values()]
    dominance_rows = [
        ({f"s{i}": 1, **{f"d{x}_{a}": column[i] for (x, a), column in differences.items()}}, "=", 0)
        for i in parameters
    ]
    dominance_rows += [
        ({f"d{x}_{a}": 1 for a in actions if a != action}, "<=", 1) for x, action in enumerate(rule)
    ]
    return (
        format_program(dict.fromkeys(weights, 1), bayes, at_least_one=weights),
        format_program({f"s{i}": -1 for i in parameters}, dominance_rows),
    )


def run_highs(likelihood, loss, rule, timeout):
    """Return the time and the verdict of HiGHS on the faster of the same programs, in floats."""
    terms = np.array(likelihood, float).T[:, None] * np.array(loss, float).T
    outcome_count, action_count, parameter_count = terms.shape
    differences = terms - terms[np.arange(outcome_count), rule][:, None]
    differences = sparse.csr_array(differences.reshape(-1, parameter_count))
    sums = sparse.kron(sparse.eye_array(outcome_count), np.ones((1, action_count)))
    rows = sparse.vstack([differences.T, sums])
    upper_bounds = np.repeat([0, 1], [parameter_count, outcome_count])
    solve = partial(linprog, options={"time_limit": timeout})
    zeros = np.zeros(differences.shape[0])
    bayes_seconds, bayes = measure_time(
        partial(solve, np.ones(parameter_count), -differences, zeros, bounds=(1, None))
    )
    dominance_seconds, dominance = measure_time(
        partial(solve, differences.sum(axis=1), rows, upper_bounds)
    )
    runs = [(bayes_seconds, bayes.success)] if bayes.status in (0, 2) else []  # 2 is infeasible.
    if dominance.success:
        runs.append((dominance_seconds, dominance.fun > -1e-9))
    return min(runs, default=(timeout, None))


def perturb_until_inadmissible(problem, rule, rng):
    """Change the action index at random outcomes by 1, until `rule` is inadmissible."""
    rule = list(rule)
    while fd.admissibility(problem, rule):
        x = rng.randrange(len(rule) // 4, 3 * len(rule) // 4)
        rule[x] += -1 if rule[x] else 1
    return rule


def generate_cases(family, shape, skew, seed):
    name, rng, likelihood, loss = problems.make_case(family, shape, seed)
    problem = fd.Problem(fd.Model(likelihood), loss)
    bayes = list(fd.bayes_rules(problem, problems.draw_prior(shape[0], rng, skew)).sample(seed))
    for label, rule in (("yes", bayes), ("no", perturb_until_inadmissible(problem, bayes, rng))):
        yield f"{name}, skew 1e-{skew}, {label}", label == "yes", (likelihood, loss, rule)


def run_benchmarks(seed):
    for case in CASES:
        for name, expected, arguments in generate_cases(*case, seed):
            seconds, (admissible, *_) = measure_time(partial(decide_admissibility, *arguments))
            peer, program_index, result = peers.run_fastest_peer(
                format_peer_programs(*arguments), PEER_TIMEOUT, first_index=int(not expected)
            )
            verdict = result.value == 0 if program_index else result.status == "optimal"
            assert admissible == expected and (result.timed_out or verdict == admissible), name
            row = Measurement(
                "Admissibility", name, seconds, peer, result.seconds, result.timed_out
            )
            yield row._replace(group="Admissibility, exact peers")
            highs_seconds, verdict = run_highs(*arguments, PEER_TIMEOUT)
            if highs_seconds < result.seconds:
                columns = {"Its verdict": "agrees" if verdict == admissible else "differs"}
                row = Measurement(
                    "Admissibility", name, seconds, "HiGHS", highs_seconds, False, columns
                )
            yield row
