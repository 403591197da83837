"""The time to verify a certificate, compared with the time to solve and write it."""

import random
from functools import partial

import finitedecision as fd
from tests.benchmarks import problems
from tests.benchmarks.timing import Measurement, format_duration, measure_time
from tests.oracles.experiments import make_stochastic_matrix, multiply_matrices

CASES = [("binomial", (61, 61, 61)), ("dense", (60, 500, 20)), ("wide", (6, 10_000, 6))]


def measure_verification(case, solve):
    solve_seconds, certificate = measure_time(lambda: solve().certificate(), time_budget=0.2)
    seconds, verification = measure_time(lambda: fd.verify(certificate), time_budget=0.2)
    assert verification, verification
    return Measurement(
        "Checking a certificate",
        case,
        seconds,
        extra_columns={"Finding and writing it": format_duration(solve_seconds)},
    )


def call_solver(solver, likelihood, loss, *arguments):
    return solver(fd.Problem(fd.Model(likelihood), loss), *arguments)


def run_benchmarks(seed):
    for family, shape in CASES:
        name, rng, *tables = problems.make_case(family, shape, seed)
        prior = problems.draw_prior(shape[0], rng, 6)
        bayes_rule = list(call_solver(fd.bayes_rules, *tables, prior).rule)
        random_rule = [rng.randrange(shape[2]) for _ in bayes_rule]
        solvers = {
            "Bayes rules": (fd.bayes_rules, prior),
            "minimax": (fd.minimax,),
            "admissibility of a Bayes rule": (fd.admissibility, bayes_rule),
            "admissibility of a random rule": (fd.admissibility, random_rule),
            "priors that support a random rule": (fd.supporting_priors, random_rule),
            "Bayes path": (fd.bayes_path, prior, "uniform"),
            "value of information": (fd.value_of_information, prior),
            "absolute continuity": (fd.absolute_continuity, prior),
            "almost sure equality": (fd.equal_almost_surely, bayes_rule, bayes_rule),
            "minimal sufficiency": (fd.minimal_sufficient,),
            "completeness": (fd.is_complete,),
            "unbiased estimators": (fd.unbiased_estimators, prior),
        }
        for description, (solver, *arguments) in solvers.items():
            yield measure_verification(
                f"{name}, {description}", partial(call_solver, solver, *tables, *arguments)
            )
    for shape in (3, 20, 4), (6, 4, 3):
        name, _, *tables = problems.make_case("dense", shape, seed)
        yield measure_verification(f"{name}, risk set", partial(call_solver, fd.risk_set, *tables))
    name, _, *tables = problems.make_case("dense", (5, 60, 6), seed)
    rule = list(call_solver(fd.bayes_rules, *tables, "uniform").rule)
    solve = partial(call_solver, fd.supporting_priors, *tables, rule)
    yield measure_verification(f"{name}, vertices of the supporting priors", solve)
    problem = partial(fd.Problem, loss=fd.zero_one())
    yield measure_verification(
        "Bin(500) on 21 points, rebuilt, Bayes rules",
        lambda: fd.bayes_rules(problem(fd.binomial(500, fd.grid(0, 1, 21))), "uniform"),
    )
    rng = random.Random(seed)
    pair = [make_stochastic_matrix(rng, 10, 15, 100) for _ in range(2)]
    case = "Deficiency, 10 parameters, 15 and 15 outcomes"
    yield measure_verification(case, lambda: fd.deficiency(*map(fd.Model, pair)))
    rng = random.Random(seed)
    a, unrelated = (
        make_stochastic_matrix(rng, 30, 50, 100),
        make_stochastic_matrix(rng, 30, 30, 100),
    )
    for description, b in (
        ("garbled", multiply_matrices(a, make_stochastic_matrix(rng, 50, 30, 100))),
        ("unrelated", unrelated),
    ):
        case = f"Blackwell, 30 parameters, 50 and 30 outcomes, {description}"
        yield measure_verification(case, lambda b=b: fd.blackwell(fd.Model(a), fd.Model(b)))
