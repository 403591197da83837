"""Piecewise rational losses on a polytope, and their expectations under signed rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from finitedecision.verification.arithmetic import ONE, ZERO, Row, convert_to_row
from finitedecision.verification.budget import charge_steps
from finitedecision.verification.cells import (
    Cell,
    HalfSpace,
    charge_fractions,
    parse_cell,
    require_cover,
)
from finitedecision.verification.errors import require
from finitedecision.verification.expectations import ExpectationPiece, ExpectationTerm
from finitedecision.verification.formatting import format_fractions
from finitedecision.verification.multivariate import (
    MultiPolynomial,
    Point,
    parse_multipolynomial,
    sum_multipolynomials,
)
from finitedecision.verification.parsing import (
    parse_choice,
    parse_fields,
    parse_fraction,
    parse_list,
    parse_object,
)
from finitedecision.verification.polynomial_signs import SignProofs, get_relative_interior


class LossPiece(NamedTuple):
    """On `cell`, the loss of each action or each coordinate of the target, as quotients."""

    cell: Cell
    numerators: list[MultiPolynomial]
    denominator: MultiPolynomial  # positive on the relative interior of `cell`
    weight: MultiPolynomial  # not negative; the weight is 1 for a table
    weight_denominator: MultiPolynomial

    def evaluate(self, point: Point, path: str) -> tuple[list[Fraction], Fraction]:
        """Return the quotients and the weight at `point`."""
        p, q = self.denominator.evaluate(point), self.weight_denominator.evaluate(point)
        require(p and q, path, "the loss has a pole at this point")
        values = [numerator.evaluate(point) for numerator in self.numerators]
        charge_fractions(1, [p, q, *values])
        return [value / p for value in values], self.weight.evaluate(point) / q

    @property
    def has_affine_levels(self) -> bool:
        """Whether the set where a scalar target is at least a constant is a half-space."""
        return all(sum(e) <= 1 for f in (self.numerators[0], self.denominator) for e in f.terms)

    def get_level_half_space(self, level: Fraction) -> HalfSpace:
        """Return the set where a scalar target is at least `level`."""
        require(self.has_affine_levels, "problem.loss", "expected an affine target")
        excess, size = self.numerators[0] - self.denominator * level, self.cell.dimension
        keys = [tuple(int(i == axis) for i in range(size)) for axis in range(size + 1)]
        *coefficients, constant = (Fraction(excess.terms.get(key, 0)) for key in keys)
        return HalfSpace(tuple(coefficients), constant)

    def split_at_thresholds(self, thresholds: Sequence[Fraction]) -> list[tuple[Cell, int]]:
        """Partition `cell` by the number of the ascending `thresholds` that are at most g(θ)."""
        levels, cells = list(map(self.get_level_half_space, thresholds)), []
        for count in range(len(levels) + 1):
            upper_bounds = (h.negate() for h in levels[count : count + 1])
            cells.append(self.cell.intersect([*levels[:count][-1:], *upper_bounds]))
        return [(cell, count) for count, cell in enumerate(cells) if not cell.is_empty]


def parse_loss_piece(
    data: object, path: str, space: Cell, signs: SignProofs, is_table: bool
) -> LossPiece:
    weight_keys = () if is_table else ("weight", "weight_denominator")
    keys = "cell", "numerators" if is_table else "targets", "denominator", *weight_keys
    raw_cell, raw_numerators, *_ = parse_fields(data, path, *keys)
    cell = parse_cell(raw_cell, f"{path}.cell", space.dimension)
    cell = cell.intersect(h for h in space.half_spaces if h not in cell.half_spaces[:20])
    require(not cell.is_empty, f"{path}.cell", "the cell is outside the parameter space")
    numerators = [
        parse_multipolynomial(entry, f"{path}.{keys[1]}[{i}]", space.dimension)
        for i, entry in enumerate(parse_list(raw_numerators, f"{path}.{keys[1]}"))
    ]
    polynomials, interior = [MultiPolynomial.from_constant(space.dimension, 1)] * 3, None
    for i, key in enumerate(keys[2:]):
        key_path = f"{path}.{key}"
        f = parse_multipolynomial(parse_object(data, path)[key], key_path, space.dimension)
        if key == "weight":
            signs.require_nonnegative(f, cell, key_path)
        elif f != polynomials[i]:
            interior = interior or get_relative_interior(cell)
            signs.require_positive(f, interior, key_path)
        polynomials[i] = f
    return LossPiece(cell, numerators, *polynomials)


def parse_loss_pieces(
    data: object, space: Cell, signs: SignProofs, is_table: bool
) -> list[LossPiece]:
    """Parse pieces that partition `space`, each with the same positive number of numerators."""
    path = "problem.loss.pieces"
    pieces = [
        parse_loss_piece(entry, f"{path}[{i}]", space, signs, is_table)
        for i, entry in enumerate(parse_list(data, path))
    ]
    require_cover(space, (piece.cell for piece in pieces), path)
    lengths = {len(piece.numerators) for piece in pieces}
    require(len(lengths) == 1 and min(lengths), path, "expected the same number of polynomials")
    for left, right in combinations(pieces, 2):
        is_disjoint = left.cell.intersect(right.cell.half_spaces).is_empty
        require(is_disjoint, path, "the cells overlap")
    return pieces


class ActionBounds(NamedTuple):
    """An interval of real actions. None is an infinite endpoint."""

    low: Fraction | None = None
    high: Fraction | None = None
    brackets: str = "[]"

    def clip_action(self, action: Fraction) -> Fraction:
        """Return the nearest point of the closure."""
        charge_fractions(2, [action, self.low or ZERO, self.high or ZERO])
        action = action if self.low is None else max(action, self.low)
        return action if self.high is None else min(action, self.high)

    def contains_action(self, action: Fraction) -> bool:
        pairs = zip((self.low, self.high), self.brackets, strict=True)
        is_excluded = any(action == bound and bracket in "()" for bound, bracket in pairs)
        return self.clip_action(action) == action and not is_excluded

    def format_interval(self) -> str:
        low = "(-∞" if self.low is None else self.brackets[0] + format_fractions(self.low)
        high = "∞)" if self.high is None else format_fractions(self.high) + self.brackets[1]
        return f"{low}, {high}"


def parse_action_bounds(data: object, path: str) -> ActionBounds:
    *endpoints, closed = parse_list(data, path, 3)
    low, high = (None if x is None else parse_fraction(x, path) for x in endpoints)
    brackets = {"both": "[]", "left": "[)", "right": "(]", "neither": "()"}
    bounds = ActionBounds(low, high, brackets[parse_choice(closed, f"{path}[2]", *brackets)])
    if low is not None and high is not None:
        require(low <= high and bounds.contains_action((low + high) / 2), path, "it is empty")
    return bounds


class SignedRule:
    """A linear combination of rules: by action, the signed probability at each outcome."""

    def __init__(self, outcome_count: int) -> None:
        self.outcome_count = outcome_count
        self.masses: dict[int, list[tuple[int, Fraction]]] = defaultdict(list)

    def compute_mean(self, values: dict[int, Fraction]) -> Row:
        """Return Σ mass·`values`[action] at each outcome. A missing value is 0."""
        sums = [ZERO] * self.outcome_count
        for action, value in values.items():
            for outcome, mass in self.masses[action]:
                charge_fractions(1, (mass, value, sums[outcome]))
                sums[outcome] += mass * value
        return convert_to_row(sums, "a rule")


def generate_table_pieces(pieces: list[LossPiece], rule: SignedRule) -> Iterator[ExpectationPiece]:
    rows = {action: rule.compute_mean({action: ONE}) for action in rule.masses}
    for piece in pieces:
        charge_steps(len(rows))
        terms = [ExpectationTerm(piece.numerators[action], row) for action, row in rows.items()]
        yield ExpectationPiece(piece.cell, terms, piece.denominator)


def generate_squared_pieces(
    pieces: list[LossPiece], rule: SignedRule, estimates: Sequence[Point]
) -> Iterator[ExpectationPiece]:
    """Yield w·(‖g‖²·E[1] − 2·g·E[a] + E[‖a‖²]) on each piece."""
    charge_fractions(3, [x for action in rule.masses for x in estimates[action]])
    axes = range(len(pieces[0].numerators))
    means = [rule.compute_mean({a: estimates[a][axis] for a in rule.masses}) for axis in axes]
    squares = rule.compute_mean({a: sum((x * x for x in estimates[a]), ZERO) for a in rule.masses})
    totals = rule.compute_mean(dict.fromkeys(rule.masses, ONE))
    for cell, targets, scale, w, weight_denominator in pieces:
        norm = sum_multipolynomials(cell.dimension, (g * g for g in targets))
        terms = [ExpectationTerm(w * norm, totals), ExpectationTerm(w * scale * scale, squares)]
        terms += map(ExpectationTerm, (w * g * scale * -2 for g in targets), means)
        yield ExpectationPiece(cell, terms, weight_denominator * scale * scale)


def generate_threshold_pieces(
    pieces: list[LossPiece],
    rule: SignedRule,
    estimates: Sequence[Point],
    slopes: Row,
    is_disjoint: bool,
) -> Iterator[ExpectationPiece]:
    """Yield the risk of a piecewise linear loss where `count` actions are at most g(θ).

    Unless `is_disjoint`, each formula is yielded on the entire cell. With masses that are not
    negative, the loss is convex in g(θ), so the risk is the maximum of the formulas.
    """
    values = {action: estimates[action][0] for action in rule.masses}
    charge_fractions(len(values).bit_length(), values.values())
    thresholds = sorted(set(values.values()))
    below, above = (Fraction(slope, slopes.denominator) for slope in slopes.numerators)
    for piece in pieces:
        cells = [(piece.cell, count) for count in range(len(thresholds) + 1)]
        for cell, count in piece.split_at_thresholds(thresholds) if is_disjoint else cells:
            charge_fractions(2, values.values())
            signed_slopes = {
                action: below if count and value <= thresholds[count - 1] else -above
                for action, value in values.items()
            }
            moments = rule.compute_mean({a: -s * values[a] for a, s in signed_slopes.items()})
            terms = [
                ExpectationTerm(
                    piece.weight * piece.numerators[0], rule.compute_mean(signed_slopes)
                ),
                ExpectationTerm(piece.weight * piece.denominator, moments),
            ]
            yield ExpectationPiece(cell, terms, piece.weight_denominator * piece.denominator)
