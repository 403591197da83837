"""Decide claims about experiments, statistics and sets of priors from their definitions.

No witness is read, and all arithmetic is on plain Fractions.
"""

from fractions import Fraction
from itertools import combinations, product
from math import inf

from tests.oracles.certificates import (
    BruteForceProblem,
    compute_dot,
    mix_priors,
    parse_distribution,
    parse_numbers,
)
from tests.oracles.experiments import compute_null_space, find_nonzero_columns
from tests.oracles.finite import solve_linear_program
from tests.oracles.polytopes import is_extreme_point


def parse_likelihood(data):
    return [parse_distribution(row, len(data["outcomes"])) for row in data["likelihood"]]


def is_solvable(rows, rhs):
    null_space = compute_null_space([[*row, b] for row, b in zip(rows, rhs, strict=True)])
    return any(vector[-1] for vector in null_space)


def is_true_deficiency(data, claim):
    """The variables are the kernel, the positive parts of a·K − b, and their largest row sum."""
    a, b = parse_likelihood(data["a"]), parse_likelihood(data["b"])
    ts, xs, ys = range(len(a)), range(len(a[0])), range(len(b[0]))
    names = [*product("K", xs, ys), *product("E", ts, ys), "value"]

    def build_row(terms):
        return [terms.get(name, 0) for name in names]

    rows = [(build_row({("K", x, y): 1 for y in ys}), "=", 1) for x in xs]
    for t in ts:
        rows.append((build_row({("E", t, y): 1 for y in ys} | {"value": -1}), "<=", 0))
        for y in ys:
            terms = {("K", x, y): a[t][x] for x in xs} | {("E", t, y): -1}
            rows.append((build_row(terms), "<=", b[t][y]))
    return solve_linear_program(build_row({"value": 1}), rows) == Fraction(claim["value"])


def find_support(data, prior):
    rows = parse_likelihood(data)
    if prior is not None:
        rows = [mix_priors(parse_distribution(prior, len(rows)), rows)]
    return find_nonzero_columns(rows)


def is_true_absolute_continuity(data, claim):
    outcomes = set(find_support(data, None)) - set(find_support(data, claim["prior"]))
    return sorted(outcomes) == claim["null_outcomes"]


def is_true_agreement(data, claim):
    def list_probabilities(entry):
        pairs = entry if isinstance(entry, list) else [[entry, "1"]]
        return [sum(Fraction(p) for b, p in pairs if a == b) for a in range(len(claim["actions"]))]

    a, b = (list(map(list_probabilities, claim[key])) for key in "ab")
    return claim["equal"] == all(a[x] == b[x] for x in find_support(data, claim["prior"]))


def list_blocks(data, statistic):
    support = find_support(data, None)
    values = sorted({statistic[x] for x in support})
    return [[x for x in support if statistic[x] == value] for value in values]


def is_true_sufficiency(data, claim):
    rows, blocks = parse_likelihood(data), list_blocks(data, claim["statistic"])

    def has_one_conditional_distribution(block):
        masses = [[row[x] for x in block] for row in rows]
        return len({tuple(p / sum(m) for p in m) for m in masses if any(m)}) == 1

    is_sufficient = all(map(has_one_conditional_distribution, blocks))
    unions = (first + second for first, second in combinations(blocks, 2))
    is_minimal = is_sufficient and not any(map(has_one_conditional_distribution, unions))
    return (claim["sufficient"], claim["minimal"]) == (is_sufficient, is_minimal)


def is_true_completeness(data, claim):
    blocks = list_blocks(data, claim["statistic"])
    rows = [[sum(row[x] for x in block) for block in blocks] for row in parse_likelihood(data)]
    return claim["complete"] == (not compute_null_space(rows))


def is_true_unbiased(data, claim):
    """A UMVU estimator is unbiased, and uncorrelated with every unbiased estimator of 0."""
    support, target = find_support(data, None), parse_numbers(claim["target"])
    rows = [[row[x] for x in support] for row in parse_likelihood(data)]
    if claim["estimator"] is None:
        return not is_solvable(rows, target)
    estimator, basis = [Fraction(claim["estimator"][x]) for x in support], compute_null_space(rows)
    covariances = [[p * u for p, u in zip(row, v, strict=True)] for row in rows for v in basis]
    if [compute_dot(row, estimator) for row in rows] != target or len(basis) != claim["dimension"]:
        return False
    if claim["umvu"]:
        return not any(compute_dot(row, estimator) for row in covariances)
    return not is_solvable(rows + covariances, target + [0] * len(covariances))


def is_true_information(data, claim):
    count = len(data["parameters"])
    prior = parse_distribution(claim["prior"], count)
    no_data = {"outcomes": [""], "likelihood": [["1"]] * count}
    identity = [[str(int(s == t)) for s in range(count)] for t in range(count)]
    models = no_data, {}, {"outcomes": [""] * count, "likelihood": identity}
    risks = [BruteForceProblem(data | model).compute_bayes_risk(prior) for model in models]
    gains = [None if risk == inf else risks[0] - risk for risk in risks[1:]]
    keys = "prior_risk", "bayes_risk", "perfect_risk", "sample", "perfect"
    return [claim[key] and parse_numbers(claim[key]) for key in keys] == risks + gains


def is_true_bayes_path(data, claim):
    start, end = parse_numbers([claim["start"], claim["end"]])
    risks = [risk for _, risk in BruteForceProblem(data).list_rules()]
    lines = {(compute_dot(start, risk), compute_dot(end, risk)) for risk in risks}
    lines, breakpoints = [line for line in lines if max(line) < inf], set()
    for (s, e), (other_s, other_e) in combinations(lines, 2):
        if (s - other_s) * (e - other_e) < 0:
            t = (s - other_s) / (s - other_s - e + other_e)
            if s + t * (e - s) == min(u + t * (v - u) for u, v in lines):
                breakpoints.add(t)
    return sorted(breakpoints) == parse_numbers(claim["breakpoints"])


def is_true_supporting_priors(data, claim):
    problem = BruteForceProblem(data)
    risk, count = problem.compute_risk(claim["rule"]), len(problem.thetas)

    def is_supporting(prior):
        return min(prior) >= 0 and compute_dot(prior, risk) == problem.compute_bayes_risk(prior)

    prior = claim["prior"] and parse_distribution(claim["prior"], count)
    if prior and not (is_supporting(prior) and all(prior) == claim["full_support"]):
        return False
    if claim["full_support"] and claim["vertices"] is None:
        return True
    normals = {tuple(int(s == t) for s in range(count)) for t in range(count)}
    for x, mixture in enumerate(problem.parse_mixtures(claim["rule"])):
        for (a, _), b in product(mixture, problem.actions):
            if problem.kind == "squared":
                changes = [w * (a - g) for w, g in zip(problem.w, problem.g, strict=True)]
            else:
                changes = [
                    problem.compute_loss(t, b) - problem.compute_loss(t, a) for t in problem.thetas
                ]
            normals.add(
                tuple(row[x] * change for row, change in zip(problem.p, changes, strict=True))
            )
    bases = (compute_null_space(rows) for rows in combinations(normals, count - 1))
    rays = [basis[0] for basis in bases if len(basis) == 1 and sum(basis[0])]
    vertices = set(filter(is_supporting, {tuple(Fraction(p) / sum(r) for p in r) for r in rays}))
    has_full_support = all(any(vertex[t] for vertex in vertices) for t in range(count))
    if claim["vertices"] and sorted(map(tuple, parse_numbers(claim["vertices"]))) != sorted(
        vertices
    ):
        return False
    return (bool(prior), claim["full_support"]) == (bool(vertices), has_full_support)


def is_true_risk_set(data, claim):
    problem = BruteForceProblem(data)
    points = list({tuple(risk) for _, risk in problem.list_rules()})
    listed = [tuple(problem.compute_risk(rule)) for rule in claim["admissible"] + claim["others"]]
    vertices = {point for point in points if is_extreme_point(point, points)}
    if len(set(listed)) < len(listed) or not all(map(problem.is_admissible, claim["admissible"])):
        return False
    if not claim["complete"]:
        return set(listed) <= vertices
    return set(listed) == vertices and not any(map(problem.is_admissible, claim["others"]))


def is_true_definition(certificate):
    """Return whether the claim is true. Malformed input fails an assertion or raises."""
    claim = certificate["claim"]
    return globals()[f"is_true_{claim['kind']}"](certificate["problem"], claim)
