"""Branch-and-bound trees, which prove that no non-randomised rule satisfies some constraints.

A tree is a list of its nodes in preorder. A node is [steps, branch], and a step is a list of
pairs [constraint, weight]. The weights are not negative, and combine the constraints into one.
A step removes each action that violates it, even with the best remaining action at every other
outcome. The branch [x, a] has a child for the actions up to a at the outcome x, and then one
for the later actions. At a leaf the branch is null, and some outcome has no action left.
"""

import math
from collections.abc import Sequence
from operator import mul, sub
from typing import NamedTuple

from finitedecision.verification.arithmetic import Row, Sum, add_terms, compute_common_denominator
from finitedecision.verification.budget import (
    charge_divisions,
    charge_memory,
    charge_steps,
    charge_work,
    check_memory,
    measure_bits,
)
from finitedecision.verification.errors import CertificateError, require
from finitedecision.verification.finite import FiniteProblem, TableProblem
from finitedecision.verification.parsing import parse_index, parse_list, parse_pairs, parse_row

TermsByAction = dict[int, list[int]]  # what each allowed action adds to each constraint


class SearchDomain(NamedTuple):
    ranks: list[Sequence[int]]  # by outcome, the remaining indices into its distinct actions
    free_outcomes: list[int]  # those whose terms have not been subtracted from `capacity`
    capacity: list[int]


class TreeChecker:
    """The constraints Σ_x terms[x][δ(x)] ≤ bounds in integers, and their equivalent solutions.

    Of the actions with equal terms at an outcome, only the first is kept. Outcomes with equal lists
    of terms form an orbit. Permuting an orbit changes no sum, so if there is a solution, there is
    one whose ranks do not decrease within any orbit.
    """

    def __init__(self, terms: list[TermsByAction], bounds: list[int]) -> None:
        self.bits = max(measure_bits(row) for group in terms for row in group.values()) + 1
        cell_count = sum(map(len, terms)) * len(bounds)
        charge_steps(3 * sum(map(len, terms)) + 3 * len(terms) + len(bounds))
        charge_work(8 * cell_count, self.bits)
        charge_work(len(terms) * len(bounds), measure_bits(bounds))
        charge_divisions(cell_count, self.bits, self.bits)
        charge_memory(3 * cell_count, self.bits)
        self.actions: list[list[int]] = []
        self.vectors: list[list[list[int]]] = []
        self.orbits: list[list[int]] = []
        orbits_by_key: dict[str, list[int]] = {}
        for x, group in enumerate(terms):
            minima = [min(column) for column in zip(*group.values(), strict=True)]
            bounds = list(map(sub, bounds, minima))
            distinct: dict[str, tuple[int, list[int]]] = {}
            for action, row in group.items():
                vector = list(map(sub, row, minima))
                distinct.setdefault(" ".join(map(hex, vector)), (action, vector))
            self.actions.append([action for action, _ in distinct.values()])
            self.vectors.append([vector for _, vector in distinct.values()])
            self.orbits.append(orbits_by_key.setdefault(";".join(distinct), []))
            self.orbits[-1].append(x)
        # Each sum is a multiple of the gcd of its terms, so its bound is rounded down to one.
        columns = zip(*(vector for group in self.vectors for vector in group), strict=True)
        charge_divisions(len(bounds), measure_bits(bounds), self.bits)
        capacity = [b - b % (math.gcd(*c) or 1) for b, c in zip(bounds, columns, strict=True)]
        self.capacity_bits = max(measure_bits(capacity), self.bits + len(terms).bit_length())
        ranks: list[Sequence[int]] = [range(len(actions)) for actions in self.actions]
        self.root = SearchDomain(ranks, list(range(len(terms))), capacity)

    def apply_step(self, domain: SearchDomain, step: object, path: str) -> SearchDomain | None:
        """Return the part of `domain` that the weights in `step` leave, or None if it is empty."""
        raw_indices, raw_weights = parse_pairs(step, path)
        indices = [parse_index(i, path, 0, len(domain.capacity) - 1) for i in raw_indices]
        weights = parse_row(raw_weights, path, len(indices)).numerators
        ranks, capacity, free_outcomes = list(domain.ranks), domain.capacity, []
        count = sum(len(ranks[x]) for x in domain.free_outcomes)
        charge_steps(count // 2 + len(domain.free_outcomes) + len(ranks) // 100 + 5)
        charge_work((count + 1) * len(indices), self.capacity_bits, measure_bits(weights))
        check_memory(count, self.capacity_bits + measure_bits(weights))
        prices = [
            [sum(map(mul, weights, map(self.vectors[x][r].__getitem__, indices))) for r in ranks[x]]
            for x in domain.free_outcomes
        ]
        minima = list(map(min, prices))
        slack = sum(map(mul, weights, map(capacity.__getitem__, indices))) - sum(minima)
        if slack < 0:
            return None
        for x, row, minimum in zip(domain.free_outcomes, prices, minima, strict=True):
            ranks[x] = [
                r for r, price in zip(ranks[x], row, strict=True) if price - minimum <= slack
            ]
            if len(ranks[x]) > 1:
                free_outcomes.append(x)
            else:
                charge_work(len(capacity), self.capacity_bits)
                capacity = list(map(sub, capacity, self.vectors[x][ranks[x][0]]))
        return SearchDomain(ranks, free_outcomes, capacity)

    def split_domain(
        self, domain: SearchDomain | None, branch: object, path: str
    ) -> list[SearchDomain | None]:
        """Return the second child and the first. The order within the orbit restricts both."""
        raw_outcome, raw_action = parse_list(branch, path, 2)
        x = parse_index(raw_outcome, path, 0, len(self.actions) - 1)
        action = parse_index(raw_action, path, 0, self.actions[x][-1])
        if domain is None:
            return [None, None]
        orbit, actions = self.orbits[x], self.actions[x]
        charge_steps(2 * len(orbit) + len(domain.ranks) // 50)
        charge_work(3 * (len(orbit) + 1) * len(actions))
        lower_count = sum(a <= action for a in actions)
        lower, upper = list(domain.ranks), list(domain.ranks)
        for y in orbit:
            if y <= x:
                lower[y] = [r for r in lower[y] if r < lower_count]
            if y >= x:
                upper[y] = [r for r in upper[y] if r >= lower_count]
        return [
            domain._replace(ranks=ranks) if all(map(ranks.__getitem__, orbit)) else None
            for ranks in (upper, lower)
        ]


def require_no_solution(
    terms: list[TermsByAction], bounds: list[int], tree: object, path: str
) -> None:
    """Require `tree` to prove that no action of each outcome has a sum within `bounds`.

    The actions of each entry of `terms` are in increasing order.
    """
    nodes = parse_list(tree, path)
    if not all(terms):
        require(nodes == [[[], None]], path, "expected one leaf: an outcome has no allowed action")
        return
    checker = TreeChecker(terms, bounds)
    stack: list[SearchDomain | None] = [checker.root]
    for i, node in enumerate(nodes):
        node_path = f"{path}[{i}]"
        require(stack, node_path, "the tree is complete before this node")
        domain, (steps, branch) = stack.pop(), parse_list(node, node_path, 2)
        charge_steps(5)
        check_memory(len(stack) * (len(terms) + len(bounds)), checker.capacity_bits)
        for step in parse_list(steps, node_path):
            domain = checker.apply_step(domain, step, node_path) if domain else None
        if branch is None:
            require(domain is None, node_path, "the weights do not exclude every rule of this leaf")
        else:
            stack += checker.split_domain(domain, branch, node_path)
    require(not stack, path, "the tree is incomplete")


class RiskBound(NamedTuple):
    """The constraint Σ_i weights[i]·R(parameters[i], δ) ≤ `bound`, or < if `is_strict`."""

    parameters: Sequence[int]
    weights: Row
    bound: Sum
    is_strict: bool


def require_no_rule(
    problem: FiniteProblem,
    finite_mask: Sequence[bool],
    constraints: list[RiskBound],
    tree: object,
    path: str,
) -> None:
    """Require `tree` to exclude each non-randomised rule of finite risk on `finite_mask`.

    The `constraints` have finite bounds, and no weight outside `finite_mask`.
    """
    if not isinstance(problem, TableProblem):
        raise CertificateError(f"{path}: a search requires a loss table")
    divisors = [row.denominator for row in problem.losses]
    factors, denominator = problem.compute_column_factors(list(map(int, finite_mask)), divisors)
    scale = compute_common_denominator(
        (c.weights.denominator for c in constraints), path, len(constraints) + 1
    )
    bounds, rows = [], []
    for parameters, weights, bound, is_strict in constraints:
        p, q = add_terms(bound)
        bits = measure_bits((p, q)) + (denominator * scale).bit_length()
        charge_divisions(3, bits, bits)
        charge_work(len(parameters), bits, measure_bits(weights.numerators))
        charge_memory(len(parameters) + 1, bits)
        bounds.append((p * denominator * scale - is_strict) // q)
        pairs = zip(parameters, weights.numerators, strict=True)
        rows.append([(t, w * (scale // weights.denominator) * factors[t]) for t, w in pairs if w])
    action_count, bits = len(problem.action_labels), problem.model.bits + problem.loss_bits
    entry_count, factor_bits = (
        problem.outcome_count * action_count,
        measure_bits(w for row in rows for _, w in row),
    )
    charge_steps(entry_count * (1 + len(rows)) // 2)
    charge_work(2 * entry_count * sum(map(len, rows)), bits, factor_bits + bits)
    charge_memory(entry_count * (len(rows) + 2), bits + factor_bits)
    losses, terms = [row.numerators for row in problem.losses], []
    excluded_sets = problem.generate_excluded_actions(finite_mask)
    for column, excluded_actions in zip(problem.model.columns, excluded_sets, strict=True):
        masses = [[(losses[t], w * column[t]) for t, w in row] for row in rows]
        actions = (a for a in range(action_count) if a not in excluded_actions)
        terms.append({a: [sum(m * loss[a] for loss, m in row) for row in masses] for a in actions})
    require_no_solution(terms, bounds, tree, path)
