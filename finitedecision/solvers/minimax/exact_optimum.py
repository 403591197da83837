"""Recognition of an optimum that is a small rational, so that the two bounds can be equal."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import product, takewhile
from typing import NamedTuple

import numpy as np
lazy from scipy import optimize

from finitedecision.arithmetic.approximation import find_simplest_fraction, is_simple_fraction
from finitedecision.arithmetic.types import IndexArray, ObjectArray
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import Point
from finitedecision.polynomials.signs import decide_upper_bound
from finitedecision.solvers.exchange.loop import FloatSolution
from finitedecision.solvers.exchange.master import ROUNDING_ERROR, PointTable
from finitedecision.solvers.exchange.pieces import PiecePoints, list_lattice_points
from finitedecision.solvers.exchange.rounding import (
    estimate_worst_risk,
    round_point,
    round_to_simplest,
)
from finitedecision.solvers.minimax.polynomial_analysis import Atoms
from finitedecision.solvers.minimax.polynomial_game import PolynomialGame

_RULE_TOLERANCES = (1e-13, 1e-10, 1e-7, 1e-4, 1e-3)
_POINT_TOLERANCE = 1e-8
_MAX_POINT_DENOMINATOR = 1000
_MAX_VALUE_DENOMINATOR = 2**2000
_NOISE_FACTOR = 32
_LATTICE_SIZES = (0, 30, 200, 1000)
_MAX_PROGRAM_POINTS = 30
"""More candidate points than this are first filtered in floats."""
_MAX_EXACT_ATOMS = 200


class ProvedRule(NamedTuple):
    """An exact rule, with the proof that its payoff is at most `upper`."""

    entries: ObjectArray
    upper: Fraction
    witness: object


def _estimate_noise(game: PolynomialGame, solution: FloatSolution) -> float:
    """Return a conservative bound on the error of a payoff in floats.

    Where the value is near 0, the error of a loss may be relative to its size elsewhere.
    """
    noise = _NOISE_FACTOR * game.master.estimate_rounding_error(solution.iterate)
    absolute_noise = ROUNDING_ERROR * float(abs(game.master.table.coefficients[0]).max())
    is_unresolved = not solution.upper - solution.lower < abs(solution.lower) / 1000
    return max(noise, absolute_noise) if is_unresolved else noise


def _round_support(game: PolynomialGame, solution: FloatSolution) -> Iterator[tuple[int, Point]]:
    """Yield the piece and the simplest nearby point of each atom of the prior."""
    round_number = partial(round_to_simplest, tolerance=_POINT_TOLERANCE)
    coordinates, indices = solution.iterate.support
    for index, point in zip(indices.tolist(), coordinates, strict=True):
        yield index, round_point(game.master.pieces[index], point, round_number)


def _is_simple(game: PolynomialGame, piece_index: int, point: Point) -> bool:
    is_vertex = point in game.master.pieces[piece_index].cell.vertices
    return is_vertex or max(x.denominator for x in point) <= _MAX_POINT_DENOMINATOR


def _generate_simple_rules(game: PolynomialGame, solution: FloatSolution) -> Iterator[ObjectArray]:
    """Round the rule of `solution` ever more coarsely, with and without its negligible entries.

    Then round its average over the outcomes. Where the data cannot lower the value, many rules are
    optimal, and this constant one is the simplest.
    """
    optimum, support, weights = solution.iterate
    marginal = weights @ game.master.tabulate(support).probabilities
    average = np.broadcast_to(marginal @ optimum, optimum.shape)
    for rule, tolerance in product((optimum, average), _RULE_TOLERANCES):
        round_number = partial(round_to_simplest, tolerance=tolerance)
        yield game.round_rule(rule, round_number)
        sparse_rule = np.where(abs(rule) < tolerance * abs(rule).max(), 0.0, rule)
        if (sparse_rule != rule).any():
            yield game.round_rule(sparse_rule, round_number)


def _generate_candidates(
    game: PolynomialGame, solution: FloatSolution, noise: float
) -> Iterator[tuple[ObjectArray, Fraction]]:
    """Yield simple rules near that of `solution`, each with the value that it may attain."""
    low, high = sorted([Fraction(solution.lower), Fraction(solution.upper)])
    low, high = low - Fraction(noise), high + Fraction(noise)
    value = find_simplest_fraction(low, high)
    is_simple = is_simple_fraction(value, high - low)
    support = list(takewhile(lambda pair: _is_simple(game, *pair), _round_support(game, solution)))
    has_simple_support = len(support) == solution.iterate.support.size
    for entries in (
        _generate_simple_rules(game, solution) if is_simple or has_simple_support else ()
    ):
        if is_simple:
            yield entries, value
        result = game.equalize_rule(entries, support) if has_simple_support else None
        if result and result[1].denominator < _MAX_VALUE_DENOMINATOR and low <= result[1] <= high:
            yield result


def prove_exact_rule(game: PolynomialGame, solution: FloatSolution) -> ProvedRule | None:
    """Return a rule whose payoff is at most a simple fraction between the bounds of `solution`."""
    noise = _estimate_noise(game, solution)
    for entries, value in _generate_candidates(game, solution, noise):
        if estimate_worst_risk(game.master, solution, entries) <= value + noise:
            with suppress(UnsupportedError):
                if (proof := decide_upper_bound(game.build_payoff(entries), value)).holds:
                    return ProvedRule(entries, value, proof.witness)
    return None


def _find_contacts(
    game: PolynomialGame, rule: ProvedRule, pairs: list[tuple[int, Point]], noise: float
) -> tuple[list[Point], PointTable]:
    """Return the points of `pairs` where the payoff of `rule` is within `noise` of its bound."""
    master, (indices, points) = game.master, zip(*pairs, strict=True)
    table = master.tabulate(PiecePoints(np.array(points, dtype=float), np.array(indices)))
    risks = master.compute_risks(table, rule.entries.astype(float))
    rows = {
        points[row]: row
        for row in np.flatnonzero(risks >= float(rule.upper) - noise).tolist()
        if (piece := master.pieces[indices[row]]).cell.contains(points[row])
        and not piece.is_pole(points[row])
    }
    return list(rows), table.select(np.array(list(rows.values()), dtype=np.intp))


def _select_balanced_points(
    game: PolynomialGame, rule: ProvedRule, table: PointTable
) -> IndexArray:
    """Return few rows of `table` on which a prior makes `rule` stationary in floats, or none."""
    size = len(table.probabilities)
    gradients = game.master.linearize(table, np.ones(size), rule.entries.astype(float)).gradients
    matrix = np.vstack(
        [gradients.T / abs(gradients).max(axis=0)[:, None].clip(1e-300), np.ones(size)]
    )
    weights, residual = optimize.nnls(matrix, np.eye(len(matrix))[-1], maxiter=20 * size)
    return np.flatnonzero(weights * (residual < _POINT_TOLERANCE))


def find_exact_prior(game: PolynomialGame, solution: FloatSolution, rule: ProvedRule) -> Atoms:
    """Return a prior whose least payoff is `rule.upper`, or no atoms if none is found.

    Its points are where `rule` attains that payoff. If that set is infinite, as for an equaliser
    rule, the points of `solution` are arbitrary, so lattices supply rational ones.
    """
    pieces, previous_count = game.master.pieces, 0
    support = [pair for pair in _round_support(game, solution) if _is_simple(game, *pair)]
    for size in _LATTICE_SIZES:
        lattices = (list_lattice_points(piece.cell, size // len(pieces)) for piece in pieces)
        pairs = support + [(i, point) for i, lattice in enumerate(lattices) for point in lattice]
        points, table = _find_contacts(game, rule, pairs, _estimate_noise(game, solution))
        if len(points) <= previous_count:
            continue
        if (previous_count := len(points)) > _MAX_PROGRAM_POINTS:
            with suppress(RuntimeError):  # The iteration limit of `nnls`.
                points = [points[i] for i in _select_balanced_points(game, rule, table)]
        if 0 < len(points) <= _MAX_EXACT_ATOMS:
            weights = game.find_optimal_weights(rule.entries, points := sorted(points))
            atoms = {x: Fraction(w) for x, w in zip(points, weights, strict=True) if w}
            if game.bound_bayes_payoff(atoms, Fraction(0)) == rule.upper:
                return atoms
    return {}
