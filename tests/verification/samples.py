"""Saved certificates, and seeded valid ones on small problems with zeros, ties and infinities."""

from fractions import Fraction
from itertools import product
from math import inf
from pathlib import Path

import numpy as np
from scipy.optimize import linprog

from finitedecision.checker import read
from tests.oracles.certificates import (
    BruteForceProblem,
    compute_blackwell_risks,
    compute_dot,
    compute_payoffs,
    format_numbers,
    is_dominating,
    list_vertices,
    mix_priors,
    parse_numbers,
)

CERTIFICATE_DIRECTORY = Path(__file__).parent / "certificates"
FINITE_NAMES = sorted(path.stem for path in CERTIFICATE_DIRECTORY.glob("finite/*.json"))
CONTINUOUS_NAMES = sorted(path.stem for path in CERTIFICATE_DIRECTORY.glob("continuous/*.json"))
LOSS_KINDS = ["table", "infinite", "squared", "absolute", "quantile"]


def load_certificate(name, subdirectory="finite"):
    return read(CERTIFICATE_DIRECTORY / subdirectory / f"{name}.json")


def build_certificate(problem, claim, witness):
    return {"format": 1, "problem": problem, "claim": claim, "witness": witness}


def build_labels(count):
    return list(map(str, range(count)))


def build_table_problem(likelihood, table):
    return {
        "parameters": build_labels(len(table)),
        "outcomes": build_labels(len(likelihood[0])),
        "actions": build_labels(len(table[0])),
        "likelihood": format_numbers(likelihood),
        "loss": {"kind": "table", "table": format_numbers(table)},
    }


def build_admissibility_claim(rule, is_admissible, among="all"):
    return {"kind": "admissibility", "rule": rule, "among": among, "admissible": is_admissible}


def list_grid_priors(length):
    weight_vectors = [w for w in product([0, 1, 2, 7], repeat=length) if any(w)]
    return [[Fraction(weight, sum(w)) for weight in w] for w in weight_vectors]


def sample_distribution(random, length, population=(0, 0, 1, 1, 2)):
    weights = random.choices(population, k=length)
    weights[random.randrange(length)] += not any(weights)
    return [Fraction(weight, sum(weights)) for weight in weights]


def sample_model(random, parameter_count, outcome_count):
    likelihood = [sample_distribution(random, outcome_count) for _ in range(parameter_count)]
    return {"outcomes": build_labels(outcome_count), "likelihood": format_numbers(likelihood)}


def sample_problem(random, loss_kind):
    parameter_count = random.choice([2, 3])
    data = {"parameters": build_labels(parameter_count), **sample_model(random, parameter_count, 2)}
    if loss_kind in ("table", "infinite"):
        entries = ["-1", "0", "1/2", "2", *(["inf", "inf"] if loss_kind == "infinite" else [])]
        table = [random.choices(entries, k=3) for _ in range(parameter_count)]
        return data | {"actions": list("abc"), "loss": {"kind": "table", "table": table}}
    loss = {
        "kind": loss_kind,
        "targets": random.choices(["-1", "0", "1/2", "2"], k=parameter_count),
        "weights": random.choices(["0", "1", "1", "3/2"], k=parameter_count),
    }
    return data | {"loss": loss | ({"q": "1/3"} if loss_kind == "quantile" else {})}


def sample_rule(random, problem):
    actions = format_numbers(problem.actions) if problem.has_real_actions else problem.actions
    return [
        [[random.choice(actions), str(p)] for p in sample_distribution(random, 2)]
        if random.random() < 0.3
        else random.choice(actions)
        for _ in problem.xs
    ]


def sample_certificate(random, sample_claim, loss_kind):
    """Sample problems until `sample_claim` returns a claim and a witness in place of None."""
    while True:
        data = sample_problem(random, loss_kind)
        if claim_and_witness := sample_claim(random, BruteForceProblem(data)):
            return build_certificate(data, *claim_and_witness)


def sample_bayes_claim(random, problem):
    return problem.solve_bayes(sample_distribution(random, len(problem.thetas)))


def sample_dominance_claim(random, problem):
    return problem.compare_rules(sample_rule(random, problem), sample_rule(random, problem))


def sample_inadmissible_claim(random, problem):
    rule, among = sample_rule(random, problem), random.choice(["all", "nonrandomized"])
    for candidate, risk in problem.list_rules():
        if is_dominating(risk, problem.compute_risk(rule)):
            return build_admissibility_claim(rule, False, among), {"dominated_by": candidate}
    return None


def sample_admissible_claim(random, problem):
    if problem.kind == "squared":
        return sample_stepwise_bayes_claim(random, problem)
    rules, grid = problem.list_rules(), list_grid_priors(len(problem.thetas))
    rule, rule_risk = random.choice(rules)
    finite = [t for t in problem.thetas if rule_risk[t] < inf]

    def is_supporting(prior):
        is_bayes = all(compute_dot(prior, rule_risk) <= compute_dot(prior, r) for _, r in rules)
        return is_bayes and [t for t in problem.thetas if prior[t]] == finite

    def excludes_finite_risk(prior, t):
        if [s for s in problem.thetas if prior[s] and s not in finite] != [t]:
            return False
        weights = [p * (s != t) for s, p in enumerate(prior)]
        risks = [risk for _, risk in rules if all(risk[s] < inf for s in [*finite, t])]
        return all(compute_dot(weights, risk) > compute_dot(weights, rule_risk) for risk in risks)

    priors = [next(filter(is_supporting, grid), None)] if finite else []
    for t in sorted(set(problem.thetas) - set(finite)):
        priors.append(next((prior for prior in grid if excludes_finite_risk(prior, t)), None))
    if None in priors:
        return None
    return build_admissibility_claim(rule, True), {"priors": format_numbers(priors)}


def sample_stepwise_bayes_claim(random, problem):
    length = len(problem.thetas)
    priors = [sample_distribution(random, length), sample_distribution(random, length, [1, 2])]
    first, second = (problem.solve_bayes(prior)[1]["optimal_actions"] for prior in priors)
    rule = [(a or b or ["5"])[0] for a, b in zip(first, second, strict=True)]
    return build_admissibility_claim(rule, True), {"priors": format_numbers(priors)}


def sample_prior_sets(random, length):
    """Return a hull and a set of bounds."""
    center = sample_distribution(random, length)
    hull = {"hull": format_numbers([center, sample_distribution(random, length)])}
    lower, upper = format_numbers([[p / 2 for p in center], [p * 3 / 2 for p in center]])
    return [hull, {"lower": lower, "upper": upper}]


def sample_minimax_claim(random, problem):
    gamma = random.choice([None, *sample_prior_sets(random, len(problem.thetas))])
    has_regret = problem.has_real_actions or max(map(min, problem.table)) < inf
    return solve_minimax(problem, random.random() < 0.5 and has_regret, gamma)


def sample_bayes_regret_claim(random, problem):
    gamma = random.choice(sample_prior_sets(random, len(problem.thetas)))
    claim_and_witness = solve_minimax(problem, "bayes", gamma)
    is_trivial = claim_and_witness and claim_and_witness[0]["value"] == "0"
    return None if is_trivial and random.random() < 0.8 else claim_and_witness


def solve_minimax(problem, regret, gamma):
    vertices = list_vertices(gamma, len(problem.thetas))
    offsets = problem.compute_offsets(regret, vertices)
    solve_game = search_saddle_point if problem.kind == "squared" else solve_matrix_game
    if max(offsets) == inf or not (solution := solve_game(problem, vertices, offsets)):
        return None
    rule, weights = solution
    value = str(max(compute_payoffs(problem.compute_risk(rule), vertices, offsets)))
    among = "nonrandomized" if problem.is_nonrandomized(rule) else "all"
    claim = {"kind": "minimax", "rule": rule, "among": among, "value": value, "lower": value}
    witness = {"prior": format_numbers(mix_priors(weights, vertices))}
    if regret == "bayes":
        witness["components"] = format_numbers(list(zip(weights, vertices, strict=True)))
    elif gamma and "hull" in gamma:
        witness["mixture"] = format_numbers(weights)
    return claim | {"regret": regret, "priors": gamma}, witness


def solve_matrix_game(problem, vertices, offsets):
    rows = [(rule, compute_payoffs(risk, vertices, offsets)) for rule, risk in problem.list_rules()]
    finite_rows = [row for row in rows if max(row[1]) < inf]
    if not finite_rows:
        return rows[0][0], [1] + [0] * (len(vertices) - 1)
    rules, payoffs = zip(*finite_rows, strict=True)
    size, matrix = len(rules), np.c_[np.array(payoffs, float).T, [-1] * len(vertices)]
    bounds = [(0, None)] * size + [(None, None)]
    result = linprog([0] * size + [1], matrix, [0] * len(vertices), [[1] * size + [0]], [1], bounds)
    probabilities, weights = (
        [Fraction(p).limit_denominator(10**5) for p in vector]
        for vector in (result.x[:-1], -result.ineqlin.marginals)
    )
    support = [(rule, str(p)) for rule, p in zip(rules, probabilities, strict=True) if p]
    return [[[rule[x], p] for rule, p in support] for x in problem.xs], weights


def search_saddle_point(problem, vertices, offsets):
    """Try each vertex, and each midpoint of two, as the least favourable prior."""
    for i, j in product(range(len(vertices)), repeat=2):
        weights = [Fraction((k == i) + (k == j), 2) for k in range(len(vertices))]
        claim, witness = problem.solve_bayes(mix_priors(weights, vertices))
        rule = [(interval or ["0"])[0] for interval in witness["optimal_actions"]]
        lower = parse_numbers(claim["risk"]) - compute_dot(weights, offsets)
        if max(compute_payoffs(problem.compute_risk(rule), vertices, offsets)) == lower:
            return rule, weights
    return None


def sample_blackwell_certificate(random, verdict):
    claim = {"kind": "blackwell", "at_least_as_informative": verdict}
    while True:
        a, b = sample_model(random, 2, 3), sample_model(random, 2, 2)
        data = {"parameters": ["0", "1"], "a": a, "b": b}
        if verdict:
            kernel = [sample_distribution(random, 2) for _ in range(3)]
            rows = parse_numbers(a["likelihood"])
            b["likelihood"] = format_numbers([mix_priors(row, kernel) for row in rows])
            return build_certificate(data, claim, {"kernel": format_numbers(kernel)})
        loss = [random.choices(["-1", "0", "1/2"], k=2) for _ in range(2)]
        witness = {"prior": format_numbers(sample_distribution(random, 2)), "loss": loss}
        risk_a, risk_b = compute_blackwell_risks(data, witness)
        if risk_b < risk_a:
            return build_certificate(data, claim, witness)
