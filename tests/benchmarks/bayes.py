"""The Bayes risk and all Bayes rules, against qif, which gives only the risk, and NumPy."""

import math
from functools import partial

import numpy as np
import qif

import finitedecision as fd
from tests.benchmarks import problems
from tests.benchmarks.timing import Measurement, measure_time

CASES = [
    ("dense", (100, 1000, 100)),
    ("dense", (60, 300, 60)),
    ("wide", (10, 8000, 30)),
    ("binomial", (81, 121, 81)),
    ("binomial", (201, 201, 201)),
    ("ties", (40, 2000, 40)),
]


def solve_bayes_rules(likelihood, loss, prior):
    bayes = fd.bayes_rules(fd.Problem(fd.Model(likelihood), loss), prior)
    return bayes.risk, bayes.count, bayes.unique, bayes.rule


def solve_in_floats(likelihood, loss, prior):
    """Return the Bayes risk and one Bayes rule, from one matrix product in floats."""
    weighted_loss = np.array(prior, float)[:, None] * np.array(loss, float)
    joint_risks = np.array(likelihood, float).T @ weighted_loss
    return joint_risks.min(axis=1).sum(), joint_risks.argmin(axis=1)


def list_continuous_cases():
    arms = fd.product(fd.binomial(100), fd.binomial(100), shared_parameter=False)
    order = fd.Problem(arms, lambda theta, a: (theta[1] > theta[0]) != a, [0, 1])
    jeffreys = fd.Beta("1/2", "1/2")
    return {
        "two arms of 100, treatment choice": (
            fd.Problem(arms, utility=lambda theta, a: theta[a], actions=[0, 1]),
            "uniform",
        ),
        "two arms of 100, which is greater": (order, "uniform"),
        "the same, Jeffreys priors": (order, (jeffreys, jeffreys)),
        "Bin(100), absolute error": (fd.Problem(fd.binomial(100), fd.absolute_error()), "uniform"),
    }


def run_benchmarks(seed):
    for name, case in list_continuous_cases().items():
        seconds, _ = measure_time(lambda case=case: float(fd.bayes_rules(*case).risk))
        yield Measurement("Bayes rules on a continuous Θ", name, seconds)
    for family, shape in CASES:
        name, rng, likelihood, loss = problems.make_case(family, shape, seed)
        prior = problems.draw_prior(shape[0], rng, skew=0 if family == "ties" else 2)
        seconds, (risk, *_) = measure_time(partial(solve_bayes_rules, likelihood, loss, prior))
        arrays = np.array(loss).T.copy(), np.array(prior), np.array(likelihood)
        peer_seconds, peer_risk = measure_time(partial(qif.measure.l_risk.posterior, *arrays), 1)
        assert risk == peer_risk, name
        yield Measurement("Bayes rules, exact peer", name, seconds, "qif", peer_seconds)
        numpy_seconds, (float_risk, _) = measure_time(
            partial(solve_in_floats, likelihood, loss, prior)
        )
        assert math.isclose(float_risk, risk), name
        yield Measurement("Bayes rules", name, seconds, "NumPy", numpy_seconds)
