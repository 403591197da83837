"""Highest density regions of a prior on an interval, which may have point masses."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, cast

from flint import arb, arb_poly, ctx

from finitedecision.arithmetic.algebraic import find_rational_between, find_real_roots
from finitedecision.arithmetic.balls import get_ball_endpoints
from finitedecision.arithmetic.certified import find_root
from finitedecision.arithmetic.closed_forms import Exact, sum_exact
from finitedecision.arithmetic.integrals import ONE, ZERO, enclose_beta_function
from finitedecision.arithmetic.reals import Certified, convert_to_ball
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.containers.regions import Region, Subinterval
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.cells import make_axis_bound
from finitedecision.polynomials.multivariate import (
    evaluate_polynomial,
    extract_axis_polynomial,
    get_ring,
)
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.problem.priors.kernels import DirichletKernel
from finitedecision.problem.priors.measures import Component, Measure

_SPLIT_RATIO = 0.4812118250596034
"""Bisection at this ratio does not hit a short rational root, where no sign could be proved."""


class _Density(NamedTuple):
    """`scale`·θ^α·(1 − θ)^β·`function`(θ)/B(*`shapes`), where (α, β) is `exponents`."""

    scale: Exact
    shapes: tuple[Fraction, Fraction]
    exponents: tuple[Fraction, Fraction]
    function: RationalFunction

    def make_evaluator(self) -> Callable[[arb], arb]:
        """Return the density as a function of a ball, at the working precision."""
        scale = convert_to_ball(self.scale) / enclose_beta_function(*self.shapes)
        polynomials = self.function.numerator, self.function.denominator
        ball_numerator, ball_denominator = (
            arb_poly(extract_axis_polynomial(p, 0)) for p in polynomials
        )
        alpha, beta = map(convert_to_ball, self.exponents)
        return lambda t: (
            scale * t**alpha * (1 - t) ** beta * ball_numerator(t) / ball_denominator(t)
        )


class _Segment(NamedTuple):
    """An interval on which `density` increases, is constant or decreases, as `sign` says."""

    low: Exact
    high: Exact
    sign: int
    density: _Density


def _sum_densities(components: Sequence[Component]) -> _Density:
    theta, total = get_ring(1).gen(0), RationalFunction.from_constant(0, 1)
    common_shapes = None
    for component in components:
        (kernel,) = component.kernels
        a, b = kernel.alphas if isinstance(kernel, DirichletKernel) else (ONE, ONE)
        counts = math.ceil(a) - 1, math.ceil(b) - 1
        shapes, ratio = (a - counts[0], b - counts[1]), component.weight / components[0].weight
        if shapes != (common_shapes := common_shapes or shapes) or not isinstance(ratio, Fraction):
            raise UnsupportedError(
                "the highest density region of a mixture with these fractional Beta parameters "
                "is not supported: use .credible_interval()"
            )
        scale = convert_to_flint(ratio / DirichletKernel(shapes).compute_mixed_moment(counts))
        numerator = component.numerator * scale * theta ** counts[0] * (1 - theta) ** counts[1]
        total += RationalFunction(numerator, component.denominator)
    exponents, numerator = [shape - 1 for shape in shapes], total.numerator
    for endpoint, factor in enumerate((theta, 1 - theta)):
        while not evaluate_polynomial(numerator, [Fraction(endpoint)]):
            numerator, exponents[endpoint] = numerator / factor, exponents[endpoint] + 1
    function = RationalFunction(numerator, total.denominator)
    return _Density(components[0].weight, shapes, (exponents[0], exponents[1]), function)


def _generate_segments(measure: Measure) -> Iterator[_Segment]:
    components = [component for component in measure.components if component.point is None]
    theta = get_ring(1).gen(0)
    for low, high in pairwise(
        sorted({endpoint for c in components for endpoint in c.cell.bounding_box[0]})
    ):
        if not (members := [c for c in components if c.cell.contains([(low + high) / 2])]):
            continue
        density = _sum_densities(members)
        alpha, beta = density.exponents
        p = density.function.numerator
        q = density.function.denominator
        # The logarithmic derivative is α/θ − β/(1 − θ) + p'/p − q'/q.
        scale = theta * (1 - theta) * p * q
        slope = (convert_to_flint(alpha) - convert_to_flint(alpha + beta) * theta) * p * q
        slope += theta * (1 - theta) * (p.derivative(0) * q - p * q.derivative(0))
        sign_polynomial = slope * scale
        roots = find_real_roots(extract_axis_polynomial(sign_polynomial, 0), low, high)
        for start, stop in pairwise([low, *(root for root in roots if low < root < high), high]):
            value = evaluate_polynomial(sign_polynomial, [find_rational_between(start, stop)])
            yield _Segment(start, stop, (value > 0) - (value < 0), density)


@lru_cache(maxsize=64)
def compute_cdf(measure: Measure, point: Fraction) -> Exact:
    """Return the mass of θ ≤ `point` under `measure`, which is on an interval."""
    cell = measure.cell.intersect([make_axis_bound(1, 0, point, -1)])
    return measure.integrate(cell, [measure.one], measure.one)[0][0] if cell else ZERO


def enclose_cdf(measure: Measure, point: arb) -> arb:
    """Enclose the CDF of `measure` on the ball `point`."""
    low, high = (
        convert_to_ball(compute_cdf(measure, endpoint)) for endpoint in get_ball_endpoints(point)
    )
    return low.union(high)


def _enclose_crossing(segment: _Segment, level: arb) -> arb:
    """Enclose the point where the density equals `level`, or else the nearer end of `segment`."""
    evaluate = segment.density.make_evaluator()
    start, stop = convert_to_ball(segment.low), convert_to_ball(segment.high)
    low, high = start.lower(), stop.upper()
    for _ in range(2 * ctx.prec):
        point = (low + (high - low) * _SPLIT_RATIO).mid()
        difference = (evaluate(point) - level) * segment.sign
        if difference.contains(0) or not (low < point < high and start < point < stop):
            break
        low, high = (point, high) if difference < 0 else (low, point)
    return low.union(high)


@lru_cache(maxsize=8)
def _enclose_level(measure: Measure, mass: Exact, bits: int) -> arb:
    """Enclose the density whose upper level set has `mass`. The working precision is `bits`."""
    segments = list(_generate_segments(measure))

    def compute_residual(log_level: arb) -> arb:
        residual = convert_to_ball(mass)
        for segment in segments:
            peak = convert_to_ball(segment.high if segment.sign > 0 else segment.low)
            crossing = _enclose_crossing(segment, log_level.exp())
            residual -= (enclose_cdf(measure, peak) - enclose_cdf(measure, crossing)) * segment.sign
        return residual

    return find_root(compute_residual).exp()


def _enclose_endpoint(measure: Measure, mass: Exact, segment: _Segment) -> arb:
    return _enclose_crossing(segment, _enclose_level(measure, mass, ctx.prec))


def _enclose_excess(measure: Measure, mass: Exact, density: _Density, point: Exact) -> arb:
    return density.make_evaluator()(convert_to_ball(point)) - _enclose_level(
        measure, mass, ctx.prec
    )


def _find_level_set(measure: Measure, mass: Exact, segment: _Segment) -> Subinterval | None:
    """Return the part of `segment` where the density is above its level for `mass`."""

    def is_above(point: Exact) -> bool:
        if point in (0, 1) and segment.density.exponents[point == 1] < 0:
            return True
        return Certified(_enclose_excess, measure, mass, segment.density, point) > 0

    crossing = Certified(_enclose_endpoint, measure, mass, segment)
    endpoints = [
        endpoint if is_above(endpoint) else crossing for endpoint in (segment.low, segment.high)
    ]
    return None if endpoints[0] is endpoints[1] else Subinterval(endpoints[0], endpoints[1])


def find_highest_density_region(
    measure: Measure,
    point_masses: dict[Fraction, Exact],
    mass: Fraction,
    compute_quantile: Callable[[Fraction], Exact],
) -> Region:
    """Return the shortest set of probability `mass`, with ties. `point_masses` come first."""
    points: list[Fraction] = []
    remainder: Exact = mass
    for point in sorted(point_masses, key=point_masses.__getitem__, reverse=True):
        if remainder > 0 or point_masses[point] == point_masses[points[-1]]:
            points.append(point)
            remainder = sum_exact([remainder, -point_masses[point]])
    continuous_part = Measure(measure.cell, tuple(c for c in measure.components if c.point is None))
    segments = list(_generate_segments(continuous_part)) if remainder > 0 else []
    signs = [segment.sign for segment in segments]
    if mass == 1 or signs == [0]:
        intervals = [Subinterval(segment.low, segment.high) for segment in segments]
    elif 0 in signs:
        raise UnsupportedError(
            "the highest density region is not supported for a density that is constant on a "
            "part of its support: use .credible_interval()"
        )
    elif len(signs) == 1 and not points:
        low, high, sign, _ = segments[0]
        endpoints = (
            (low, compute_quantile(mass)) if sign < 0 else (compute_quantile(1 - mass), high)
        )
        intervals = [Subinterval(*endpoints)]
    else:
        intervals = list(
            filter(None, (_find_level_set(continuous_part, remainder, s) for s in segments))
        )
    intervals += [Subinterval(p, p) for p in points if not any(p in i for i in intervals)]
    return Region.from_subintervals(sorted(intervals, key=lambda i: cast(Exact, i.low)))
