"""Minimax on random polynomial models, against a dense scan and a Bayes risk in plain fractions."""

import copy
import math
import random
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

import finitedecision as fd
from tests.oracles.finite import SAMPLE_MULTIPLIER

KINDS = ["table", "regret", "threshold", "squared", "vector", "quantile"]
SCAN_SIZES = {1: 2001, 2: 101, 3: 25}


class RandomProblem:
    """Functions of a tuple θ that work on symbols, on fractions and on arrays of floats."""

    def __init__(self, seed, dimension, kind):
        rng = random.Random(f"{seed} {dimension} {kind}")
        self.kind, self.outcomes = kind, range(rng.randint(2, 4))
        self.sides = [sorted(F(k, 5) for k in rng.sample(range(6), 2)) for _ in range(dimension)]
        degrees = [rng.randint(1, 3 if dimension == 1 else 4 - dimension) for _ in self.sides]
        # Each product of Bernstein polynomials splits its mass among the outcomes.
        self.terms = []
        for counts in product(*(range(n + 1) for n in degrees)):
            weights = [rng.choice([0, 0, 1, 4]) for _ in self.outcomes]
            weights[rng.randrange(len(weights))] += 1
            self.terms.append(
                (list(zip(degrees, counts, strict=True)), [F(w, sum(weights)) for w in weights])
            )
        self.rows = [[rng.choice([-2, -1, 1, 2]) for _ in range(dimension + 2)] for _ in range(3)]
        self.cut = sum(low + 2 * high for low, high in self.sides) / 3 + F(1, 997)

    def compute_probability(self, theta, x):
        return sum(
            self.convert(row[x], theta)
            * math.prod(
                math.comb(n, k) * t**k * (1 - t) ** (n - k)
                for (n, k), t in zip(pairs, theta, strict=True)
            )
            for pairs, row in self.terms
        )

    @staticmethod
    def convert(number, theta):
        return float(number) if isinstance(theta[0], np.ndarray) else number

    def evaluate_row(self, theta, index):
        constant, square, *slopes = self.rows[index]
        return (
            constant
            + square * theta[0] * theta[-1]
            + sum(s * t for s, t in zip(slopes, theta, strict=True))
        )

    def compute_loss(self, theta, action):
        if self.kind in ("table", "regret"):
            return self.evaluate_row(theta, action)
        if self.kind == "threshold":
            is_above = sum(theta) > self.convert(self.cut, theta)
            return (1 + theta[0]) * ((1 - is_above) if action else 2 * is_above)
        actions = action if self.kind == "vector" else [action]
        errors = [
            self.convert(a, theta) - self.evaluate_row(theta, i) for i, a in enumerate(actions)
        ]
        if self.kind == "quantile":
            return (1 + theta[0]) * (2 * abs(errors[0]) + errors[0]) / 4
        return (1 + theta[0]) * sum(error**2 for error in errors)

    def compute_offset(self, theta):
        if self.kind != "regret":
            return 0
        return np.min([self.compute_loss(theta, action) for action in range(3)], axis=0)

    def build_problem(self):
        def adapt(function):
            return lambda t, *rest: function(t if isinstance(t, tuple) else (t,), *rest)

        space = fd.Box(*self.sides) if len(self.sides) > 1 else fd.Interval(*self.sides[0])
        model = fd.Model(adapt(self.compute_probability), space, self.outcomes)
        if self.kind in ("table", "regret", "threshold"):
            actions = range(2 if self.kind == "threshold" else 3)
            return fd.Problem(model, adapt(self.compute_loss), actions=actions)
        target, weight = adapt(lambda t: self.evaluate_row(t, 0)), adapt(lambda t: 1 + t[0])
        if self.kind == "quantile":
            return fd.Problem(model, fd.quantile_loss("1/4", target, weight))
        if self.kind == "vector":
            target = adapt(lambda t: (self.evaluate_row(t, 0), self.evaluate_row(t, 1)))
        return fd.Problem(model, fd.squared_error(target, weight))

    def scan_payoffs(self, rule):
        axes = [np.linspace(*map(float, side), SCAN_SIZES[len(self.sides)]) for side in self.sides]
        theta = tuple(np.meshgrid(*axes))
        risks = sum(
            self.compute_probability(theta, x)
            * sum(float(p) * self.compute_loss(theta, a) for a, p in rule.distribution(x).items())
            for x in self.outcomes
        )
        return risks - self.compute_offset(theta)

    def list_candidate_actions(self, masses):
        """Return actions among which one minimises the loss summed with `masses`."""
        if self.kind in ("table", "regret", "threshold"):
            return range(2 if self.kind == "threshold" else 3)
        if self.kind == "quantile":
            return [self.evaluate_row(theta, 0) for theta in masses]
        total = sum(mass * (1 + t[0]) for t, mass in masses.items()) or 1
        means = tuple(
            sum(mass * (1 + t[0]) * self.evaluate_row(t, i) for t, mass in masses.items()) / total
            for i in range(2)
        )
        return [means if self.kind == "vector" else means[0]]

    def compute_bayes_payoff(self, prior):
        atoms = {t if isinstance(t, tuple) else (t,): weight for t, weight in prior.items()}
        assert sum(atoms.values()) == 1 and min(atoms.values()) > 0
        assert all(
            a <= x <= b for theta in atoms for x, (a, b) in zip(theta, self.sides, strict=True)
        )
        payoff = -sum(weight * self.compute_offset(theta) for theta, weight in atoms.items())
        for x in self.outcomes:
            masses = {t: weight * self.compute_probability(t, x) for t, weight in atoms.items()}
            payoff += min(
                sum(mass * self.compute_loss(theta, action) for theta, mass in masses.items())
                for action in self.list_candidate_actions(masses)
            )
        return payoff


@pytest.mark.parametrize("seed", range(SAMPLE_MULTIPLIER))
@pytest.mark.parametrize("dimension", [1, 2, 3])
@pytest.mark.parametrize("kind", KINDS)
def test_bounds_hold_and_cannot_be_tightened(seed, dimension, kind):
    oracle = RandomProblem(seed, dimension, kind)
    result = fd.minimax(oracle.build_problem(), regret=kind == "regret")
    gap = F(1, 10**12 if dimension == 1 else 10**9)
    assert result.value - result.lower <= gap * abs(result.value)
    assert oracle.scan_payoffs(result.rule).max() <= result.value + 1e-13
    bayes_payoff = oracle.compute_bayes_payoff(result.prior)
    assert isinstance(bayes_payoff, (F, int)) and result.lower <= bayes_payoff <= result.value
    certificate = result.certificate()
    assert fd.verify(certificate)
    epsilon = F(1, 10**30)
    for key, false_bound in ("value", result.lower - epsilon), ("lower", bayes_payoff + epsilon):
        tightened = copy.deepcopy(certificate)
        tightened["claim"][key] = str(false_bound)
        verification = fd.verify(tightened)
        assert not verification and not verification.past_limit
