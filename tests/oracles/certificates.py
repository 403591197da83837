"""Decide a certificate's claim by enumerating every non-randomised rule.

Values are plain Fractions. Questions about mixtures of rules go to SciPy, whose tolerance is far
below any gap in problems with denominators this small.
"""

from fractions import Fraction
from functools import cache
from itertools import combinations, permutations
from math import inf
from operator import add

from scipy.optimize import linprog


@cache
def parse_number(text):
    return inf if text == "inf" else Fraction(text)


def parse_numbers(data):
    if isinstance(data, list):
        return [parse_numbers(entry) for entry in data]
    assert isinstance(data, str)
    return parse_number(data)


def format_numbers(data):
    return list(map(format_numbers, data)) if isinstance(data, list | tuple) else str(data)


def compute_dot(weights, numbers):
    return sum(w * n for w, n in zip(weights, numbers, strict=True) if w)


def mix_priors(weights, priors):
    return [compute_dot(weights, column) for column in zip(*priors, strict=True)]


def parse_distribution(data, length):
    numbers = parse_numbers(data)
    assert len(numbers) == length and min(numbers) >= 0 and sum(numbers) == 1
    return numbers


def generate_subsets(items):
    return (subset for size in range(1, len(items) + 1) for subset in combinations(items, size))


def is_dominating(first, second):
    return first != second and all(r <= s for r, s in zip(first, second, strict=True))


def list_vertices(gamma, length):
    """Return priors whose convex hull is `gamma`, possibly with repeats."""
    if gamma is None:
        return [[int(s == t) for s in range(length)] for t in range(length)]
    if "hull" in gamma:
        return [parse_distribution(prior, length) for prior in gamma["hull"]]
    lower, upper, vertices = parse_numbers(gamma["lower"]), parse_numbers(gamma["upper"]), []
    for order in permutations(range(length)):
        vertices.append(list(lower))
        for t in order:
            vertices[-1][t] = min(upper[t], lower[t] + 1 - sum(vertices[-1]))
    return vertices


def is_within_bounds(prior, gamma):
    bounds = zip(parse_numbers(gamma["lower"]), prior, parse_numbers(gamma["upper"]), strict=True)
    return all(low <= p <= high for low, p, high in bounds)


class BruteForceProblem:
    def __init__(self, data):
        self.thetas, self.xs = range(len(data["parameters"])), range(len(data["outcomes"]))
        self.p = [parse_distribution(row, len(self.xs)) for row in data["likelihood"]]
        self.loss, self.kind = data["loss"], data["loss"]["kind"]
        self.has_real_actions = self.kind != "table"
        if self.has_real_actions:
            self.g, self.w = parse_numbers([self.loss["targets"], self.loss["weights"]])
            assert min(self.w) >= 0 and len(self.g) == len(self.w) == len(self.p)
            self.actions = sorted({*self.g, min(self.g) - 1})
        else:
            self.table = parse_numbers(self.loss["table"])
            self.actions = range(len(data["actions"]))
            assert [len(row) for row in self.table] == [len(self.actions)] * len(self.p)
        assert len(self.p) == len(self.thetas)

    def compute_loss(self, t, a):
        if not self.has_real_actions:
            return self.table[t][a]
        error = a - self.g[t]
        if self.kind == "quantile":
            q = parse_numbers(self.loss["q"])
            return self.w[t] * max(-q * error, (1 - q) * error)
        return self.w[t] * abs(error) ** {"absolute": 1, "squared": 2}[self.kind]

    def parse_mixtures(self, rule):
        assert len(rule) == len(self.xs)
        for entry in rule:
            pairs = entry if isinstance(entry, list) else [[entry, "1"]]
            probabilities = parse_distribution([p for _, p in pairs], len(pairs))
            actions = [a for a, _ in pairs]
            if self.has_real_actions:
                actions = parse_numbers(actions)
            else:
                assert all(type(a) is int and a in self.actions for a in actions)
            yield [(a, p) for a, p in zip(actions, probabilities, strict=True) if p]

    def is_nonrandomized(self, rule):
        return all(len(dict(mixture)) == 1 for mixture in self.parse_mixtures(rule))

    def compute_risk(self, rule):
        mixtures = list(self.parse_mixtures(rule))
        return [
            compute_dot(row, [sum(p * self.compute_loss(t, a) for a, p in m) for m in mixtures])
            for t, row in enumerate(self.p)
        ]

    def list_rules(self, prior=None):
        """Return (rule, risk) for the candidate rules, the posterior means of `prior` included."""
        options = [list(self.actions) for _ in self.xs]
        for x in self.xs if self.kind == "squared" and prior else ():
            masses = [prior[t] * self.w[t] * self.p[t][x] for t in self.thetas]
            if any(masses):
                options[x] = {*self.g, compute_dot(masses, self.g) / sum(masses)}
        rules = [([], [0] * len(self.p))]
        for x, actions in enumerate(options):
            terms = {
                a: [p[x] * self.compute_loss(t, a) if p[x] else 0 for t, p in enumerate(self.p)]
                for a in actions
            }
            rules = [
                ([*rule, str(a) if self.has_real_actions else a], list(map(add, risk, terms[a])))
                for rule, risk in rules
                for a in actions
            ]
        return rules

    def compute_bayes_risk(self, prior):
        return min(compute_dot(prior, risk) for _, risk in self.list_rules(prior))

    def solve_bayes(self, prior):
        """Return the claim and the witness for the Bayes rules of `prior`."""
        rules = self.list_rules(prior)
        bayes_risk = min(compute_dot(prior, risk) for _, risk in rules)
        optimal = [rule for rule, risk in rules if compute_dot(prior, risk) == bayes_risk]
        sets = [sorted({rule[x] for rule in optimal}, key=Fraction) for x in self.xs]
        tied = [(t, x) for t in self.thetas for x in self.xs if len(sets[x]) > 1 and self.p[t][x]]
        claim = {
            "kind": "bayes",
            "prior": format_numbers(prior),
            "risk": str(bayes_risk),
            "count": str(inf if self.has_real_actions and len(optimal) > 1 else len(optimal)),
            "unique": not tied,
            "unique_predictive": not any(prior[t] for t, _ in tied),
        }
        if self.has_real_actions:
            sets = [None if Fraction(s[0]) < min(self.g) else [s[0], s[-1]] for s in sets]
        return claim, {"optimal_actions": sets}

    def compare_rules(self, a, b):
        first, second = self.compute_risk(a), self.compute_risk(b)
        relation = "equal" if first == second else "incomparable"
        if is_dominating(first, second) or is_dominating(second, first):
            relation = "dominates" if is_dominating(first, second) else "dominated"
        return {"kind": "dominance", "a": a, "b": b, "relation": relation}, {
            "better_at": [t for t in self.thetas if first[t] < second[t]],
            "worse_at": [t for t in self.thetas if first[t] > second[t]],
        }

    def is_admissible(self, rule):
        if self.kind == "squared":
            return self.is_admissible_under_squared_error(rule)
        rule_risk, risks = self.compute_risk(rule), [risk for _, risk in self.list_rules()]
        finite = [t for t in self.thetas if rule_risk[t] < inf]
        for extra in [None, *(t for t in self.thetas if t not in finite)]:
            candidates = [r for r in risks if all(r[t] < inf for t in {*finite, extra} - {None})]
            if not candidates:
                continue
            solution = linprog(
                [sum(r[t] for t in finite) for r in candidates],
                [[r[t] for r in candidates] for t in finite] or None,
                [rule_risk[t] for t in finite] or None,
                [[1] * len(candidates)],
                [1],
            )
            total = sum(rule_risk[t] for t in finite)
            if solution.success and (extra is not None or solution.fun < total - 1e-7):
                return False
        return True

    def is_admissible_under_squared_error(self, rule):
        """By strict convexity, a dominating rule gives a descent direction for each affected θ."""
        mixtures = list(self.parse_mixtures(rule))
        support = [x for x in self.xs if any(self.w[t] * self.p[t][x] for t in self.thetas)]
        if any(len(dict(mixtures[x])) > 1 for x in support):
            return False
        for changed in generate_subsets(support):
            slopes = [
                [self.p[t][x] * (mixtures[x][0][0] - self.g[t]) for x in changed]
                for t in self.thetas
                if any(self.w[t] * self.p[t][x] for x in changed)
            ]
            if linprog([0] * len(changed), slopes, [-1] * len(slopes), bounds=(None, None)).success:
                return False
        return True

    def compute_offsets(self, regret, priors):
        """Return what the criterion `regret` subtracts from the Bayes risk under each prior."""
        if regret == "bayes":
            return list(map(self.compute_bayes_risk, priors))
        if regret and not self.has_real_actions:
            assert all(min(row) < inf for row in self.table)
            return [compute_dot(prior, list(map(min, self.table))) for prior in priors]
        return [0] * len(priors)

    def is_true_minimax_claim(self, claim, witness):
        gamma, regret, length = claim["priors"], claim["regret"], len(self.thetas)
        vertices, prior = list_vertices(gamma, length), parse_distribution(witness["prior"], length)
        weights, components = [1], [prior]
        if regret == "bayes":
            pairs = witness["components"]
            weights = parse_distribution([weight for weight, _ in pairs], len(pairs))
            components = [parse_distribution(component, length) for _, component in pairs]
        elif gamma and "hull" in gamma:
            weights, components = parse_distribution(witness["mixture"], len(vertices)), vertices
        assert prior == mix_priors(weights, components)
        for component in components if gamma else ():
            assert component in vertices if "hull" in gamma else is_within_bounds(component, gamma)
        offsets = self.compute_offsets(regret, vertices)
        assert max(offsets) < inf
        value = max(compute_payoffs(self.compute_risk(claim["rule"]), vertices, offsets))
        risks = [risk for _, risk in self.list_rules(prior)]
        finite = [risk for risk in risks if max(compute_payoffs(risk, vertices, offsets)) < inf]
        lower = min((compute_dot(prior, risk) for risk in finite), default=inf)
        lower -= compute_dot(weights, self.compute_offsets(regret, components))
        assert claim["among"] == "all" or self.is_nonrandomized(claim["rule"])
        assert [value, lower] == parse_numbers([claim["value"], claim["lower"]])
        return value <= lower + (Fraction(1, 10**20) if self.kind == "squared" else 0)


def compute_payoffs(risk, priors, offsets):
    return [compute_dot(p, risk) - offset for p, offset in zip(priors, offsets, strict=True)]


def compute_blackwell_risks(problem, witness):
    loss = {"kind": "table", "table": witness["loss"]}
    shared = {"parameters": problem["parameters"], "actions": witness["loss"][0], "loss": loss}
    prior = parse_distribution(witness["prior"], len(problem["parameters"]))
    return [BruteForceProblem(shared | problem[key]).compute_bayes_risk(prior) for key in "ab"]


def is_true_claim(certificate):
    """Return whether the claim is true. Malformed input fails an assertion or raises."""
    data, claim, witness = (certificate[key] for key in ("problem", "claim", "witness"))
    if claim["kind"] == "blackwell":
        if not claim["at_least_as_informative"]:
            a, b = compute_blackwell_risks(data, witness)
            return b < a
        a = [parse_distribution(row, len(witness["kernel"])) for row in data["a"]["likelihood"]]
        kernel = [parse_distribution(row, len(data["b"]["outcomes"])) for row in witness["kernel"]]
        return [mix_priors(row, kernel) for row in a] == parse_numbers(data["b"]["likelihood"])
    problem = BruteForceProblem(data)
    if claim["kind"] == "bayes":
        prior = parse_distribution(claim["prior"], len(problem.thetas))
        return problem.solve_bayes(prior) == (claim, witness)
    if claim["kind"] == "dominance":
        return problem.compare_rules(claim["a"], claim["b"]) == (claim, witness)
    if claim["kind"] == "minimax":
        return problem.is_true_minimax_claim(claim, witness)
    if claim["admissible"]:
        return problem.is_admissible(claim["rule"])
    assert claim["among"] == "all" or problem.is_nonrandomized(witness["dominated_by"])
    return is_dominating(*map(problem.compute_risk, (witness["dominated_by"], claim["rule"])))
