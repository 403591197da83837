"""Most powerful tests as constrained rules.

The objective is the worst risk on the alternative when a rejection has the loss −1. The level and
unbiasedness are constraints (Lehmann and Romano 2005, sections 3.2, 4.1 and 8.1).
"""

from contextlib import suppress
from fractions import Fraction
from itertools import product

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import is_computed_float, read_number
from finitedecision.arithmetic.types import NumberLike
from finitedecision.errors import InputError, LimitError
from finitedecision.polynomials.partitions import intersect_closures
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.constrained.building import ProgramSolver, RiskTerm, build_program
from finitedecision.solvers.constrained.polynomial_program import PolynomialProgram
from finitedecision.solvers.constrained.program import Optimum, RiskProgram, Site
from finitedecision.solvers.constrained.subsets import CellUnion, Subset, read_subset
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.testing.power import build_rejection_loss
from finitedecision.solvers.testing.result import MostPowerfulTest
from finitedecision.solvers.testing.uniformity import (
    Uniformity,
    decide_uniformity,
    maximize_mean_power,
    solve_against_site,
)


def _require_disjoint(null: Subset, alternative: Subset) -> None:
    if not isinstance(null, CellUnion):
        for theta in null:
            if theta in alternative:
                raise InputError(f"the parameter {quote_value(theta)} is in both hypotheses")
        return
    assert isinstance(alternative, CellUnion)
    for first, second in product(null.cells, alternative.cells):
        if cell := first.intersect(second.half_spaces):
            theta = null.space.convert_coordinates(cell.interior_point)
            raise InputError(
                f"the parameter {quote_value(theta)} is in both hypotheses: exclude it from one, "
                "with a strict comparison or the argument closed= of Interval"
            )


def _build_test_program(
    model: Model | PolynomialModel,
    null: Subset,
    alternative: Subset,
    alpha: Fraction,
    unbiased: bool,
) -> RiskProgram:
    gain, cost = build_rejection_loss(model, -1), build_rejection_loss(model, 1)
    constraints = [RiskTerm(cost, null, alpha)]
    if unbiased:
        constraints.append(RiskTerm(gain, alternative, -alpha))
    return build_program(model, RiskTerm(gain, alternative), constraints)


def _convert_to_maximin(solver: ProgramSolver, uniformity: Uniformity) -> Optimum:
    """Bound the least power of the candidate, by the optimum against the site of that power."""
    program, candidate = solver.program, uniformity.candidate
    assert candidate.rule is not None
    _, upper, site, proofs = program.bound_objective(candidate.rule)
    assert site is not None
    if uniformity.point_optima:
        optimum = uniformity.point_optima[uniformity.sites.index(site)]
    else:
        optimum = solve_against_site(solver, candidate, site)
    weights = {site: Fraction(1), **optimum.weights}
    sites = None if optimum.search_sites is None else [site, *optimum.search_sites]
    return Optimum(
        program, candidate.rule, upper, optimum.lower, weights, candidate.proofs | proofs, sites
    )


def _find_boundary_sites(program: RiskProgram) -> tuple[Site, Site] | None:
    """Return a common limit point of the alternative and the null, as a site of each."""
    if isinstance(program, PolynomialProgram):
        null_pieces = [
            i
            for i, constraint_index in enumerate(program.constraint_indices)
            if constraint_index == 0
        ]
        for i, j in product(program.list_pieces(is_objective=True), null_pieces):
            cell = intersect_closures(program.pieces[i].cell, program.pieces[j].cell)
            if cell and not program.is_pole(i, point := cell.interior_point):
                return Site(i, point), Site(j, point)
    return None


def _solve_touching_hypotheses(
    program: RiskProgram, unbiased_program: RiskProgram, sites: tuple[Site, Site], alpha: Fraction
) -> Optimum:
    """Return an unbiased test of greatest mean power: its least power, `alpha`, is the greatest.

    If that test cannot be proved unbiased, return the one that rejects with probability `alpha`.
    """
    rule, proofs = None, None
    with suppress(LimitError):
        rule = maximize_mean_power(ProgramSolver(unbiased_program, "all")).rule
    if rule is not None:
        proofs = program.separate_rule(rule, -alpha).proofs
    if rule is None or proofs is None:
        rule = np.full(program.action_mask.shape, np.array([1 - alpha, alpha], dtype=object))
        proofs = program.separate_rule(rule, -alpha).proofs
    assert proofs is not None
    return Optimum(program, rule, -alpha, -alpha, dict.fromkeys(sites, Fraction(1)), proofs)


@accepts((Model, PolynomialModel))
def find_most_powerful_test(
    model: Model | PolynomialModel,
    raw_null: object,
    raw_alternative: object,
    raw_alpha: NumberLike,
    among: RuleClass,
    unbiased: bool,
) -> MostPowerfulTest:
    """Return a uniformly most powerful test if one is proved, and otherwise a maximin test."""
    null = read_subset(model, raw_null, "the null hypothesis")
    alternative = read_subset(model, raw_alternative, "the alternative")
    _require_disjoint(null, alternative)
    level = read_number(raw_alpha, "alpha", force_exact=model.force_exact)
    if not 0 <= level <= 1:
        raise InputError(f"alpha must be between 0 and 1, not {quote_value(raw_alpha)}")
    alpha, exact = Fraction(level), model.exact and not is_computed_float(level)
    program = _build_test_program(model, null, alternative, alpha, unbiased)
    solver = ProgramSolver(program, among)
    uniformity = decide_uniformity(solver)
    if uniformity.candidate.rule is None:
        raise InputError(
            f"no non-randomised test has a size of at most alpha = {quote_value(raw_alpha)} and a "
            'power of at least alpha on the alternative: pass among="all", or unbiased=False'
        )
    if uniformity.is_ump or len(uniformity.sites) == 1:
        optimum = _convert_to_maximin(solver, uniformity)
    elif among == "all" and (sites := _find_boundary_sites(program)):
        unbiased_program = _build_test_program(model, null, alternative, alpha, True)
        optimum = _solve_touching_hypotheses(program, unbiased_program, sites, alpha)
    else:
        optimum = solver.solve()
    return MostPowerfulTest(
        model, null, alternative, alpha, among, unbiased, exact, optimum, uniformity
    )
