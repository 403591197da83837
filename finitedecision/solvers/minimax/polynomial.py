"""Minimax on an interval, a box or a simplex: the exchange method, then a proof of each bound."""

import math
from collections import defaultdict
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.scalars import convert_to_array, round_to_mode
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.containers.labels import Labels
from finitedecision.errors import LimitError, UnsupportedError
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.binary import convert_to_float_rule
from finitedecision.problem.losses.objective import MINIMIZE_LOSS
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss, PolynomialTableLoss
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.minimax.closed_forms import (
    find_equalizer,
    has_hodges_lehmann_rule,
    solve_hodges_lehmann,
)
from finitedecision.solvers.minimax.polynomial_analysis import Atoms, PolynomialAnalysis
from finitedecision.solvers.minimax.result import Minimax
from finitedecision.solvers.registry import accepts
lazy from finitedecision.polynomials.maximization import bound_maximum, get_default_gap
lazy from finitedecision.polynomials.signs import decide_upper_bound
lazy from finitedecision.solvers.exchange.loop import FloatSolution, run_exchange
lazy from finitedecision.solvers.exchange.master import require_supported_size
lazy from finitedecision.solvers.exchange.rounding import (
    estimate_worst_risk,
    find_decimal_unit,
    find_short_prior,
    find_short_rule,
    move_into_cell,
)
lazy from finitedecision.solvers.minimax.exact_optimum import (
    ProvedRule,
    find_exact_prior,
    prove_exact_rule,
)
lazy from finitedecision.solvers.minimax.polynomial_game import PolynomialGame, TableGame
lazy from finitedecision.solvers.minimax.quantile_game import QuantileGame
lazy from finitedecision.solvers.minimax.squared_game import SquaredGame
lazy from finitedecision.solvers.worst_risk.wording import format_enclosure

_MAX_ATTEMPTS = 4
"""Runs of the exchange method. Each continues with a point that the previous proof found."""
_RARE_MARGINAL, _NEGLIGIBLE_PROBABILITY = 1e-180, 1e-40
_MIN_FLOAT_GAP, _MAX_FLOAT_GAP = Fraction(1, 10**15), Fraction(1, 100)


def _build_game(problem: PolynomialProblem, regret: bool) -> PolynomialGame:
    model, loss = problem.model, problem.loss
    assert isinstance(loss, (PolynomialTableLoss, PolynomialEstimationLoss))
    if not model.parameters.dimension:
        raise UnsupportedError(f"Θ = {model.parameters} is one point: {model.finite_remedy}")
    action_count = len(loss.actions or ())
    piece_count = len(loss.pieces) * (action_count if regret and action_count else 1)
    remedy = f"Reduce it, or {model.finite_remedy}."
    column_count = action_count or loss.action_dimension or 1
    require_supported_size(model.polynomial_likelihood, piece_count, column_count, remedy)
    if action_count:
        return TableGame(problem, regret)
    return (QuantileGame if loss.slopes else SquaredGame)(problem, regret)


def _round_prior(game: PolynomialGame, solution: FloatSolution, gap: Fraction) -> Atoms:
    """Round the prior, and add a small mass so near each pole that it forces the actions there."""
    offset, atoms = find_decimal_unit(gap / 10**4), defaultdict[Point, Fraction](Fraction)
    for _, point, weight in find_short_prior(game.master, solution, offset):
        atoms[point] += weight
    modal_point = max(atoms, key=atoms.__getitem__)
    for index, pole in game.list_pole_points():
        atoms[move_into_cell(game.master.pieces[index], pole, offset**2)] += offset
        atoms[modal_point] -= offset
    return dict(sorted(atoms.items()))


def _repair_rare_outcomes(
    game: PolynomialGame, solution: FloatSolution, gap: Fraction
) -> FloatSolution:
    """Give the exact Bayes action to the outcomes whose probability floats cannot resolve."""
    master, (rule, support, weights) = game.master, solution.iterate
    is_rare = weights @ master.tabulate(support).probabilities < _RARE_MARGINAL
    is_rare &= master.table.probabilities.max(axis=0) < _NEGLIGIBLE_PROBABILITY
    if (is_rare := is_rare & game.problem.model.support_mask).any():
        bayes_rule = game.compute_bayes_rule(_round_prior(game, solution, gap))
        rule = np.where(is_rare[:, None], bayes_rule.astype(float), rule)
    return solution._replace(iterate=solution.iterate._replace(rule=rule))


def _is_within_gap(lower: Fraction, upper: Fraction, gap: Fraction) -> bool:
    return upper - lower <= gap * min(abs(lower), abs(upper))


def _prove_lower_bound(game: PolynomialGame, atoms: Atoms, tolerance: Fraction) -> Fraction:
    """Return a decimal at most `tolerance` below the least average payoff under `atoms`."""
    if not tolerance:
        return game.bound_bayes_payoff(atoms, tolerance)
    unit = find_decimal_unit(tolerance / 2)
    return game.bound_bayes_payoff(atoms, unit) // unit * unit


def _prove_upper_bound(game: PolynomialGame, entries: ObjectArray, gap: Fraction) -> ProvedRule:
    """Bound the payoff of `entries`, to `gap` or as closely as the work limit allows."""
    payoff = game.build_payoff(entries)
    while True:
        try:
            _, upper, _, witness = bound_maximum(payoff, gap)
            break
        except UnsupportedError:
            if (gap := gap * 1000) > 1:
                raise
    if upper == math.inf:
        raise UnsupportedError(
            "minimax found no rule whose worst risk is finite, and there may be none: restrict Θ "
            "to a set whose closure has no pole of the loss"
        )
    return ProvedRule(entries, Fraction(upper), witness)


def _build_gap_error(
    game: PolynomialGame, lower: Fraction, upper: Fraction, gap: Fraction
) -> LimitError:
    """State the proved bounds, and a gap that leaves a margin over theirs."""
    name, objective = "minimax regret", MINIMIZE_LOSS
    if not game.regret:
        objective = game.problem.objective
        name = "maximin value" if objective.maximizes else "minimax value"
    remedy = game.problem.model.finite_remedy
    if lower * upper > 0:
        achieved_gap = max((upper - lower) / min(abs(lower), abs(upper)), _MIN_FLOAT_GAP)
        remedy = f"pass relative_gap={float(100 * find_decimal_unit(achieved_gap)):g}, or {remedy}"
    bounds = format_enclosure(*sorted(map(objective.apply_sign, (lower, upper))))
    return LimitError(
        f"minimax did not reach the relative gap {format_short_number(float(gap) or gap)} within "
        f"its limits of work and precision. The {name} is proved to be {bounds}: {remedy}"
    )


def _solve_game(game: PolynomialGame, gap: Fraction) -> tuple[ProvedRule, Atoms, Fraction]:
    """Return a rule with an upper bound, and a prior with a lower bound, within `gap`.

    A quarter of `gap` goes to the loop, a quarter to rounding, and the rest to the two proofs.
    """
    float_gap = min(max(gap, _MIN_FLOAT_GAP), _MAX_FLOAT_GAP)

    def has_exact_optimum(solution: FloatSolution) -> bool:
        rule = prove_exact_rule(game, solution)
        return bool(rule and find_exact_prior(game, solution, rule))

    for _ in range(_MAX_ATTEMPTS):
        solution = run_exchange(game.master, float(float_gap) / 4, has_exact_optimum)
        solution = _repair_rare_outcomes(game, solution, float_gap)
        exact_rule = prove_exact_rule(game, solution)
        if exact_rule and (atoms := find_exact_prior(game, solution, exact_rule)):
            return exact_rule, atoms, exact_rule.upper
        atoms = _round_prior(game, solution, min(gap, float_gap))
        tolerance = min(gap, float_gap) * Fraction(abs(solution.lower))
        lower = _prove_lower_bound(game, atoms, tolerance / 16)
        if exact_rule and _is_within_gap(lower, exact_rule.upper, gap):
            return exact_rule, atoms, lower
        entries = find_short_rule(game.master, solution, game.round_rule)
        estimate = estimate_worst_risk(game.master, solution, entries)
        if not estimate <= (max_upper := lower + gap * abs(lower) / (1 + gap)):
            break
        unit = find_decimal_unit(tolerance / 16 or 1)
        upper = min(max_upper, max(lower, Fraction(estimate)) + tolerance * 7 / 8) // unit * unit
        try:
            proof = decide_upper_bound(game.build_payoff(entries), upper)
        except UnsupportedError:
            break
        if proof.violating_point is None:
            return ProvedRule(entries, upper, proof.witness), atoms, lower
        game.master.add_violation(proof.violating_point)
    proved_rule = _prove_upper_bound(game, entries, float_gap / 4)
    if not _is_within_gap(lower, proved_rule.upper, gap):
        raise _build_gap_error(game, lower, proved_rule.upper, gap)
    return proved_rule, atoms, lower


@accepts(PolynomialModel, PolynomialTableLoss, PolynomialEstimationLoss)
def solve_polynomial_minimax(
    problem: PolynomialProblem,
    among: RuleClass,
    regret: bool,
    priors: object,
    relative_gap: Fraction | None,
) -> Minimax:
    """Return a rule and a prior whose bounds are proved on all of Θ."""
    model, exact = problem.model, problem.exact
    if priors is not None:
        raise UnsupportedError(f"Γ-minimax needs a finite Θ: {model.finite_remedy}")
    if has_hodges_lehmann_rule(problem):
        return solve_hodges_lehmann(problem, among, regret, relative_gap)
    game = _build_game(problem, regret)
    gap = relative_gap or get_default_gap(model.parameters.dimension)
    prior: Prior
    if equalizer := find_equalizer(game, gap):
        (proved_rule, prior, lower), atoms = equalizer, None
    else:
        proved_rule, atoms, lower = _solve_game(game, gap)
        thetas = map(model.parameters.convert_coordinates, atoms)
        labels = Labels(thetas, "parameter")
        prior = Distribution.from_array(labels, convert_to_array(atoms.values(), exact), "prior")
    rule = game.convert_to_rule(proved_rule.entries)
    if among == "nonrandomized" and rule.randomized:
        raise UnsupportedError(
            "the minimax rule that was found is randomised, and the non-randomised rules are "
            f'searched only on a finite Θ: pass among="all", or {model.finite_remedy}'
        )
    analysis = PolynomialAnalysis(
        problem, regret, gap, atoms, lower, proved_rule.upper, proved_rule.witness
    )
    if not exact and isinstance(game, TableGame):
        rule = convert_to_float_rule(rule)
    elif not exact:
        rule = game.convert_to_rule(proved_rule.entries.astype(float))
    value, lower_bound = (round_to_mode(bound, exact) for bound in (proved_rule.upper, lower))
    return Minimax(problem, among, regret, rule, value, prior, lower_bound, exact, analysis)
