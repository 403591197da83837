"""Problems on a polytope, each with its likelihood and its loss as plain functions of fractions."""

import math
from fractions import Fraction as F
from functools import cache
from itertools import product
from typing import NamedTuple

import finitedecision as fd

HALF = F(1, 2)
QUARTERS = [F(k, 4) for k in range(5)]


class Example(NamedTuple):
    problem: fd.Problem
    likelihood: object
    loss: object
    actions: list
    """Actions for random rules. They include a best one at each of `thetas`."""
    thetas: list

    def make_rule(self, generator):
        pairs = (generator.sample(self.actions, 2) for _ in self.problem.outcomes)
        return [generator.choice([a, {a: F(1, 3), b: F(2, 3)}]) for a, b in pairs]

    def compute_risk(self, theta, rule, regret=False):
        risk = sum(
            self.likelihood(theta, x) * mass * self.loss(theta, action)
            for x, entry in zip(self.problem.outcomes, rule, strict=True)
            for action, mass in (entry if isinstance(entry, dict) else {entry: 1}).items()
        )
        return risk - min(self.loss(theta, a) for a in self.actions) if regret else risk


def compute_binomial(t, x):
    return math.comb(2, x) * t**x * (1 - t) ** (2 - x)


def compute_two_arms(t, x):
    return compute_binomial(t[0], x[0]) * (t[1] if x[1] else 1 - t[1])


def compute_ratio(t, x):
    return [(2 * t - 1) ** 2, F(1, 9), t / 9][x] / ((2 * t - 1) ** 2 + F(1, 9) + t / 9)


def compute_trinomial(t, x):
    return t[x.index(1)]


def compute_distance(t, a):
    return sum((u - v) ** 2 for u, v in zip(t, a, strict=True))


def compute_step_weight(t):
    return (2 * t - 1) ** 2 if t < F(3, 4) else 1 / (2 - t)


@cache
def make_examples():
    binomial, twelfths = fd.binomial(2), [F(k, 12) for k in range(13)]
    arms = fd.product(binomial, fd.binomial(1), shared_parameter=False)
    square = list(product(QUARTERS, repeat=2))
    simplex = [(p, q, 1 - p - q) for p, q in square if p + q <= 1]
    interval = binomial, compute_binomial, twelfths
    ratio = fd.Model(compute_ratio, fd.Interval(0, 1), [0, 1, 2]), compute_ratio, twelfths
    box, trinomial = (arms, compute_two_arms, square), fd.multinomial(1, categories=3)

    def make(family, loss, actions, definition=None, action_set=None):
        model, likelihood, thetas = family
        problem = fd.Problem(
            model, definition or loss, action_set if definition else action_set or actions
        )
        return Example(problem, likelihood, loss, actions, thetas)

    middle = fd.Interval("1/4", "3/4")
    return {
        "test": make(interval, lambda t, a: int(a != (t > HALF)) + 2 * (t == HALF), [0, 1]),
        "rational table": make(ratio, lambda t, a: abs(t - a) / (1 + t + a), [0, HALF, 1]),
        "arms": make(box, lambda t, a: max(t) - t[a] + (t[0] == t[1]) * a, [0, 1]),
        "weighted": make(
            interval,
            lambda t, a: compute_step_weight(t) * (t / (1 + t) - a) ** 2,
            [t / (1 + t) for t in twelfths],
            fd.squared_error(lambda t: t / (1 + t), compute_step_weight),
        ),
        "clipped": make(interval, lambda t, a: (t - a) ** 2, twelfths[3:10], None, middle),
        "clipped quantile": make(
            ratio, lambda t, a: (1 + t) * max(t - a, 3 * (a - t)), twelfths[3:10], None, middle
        ),
        "finite absolute": make(
            box,
            lambda t, a: abs(t[1] - t[0] - a),
            [-HALF, 0, 1],
            fd.absolute_error(lambda t: t[1] - t[0]),
            [-HALF, 0, 1],
        ),
        "simplex": make(
            (trinomial, compute_trinomial, simplex), compute_distance, simplex, fd.squared_error()
        ),
        "finite vectors": make(box, compute_distance, square[::9], fd.squared_error(), square[::9]),
    }
