"""The certificate of bounds on the infimum of coverage.

An irrational endpoint is replaced by rational bounds. The inner intervals then give the lower
bound on the infimum, and the outer intervals the upper bound.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import cast

from finitedecision.arithmetic.formatting import format_exact_number
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.types import Real
from finitedecision.containers.base import Evidence
from finitedecision.containers.regions import Interval, Region, encode_interval
from finitedecision.polynomials.cells import make_axis_bound
from finitedecision.polynomials.expectations import ExpectationFunction, ExpectationPiece
from finitedecision.polynomials.maximization import bound_maximum, get_default_gap
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.sign_proofs import encode_sign_proofs
from finitedecision.problem.spaces import BoundedInterval
from finitedecision.solvers.coverage.partition import partition_domain

type _Regions = Sequence[Sequence[Interval]]

_GRID_SIZE = 10**18


def _round_endpoint(endpoint: Real, is_upward: bool) -> Real:
    if not isinstance(endpoint, ExactReal):
        return endpoint
    rounding = math.ceil if is_upward else math.floor
    return Fraction(rounding(endpoint.bounds()[is_upward] * _GRID_SIZE), _GRID_SIZE)


def _round_region(region: Sequence[Interval], is_outward: bool) -> list[Interval]:
    """Return a superset or a subset of `region` with rational endpoints."""
    intervals: list[Interval] = []
    for interval in region:
        low = _round_endpoint(interval.low, not is_outward)
        high = _round_endpoint(interval.high, is_outward)
        if low <= high:
            intervals += Region.from_endpoints(
                low, high, interval.includes_low, interval.includes_high
            )
    return intervals


def _build_negated_coverage(model: PolynomialModel, regions: _Regions) -> ExpectationFunction:
    space, pieces = cast("BoundedInterval", model.parameters), []
    for part, mask in partition_domain(space.intervals[0], regions):
        low = make_axis_bound(1, 0, cast("Fraction", part.low), 1, not part.includes_low)
        high = make_axis_bound(1, 0, cast("Fraction", part.high), -1, not part.includes_high)
        cell = space.cell.intersect([low, high])
        assert cell is not None
        pieces.append(ExpectationPiece.from_values(cell, -mask.astype(int).astype(object)))
    return ExpectationFunction(model.polynomial_likelihood, tuple(pieces))


def _find_least_limit(
    function: ExpectationFunction, point: Fraction
) -> tuple[Fraction, int, Fraction]:
    """Return (coverage, piece index, θ) for the best of `point` and the endpoints of its piece."""
    index, piece = next((i, p) for i, p in enumerate(function.pieces) if p.cell.contains([point]))
    return min(
        (-(function.likelihood.evaluate((theta,)) @ piece.terms[0].values), index, theta)
        for theta in (point, *piece.cell.bounding_box[0])
    )


def build_evidence(model: PolynomialModel, regions: _Regions) -> Evidence:
    """Serialise `model` and `regions`, with bounds on the infimum of coverage and their witness."""
    inner, outer = ([_round_region(r, is_outward) for r in regions] for is_outward in (False, True))
    function = _build_negated_coverage(model, inner)
    inner_bounds = outer_bounds = bound_maximum(function, get_default_gap(1))
    problem = model.encode_polynomial_data() | encode_sign_proofs(model)
    problem["sets"] = [list(map(encode_interval, region)) for region in inner]
    if outer != inner:
        problem["supersets"] = [list(map(encode_interval, region)) for region in outer]
        function = _build_negated_coverage(model, outer)
        outer_bounds = bound_maximum(function, get_default_gap(1), try_exact=False)
    upper, index, point = _find_least_limit(function, outer_bounds.argmax[0])
    if upper != -inner_bounds.upper:
        upper = min(upper, Fraction(-outer_bounds.lower), key=lambda bound: bound.denominator)
    lower_text, upper_text = map(format_exact_number, (-inner_bounds.upper, upper))
    witness = {"proof": inner_bounds.witness, "piece": index, "point": format_exact_number(point)}
    return problem, {"kind": "coverage", "lower": lower_text, "upper": upper_text}, witness
