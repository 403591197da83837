"""Proved bounds on the supremum of an `ExpectationFunction`, by Dinkelbach's iteration.

Each round tries to prove a bound just above the best known value. A violation is a better point.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import product, takewhile
from typing import NamedTuple

from finitedecision import limits
from finitedecision.arithmetic.approximation import find_simplest_fraction, is_simple_fraction
from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint
from finitedecision.arithmetic.types import Number
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.expectations import ExpectationFunction
from finitedecision.polynomials.multivariate import Point, evaluate_polynomial
from finitedecision.polynomials.peaks import ViolationError, find_peak, generate_roundings
from finitedecision.polynomials.proofs import Proof, Prover, UndecidedError
from finitedecision.polynomials.regions import Region, build_regions
from finitedecision.polynomials.signs import encode_bound_witness
from finitedecision.progress import track_progress

_SMALL_BITS = 64  # Of the numerator and the denominator together, in a small rational.
_EXACT_WORK_DIVISOR = 10  # An attempt at equal bounds gets this fraction of the work limit.
_MAX_ROUNDS = 100  # For each region.
_ZERO_ROUNDS = 4  # Rounds after which negative values that tend to 0 get the upper bound 0.
_POINT_GAP = Fraction(1, 10**12)  # The most that rounding a point may lose, relatively.


class MaximumBounds(NamedTuple):
    """Rationals `lower` ≤ supremum ≤ `upper`. Both are `math.inf` if there is no finite bound."""

    lower: Number
    upper: Number
    argmax: Point
    """A point of a cell whose value is at least `lower`, or a pole whose limit is infinite."""
    witness: object
    """The proof of a finite `upper`, as JSON data."""


class _Incumbent(NamedTuple):
    """The best known point of `region`, in the unit box."""

    region: Region
    point: Point
    value: Number
    limit: Number
    """A lower bound on the supremum. It exceeds `value` if it is approached at an open face."""


def get_default_gap(dimension: int) -> Fraction:
    """Return the default relative gap for a parameter space with `dimension` coordinates."""
    return Fraction(1, 10**12 if dimension == 1 else 10**9)


def _is_small(value: Fraction) -> bool:
    return value.numerator.bit_length() + value.denominator.bit_length() <= _SMALL_BITS


def _round_down(value: Fraction, tolerance: Fraction) -> Fraction:
    """Return a decimal in [`value` − `tolerance`, `value`]."""
    bits = tolerance.numerator.bit_length() - tolerance.denominator.bit_length() - 1
    unit = Fraction(10) ** math.floor(bits * math.log10(2))
    return value // unit * unit


def _estimate_upper_bound(region: Region) -> Fraction:
    """Return about the greatest Bernstein coefficient, which only orders the regions."""
    coefficients, scale = region.numerator.scaled_floats
    center = (Fraction(1, 2),) * coefficients.ndim
    return Fraction(coefficients.max()) * scale / evaluate_polynomial(region.denominator, center)


def _find_level_point(best: _Incumbent, level: Fraction) -> Point | None:
    """Return a rational point near `best` with the value `level`, as on a line of maxima."""
    excess = best.region.compute_excess(level).polynomial
    for rounding, axis in product(generate_roundings(best.point), range(len(best.point))):
        section = excess.subs({k: convert_to_flint(t) for k, t in enumerate(rounding) if k != axis})
        for factor, _ in section.gcd(section.derivative(axis)).factor()[1]:
            if factor.total_degree() == 1:
                root = convert_from_flint(-factor(*[0] * len(rounding)) / factor.coeffs()[0])
                point = (*rounding[:axis], root, *rounding[axis + 1 :])
                is_inside = 0 <= root <= 1 and best.region.contains(point)
                if is_inside and best.region.evaluate(point) == level:
                    return point
    return None


@dataclass
class _Search:
    """The state of one maximisation."""

    regions: list[Region]
    """In decreasing order of their estimated maxima."""
    relative_gap: Fraction
    try_exact: bool
    report_progress: Callable[[int], object]

    def compute_resolution(self, region: Region) -> Fraction:
        """Return the absolute gap that replaces the relative one when the supremum is 0."""
        center = (Fraction(1, 2),) * len(region.numerator.shape)
        scale = region.numerator.scaled_floats[1] / evaluate_polynomial(region.denominator, center)
        return self.relative_gap * _POINT_GAP * scale

    def _compute_threshold(self, region: Region, limit: Number) -> Number:
        """Return the least value of a point that may replace one with the value `limit`."""
        loss = min(self.relative_gap, _POINT_GAP) * max(limit, -limit) / 16
        return limit - (loss or self.compute_resolution(region))

    def _select_incumbent(
        self, region: Region, points: Iterator[Point], floor: Number
    ) -> _Incumbent:
        """Return one of `points` in the cell whose value exceeds `floor`, and is near the best."""
        limit, candidates = floor, []
        for point in points:
            limit = max(limit, value := region.evaluate(point))
            if value == math.inf:
                return _Incumbent(region, point, value, value)
            if value > floor and region.contains(point):
                if value >= self._compute_threshold(region, limit):
                    return _Incumbent(region, point, value, limit)
                candidates.append(_Incumbent(region, point, value, value))
        # At a pole the limit may depend on the direction, so that no point comes close to it.
        if not candidates:
            raise UndecidedError
        threshold = self._compute_threshold(region, max(c.value for c in candidates))
        return next(candidate for candidate in candidates if candidate.value >= threshold)

    def make_incumbent(
        self, region: Region, violation: ViolationError, floor: Number
    ) -> _Incumbent:
        """Return a point with small denominators near `violation`, whose value exceeds `floor`."""
        best = self._select_incumbent(region, violation.generate_points(), floor)
        if not self.try_exact or best.value == math.inf:
            return best
        threshold = self._compute_threshold(region, best.limit)
        for point in takewhile(best.point.__ne__, generate_roundings(best.point)):
            value = region.evaluate(point)
            is_close = value > floor and value >= threshold and region.contains(point)
            if is_close or value == math.inf:
                limit = value if best.value == best.limit else max(value, best.limit)
                return _Incumbent(region, point, value, limit)
        return best

    def propose_bounds(self, best: _Incumbent, round_index: int) -> Iterator[tuple[Fraction, int]]:
        """Yield upper bounds to try, each with its work limit."""
        limit = Fraction(best.limit)
        resolution = self.compute_resolution(best.region) if limit <= 0 else Fraction(0)
        if limit and (round_index < _ZERO_ROUNDS or not 0 < -limit < resolution):
            yield from self._propose_relative_bounds(best)
        if 0 <= -limit * min(self.relative_gap, Fraction(1)) <= resolution:
            yield Fraction(0), limits.SUBDIVISION_WORK
            yield _round_down(resolution, resolution / 2), limits.SUBDIVISION_WORK

    def _propose_relative_bounds(self, best: _Incumbent) -> Iterator[tuple[Fraction, int]]:
        value, limit = Fraction(best.value), Fraction(best.limit)
        tolerance = self.relative_gap * min(abs(value), abs(limit)) / (1 + self.relative_gap)
        if self.try_exact:
            radius = min(tolerance, _POINT_GAP * abs(limit)) / 2
            simplest = limit if _is_small(limit) else find_simplest_fraction(limit, limit + radius)
            if _is_small(limit) or is_simple_fraction(simplest, radius):
                yield simplest, limits.SUBDIVISION_WORK // _EXACT_WORK_DIVISOR
            elif all(t.denominator == 1 for t in best.point):
                yield limit, 0
        yield _round_down(limit + tolerance * 3 / 4, tolerance / 8), limits.SUBDIVISION_WORK

    def improve(
        self, best: _Incumbent, round_index: int
    ) -> _Incumbent | tuple[Fraction, list[Proof]]:
        """Return a better point, or an upper bound with a proof for each region."""
        for bound, work in self.propose_bounds(best, round_index):
            forms = [region.compute_excess(bound) for region in self.regions]
            try:
                return bound, Prover(work, self.report_progress).prove_all(forms)
            except ViolationError as violation:
                self.regions.insert(0, self.regions.pop(violation.form_index))
                return self.make_incumbent(self.regions[0], violation, bound)
            except UndecidedError:
                continue
        raise UndecidedError


def bound_maximum(
    function: ExpectationFunction, relative_gap: Fraction | float, *, try_exact: bool = True
) -> MaximumBounds:
    """Enclose the supremum of `function` within `relative_gap`, or raise `UnsupportedError`.

    With `try_exact`, the upper bound equals a supremum that is a small rational, and so does the
    lower bound if a rational point attains it. If the supremum is not separated from 0, the bounds
    enclose 0, and their gap is small only relative to the magnitude of the function.
    """
    regions = build_regions(function)
    ordered_regions = (
        sorted(regions, key=_estimate_upper_bound, reverse=True) if regions[1:] else regions
    )
    gap, region = Fraction(relative_gap), ordered_regions[0]
    with track_progress("Bounding the maximum", "boxes") as report_progress:
        search = _Search(ordered_regions, gap, try_exact, report_progress)
        try:
            start = ViolationError(find_peak(region.numerator))
            best = search.make_incumbent(region, start, -math.inf)
            for round_index in range(_MAX_ROUNDS + 2 * len(regions)):
                argmax = best.region.chart.map_point(best.point)
                if best.value == math.inf:
                    return MaximumBounds(math.inf, math.inf, argmax, None)
                if not isinstance(result := search.improve(best, round_index), _Incumbent):
                    break
                best = result
            else:
                raise UndecidedError
        except UndecidedError:
            raise UnsupportedError(
                f"cannot bound the maximum to a relative gap of {format_short_number(gap)} within "
                "the work limit: pass a larger relative_gap, or state the problem with finitely "
                "many parameters"
            ) from None
    (upper, proofs), lower = result, Fraction(best.value)
    is_simple = lower != upper and is_simple_fraction(upper, upper - lower)
    if is_simple and (point := _find_level_point(best, upper)):
        lower, argmax = upper, best.region.chart.map_point(point)
    if lower != upper and not _is_small(lower):
        lower = _round_down(lower, abs(lower) * gap / (16 * (1 + gap)))
    proofs_by_region = dict(zip(search.regions, proofs, strict=True))
    witness = encode_bound_witness(regions, [proofs_by_region[region] for region in regions])
    return MaximumBounds(lower, upper, argmax, witness)
