"""The exchange method in floats, with constraints tightened so that rounding keeps them."""

import math
from fractions import Fraction

import numpy as np

from finitedecision.solvers.constrained.linear_program import compute_lagrangian
from finitedecision.solvers.constrained.polynomial_program import PolynomialProgram
from finitedecision.solvers.constrained.program import Optimum, Site
from finitedecision.solvers.exchange.linear import TableMaster
from finitedecision.solvers.exchange.loop import FloatSolution, run_exchange
from finitedecision.solvers.exchange.rounding import (
    estimate_worst_risk,
    find_decimal_unit,
    find_short_prior,
    find_short_rule,
    round_randomized_rule,
)

_ROUGH_GAP = 1e-3
"""The accuracy of the first run, which estimates the price of a margin."""
_MAX_ATTEMPTS = 3
"""Runs of the exchange method. Each continues with a point that the previous proof found."""


def _measure_scale(program: PolynomialProgram, index: int) -> float:
    """Return the magnitude that the margin of a piece is relative to: 0 for the objective."""
    piece = program.pieces[index]
    if piece.upper is None:
        return 0.0
    losses = program.evaluate_losses(Site(index, piece.cell.interior_point))
    return float(max(-losses.min(), 0) or abs(losses).max())


def _build_master(program: PolynomialProgram, margin: float, tolerance: float) -> TableMaster:
    pieces = []
    for index in program.list_active_pieces():
        piece, scale = program.pieces[index], _measure_scale(program, index)
        upper = None if piece.upper is None else piece.upper - Fraction(margin * scale)
        pieces.append(piece._replace(upper=upper, tolerance=tolerance * scale))
    shape = program.action_mask.shape
    costs = None if program.costs is None else program.costs.floats.reshape(shape)
    return TableMaster(program.likelihood, pieces, costs)


def _list_support(program: PolynomialProgram, solution: FloatSolution) -> list[Site]:
    pieces, (points, indices) = program.list_active_pieces(), solution.iterate.support
    pairs = zip(indices.tolist(), points.tolist(), strict=True)
    return [Site(pieces[index], tuple(map(Fraction, point))) for index, point in pairs]


def _prove_solution(
    program: PolynomialProgram, master: TableMaster, solution: FloatSolution
) -> Optimum | None:
    """Round `solution` and prove its bounds. A violated point is added to `master`."""
    pieces, weights = program.list_active_pieces(), dict[Site, Fraction]()
    for index, point, weight in find_short_prior(master, solution, program.gap / 10**4):
        site = program.make_site(pieces[index], point)
        weights[site] = weights.get(site, 0) + weight
    terms, denominator = compute_lagrangian(program, weights)
    bound = Fraction(terms.min(axis=1).sum(), denominator)
    if not bound or min(weights.values(), default=0) < 0:
        return None
    unit = find_decimal_unit(program.gap * abs(bound) / 20)
    rule, lower = find_short_rule(master, solution, round_randomized_rule), bound // unit * unit
    if (estimate := estimate_worst_risk(master, solution, rule)) == math.inf:
        return None
    if program.costs is None:
        value = (Fraction(estimate) + program.gap * abs(bound) / 4) // unit * unit
    else:
        value = program.bound_objective(rule).upper
    if value - lower > program.gap * min(abs(lower), abs(value)):
        return None
    bounds = {i: value if program.constraint_indices[i] is None else Fraction(0) for i in pieces}
    proofs, cuts = program.prove_bounds(rule, bounds)
    for site in cuts:
        master.add_violation(site.point)
    return None if proofs is None else Optimum(program, rule, value, lower, weights, proofs)


def solve_with_margins(program: PolynomialProgram) -> tuple[Optimum | None, list[Site]]:
    """Return an optimum within `program.gap` if one is proved, and the sites with a weight.

    A third of the gap pays for the margins, at the price that the multipliers put on them.
    """
    master, gap = _build_master(program, 0, _ROUGH_GAP), float(program.gap)
    solution = run_exchange(master, _ROUGH_GAP)
    if not master.is_feasible or not math.isfinite(solution.lower):
        return None, _list_support(program, solution)
    _, support, weights = solution.iterate
    scales = np.array([_measure_scale(program, i) for i in program.list_active_pieces()])
    price = float(weights @ scales[support.piece_indices]) / (abs(solution.lower) or 1)
    margin = gap / 3 / max(price, 0.1)
    master, optimum = _build_master(program, margin, margin / 2), None
    master.add_points(support)
    for _ in range(_MAX_ATTEMPTS):
        solution, violation_count = run_exchange(master, gap / 8), master.violations.size
        if math.isfinite(solution.upper - solution.lower):
            optimum = _prove_solution(program, master, solution)
        if master.violations.size == violation_count:
            break
    return optimum, _list_support(program, solution)
