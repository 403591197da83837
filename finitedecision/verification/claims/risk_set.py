"""Claim "risk_set": the vertices of the polytope of the risks of all rules.

The polytope is the sum over outcomes of the hulls of the terms P_θ(x)·L(θ, a). A choice of one term
at each outcome gives a vertex exactly if some direction has each as its only minimiser there. The
vertex is admissible exactly if that direction can be non-negative.
"""

from collections.abc import Iterator
from operator import mul, sub

from finitedecision.verification.arithmetic import Row, add_terms
from finitedecision.verification.budget import (
    charge_memory,
    charge_steps,
    charge_work,
)
from finitedecision.verification.dispatch import register_claim
from finitedecision.verification.errors import CertificateError, require
from finitedecision.verification.finite import TableProblem, parse_finite_problem
from finitedecision.verification.formatting import format_items, format_ratio
from finitedecision.verification.linear_algebra import Vector, assign_ranks, multiply_vectors
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_fields,
    parse_index,
    parse_list,
    parse_row,
)
from finitedecision.verification.polyhedra import RayCone, build_orthant, intersect_cone
from finitedecision.verification.problems import POINT_MASS, Mixture

Choice = tuple[int, ...]  # by outcome, the index of a term


class RiskTerms:
    """The distinct terms at each outcome, as numerators over one denominator for each θ."""

    def __init__(self, problem: TableProblem) -> None:
        self.problem, self.bits = problem, problem.model.bits + problem.loss_bits
        cell_count = problem.outcome_count * problem.parameter_count * len(problem.action_labels)
        charge_memory(3 * cell_count, self.bits)
        charge_work(2 * cell_count, problem.model.bits, problem.loss_bits)
        loss_columns = list(zip(*(row.numerators for row in problem.losses), strict=True))
        self.indices: list[list[int]] = []  # by outcome and action
        self.points: list[list[Vector]] = []  # by outcome and index
        for column in problem.model.columns:
            terms = [list(map(mul, column, losses)) for losses in loss_columns]
            self.indices.append(assign_ranks(terms))
            term_by_index = dict(zip(self.indices[-1], terms, strict=True))
            self.points.append([term_by_index[i] for i in range(len(term_by_index))])

    def generate_vertices(self, axis: int) -> Iterator[Choice]:
        """Yield the vertices of the directions in the orthant with −(1, …, 1) in place of `axis`.

        These cones, with the orthant itself for `axis` = −1, cover all directions.
        """
        charge_work(sum(map(len, self.points)) * (self.problem.parameter_count + 20), self.bits)
        points = [
            [p if axis < 0 else [*p[:axis], -sum(p), *p[axis + 1 :]] for p in terms]
            for terms in self.points
        ]
        root = build_orthant(self.problem.parameter_count)
        stack = [(root, [0] * len(points), {x: list(range(len(p))) for x, p in enumerate(points)})]
        while stack:
            cone, choice, candidates = stack.pop()
            charge_steps(3 + len(choice) // 20)
            choice, open_sets = choice.copy(), {}
            for x, indices in candidates.items():
                indices = self.drop_dominated_terms(cone, points[x], indices)
                if len(indices) == 1:
                    choice[x] = indices[0]
                else:
                    open_sets[x] = indices
            if not open_sets:
                charge_memory(1 + len(choice) // 4)
                yield tuple(choice)
                continue
            indices = open_sets.pop(x := list(open_sets)[len(open_sets) // 2])
            for i in indices:
                subcone = cone
                for j in (j for j in indices if j != i):
                    normal = list(map(sub, points[x][j], points[x][i]))
                    subcone = intersect_cone(subcone, normal, is_strict=True)
                if subcone.rays:
                    stack.append((subcone, choice, {**open_sets, x: [i]}))

    def drop_dominated_terms(
        self, cone: RayCone, points: list[Vector], indices: list[int]
    ) -> list[int]:
        """Drop the terms that are nowhere in `cone` below the term with the least sum over rays."""
        if len(indices) == 1:
            return indices
        count = len(indices) * (len(cone.rays) + 2) * (len(points[0]) + 6)
        charge_work(count + 50, self.bits, cone.bits)
        values = [[sum(map(mul, ray, points[i])) for ray in cone.rays] for i in indices]
        best = min(values, key=sum)
        pairs = zip(indices, values, strict=True)
        return [i for i, row in pairs if row is best or min(map(sub, row, best)) < 0]

    def find_minimizer(self, direction: Row, path: str) -> Choice:
        """Return the choice that minimises the product of the risk with `direction`, if unique."""
        divisors = [row.denominator for row in self.problem.losses]
        factors, choice = self.problem.compute_column_factors(direction.numerators, divisors)[0], []
        for x, terms in enumerate(self.points):
            values = multiply_vectors(terms, factors, self.bits)
            require(values.count(min(values)) == 1, path, f"two terms tie at outcome {x}")
            choice.append(values.index(min(values)))
        return tuple(choice)


@register_claim("risk_set")
def check_risk_set(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "admissible", "others", "complete")
    is_complete = parse_choice(claim["complete"], "claim.complete", True, False)
    parse_fields(witness, "witness", *([] if is_complete else ["directions"]))
    problem = parse_finite_problem(data)
    if not isinstance(problem, TableProblem) or any(problem.infinite_actions):
        raise CertificateError("problem.loss: expected a table of finite losses")
    admissible_rules = parse_action_lists(problem, claim["admissible"], "claim.admissible")
    rules = admissible_rules + parse_action_lists(problem, claim["others"], "claim.others")
    terms, admissible_count = RiskTerms(problem), len(admissible_rules)
    choices = [tuple(map(list.__getitem__, terms.indices, rule)) for rule in rules]
    require(len(set(choices)) == len(choices), "claim", "two rules have the same risk")
    if is_complete:
        vertices = set(terms.generate_vertices(-1))
        message = f"expected one rule for each of {len(vertices):,} admissible vertices"
        require(vertices == set(choices[:admissible_count]), "claim.admissible", message)
        for axis in range(problem.parameter_count):
            vertices.update(terms.generate_vertices(axis))
        message = (
            f"expected one rule for each of {len(vertices) - admissible_count:,} other vertices"
        )
        require(vertices == set(choices), "claim.others", message)
    else:
        entries = parse_list(witness["directions"], "witness.directions", len(rules))
        for i, entry in enumerate(entries):
            path, is_signed = f"witness.directions[{i}]", i >= admissible_count
            direction = parse_row(entry, path, problem.parameter_count, allow_negative=is_signed)
            require(
                terms.find_minimizer(direction, path) == choices[i], path, "another rule is below"
            )

    def format_risk(actions: list[int]) -> str:
        risks = problem.compute_risks([Mixture([(a, 1)], POINT_MASS) for a in actions])
        return f"({format_items(risks, lambda risk: format_ratio(add_terms(risk)))})"

    quantifier = "exactly" if is_complete else "at least"
    verb, remainder = (
        ("are exactly", "the others") if is_complete else ("include", "further vertices")
    )
    admissible, others = (
        format_items(part, format_risk) for part in (admissible_rules, rules[admissible_count:])
    )
    return (
        f"{problem.description}, the number of vertices of the risk set is {quantifier} "
        f"{len(rules):,}. The admissible ones {verb} {{{admissible}}}, and {remainder} are "
        f"{{{others}}}."
    )


def parse_action_lists(problem: TableProblem, data: object, path: str) -> list[list[int]]:
    """Parse non-randomised rules, as lists of action indices."""
    rules, maximum = [], len(problem.action_labels) - 1
    for i, entry in enumerate(parse_list(data, path)):
        rule_path = f"{path}[{i}]"
        charge_work(10 * problem.outcome_count)
        actions = parse_list(entry, rule_path, problem.outcome_count)
        rules.append([parse_index(a, rule_path, 0, maximum) for a in actions])
    return rules
