"""Proved bounds on the worst risk, with model building, and the check of their certificates."""

from fractions import Fraction
from functools import partial

import finitedecision as fd
from tests.benchmarks.timing import Measurement, format_duration, measure_time

TIE = {0: Fraction(1, 2), 1: Fraction(1, 2)}


def make_two_arms(n):
    return fd.product(fd.binomial(n), fd.binomial(n), shared_parameter=False)


def bound_two_arm_regret(n):
    problem = fd.Problem(make_two_arms(n), utility=lambda theta, a: theta[a], actions=[0, 1])
    return fd.compute_worst_risk(
        problem, lambda x: TIE if x[0] == x[1] else int(x[1] > x[0]), regret=True
    )


def bound_two_arm_size(n):
    problem = fd.Problem(make_two_arms(n), lambda theta, a: a * int(theta[0] >= theta[1]), [0, 1])
    return fd.compute_worst_risk(problem, lambda x: int(x[1] - x[0] > n // 6))


def bound_absolute_error(n):
    problem = fd.Problem(fd.binomial(n), fd.absolute_error())
    return fd.compute_worst_risk(problem, lambda x: Fraction(x, n))


def bound_variance_estimate(n):
    problem = fd.Problem(fd.binomial(n), fd.squared_error(lambda theta: theta * (1 - theta)))
    return fd.compute_worst_risk(problem, lambda x: Fraction(x * (n - x), n**2))


CASES = [
    ("regret, two arms of {}", bound_two_arm_regret, (20, 145)),
    ("size on θ₀ ≥ θ₁, two arms of {}", bound_two_arm_size, (50,)),
    ("absolute error, Bin({})", bound_absolute_error, (50,)),
    ("squared error for θ(1 − θ), Bin({})", bound_variance_estimate, (100, 1000)),
]


def run_benchmarks(seed):
    for name, function, sizes in CASES:
        for n in sizes:
            seconds, result = measure_time(partial(function, n))
            check_seconds, verification = measure_time(partial(fd.verify, result.certificate()))
            assert verification, verification.reason
            columns = {"Certificate check": format_duration(check_seconds)}
            yield Measurement("Worst risk", name.format(n), seconds, extra_columns=columns)
