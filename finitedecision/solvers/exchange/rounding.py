"""Short rational rules and priors that are near a solution in floats."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial

import numpy as np

from finitedecision.arithmetic.approximation import find_simplest_fraction
from finitedecision.arithmetic.linear_algebra import compute_echelon_rows
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint
from finitedecision.arithmetic.types import FloatArray, ObjectArray
from finitedecision.containers.labels import Labels
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.exchange.loop import FloatSolution
from finitedecision.solvers.exchange.master import MasterProblem
from finitedecision.solvers.exchange.pieces import FloatPiece, PiecePoints

_MAX_DIGITS = 17

type NumberRounder = Callable[[float, float], Fraction]
"""Maps a number, and the scale that its accuracy is relative to, to a fraction."""


def find_decimal_unit(limit: Fraction | int) -> Fraction:
    """Return about the greatest power of 10 that is at most the positive `limit`."""
    return Fraction(10) ** math.floor(math.log10(limit.numerator) - math.log10(limit.denominator))


def _round_float(value: float, scale: float, digits: int) -> float:
    return round(value, digits - math.ceil(math.log10(scale))) if scale else 0.0


def round_to_decimal(value: float, scale: float, digits: int) -> Fraction:
    """Round `value` to the decimal place of the last of `digits` significant digits of `scale`."""
    return Fraction(Decimal(f"{_round_float(value, scale, digits):.16g}"))


def round_to_simplest(value: float, scale: float, tolerance: float) -> Fraction:
    """Return the fraction of least denominator within `tolerance`·`scale` of `value`."""
    radius = tolerance * scale
    return find_simplest_fraction(Fraction(value - radius), Fraction(value + radius))


def solve_near_point(
    equations: Sequence[Sequence[Fraction | int]], start: Sequence[Fraction]
) -> list[Fraction] | None:
    """Change the first possible entries of `start` so that each a·x + b = 0, for the rows (*a, b).

    Return None if the `equations` are inconsistent.
    """
    solution = list(start)
    rows = [[*a, sum((c * x for c, x in zip(a, start, strict=True)), b)] for *a, b in equations]
    echelon = compute_echelon_rows([list(map(convert_to_flint, row)) for row in rows])
    for pivot, pivot_row in echelon.items():
        if pivot == len(start):
            return None
        solution[pivot] -= convert_from_flint(pivot_row[-1])
    return solution


def round_point(piece: FloatPiece, point: FloatArray, round_number: NumberRounder) -> Point:
    """Round `point` to the closure of the cell, exactly onto the faces that contain it."""
    cell, is_active = piece.cell, piece.find_active_faces(point)
    start = list(map(round_number, point.tolist(), piece.widths.tolist()))
    if not is_active.any() and not piece.find_active_faces(np.array(start, dtype=float)).any():
        return tuple(start)
    faces = [
        (*h.coefficients, h.constant) for h, a in zip(cell.half_spaces, is_active, strict=True) if a
    ]
    rounded = solve_near_point(faces, start) or start
    # Where rounding crossed a face, move back towards the interior.
    slacks = [(h.evaluate(rounded), h.evaluate(cell.interior_point)) for h in cell.half_spaces]
    return cell.move_inwards(rounded, max((a / (a - b) for a, b in slacks if a < 0), default=0))


def move_into_cell(piece: FloatPiece, point: Point, offset: Fraction) -> Point:
    """Move `point` inwards, by `offset` off an open face and by its square off a pole."""
    if piece.is_pole(point):
        return piece.cell.move_inwards(point, offset**2)
    return point if piece.cell.contains(point) else piece.cell.move_inwards(point, offset)


def round_distribution(probabilities: FloatArray, round_number: NumberRounder) -> list[Fraction]:
    """Round each of `probabilities` relative to itself, and adjust the largest to the sum 1."""
    rounded = [round_number(p, p) for p in probabilities.tolist()]
    rounded[probabilities.argmax()] += 1 - sum(rounded)
    return rounded


def round_randomized_rule(rule: FloatArray, round_number: NumberRounder) -> ObjectArray:
    """Round the probabilities of the actions at each outcome."""
    rounded = np.eye(rule.shape[1], dtype=object)[rule.argmax(axis=1)]
    for outcome in np.flatnonzero(np.count_nonzero(rule, axis=1) > 1):
        rounded[outcome] = round_distribution(rule[outcome], round_number)
    return rounded


def convert_to_rule(outcomes: Labels, actions: Labels, probabilities: ObjectArray) -> Rule:
    """Return the rule with a row of `probabilities` of the actions for each outcome."""
    is_positive = probabilities > 0
    mixed_outcomes = np.flatnonzero(is_positive.sum(axis=1) > 1).tolist()
    mixtures = {x: dict(enumerate(probabilities[x].tolist())) for x in mixed_outcomes}
    return Rule(outcomes, actions, is_positive.argmax(axis=1), mixtures)


def estimate_worst_risk(master: MasterProblem, solution: FloatSolution, rule: ObjectArray) -> float:
    """Return the objective of the exact `rule`, which is near that of `solution`, in floats."""
    floats = rule.astype(float)
    return max(
        master.compute_upper_bound(points, master.compute_risks(table, floats), floats)
        for points, table in [
            (master.working_set, master.table),
            (solution.maxima, master.tabulate(solution.maxima)),
        ]
    )


def _list_digit_counts(solution: FloatSolution) -> list[int]:
    """Return the numbers of digits to try, if rounding has an effect of the first order."""
    ratio = abs(solution.lower) / solution.slack if solution.slack else 0
    digits = math.ceil(math.log10(max(ratio, 100)))
    return [*range(digits, _MAX_DIGITS, 2), _MAX_DIGITS]


def find_short_rule(
    master: MasterProblem,
    solution: FloatSolution,
    round_rule: Callable[[FloatArray, NumberRounder], ObjectArray],
) -> ObjectArray:
    """Round the rule to the fewest digits that cost at most half of `solution.slack`."""
    for digits in _list_digit_counts(solution):
        rule = round_rule(solution.iterate.rule, partial(round_to_decimal, digits=digits))
        if estimate_worst_risk(master, solution, rule) <= solution.upper + solution.slack / 2:
            break
    return rule


def find_short_prior(
    master: MasterProblem, solution: FloatSolution, offset: Fraction
) -> list[tuple[int, Point, Fraction]]:
    """Round the prior to the fewest digits that cost at most half of `solution.slack`.

    Return the index of the piece, the point and the weight of each atom. Each point is in its cell
    and at no pole: see `move_into_cell` for `offset`. The weights of the objective sum to 1.
    """
    _, support, weights = solution.iterate
    pieces = [master.pieces[index] for index in support.piece_indices]
    is_objective = master.is_objective[support.piece_indices]
    digit_counts = _list_digit_counts(solution)

    def is_accurate(coordinates: FloatArray, masses: FloatArray) -> bool:
        lower = master.compute_lower_bound(PiecePoints(coordinates, support.piece_indices), masses)
        return lower >= solution.lower - solution.slack / 2

    def round_weights(digits: int) -> FloatArray:
        masses = np.array([_round_float(w, w, digits) for w in weights.tolist()])
        if is_objective.any():
            masses[np.argmax(weights * is_objective)] += 1 - masses[is_objective].sum()
        return masses

    for digits in digit_counts[0] // 2 + 2, *digit_counts:  # A smooth maximum needs only half.
        # Most digit counts fail already on the weights, which floats round much faster.
        if digits < _MAX_DIGITS and not is_accurate(support.coordinates, round_weights(digits)):
            continue
        round_number = partial(round_to_decimal, digits=digits)
        points = list(map(partial(round_point, round_number=round_number), pieces, support[0]))
        masses = np.array([round_number(w, w) for w in weights.tolist()], dtype=object)
        if is_objective.any():
            masses[is_objective] = round_distribution(weights[is_objective], round_number)
        coordinates = np.array(points, dtype=float).reshape(support.coordinates.shape)
        if is_accurate(coordinates, masses.astype(float)) and (masses > 0).all():
            break
    points = list(map(partial(move_into_cell, offset=offset), pieces, points))
    return list(zip(support.piece_indices.tolist(), points, masses.tolist(), strict=True))
