"""Brute force and a textbook simplex method in exact arithmetic, independent of the library."""

import itertools
import json
import math
import os
import random
from fractions import Fraction
from typing import NamedTuple

import finitedecision as fd

INF = math.inf
SAMPLE_MULTIPLIER = int(os.environ.get("FINITEDECISION_TEST_EFFORT", "1"))


class SmallProblem(NamedTuple):
    likelihood: list
    loss: list
    generator: random.Random

    @property
    def problem(self):
        return fd.Problem(fd.Model(self.likelihood), self.loss)

    @property
    def parameters(self):
        return range(len(self.loss))

    @property
    def outcomes(self):
        return range(len(self.likelihood[0]))

    @property
    def actions(self):
        return range(len(self.loss[0]))

    def list_rules(self):
        return list(itertools.product(self.actions, repeat=len(self.outcomes)))

    def compute_risk(self, rule):
        return tuple(
            sum(
                p[x] * probability * losses[a]
                for x, entry in enumerate(rule)
                for a, probability in (entry if isinstance(entry, dict) else {entry: 1}).items()
                if p[x] and probability
            )
            for p, losses in zip(self.likelihood, self.loss, strict=True)
        )

    def compute_risks(self):
        return {rule: self.compute_risk(rule) for rule in self.list_rules()}

    def draw_prior(self):
        return draw_distribution(self.generator, len(self.loss))

    def draw_rule(self, mixture_probability=0.3):
        return [
            dict(enumerate(draw_distribution(self.generator, len(self.actions))))
            if self.generator.random() < mixture_probability
            else self.generator.choice(self.actions)
            for _ in self.outcomes
        ]

    def find_support(self, prior=None):
        rows = [p for i, p in enumerate(self.likelihood) if prior is None or prior[i]]
        return [x for x in self.outcomes if any(p[x] for p in rows)]


def draw_distribution(generator, size):
    while not any(weights := [generator.choice([0, 0, 1, 1, 2, 3]) for _ in range(size)]):
        pass
    return [Fraction(weight, sum(weights)) for weight in weights]


def generate_degenerate_problems(
    count, *, infinite=False, max_shape=(4, 3, 3), min_parameter_count=1
):
    """Generate seeded problems with many zeros, ties and duplicate rows."""
    for seed in range(count * SAMPLE_MULTIPLIER):
        generator = random.Random(seed)
        parameter_count, outcome_count, action_count = (
            max(generator.randint(1, k), generator.randint(1, k)) for k in max_shape
        )
        parameter_count = max(parameter_count, min_parameter_count)
        values = generator.choice([[0, 1], [0, 1, 2], [-2, 0, 1, Fraction(5, 2), 4, 7]])
        values = values * 2 + [INF] * (infinite and seed % 2)
        likelihood = [draw_distribution(generator, outcome_count) for _ in range(parameter_count)]
        loss = [
            [generator.choice(values) for _ in range(action_count)] for _ in range(parameter_count)
        ]
        if generator.random() < 0.2:
            likelihood[0], loss[0] = likelihood[-1], generator.choice([loss[0], loss[-1]])
        yield SmallProblem(likelihood, loss, generator)


def compute_weighted_sum(prior, risk):
    return sum(p * r for p, r in zip(prior, risk, strict=True) if p)


def is_dominating(first, second):
    return first != second and all(a <= b for a, b in zip(first, second, strict=True))


def is_certified(result):
    return bool(fd.verify(json.loads(json.dumps(result.certificate()))))


def scale_to_integers(values):
    """Return `values` multiplied by the least common multiple of their denominators."""
    ratios = [(v, 1) if type(v) is int else Fraction(v).as_integer_ratio() for v in values]
    scale = math.lcm(*(denominator for _, denominator in ratios))
    return [int(numerator) * (scale // int(denominator)) for numerator, denominator in ratios]


def solve_linear_program(costs, rows):
    """Minimise costs · x over x ≥ 0 and `rows` (a, "<=" or "=", b); return None if infeasible.

    This is the two-phase method with Bland's rule. A tableau row is an equation in integers: the
    coefficients of x and of the slacks, that of the negated objective, and the right-hand side.
    """
    slacks = [i for i, row in enumerate(rows) if row[1] == "<="]
    column_count, tableau = len(costs) + len(slacks), []
    for i, (terms, _, bound) in enumerate(rows):
        equation = scale_to_integers([*terms, *(int(i == s) for s in slacks), 0, bound])
        tableau.append([-v for v in equation] if bound < 0 else equation)
    basis = list(range(column_count, column_count + len(rows)))  # The artificial variables.
    infeasibility = [-sum(equation[j] for equation in tableau) for j in range(column_count + 2)]
    infeasibility[-2] = 1
    tableau += [scale_to_integers([*costs, *[0] * len(slacks), 1, 0]), infeasibility]

    def apply_pivot(row, column):
        if tableau[row][column] < 0:
            tableau[row] = [-v for v in tableau[row]]
        pivot = tableau[row][column]
        for i, equation in enumerate(tableau):
            if i != row and (factor := equation[column]):
                difference = [
                    pivot * v - factor * w for v, w in zip(equation, tableau[row], strict=True)
                ]
                divisor = math.gcd(*difference) or 1
                tableau[i] = [v // divisor for v in difference]
        basis[row] = column

    def minimize_last_row():
        """Minimise the objective in the last row of `tableau`, and remove that row."""
        while (j := next((j for j in range(column_count) if tableau[-1][j] < 0), None)) is not None:
            ratio_tests = [
                (Fraction(tableau[i][-1], tableau[i][j]), variable, i)
                for i, variable in enumerate(basis)
                if tableau[i][j] > 0
            ]
            if not ratio_tests:
                return -INF
            apply_pivot(min(ratio_tests)[2], j)
        *_, scale, negated_value = tableau.pop()
        return Fraction(-negated_value, scale)

    if minimize_last_row():
        return None
    for i in range(len(rows)):
        if basis[i] >= column_count and any(tableau[i][:column_count]):
            apply_pivot(i, next(j for j in range(column_count) if tableau[i][j]))
    return minimize_last_row()


def build_mixture_constraints(points, upper_bounds):
    """Constrain a mixture of `points` by the finite entries of `upper_bounds`."""
    rows = [
        ([p[i] for p in points], "<=", bound)
        for i, bound in enumerate(upper_bounds)
        if bound != INF
    ]
    return [*rows, ([1] * len(points), "=", 1)]


def is_admissible(risk, risks):
    """Return whether no mixture of `risks` dominates `risk`."""
    finite = [i for i, value in enumerate(risk) if value != INF]
    competing_risks = [r for r in set(risks) if all(r[i] != INF for i in finite)]
    for other in set(range(len(risk))) - set(finite):
        points = [r for r in competing_risks if r[other] != INF]
        if (
            points
            and solve_linear_program([0] * len(points), build_mixture_constraints(points, risk))
            is not None
        ):
            return False
    sums = [sum(r[i] for i in finite) for r in competing_risks]
    return solve_linear_program(sums, build_mixture_constraints(competing_risks, risk)) == sum(
        risk[i] for i in finite
    )


def compute_game_value(points):
    """Minimise the largest coordinate over the mixtures of `points`."""
    points = [p for p in set(points) if INF not in p]
    if not points:
        return INF
    rows = [([*column, -1, 1], "<=", 0) for column in zip(*points, strict=True)]
    return solve_linear_program(
        [0] * len(points) + [1, -1], [*rows, ([1] * len(points) + [0, 0], "=", 1)]
    )


def is_single_point(functions, rows):
    return all(
        solve_linear_program(f, rows) == -solve_linear_program([-c for c in f], rows)
        for f in functions
    )


def make_unit_vectors(size):
    return [[int(i == j) for j in range(size)] for i in range(size)]
