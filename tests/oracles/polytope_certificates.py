"""Refutation of claims on a polytope, by exact evaluation of the JSON problem at grid points."""

import math
from fractions import Fraction as F
from functools import partial
from itertools import product

GRID = [F(k, 12) for k in (0, 1, 3, 4, 6, 8, 9, 11, 12)]


def evaluate_polynomial(terms, point):
    return sum((F(c) * math.prod(map(pow, point, exponents)) for exponents, c in terms), F(0))


def is_in_cell(cell, point):
    for coefficients, constant, relation in cell:
        value = F(constant) + sum(F(c) * x for c, x in zip(coefficients, point, strict=True))
        if value < 0 or (value == 0 and relation == ">"):
            return False
    return True


def is_in_interval(interval, x):
    low, high, closed = interval
    is_above = low is None or x > F(low) or (x == F(low) and closed in ("both", "left"))
    return is_above and (
        high is None or x < F(high) or (x == F(high) and closed in ("both", "right"))
    )


def parse_point(data):
    return tuple(map(F, data if isinstance(data, list) else [data]))


class GridProblem:
    """A problem with the key "space". A method raises ZeroDivisionError at a pole."""

    def __init__(self, data):
        self.data, self.loss = data, data.get("loss", {})
        dimension = len(data["space"][0][0])
        points = product(GRID if dimension < 3 else GRID[::4], repeat=dimension)
        self.points = [point for point in points if is_in_cell(data["space"], point)]

    def compute_probabilities(self, point):
        rows = []
        for factor in self.data["likelihood"]:
            size = factor.get("dimension", 1)
            part, point = point[:size], point[size:]
            if factor["kind"] == "binomial":
                n, (t,) = factor["n"], part
                rows.append([math.comb(n, x) * t**x * (1 - t) ** (n - x) for x in range(n + 1)])
            else:
                total = evaluate_polynomial(factor["denominator"], part)
                rows.append([evaluate_polynomial(p, part) / total for p in factor["numerators"]])
        return list(map(math.prod, product(*rows)))

    def evaluate_piece(self, point):
        """Return the losses or the target, and the weight."""
        (piece,) = (p for p in self.loss["pieces"] if is_in_cell(p["cell"], point))
        total = evaluate_polynomial(piece["denominator"], point)
        if self.loss["kind"] == "table":
            return [evaluate_polynomial(p, point) / total for p in piece["numerators"]], 1
        p, q = (evaluate_polynomial(piece[key], point) for key in ("weight", "weight_denominator"))
        return [evaluate_polynomial(g, point) / total for g in piece["targets"]], p / q

    def compute_loss(self, point, action):
        (values, weight), kind = self.evaluate_piece(point), self.loss["kind"]
        if kind == "table":
            return values[action]
        estimate = self.loss["action_values"][action] if "actions" in self.data else action
        errors = [a - g for a, g in zip(parse_point(estimate), values, strict=True)]
        if kind == "quantile":
            return weight * errors[0] * ((errors[0] > 0) - F(self.loss["q"]))
        return weight * sum(e * e if kind == "squared" else abs(e) for e in errors)

    def list_candidate_actions(self, targets):
        """Return every action of a finite set, or else the closest real one to each target."""
        if "actions" in self.data:
            return range(len(self.data["actions"]))
        low, high, _ = self.loss.get("action_bounds", [None] * 3)
        low, high = -math.inf if low is None else F(low), math.inf if high is None else F(high)
        return [[min(max(g, low), high) for g in target] for target in targets]

    def compute_min_loss(self, point):
        actions = self.list_candidate_actions([self.evaluate_piece(point)[0]])
        return min(self.compute_loss(point, action) for action in actions)

    def compute_risk(self, point, rule, regret=False):
        risk = -self.compute_min_loss(point) if regret else 0
        for entry, p in zip(rule, self.compute_probabilities(point), strict=True):
            is_mixed = isinstance(entry, list) and isinstance(entry[0], list)
            pairs = entry if is_mixed else [(entry, 1)]
            risk += p * sum(F(q) * self.compute_loss(point, action) for action, q in pairs)
        return risk

    def compute_bayes_risk(self, atoms):
        """Return the least Bayes risk of pairs (point, mass). A mean or a target is optimal."""
        points, risk = [point for point, _ in atoms], 0
        targets, weights = zip(*map(self.evaluate_piece, points), strict=True)
        rows = [[mass * p for p in self.compute_probabilities(point)] for point, mass in atoms]
        for masses in zip(*rows, strict=True):
            products = [m * w for m, w in zip(masses, weights, strict=True)]
            axes = zip(*targets, strict=True)
            mean = [math.sumprod(products, axis) / (sum(products) or 1) for axis in axes]
            risk += min(
                math.sumprod(masses, [self.compute_loss(point, action) for point in points])
                for action in self.list_candidate_actions([mean, *targets])
            )
        return risk

    def evaluate_on_grid(self, function, extra_points=()):
        """Return the values of `function` at the points of Θ that are not poles."""
        values = []
        for point in [
            *self.points,
            *(p for p in extra_points if is_in_cell(self.data["space"], p)),
        ]:
            try:
                values.append(function(point))
            except ZeroDivisionError:
                continue
        return values


def is_refuted_worst_risk(problem, claim, witness):
    center = parse_point(witness["argmax"])
    offsets = product([F(k, 10**30) for k in (-2, -1, 0, 1, 2)], repeat=len(center))
    neighbors = [tuple(map(sum, zip(center, offset, strict=True))) for offset in offsets]
    risks = problem.evaluate_on_grid(
        lambda point: problem.compute_risk(point, claim["rule"], claim["regret"]), neighbors
    )
    lower = 10**15 if claim["lower"] == "inf" else F(claim["lower"]) - F(1, 10**15)
    return max(risks) < lower or (claim["upper"] != "inf" and max(risks) > F(claim["upper"]))


def is_refuted_minimax(problem, claim, witness):
    regret = claim["regret"]
    risks = problem.evaluate_on_grid(lambda t: problem.compute_risk(t, claim["rule"], regret))
    if any(risk > F(claim["value"]) for risk in risks):
        return True
    if witness["prior"] == "uniform":
        return F(claim["lower"]) > F(claim["value"])
    atoms = [(parse_point(point), F(mass)) for point, mass in witness["prior"]]
    offset = sum(mass * problem.compute_min_loss(point) for point, mass in atoms) if regret else 0
    return problem.compute_bayes_risk(atoms) - offset < F(claim["lower"])


def find_relation(problem, a, b, witness):
    points = [
        parse_point(side["point"])
        for side in (witness["better"], witness["worse"])
        if "point" in side
    ]
    differences = problem.evaluate_on_grid(
        lambda point: problem.compute_risk(point, a) - problem.compute_risk(point, b), points
    )
    is_better, is_worse = any(d < 0 for d in differences), any(d > 0 for d in differences)
    return [["equal", "dominated"], ["dominates", "incomparable"]][is_better][is_worse]


def is_refuted_dominance(problem, claim, witness):
    return find_relation(problem, claim["a"], claim["b"], witness) != claim["relation"]


def is_refuted_admissibility(problem, claim, witness):
    """A grid cannot refute a positive verdict, since a rule may be optimal between its points."""
    if claim["admissible"]:
        return False
    return find_relation(problem, witness["dominated_by"], claim["rule"], witness) != "dominates"


def is_refuted_bayes(problem, claim, witness):
    """Only priors on finitely many points are evaluated."""
    atoms = []
    for component in claim["prior"]:
        if any(kernel["kind"] != "point" for kernel in component["kernels"]):
            return False
        point = tuple(F(kernel["value"]) for kernel in component["kernels"])
        mass = F(component["weight"]) * evaluate_polynomial(component["polynomial"], point)
        atoms.append((point, mass))
    lower, upper = map(F, claim["risk"])
    return sum(m for _, m in atoms) != 1 or not lower <= problem.compute_bayes_risk(atoms) <= upper


def is_refuted_coverage(problem, claim, witness):
    def compute_coverage(point, key="sets"):
        pairs = zip(problem.compute_probabilities(point), problem.data[key], strict=True)
        return sum(p for p, union in pairs if any(is_in_interval(i, point[0]) for i in union))

    neighbors = [(F(witness["point"]) + F(k, 10**30),) for k in (-1, 0, 1)]
    key = "supersets" if "supersets" in problem.data else "sets"
    lower = min(problem.evaluate_on_grid(compute_coverage, neighbors))
    upper = min(problem.evaluate_on_grid(lambda point: compute_coverage(point, key), neighbors))
    return lower < F(claim["lower"]) or upper > F(claim["upper"]) + F(1, 10**15)


def is_refuted_most_powerful_test(problem, claim, witness):
    """Only the level and the least power are evaluated, and not the bound on other tests."""

    def list_powers(cells):
        points = (t for t in problem.points if any(is_in_cell(cell, t) for cell in cells))
        return [
            math.sumprod(map(F, claim["rejection"]), problem.compute_probabilities(t))
            for t in points
        ]

    alpha, power = F(claim["alpha"]), F(claim["power"])
    lower = max(power, alpha) if claim["unbiased"] else power
    has_level = all(size <= alpha for size in list_powers(claim["null"]))
    return not has_level or any(p < lower for p in list_powers(claim["alternative"]))


def is_refuted_minimize_risk(problem, claim, witness):
    """Only the feasibility of the rule is evaluated."""
    for constraint in claim["constraints"] if claim["rule"] else ():
        for cell in constraint["parameters"]:
            other = GridProblem(problem.data | {"space": cell, "loss": constraint["loss"]})
            risks = other.evaluate_on_grid(partial(other.compute_risk, rule=claim["rule"]))
            if any(risk > F(constraint["upper"]) for risk in risks):
                return True
    return False


POLYTOPE_REFUTERS = {
    name.removeprefix("is_refuted_"): function
    for name, function in vars().copy().items()
    if name.startswith("is_refuted_")
}
"""The function that returns whether a claim is refuted, by the kind of the claim."""
