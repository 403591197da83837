"""Bounds on risks as linear inequalities in a rule, and the weak duality between them.

A rule is one row of probabilities, by outcome and then action. A piece is a loss on one parameter
or one cell. The bound of a constraint is subtracted from its loss, so its risk must be at most 0.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from itertools import compress
from operator import mul
from typing import NamedTuple

from finitedecision.verification.arithmetic import (
    ONE,
    ZERO,
    Row,
    convert_to_row,
    reduce_ratio,
)
from finitedecision.verification.budget import (
    charge_memory,
    charge_work,
    check_memory,
    measure_bits,
)
from finitedecision.verification.errors import require
from finitedecision.verification.finite import TableProblem
from finitedecision.verification.formatting import format_labels, quote_labels
from finitedecision.verification.linear_algebra import reduce_vector
from finitedecision.verification.models import FiniteModel
from finitedecision.verification.parsing import (
    parse_fields,
    parse_fraction,
    parse_index,
    parse_list,
    parse_object,
)
from finitedecision.verification.search_trees import require_no_solution


def multiply_outer(left: Row, right: Row) -> Row:
    """Return the products of the entries of `left` and `right`, in row-major order."""
    count = len(left.numerators) * len(right.numerators)
    bits = measure_bits(left.numerators), measure_bits(right.numerators)
    charge_work(count, *bits)
    check_memory(count, sum(bits))
    products = [p * q for p in left.numerators for q in right.numerators]
    return Row(products, left.denominator * right.denominator)


def combine_weighted_rows(weights: Sequence[Fraction], rows: Sequence[Row], length: int) -> Row:
    """Return the sum of `rows`, which have `length` entries, times `weights`."""
    if not rows:
        return Row([0] * length, 1)
    ratios = (
        (w.numerator, w.denominator * r.denominator) for w, r in zip(weights, rows, strict=True)
    )
    factors, denominator = convert_to_row(list(map(reduce_ratio, ratios)), "witness")
    totals = [0] * length
    for factor, (numerators, _) in zip(factors, rows, strict=True):
        bits = factor.bit_length(), measure_bits(numerators)
        charge_work(2 * length, *bits)
        check_memory(2 * length, sum(bits))
        totals = [total + factor * p for total, p in zip(totals, numerators, strict=True)]
    return Row(totals, denominator)


def compute_dot_product(left: Row, right: Row) -> Fraction:
    charge_work(len(left.numerators), measure_bits(left.numerators), measure_bits(right.numerators))
    total = sum(map(mul, left.numerators, right.numerators))
    return reduce_ratio((total, left.denominator * right.denominator))


class SiteRow(NamedTuple):
    """The risk of a piece at a point, or its derivative there, as a linear function of the rule."""

    row: Row
    is_objective: bool
    """Otherwise it is at most 0 for every rule that meets the constraints."""


class RiskProgram(ABC):
    """The pieces of a worst risk, and then those of each constraint."""

    def __init__(self, outcome_count: int, action_count: int) -> None:
        self.action_count, self.length = action_count, outcome_count * action_count
        self.objective_flags: list[bool] = []
        self.excluded_entries: set[int] = set()  # Each makes a risk infinite.
        self.infeasible_entries: set[int] = set()  # Those of them that violate a constraint.
        charge_work(self.length)
        charge_memory(self.length)

    @abstractmethod
    def build_site_row(self, piece: int, fields: list[object], path: str) -> Row:
        """Parse the point, the direction and the partner of a site of `piece`."""

    @abstractmethod
    def list_objective_points(self, path: str) -> list[Row]:
        """Return the row of each piece of the objective, which must be finitely many points."""

    @abstractmethod
    def require_bounds(self, rule: Row, value: Fraction | None, proofs: object, path: str) -> None:
        """Require that `rule` meets the constraints, with a worst risk of at most any `value`."""

    def parse_site(self, data: object, path: str) -> SiteRow:
        raw_piece, *fields = parse_list(data, path, 4)
        piece = parse_index(raw_piece, path, 0, len(self.objective_flags) - 1)
        row = self.build_site_row(piece, fields, path)
        charge_memory(self.length, measure_bits(row.numerators))
        return SiteRow(row, self.objective_flags[piece])

    def parse_sites(self, data: object, path: str) -> list[SiteRow]:
        return [self.parse_site(x, f"{path}[{i}]") for i, x in enumerate(parse_list(data, path))]

    def list_allowed_entries(self) -> list[list[int]]:
        """Return by outcome the indices of the entries that a rule may use."""
        charge_work(5 * self.length)
        return [
            [j for j in range(start, start + self.action_count) if j not in self.excluded_entries]
            for start in range(0, self.length, self.action_count)
        ]

    def require_lower_bound(
        self, costs: Row | None, lower: Fraction | None, among: str, proof: object, path: str
    ) -> None:
        """Require that each feasible rule has `costs`, or else a worst risk, of at least `lower`.

        If `lower` is None, require that no rule is feasible.
        """
        key = "tree" if among != "all" and "tree" in parse_object(proof, path) else "weights"
        raw_sites, data = parse_fields(proof, path, "sites", key)
        sites, path = self.parse_sites(raw_sites, f"{path}.sites"), f"{path}.{key}"
        has_worst_risk = costs is None and lower is not None
        is_valid = has_worst_risk or not any(site.is_objective for site in sites)
        require(is_valid, path, "expected only sites of the constraints")
        cost_sites = [] if costs is None or lower is None else [SiteRow(costs, True)]
        if key == "tree":
            self.require_search_tree(cost_sites + sites, lower or ZERO, data, path)
            return
        weights = [parse_fraction(w, path) for w in parse_list(data, path, len(sites))]
        require(min(weights, default=0) >= 0, path, "expected no negative weight")
        prior = convert_to_row([ZERO, *compress(weights, (s.is_objective for s in sites))], path)
        is_prior = not has_worst_risk or sum(prior.numerators) == prior.denominator
        require(is_prior, path, "the weights of the objective do not sum to 1")
        rows = [site.row for site in cost_sites + sites]
        prices = combine_weighted_rows([ONE] * len(cost_sites) + weights, rows, self.length)
        if all(groups := self.list_allowed_entries()):
            total = sum(min(prices.numerators[j] for j in group) for group in groups)
            bound = reduce_ratio((total, prices.denominator))
            is_proved = bound > 0 if lower is None else bound >= lower
            require(is_proved, path, "the multipliers do not prove the bound")

    def require_search_tree(
        self, sites: list[SiteRow], lower: Fraction, tree: object, path: str
    ) -> None:
        """Require `tree` to exclude each non-randomised rule whose objective is below `lower`."""
        require(sites, path, "expected a site")
        rows = [reduce_vector([*row.numerators, row.denominator]) for row, _ in sites]
        bounds = [
            math.ceil(reduce_ratio((lower.numerator * row[-1], lower.denominator))) - 1
            if site.is_objective
            else 0
            for row, site in zip(rows, sites, strict=True)
        ]
        charge_work(3 * self.length * len(rows))
        terms = [
            {j % self.action_count: [row[j] for row in rows] for j in group}
            for group in self.list_allowed_entries()
        ]
        require_no_solution(terms, bounds, tree, path)


class FiniteRiskProgram(RiskProgram):
    """A program whose pieces are a parameter and its losses."""

    def __init__(self, model: FiniteModel, action_count: int) -> None:
        super().__init__(len(model.outcomes), action_count)
        self.model, self.pieces = model, list[tuple[int, Row]]()

    def parse_subset(self, data: object, path: str) -> list[int]:
        indices = [
            parse_index(t, path, 0, len(self.model.rows) - 1) for t in parse_list(data, path)
        ]
        require(indices and indices == sorted(set(indices)), path, "expected increasing indices")
        return indices

    def format_subset(self, indices: list[int]) -> str:
        return format_labels(quote_labels(self.model.parameters), indices)

    def add_term(
        self, losses: Sequence[Row], indices: Sequence[int], upper: Fraction | None
    ) -> None:
        """Add the constraint that the risk is at most `upper`, or without it the objective."""
        p, q = (upper or ZERO).as_integer_ratio()
        for t in indices:
            numerators, denominator = multiply_outer(losses[t], Row([q], q))
            charge_work(self.action_count, p.bit_length(), denominator.bit_length())
            charge_memory(
                self.action_count, p.bit_length() + measure_bits([*numerators, denominator])
            )
            offset = p * losses[t].denominator
            self.pieces.append((t, Row([n - offset for n in numerators], denominator)))
            self.objective_flags.append(upper is None)

    def add_problem(
        self, problem: TableProblem, indices: Sequence[int], upper: Fraction | None
    ) -> None:
        """Like `add_term`, with 0 for each infinite loss."""
        pairs = zip(problem.losses, problem.infinite_actions, strict=True)
        losses = [Row([p * (a not in s) for a, p in enumerate(row[0])], row[1]) for row, s in pairs]
        self.add_term(losses, indices, upper)

    def exclude_infinite_risks(self, problem: TableProblem, indices: Sequence[int]) -> None:
        index_set = set(indices)
        mask = [t in index_set for t in range(len(self.model.rows))]
        for x, actions in enumerate(problem.generate_excluded_actions(mask)):
            self.excluded_entries.update(x * self.action_count + a for a in actions)

    def build_piece_row(self, piece: int) -> Row:
        t, losses = self.pieces[piece]
        return multiply_outer(self.model.rows[t], losses)

    def build_site_row(self, piece: int, fields: list[object], path: str) -> Row:
        require(fields == [[], [], None], path, "expected no coordinates on a finite Θ")
        return self.build_piece_row(piece)

    def list_objective_points(self, path: str) -> list[Row]:
        charge_memory(sum(self.objective_flags) * self.length, self.model.bits)
        return [self.build_piece_row(i) for i, flag in enumerate(self.objective_flags) if flag]

    def require_bounds(self, rule: Row, value: Fraction | None, proofs: object, path: str) -> None:
        parse_list(proofs, path, 0)
        is_finite = not any(rule.numerators[j] for j in self.excluded_entries)
        require(is_finite, "claim", "a risk of the rule is infinite")
        for piece, is_objective in enumerate(self.objective_flags):
            if (bound := value if is_objective else ZERO) is not None:
                is_within = compute_dot_product(self.build_piece_row(piece), rule) <= bound
                message = (
                    "exceeds its stated worst risk" if is_objective else "violates a constraint"
                )
                require(is_within, "claim", f"the rule {message}")
