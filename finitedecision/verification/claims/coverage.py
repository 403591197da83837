"""Bounds on the infimum of the coverage of confidence sets, on an interval."""

from fractions import Fraction
from itertools import groupby, pairwise

from finitedecision.verification.arithmetic import ONE, ZERO, Row
from finitedecision.verification.budget import charge_steps
from finitedecision.verification.cells import (
    Cell,
    HalfSpace,
    charge_fractions,
    map_chart_point,
)
from finitedecision.verification.dispatch import register_polynomial_claim
from finitedecision.verification.errors import require
from finitedecision.verification.expectations import (
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
)
from finitedecision.verification.formatting import format_fractions, format_items
from finitedecision.verification.multivariate import MultiPolynomial
from finitedecision.verification.parsing import (
    JsonObject,
    parse_fields,
    parse_fraction,
    parse_index,
    parse_list,
)
from finitedecision.verification.polynomial_losses import ActionBounds, parse_action_bounds
from finitedecision.verification.polynomial_models import PolynomialModel
from finitedecision.verification.upper_bounds import require_upper_bound

ConfidenceSets = list[list[ActionBounds]]  # for each outcome, a union of intervals


def parse_confidence_sets(data: object, path: str, outcome_count: int) -> ConfidenceSets:
    return [
        [
            parse_action_bounds(interval, f"{path}[{x}]")
            for interval in parse_list(entry, f"{path}[{x}]")
        ]
        for x, entry in enumerate(parse_list(data, path, outcome_count))
    ]


def format_confidence_sets(sets: ConfidenceSets) -> str:
    def format_union(intervals: list[ActionBounds]) -> str:
        text = format_items(intervals, ActionBounds.format_interval)
        return text if len(intervals) == 1 else f"the union of ({text})"

    return f"({format_items(sets, format_union)})"


def is_subinterval(inner: ActionBounds, outer: ActionBounds) -> bool:
    for i, sign in enumerate((1, -1)):
        end, bound = (inner.low, inner.high)[i], (outer.low, outer.high)[i]
        if end is None or bound is None:
            if bound is not None:
                return False
            continue
        charge_fractions(2, (end, bound))
        is_excluded = inner.contains_action(end) and not outer.contains_action(end)
        if is_excluded or sign * end < sign * bound:
            return False
    return True


def build_coverage_pieces(space: Cell, sets: ConfidenceSets) -> list[ExpectationPiece]:
    """Return minus the coverage, on each maximal interval where the same outcomes cover θ."""
    low, high = (map_chart_point(space.charts[0], [t])[0] for t in (ZERO, ONE))
    endpoints = [end for union in sets for i in union for end in (i.low, i.high) if end is not None]
    charge_fractions(3 * len(endpoints).bit_length() + 3, [low, high, *endpoints])
    knots = [low, *sorted(end for end in endpoints if low < end < high), high]
    knots = [knot for knot, _ in groupby(knots)]
    parts = sorted([*zip(knots, knots, strict=True), *pairwise(knots)])

    def compute_values(part: tuple[Fraction, Fraction]) -> list[int]:
        point = sum(part, ZERO) / 2
        charge_fractions(len(sets), [point])
        return [-any(interval.contains_action(point) for interval in union) for union in sets]

    one, pieces = MultiPolynomial.from_constant(1, 1), []
    parts = [part for part in parts if space.contains((sum(part, ZERO) / 2,))]
    for values, group in groupby(parts, compute_values):
        members = list(group)
        (start, after_start), (before_stop, stop) = members[0], members[-1]
        sides = (
            HalfSpace((ONE,), -start, start < after_start),
            HalfSpace((-ONE,), stop, before_stop < stop),
        )
        pieces.append(ExpectationPiece(Cell(1, sides), [ExpectationTerm(one, Row(values, 1))], one))
    return pieces


@register_polynomial_claim("coverage")
def check_coverage(problem: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """Bound the coverage of the sets from below, and find a low limit of that of the supersets."""
    _, raw_lower, raw_upper = parse_fields(claim, "claim", "kind", "lower", "upper")
    proof, raw_index, raw_point = parse_fields(witness, "witness", "proof", "piece", "point")
    lower, upper = (
        parse_fraction(raw_lower, "claim.lower"),
        parse_fraction(raw_upper, "claim.upper"),
    )
    point = parse_fraction(raw_point, "witness.point")
    model = PolynomialModel(problem, "sets", *({"supersets"} & problem.keys()))
    space, count = model.space, len(model.outcomes)
    require(space.dimension == 1, "problem.likelihood", "expected one coordinate")
    sets = supersets = parse_confidence_sets(problem["sets"], "problem.sets", count)
    description = f"the sets {format_confidence_sets(sets)}"
    if "supersets" in problem:
        supersets = parse_confidence_sets(problem["supersets"], "problem.supersets", count)
        for x, (union, superset) in enumerate(zip(sets, supersets, strict=True)):
            charge_steps(len(union) * len(superset))
            is_within = all(any(is_subinterval(a, b) for b in superset) for a in union)
            require(is_within, f"problem.supersets[{x}]", "it does not contain the set")
        description = f"any sets that contain {format_confidence_sets(sets)} and lie within "
        description += format_confidence_sets(supersets)
    pieces = build_coverage_pieces(space, sets)
    function = ExpectationFunction(model.likelihood, pieces)
    require_upper_bound(function, -lower, proof, "witness.proof")
    if supersets is not sets:
        pieces = build_coverage_pieces(space, supersets)
    piece = pieces[parse_index(raw_index, "witness.piece", 0, len(pieces) - 1)]
    is_in_closure = all(
        h._replace(is_strict=False).contains((point,)) for h in piece.cell.half_spaces
    )
    require(is_in_closure, "witness.point", "it is not in the closure of the piece")
    coverage = -function.evaluate_piece(piece, (point,))
    require(coverage <= upper, "claim.upper", "the coverage at witness.point is greater")
    low, high = format_fractions(lower), format_fractions(upper)
    return f"{model.description}, the infimum of the coverage of {description}, by outcome, is " + (
        f"{low}." if lower == upper else f"at least {low} and at most {high}."
    )
