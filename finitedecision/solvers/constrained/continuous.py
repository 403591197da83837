"""The best randomised rule on a continuous Θ.

Exact cutting planes settle an optimum that touches its bounds only at simple points. Otherwise the
exchange method runs in floats, with a margin in each constraint. Where constraints have no slack
for a margin, cutting planes continue, and their rule is mixed with a strictly feasible one.
"""

import operator
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.approximation import find_simplest_fraction, is_simple_fraction
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.errors import LimitError, UnsupportedError
from finitedecision.progress import track_progress
from finitedecision.solvers.constrained.contacts import Contacts
from finitedecision.solvers.constrained.linear_program import solve_on_sites
from finitedecision.solvers.constrained.margins import solve_with_margins
from finitedecision.solvers.constrained.polynomial_program import PolynomialProgram
from finitedecision.solvers.constrained.program import Optimum, Site
from finitedecision.solvers.exchange.rounding import find_decimal_unit

_EXACT_ROUNDS = 6
"""Rounds of cutting planes that seek equal bounds, before a gap is accepted."""
_EXACT_ENTRIES = 4000
"""Those rounds × outcomes × actions, where the optimum is not a small rational."""
_MAX_RISK = 1e100
"""Cuts near a pole can raise the lower bound until floats overflow."""
_LATTICE_SIZE = 12
_POINT_TOLERANCE = 1e-7
_MAX_POINT_DENOMINATOR = 100


class _CuttingPlanes:
    """A growing set of sites, and the exact optimum of the latest relaxation."""

    def __init__(self, program: PolynomialProgram, contacts: Contacts) -> None:
        self.program, self.contacts = program, contacts
        self.sites: dict[Site, None] = {}
        self.relaxation: Optimum | None = None
        self.add_lattice(0)

    def add_sites(self, sites: Iterable[Site]) -> None:
        self.sites |= dict.fromkeys(sites)

    def add_lattice(self, count: int) -> None:
        for piece in self.program.list_active_pieces():
            self.add_sites(self.program.list_sites(piece, count))

    def prove_rule(self, rule: ObjectArray, value: Fraction) -> Optimum | None:
        """Return an optimum if `rule` is feasible with at most `value`. Otherwise add cuts."""
        assert self.relaxation
        proofs, cuts = self.program.separate_rule(rule, value)
        self.add_sites(cuts)
        if proofs is None:
            return None
        return replace(self.relaxation, rule=rule, value=value, proofs=proofs)

    def run_round(self) -> Optimum | None:
        """Solve the relaxation, and return its optimum if that settles the program."""
        self.relaxation = optimum = solve_on_sites(
            self.program, self.sites, self.contacts.equations
        )
        if optimum.rule is None:
            return optimum
        if optimum.lower > _MAX_RISK:
            raise UnsupportedError(
                f"each feasible rule has a risk above {_MAX_RISK:g}, which may be "
                "infinite: rescale the loss, or restrict Θ to a set whose closure has no pole of it"
            )
        return self.prove_rule(optimum.rule, Fraction(optimum.lower))

    def try_tangent_rule(self) -> Optimum | None:
        """Try an optimum of the relaxation that has a local maximum at each site with a weight."""
        assert self.relaxation
        tangents = [
            site._replace(direction=tuple(map(operator.sub, vertex, site.point)))
            for site in self.relaxation.weights
            if not site.direction
            for vertex in self.program.pieces[site.piece].cell.vertices
            if vertex != site.point  # These directions generate the tangent cone of the cell.
        ]
        optimum = solve_on_sites(self.program, [*self.sites, *tangents], self.contacts.equations)
        if optimum.rule is None or optimum.lower != self.relaxation.lower:
            return None
        return self.prove_rule(optimum.rule, Fraction(optimum.lower))

    def find_exact_optimum(self, round_count: int) -> Optimum | None:
        """Seek equal bounds in at most `round_count` rounds."""
        for _ in range(round_count):
            if optimum := self.run_round() or self.try_tangent_rule():
                return optimum
        return None

    def find_interior_rule(self) -> ObjectArray | None:
        """Return a feasible rule with slack at each site where some feasible rule has it.

        If the least slack cannot be positive, the sites with a weight have none for any rule.
        """
        program, tight_sites = self.program, set[Site]()
        costs = Matrix(np.full((1, program.action_mask.size), -1, dtype=object))
        for _ in range(limits.EXCHANGE_ROUNDS):
            sites = {site: None for site in self.sites if not program.is_objective(site)}
            elastic_sites = sites.keys() - tight_sites
            optimum = solve_on_sites(
                program.replace_costs(costs), sites, self.contacts.equations, elastic_sites
            )
            if optimum.rule is None or optimum.lower > 0:
                return None
            if optimum.lower == 0:
                tight_sites.update(optimum.weights)
                continue
            proofs, cuts = program.separate_rule(optimum.rule)
            if not cuts:
                return None if proofs is None else optimum.rule
            self.add_sites(cuts)
        return None

    def try_mixed_rule(self, interior_rule: ObjectArray) -> Optimum | None:
        """Mix the rule of the relaxation with as much of `interior_rule` as the gap allows."""
        program, relaxation = self.program, self.relaxation
        assert relaxation and relaxation.rule is not None
        if not (slack := program.gap * abs(lower := Fraction(relaxation.lower)) / 2):
            return None
        objective_sites = list(filter(program.is_objective, self.sites))
        risks = program.compute_risks(interior_rule, objective_sites)
        excess = max(risks or [program.bound_objective(interior_rule).upper]) - lower
        weight = find_decimal_unit(slack / max(2 * excess, slack))
        rule = relaxation.rule * (1 - weight) + interior_rule * weight
        if not objective_sites:
            return self.prove_rule(rule, program.bound_objective(rule).upper)
        unit = find_decimal_unit(slack / 10)
        return self.prove_rule(rule, (lower + slack) // unit * unit)


def _round_support(program: PolynomialProgram, sites: Iterable[Site]) -> list[Site]:
    return [
        program.round_site(site.piece, np.array(site.point, dtype=float), _POINT_TOLERANCE)
        for site in sites
    ]


def _count_exact_rounds(optimum: Optimum, support: list[Site], program: PolynomialProgram) -> int:
    """Return the rounds to spend on closing the gap: none unless the optimum seems rational."""
    low, high = Fraction(optimum.lower), Fraction(optimum.value)
    if is_simple_fraction(find_simplest_fraction(low, high), high - low):
        return _EXACT_ROUNDS
    is_simple = all(
        site.point in program.pieces[site.piece].cell.vertices
        or max(x.denominator for x in site.point) <= _MAX_POINT_DENOMINATOR
        for site in support
    )
    return min(_EXACT_ROUNDS, _EXACT_ENTRIES // program.action_mask.size) if is_simple else 0


def solve_continuous(program: PolynomialProgram, contacts: Contacts) -> Optimum:
    """Return a feasible rule within `program.gap` of the optimum, or prove that there is none."""
    planes, round_count = _CuttingPlanes(program, contacts), _EXACT_ROUNDS
    if optimum := planes.run_round():
        return optimum
    if not contacts.equations and program.action_mask.all():
        optimum, raw_support = solve_with_margins(program)
        planes.add_sites(support := _round_support(program, raw_support))
        if optimum:
            round_count = _count_exact_rounds(optimum, support, program)
    planes.add_lattice(_LATTICE_SIZE)
    if optimum := planes.find_exact_optimum(round_count) or optimum:
        return optimum
    planes.add_sites(contacts.inequalities)
    interior_rule = planes.find_interior_rule()
    with track_progress("Cutting planes", "rounds") as advance:
        for _ in range(limits.EXCHANGE_ROUNDS):
            site_count = len(planes.sites)
            if optimum := planes.run_round():
                return optimum
            if interior_rule is not None and (optimum := planes.try_mixed_rule(interior_rule)):
                return optimum
            if len(planes.sites) == site_count:
                break
            advance(1)
    raise LimitError(
        "no rule was proved to meet the constraints within the relative gap "
        f"{float(program.gap):g} of the optimum, and they were not proved infeasible: "
        f"{program.model.finite_remedy}"
    )
