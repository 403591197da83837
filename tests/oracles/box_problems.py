"""Random problems for one or two binomials, with risks and Bayes rules in plain fractions."""

import math
from collections.abc import Callable
from fractions import Fraction as F
from itertools import product
from typing import NamedTuple

import finitedecision as fd

TARGETS = {
    1: [lambda t: t[0]],
    2: [lambda t: t[1] - t[0], lambda t: (t[0] + t[1]) / 2, lambda t: t[0] * t[1]],
}
RULE_CLASSES = ("random", "uniform", "beta", "finite")
NODE_COUNT = 19
"""Quadrature with this many nodes is exact for a likelihood times a Beta density and a loss."""


class BoxProblem(NamedTuple):
    sizes: list
    sides: list
    loss: Callable
    """A function of a tuple of coordinates and an action."""
    target: Callable
    actions: list | None
    problem: fd.Problem

    def compute_probabilities(self, point):
        rows = [
            [math.comb(n, x) * t**x * (1 - t) ** (n - x) for x in range(n + 1)]
            for n, t in zip(self.sizes, point, strict=True)
        ]
        return list(map(math.prod, product(*rows)))

    def compute_risk(self, point, rule):
        mixtures = [entry if isinstance(entry, dict) else {entry: 1} for entry in rule]
        losses = (sum(p * self.loss(point, a) for a, p in mixture.items()) for mixture in mixtures)
        return sum(
            p * loss for p, loss in zip(self.compute_probabilities(point), losses, strict=True)
        )

    def list_grid_points(self, count):
        axes = (
            [low + (high - low) * F(i, count) for i in range(count + 1)] for low, high in self.sides
        )
        return list(product(*axes))

    def compute_target_range(self):
        values = list(map(self.target, self.list_grid_points(1)))
        return min(values), max(values)

    def list_bayes_actions(self, prior):
        """Return the optimal actions by outcome, or None where `prior` does not reach it."""
        weights = [[w * p for p in self.compute_probabilities(point)] for point, w in prior]
        functions = (
            [self.target]
            if self.actions is None
            else [lambda t, a=a: self.loss(t, a) for a in self.actions]
        )
        values = [[function(point) for point, _ in prior] for function in functions]
        action_sets = []
        for column in zip(*weights, strict=True):
            sums = [sum(w * v for w, v in zip(column, row, strict=True)) for row in values]
            if not any(column):
                action_sets.append(None)
            elif self.actions is None:
                action_sets.append([sums[0] / sum(column)])
            else:
                action_sets.append(
                    [a for a, s in zip(self.actions, sums, strict=True) if s == min(sums)]
                )
        return action_sets


def make_box_problem(sizes, sides, target, loss=None, actions=None, kind="squared"):
    """Without `loss`, estimate `target` under squared or absolute error."""
    models = [fd.binomial(n, fd.Interval(*side)) for n, side in zip(sizes, sides, strict=True)]
    model = models[0] if len(models) == 1 else fd.product(*models, shared_parameter=False)

    def convert_argument(function):
        return function if len(models) > 1 else lambda theta, *rest: function((theta,), *rest)

    if loss is not None:
        return BoxProblem(
            sizes, sides, loss, target, actions, fd.Problem(model, convert_argument(loss), actions)
        )
    factory, power = (fd.squared_error, 2) if kind == "squared" else (fd.absolute_error, 1)
    problem = fd.Problem(model, factory(convert_argument(target)))
    return BoxProblem(sizes, sides, lambda t, a: abs(target(t) - a) ** power, target, None, problem)


def sample_side(generator):
    """Sample [0, 1], or an interval whose ends are tenths."""
    ends = (0, 10) if generator.random() < 0.3 else sorted(generator.sample(range(11), 2))
    return tuple(F(end, 10) for end in ends)


def sample_box_problem(generator, dimension, kind, max_size=6, allow_jumps=True):
    """Sample a problem whose `kind` of loss is "squared", "absolute" or "table"."""
    sizes = [generator.randint(1, max_size) for _ in range(dimension)]
    sides, target = [sample_side(generator) for _ in sizes], generator.choice(TARGETS[dimension])
    if kind != "table":
        return make_box_problem(sizes, sides, target, kind=kind)
    values = [target(tuple(map(F, corner))) for corner in product(*sides)]
    low, span = min(values), max(values) - min(values)
    threshold = low + span * F(generator.randint(2, 5), 7)
    choices = [
        (lambda t, a: (target(t) - low - span * F(a + 1, 4)) ** 2, [0, 1, 2]),
        (lambda t, a: a * (threshold - target(t)), [0, 1]),
    ]
    if allow_jumps and target is not TARGETS[2][2]:
        choices.append((lambda t, a: int(a != (target(t) > threshold)), [0, 1]))
    return make_box_problem(sizes, sides, target, *generator.choice(choices))


def compute_quadrature(low, high):
    """Return the nodes and the signed weights of the closed Newton–Cotes formula."""
    nodes, pairs = range(NODE_COUNT), []
    for node in nodes:
        coefficients = [1]
        for other in set(nodes) - {node}:
            coefficients = [
                a - other * b for a, b in zip([0, *coefficients], [*coefficients, 0], strict=True)
            ]
        integral = sum(F(c * nodes[-1] ** k, k + 1) for k, c in enumerate(coefficients))
        weight = integral / math.prod(node - other for other in set(nodes) - {node})
        pairs.append((low + (high - low) * F(node, nodes[-1]), weight))
    return pairs


def sample_prior(generator, case, rule_class):
    """Return points and weights: a finite prior, or a quadrature of independent Beta priors."""
    if rule_class == "finite":
        count = generator.choice([7, 10, 12, 100])
        points = [
            tuple(
                low + (high - low) * F(generator.randint(0, count), count)
                for low, high in case.sides
            )
            for _ in range(generator.randint(1, 5))
        ]
        return [(point, F(generator.randint(1, 9))) for point in points]
    axes = []
    for side in case.sides:
        a, b = (generator.randint(0, 5 * (rule_class == "beta")) for _ in "ab")
        axes.append([(t, w * t**a * (1 - t) ** b) for t, w in compute_quadrature(*side)])
    return [
        (tuple(t for t, _ in pairs), math.prod(w for _, w in pairs)) for pairs in product(*axes)
    ]


def sample_rule(generator, case, rule_class):
    """Sample a random rule, or a Bayes rule. That of a density needs a polynomial loss."""
    low, high = case.compute_target_range()
    choices = case.actions or [low + (high - low) * F(i, 20) for i in range(21)]
    if rule_class != "random":
        action_sets = case.list_bayes_actions(sample_prior(generator, case, rule_class))
        return [generator.choice(actions or choices) for actions in action_sets]
    rule = [generator.choice(choices) for _ in case.problem.outcomes]
    return sorted(rule) if generator.random() < 0.5 else rule
