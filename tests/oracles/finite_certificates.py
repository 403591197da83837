"""Refutation of finite claims about bounds and searches, by enumerating non-randomised rules."""

from fractions import Fraction
from itertools import product
from math import inf

from scipy.optimize import linprog

from tests.oracles.certificates import (
    BruteForceProblem,
    compute_dot,
    compute_payoffs,
    is_dominating,
    is_true_claim,
    list_vertices,
    parse_numbers,
)


def has_feasible_mixture(rows, bounds, among):
    """Return whether a row, or for "all" a mixture of rows, is within `bounds` (by a margin)."""
    rows = [row for row in rows if max(row, default=0) < inf]
    if any(all(x <= b for x, b in zip(row, bounds, strict=True)) for row in rows):
        return True
    if among != "all" or not rows:
        return False
    columns, limits = list(zip(*rows, strict=True)), [b - 1e-6 for b in bounds]
    return linprog([0] * len(rows), columns, limits, [[1] * len(rows)], [1]).success


def subtract_epsilon(bound):
    """Return a number just below `bound`, which is large if `bound` is infinite."""
    return 10**9 if bound == inf else bound - Fraction(1, 10**30)


def is_refuted_worst_risk(data, claim, witness):
    problem = BruteForceProblem(data)
    vertices = list_vertices(None, len(problem.thetas))
    offsets = problem.compute_offsets(claim["regret"], vertices)
    value = max(compute_payoffs(problem.compute_risk(claim["rule"]), vertices, offsets))
    return not parse_numbers(claim["lower"]) <= value <= parse_numbers(claim["upper"])


def is_refuted_admissibility(data, claim, witness):
    if "searches" not in witness:
        return not is_true_claim({"problem": data, "claim": claim, "witness": witness})
    problem = BruteForceProblem(data)
    rule_risk = problem.compute_risk(claim["rule"])
    is_dominated = any(is_dominating(risk, rule_risk) for _, risk in problem.list_rules())
    return is_dominated or claim["among"] == "all"


def is_refuted_minimax(data, claim, witness):
    if "undominated" in claim:
        admissibility = claim | {"kind": "admissibility", "admissible": True}
        if is_refuted_admissibility(data, admissibility, witness["undominated"]):
            return True
    if "search" not in witness:
        return not is_true_claim({"problem": data, "claim": claim, "witness": witness})
    problem = BruteForceProblem(data)
    vertices = list_vertices(claim["priors"], len(problem.thetas))
    offsets = problem.compute_offsets(claim["regret"], vertices)
    risks = [problem.compute_risk(claim["rule"]), *(risk for _, risk in problem.list_rules())]
    values = [max(compute_payoffs(risk, vertices, offsets)) for risk in risks]
    return not values[0] == min(values) == parse_numbers(claim["value"])


def is_refuted_minimize_risk(data, claim, witness):
    problem, constraints = BruteForceProblem(data), claim["constraints"]
    bounds = [parse_numbers(c["upper"]) for c in constraints for _ in c["parameters"]]
    others = [(BruteForceProblem(data | {"loss": c["loss"]}), c["parameters"]) for c in constraints]

    def compute_row(rule):
        """Return the constrained risks, and then those of the objective."""
        risk = problem.compute_risk(rule)
        objective = [compute_dot(parse_numbers(claim["prior"]), risk)] if claim["prior"] else risk
        return [*(p.compute_risk(rule)[t] for p, indices in others for t in indices), *objective]

    rows = [compute_row(rule) for rule, _ in problem.list_rules()]
    if claim["rule"] is None:
        return has_feasible_mixture([row[: len(bounds)] for row in rows], bounds, claim["among"])
    value, lower = parse_numbers([claim["value"], claim["lower"]])
    count = len(rows[0]) - len(bounds)
    pairs = zip(compute_row(claim["rule"]), bounds + [value] * count, strict=True)
    return any(x > bound for x, bound in pairs) or has_feasible_mixture(
        rows, bounds + [subtract_epsilon(lower)] * count, claim["among"]
    )


def is_refuted_most_powerful_test(data, claim, witness):
    likelihood, null, alternative = (
        parse_numbers(data["likelihood"]),
        claim["null"],
        claim["alternative"],
    )
    alpha, power, bound = parse_numbers([claim[key] for key in ("alpha", "power", "power_bound")])

    def compute_row(test):
        """Return the sizes, and then the negated powers."""
        sizes = [compute_dot(test, likelihood[t]) for t in null]
        return sizes + [-compute_dot(test, likelihood[t]) for t in alternative]

    def list_bounds(powers):
        return [alpha] * len(null) + [-max(p, alpha if claim["unbiased"] else -1) for p in powers]

    def is_attainable(powers):
        return has_feasible_mixture(rows, list_bounds(powers), claim["among"])

    rows = list(map(compute_row, product([0, 1], repeat=len(data["outcomes"]))))
    row, count = compute_row(parse_numbers(claim["rejection"])), len(alternative)
    if not has_feasible_mixture([row], list_bounds([power] * count), "nonrandomized"):
        return True
    higher_powers = [-subtract_epsilon(x) for x in row[len(null) :]]
    candidates = [[-subtract_epsilon(-bound)] * count]
    if claim["is_ump"]:
        candidates += ([-1] * i + [p] + [-1] * (count - i - 1) for i, p in enumerate(higher_powers))
    return any(map(is_attainable, candidates))


FINITE_REFUTERS = {
    name.removeprefix("is_refuted_"): function
    for name, function in vars().copy().items()
    if name.startswith("is_refuted_")
}
"""The function that returns whether a claim is refuted, by the kind of the claim."""
