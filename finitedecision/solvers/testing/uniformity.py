"""Whether a class of tests has a uniformly most powerful member.

Such a test maximises the mean power over any points of the alternative. So a test with the greatest
mean power is the candidate, and one that beats it at one of the points shows that there is none.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from finitedecision.errors import LimitError
from finitedecision.progress import track_progress
from finitedecision.solvers.constrained.building import ProgramSolver
from finitedecision.solvers.constrained.linear_program import (
    compute_average_costs,
    compute_lagrangian,
    solve_on_sites,
)
from finitedecision.solvers.constrained.polynomial_program import PolynomialProgram
from finitedecision.solvers.constrained.program import Optimum, RiskProgram, Site, stack_matrices
from finitedecision.solvers.exchange.rounding import solve_near_point
from finitedecision.solvers.testing.basis import BasisProof, prove_uniform_optimality

_MAX_ATTEMPTS = 4
"""Candidates that are tried. Each has the point at which the previous proof failed."""
_VERTEX_OFFSET = Fraction(1, 8)


class Uniformity(NamedTuple):
    """The verdict, and the test of greatest mean power over `sites`."""

    is_ump: bool | None
    sites: list[Site]
    candidate: Optimum
    point_optima: list[Optimum]
    """The optimum against each of `sites`. If `is_ump` is false, the last one beats `candidate`."""
    basis: BasisProof | None = None


def is_finite_alternative(program: RiskProgram) -> bool:
    """Return whether the alternative is finitely many points."""
    return not isinstance(program, PolynomialProgram) or not any(
        program.pieces[i].cell.affine_dimension for i in program.list_pieces(is_objective=True)
    )


def _list_sample_sites(program: RiskProgram) -> list[Site]:
    """Return the centre of each piece of the alternative, and a point near each vertex."""
    pieces = program.list_pieces(is_objective=True)
    if not isinstance(program, PolynomialProgram):
        return list(map(Site, pieces))
    cells = {i: program.pieces[i].cell for i in pieces}
    sites = [Site(i, cell.interior_point) for i, cell in cells.items()]
    sites += (
        Site(i, c.move_inwards(v, _VERTEX_OFFSET)) for i, c in cells.items() for v in c.vertices
    )
    return list(dict.fromkeys(sites))


def maximize_mean_power(solver: ProgramSolver, sites: Sequence[Site] = ()) -> Optimum:
    """Return the test of greatest mean power over `sites`, or else over a sample."""
    sites = sites or _list_sample_sites(solver.program)
    weights = dict.fromkeys(sites, Fraction(1, len(sites)))
    return solver.solve(compute_average_costs(solver.program, weights))


def _solve_for_multipliers(program: RiskProgram, candidate: Optimum) -> Optimum | None:
    """Return the bound from multipliers that tie the actions where `candidate` randomises."""
    assert candidate.rule is not None and program.costs is not None
    sites, outcomes = list(candidate.weights), np.flatnonzero(candidate.rule.all(axis=1))
    if not sites or not len(outcomes):
        return None
    rows = stack_matrices([program.build_rows(sites), program.costs])
    accept, reject = (rows.select_columns(2 * outcomes + a).get_entries() for a in (0, 1))
    solution = solve_near_point((reject - accept).T.tolist(), [Fraction(0)] * len(sites))
    if solution is None or min(solution) < 0:
        return None
    weights = {site: weight for site, weight in zip(sites, solution, strict=True) if weight}
    terms, denominator = compute_lagrangian(program, weights)
    lower = Fraction(terms.min(axis=1).sum(), denominator)
    return Optimum(program, None, lower, lower, weights)


def solve_against_site(solver: ProgramSolver, candidate: Optimum, site: Site) -> Optimum:
    """Return the most powerful test against `site`: `candidate`, if its constraints prove that."""
    assert candidate.rule is not None
    program = solver.program.replace_costs(solver.program.build_rows([site]))
    (risk,) = program.compute_risks(candidate.rule, [site])
    relaxation = _solve_for_multipliers(program, candidate)
    if relaxation is None or relaxation.lower != risk:
        relaxation = solve_on_sites(program, candidate.weights, solver.contacts.equations)
    if relaxation.lower == risk:
        return replace(relaxation, rule=candidate.rule, proofs=candidate.proofs)
    return solver.solve(program.costs)


def _compare_at_sites(solver: ProgramSolver, candidate: Optimum, sites: list[Site]) -> Uniformity:
    """Return True if `candidate` is optimal at each of `sites`, and False if no test is."""
    assert candidate.rule is not None
    if len(sites) == 1:
        return Uniformity(candidate.lower == candidate.value or None, sites, candidate, [candidate])
    optima: list[Optimum] = []
    # Where the power is least, it can improve the most, and the programs are best conditioned.
    pairs = sorted(
        zip(solver.program.compute_risks(candidate.rule, sites), sites, strict=True), reverse=True
    )
    risks, sites = [risk for risk, _ in pairs], [site for _, site in pairs]
    with track_progress("Comparing powers", "alternatives") as advance:
        for site, risk in zip(sites, risks, strict=True):
            optima.append(solve_against_site(solver, candidate, site))
            if risk - optima[-1].value > len(sites) * (candidate.value - candidate.lower):
                return Uniformity(False, sites, candidate, optima)
            advance(1)
    is_optimal = risks == [optimum.lower for optimum in optima]
    return Uniformity(is_optimal or None, sites, candidate, optima)


def _reduce_witness(solver: ProgramSolver, uniformity: Uniformity) -> Uniformity:
    """Return the verdict False from two of its sites, if they prove it too."""
    is_ump, sites, candidate, optima, _ = uniformity
    if is_ump is not False or len(sites) <= 2:
        return uniformity
    assert candidate.rule is not None and optima[-1].rule is not None
    # The partner is the site at which the test that beats the candidate loses the most power.
    losses = solver.program.compute_risks(optima[-1].rule - candidate.rule, sites)
    pair = sorted({sites[len(optima) - 1], sites[losses.index(max(losses))]})
    with suppress(LimitError):
        reduced = _compare_at_sites(solver, maximize_mean_power(solver, pair), pair)
        return reduced if reduced.is_ump is False else uniformity
    return uniformity


def decide_uniformity(solver: ProgramSolver) -> Uniformity:
    """Decide whether a test is most powerful against each point of the objective of `solver`."""
    program = solver.program
    sites = _list_sample_sites(program)
    for _ in range(_MAX_ATTEMPTS):
        if (candidate := maximize_mean_power(solver, sites)).rule is None:
            return Uniformity(None, sites, candidate, [])
        if is_finite_alternative(program):
            return _reduce_witness(solver, _compare_at_sites(solver, candidate, sites))
        assert isinstance(program, PolynomialProgram)
        proof = None
        if candidate.lower == candidate.value:
            proof = prove_uniform_optimality(program, candidate, solver.contacts.equations)
        if isinstance(proof, BasisProof):
            return Uniformity(True, sites, candidate, [], proof)
        if (uniformity := _compare_at_sites(solver, candidate, sites)).is_ump is False:
            return _reduce_witness(solver, uniformity)
        if proof is None or proof in sites:
            break
        sites = [proof, *sites]
    return uniformity._replace(is_ump=None)
