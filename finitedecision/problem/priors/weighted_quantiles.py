"""The minimisers of an expected piecewise linear loss, which are weighted quantiles of a target.

The risk of the action t is convex. Its derivative is a multiple of the weighted CDF of the target,
less a constant, so between consecutive knots it is constant or strictly increasing.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import NamedTuple, cast

from flint import arb, ctx, fmpq_mat, fmpq_poly

from finitedecision import limits
from finitedecision.arithmetic.algebraic import find_real_roots
from finitedecision.arithmetic.approximation import find_simplest_fraction
from finitedecision.arithmetic.balls import get_ball_endpoints
from finitedecision.arithmetic.certified import enclose_root
from finitedecision.arithmetic.closed_forms import Exact, has_pole, is_zero, sum_exact
from finitedecision.arithmetic.reals import Certified, ExactReal, convert_to_ball
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.likelihood import BinomialFactor
from finitedecision.polynomials.multivariate import (
    Point,
    evaluate_polynomial,
    extract_axis_polynomial,
)
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.problem.priors.conjugate_priors import Beta
from finitedecision.problem.priors.kernels import UNIT_SIDE, DirichletKernel
from finitedecision.problem.priors.measures import Measure, PiecewiseIntegrand
from finitedecision.problem.priors.moments import find_probability_index, list_kernel_axes

_MAX_ALGEBRAIC_DEGREE = 120
"""On an interval, a quantile of higher degree is enclosed faster than it is isolated."""
_MAX_INTERPOLATION_WORK = 20_000_000
_MAX_RATIONAL_ROOT_BITS = 40
_GUARD_BITS = 16
"""The bits by which the bounds of an action may fall short of the working precision."""


class TargetPiece(NamedTuple):
    """The target g and the weight w on `cell`. Their denominators are positive inside it."""

    cell: Cell
    target: RationalFunction
    weight: RationalFunction


@dataclass(frozen=True)
class QuantileRisk:
    """The integral of w·ρ(t − g) at each outcome of `joint`, as a function of the action t."""

    joint: Measure
    pieces: Sequence[TargetPiece]
    slopes: tuple[Fraction, Fraction]
    """The slopes of ρ for underestimation and for overestimation."""
    _derivatives: dict[tuple[Fraction, bool], list[Exact]] = field(
        default_factory=dict, init=False, compare=False
    )
    _risks: dict[Fraction, list[Exact]] = field(default_factory=dict, init=False, compare=False)
    _polynomials: dict[int, list[fmpq_poly]] = field(
        default_factory=dict, init=False, compare=False
    )

    def __reduce__(self) -> tuple[object, ...]:
        return QuantileRisk, (self.joint, self.pieces, self.slopes)  # The caches do not pickle.

    def _sum_integrals(self, integrands: Sequence[PiecewiseIntegrand]) -> list[Exact]:
        rows = map(self.joint.integrate_piecewise, integrands)
        return list(map(sum_exact, zip(*rows, strict=True)))

    @cached_property
    def total_weights(self) -> list[Exact]:
        """The integral of w at each outcome."""
        return self._sum_integrals(
            [
                PiecewiseIntegrand(cell, [self.joint.one], [weight.numerator], weight.denominator)
                for cell, _, weight in self.pieces
            ]
        )

    def _get_derivatives(self, action: Fraction, is_left: bool = False) -> list[Exact]:
        """Return the right derivative of each risk at `action`, or the left one."""
        if (action, is_left) not in self._derivatives:
            under, over = map(convert_to_flint, self.slopes)
            integrands, step = [], -1 if is_left else 1
            for cell, g, w in self.pieces:
                keys = g.numerator, g.denominator * convert_to_flint(action)
                numerators = w.numerator * over, w.numerator * -under
                integrands.append(
                    PiecewiseIntegrand(cell, keys[::step], numerators[::step], w.denominator)
                )
            self._derivatives[action, is_left] = self._sum_integrals(integrands)
        return self._derivatives[action, is_left]

    def compute_risks(self, action: Fraction) -> list[Exact]:
        """Return the risk of `action` at each outcome. An infinite one has a `Pole`."""
        if action not in self._risks:
            under, over = map(convert_to_flint, self.slopes)
            integrands = []
            for cell, g, w in self.pieces:
                keys = g.numerator, g.denominator * convert_to_flint(action)
                error = w.numerator * (keys[1] - keys[0])
                denominator = g.denominator * w.denominator
                self._reject_mass_at_pole(cell, RationalFunction(error, denominator))
                numerators = error * over, error * -under
                integrands.append(PiecewiseIntegrand(cell, keys, numerators, denominator))
            self._risks[action] = self._sum_integrals(integrands)
        return self._risks[action]

    def _reject_mass_at_pole(self, cell: Cell, function: RationalFunction) -> None:
        for component in () if function.is_polynomial else self.joint.components:
            values = component.fixed_coordinates
            section = function.denominator.subs({i: convert_to_flint(x) for i, x in values.items()})
            if section.is_zero() and cell.fix_coordinates(values):
                raise UnsupportedError(
                    "absolute and quantile loss do not support a prior with mass at a pole of the "
                    "weight or the target: use a prior without mass there"
                )

    @cached_property
    def _critical_points(self) -> list[tuple[RationalFunction, Exact]]:
        """On an interval, the stationary points of each piece of the target."""
        return [
            (g, root)
            for cell, g, _ in self.pieces
            if cell.dimension == 1
            for p, q in [[extract_axis_polynomial(f, 0) for f in (g.numerator, g.denominator)]]
            for root in find_real_roots(
                p.derivative() * q - p * q.derivative(), *cell.bounding_box[0]
            )
        ]

    @cached_property
    def _knots(self) -> list[Fraction]:
        """The rational values of the target at the vertices of its pieces and at its extrema."""
        pairs: list[tuple[RationalFunction, Point]]
        pairs = [(g, (t,)) for g, t in self._critical_points if isinstance(t, Fraction)]
        points = [point for c in self.joint.components if (point := c.point) is not None]
        candidates = (c for c in self.joint.components if c.point is None)
        supports = [c.cell.fix_coordinates(c.fixed_coordinates) for c in candidates]
        for cell, g, _ in self.pieces:
            regions = (support.intersect(cell.half_spaces) for support in supports if support)
            vertices = [vertex for region in regions if region for vertex in region.vertices]
            pairs += [(g, point) for point in (*vertices, *filter(cell.contains, points))]
        knots = {
            g.evaluate(point) for g, point in pairs if evaluate_polynomial(g.denominator, point)
        }
        return sorted(knots) or [Fraction(0)]

    @cached_property
    def _degree(self) -> int | None:
        """The degree of the derivatives between knots, or None if they are not expanded."""
        joint, degrees = self.joint, []
        for component in joint.components:
            kernel_degrees = [kernel.density_degree for kernel in component.kernels]
            is_rational = isinstance(component.weight, Fraction) and None not in kernel_degrees
            if not (is_rational and component.denominator.is_constant()):
                return None
            degrees.append(sum(filter(None, kernel_degrees)) + component.numerator.total_degree())
        for _, g, w in self.pieces:
            if not (w.is_polynomial and g.is_polynomial) or g.numerator.total_degree() > 1:
                return None
        degree = max(degrees) + max(w.numerator.total_degree() for _, _, w in self.pieces)
        for factor in joint.likelihood.factors if joint.likelihood else ():
            if isinstance(factor, BinomialFactor):
                degree += factor.n
            elif factor.denominator.is_constant():
                degree += max(p.total_degree() for p in factor.numerators)
            else:
                return None
        degree = int(degree) + joint.cell.dimension
        if joint.cell.dimension == 1 and degree > _MAX_ALGEBRAIC_DEGREE:
            return None
        limits.require_within_limit(
            joint.outcome_count * degree**2,
            _MAX_INTERPOLATION_WORK,
            "outcomes × squared degree, for posterior quantiles",
            "Use squared error, or finitely many actions.",
        )
        return degree

    def _interpolate_derivatives(self, low: Fraction, high: Fraction) -> list[fmpq_poly]:
        nodes = range(1, cast(int, self._degree) + 2)
        step = (high - low) / nodes.stop
        rows = cast("list[list[Fraction]]", [self._get_derivatives(low + k * step) for k in nodes])
        values = fmpq_mat([list(map(convert_to_flint, row)) for row in rows])
        vandermonde = fmpq_mat([[k**power for power in range(len(nodes))] for k in nodes])
        node = fmpq_poly([convert_to_flint(-low / step), convert_to_flint(1 / step)])
        columns = (vandermonde.inv() * values).transpose().tolist()
        return [fmpq_poly(column)(node) for column in columns]

    def _integrate_target_density(self, low: Fraction, high: Fraction) -> list[fmpq_poly]:
        """On an interval, the second derivative is a multiple of the weighted density of g."""
        joint, midpoint = self.joint, (low + high) / 2
        probabilities, scale = [joint.one], joint.one
        if joint.likelihood:
            probabilities, scale = list(joint.likelihood.numerators), joint.likelihood.denominator
        densities = [fmpq_poly() for _ in probabilities]
        for (cell, g, w), component in product(self.pieces, joint.components):
            target = extract_axis_polynomial(g.numerator / g.denominator, 0)
            if target.degree() < 1 or component.point is not None:
                continue
            inverse = fmpq_poly([-target[0], 1]) / target[1]
            point = (convert_from_flint(inverse(convert_to_flint(midpoint))),)
            if cell.contains(point) and component.cell.contains(point):
                density = component.kernels[0].build_density() * component.numerator * w.numerator
                density /= component.denominator * w.denominator * scale * abs(target[1])
                density *= convert_to_flint(cast(Fraction, component.weight) * sum(self.slopes))
                for x, probability in enumerate(probabilities):
                    densities[x] += extract_axis_polynomial(density * probability, 0)(inverse)
        values = cast("list[Fraction]", self._get_derivatives(midpoint))
        return [
            integral + convert_to_flint(value) - integral(convert_to_flint(midpoint))
            for integral, value in zip(map(fmpq_poly.integral, densities), values, strict=True)
        ]

    def _get_polynomials(self, index: int) -> list[fmpq_poly]:
        """Return the derivatives between the knots at `index` − 1 and `index`."""
        if index not in self._polynomials:
            is_interval = self.joint.cell.dimension == 1
            build = self._integrate_target_density if is_interval else self._interpolate_derivatives
            self._polynomials[index] = build(self._knots[index - 1], self._knots[index])
        return self._polynomials[index]

    def _select_outcome(self, outcome_index: int) -> QuantileRisk:
        return replace(self, joint=self.joint.select_outcome(outcome_index))

    def compute_risk(self, outcome_index: int, action: Exact) -> Exact:
        """Return the risk of `action` at one outcome. It has a `Pole` if it is infinite."""
        if isinstance(action, Fraction):
            if self.joint.cell.dimension == 1 and self.joint.likelihood:
                return self._select_outcome(outcome_index).compute_risks(action)[0]
            return self.compute_risks(action)[outcome_index]
        index = bisect_left(self._knots, action)
        if self._degree is not None and 0 < index < len(self._knots):
            knot = self._knots[index - 1]
            antiderivative = self._get_polynomials(index)[outcome_index].integral()
            offset = convert_to_flint(cast(Fraction, self.compute_risk(outcome_index, knot)))
            return action.apply_polynomial(
                antiderivative + offset - antiderivative(convert_to_flint(knot))
            )
        risk = self._select_outcome(outcome_index)
        # A risk is finite at one rational action at most, or else at every action.
        if has_pole(risk.total_weights[0]):
            return risk.total_weights[0]
        nearby_risk = risk.compute_risks(action.to_fraction())[0]
        return nearby_risk if has_pole(nearby_risk) else Certified(_enclose_risk, risk, action)

    def _find_beta_distribution(self) -> Beta | None:
        """Return the weighted distribution of the target, if it is a Beta marginal of θ."""
        component, (_, g, w) = self.joint.components[0], self.pieces[0]
        if len(self.joint.components) > 1 or len(self.pieces) > 1 or g.is_constant:
            return None
        is_plain = component.numerator.is_one() and component.denominator.is_one()
        if not (is_plain and w.is_constant and g.denominator.is_one()):
            return None
        for kernel, axes in zip(
            component.kernels, list_kernel_axes(component.kernels), strict=True
        ):
            index, scale = find_probability_index(g.numerator, axes) or (0, 0)
            is_unrestricted = all(component.cell.bounding_box[axis] == UNIT_SIDE for axis in axes)
            if scale == 1 and is_unrestricted and isinstance(kernel, DirichletKernel):
                alpha = kernel.alphas[index]
                return Beta.from_rationals(alpha, sum(kernel.alphas) - alpha)
        return None

    def _find_root(self, outcome_index: int, low: Fraction, high: Fraction) -> Exact:
        """Find the only zero of a derivative, which is continuous between `low` and `high`."""
        if self._degree is not None:
            polynomial = self._get_polynomials(self._knots.index(high))[outcome_index]
            return find_real_roots(polynomial, low, high)[0]
        measure = cast(Measure, self.joint.select_outcome(outcome_index).normalize())
        level = self.slopes[0] / sum(self.slopes)
        risk = QuantileRisk(measure, self.pieces, (level, 1 - level))
        if (beta := risk._find_beta_distribution()) is not None:
            return cast(Exact, beta.quantile(level))
        root = Certified(_enclose_root, risk, low, high)
        candidate = find_simplest_fraction(*root.bounds())
        is_short = candidate.denominator.bit_length() <= _MAX_RATIONAL_ROOT_BITS
        return candidate if is_short and is_zero(risk._get_derivatives(candidate)[0]) else root

    def find_minimizers(self, outcome_index: int) -> tuple[Exact, Exact] | None:
        """Return the least and the greatest optimal action, or None if every risk is infinite.

        The total weight at the outcome must be positive.
        """
        if self.joint.cell.dimension == 1 and self.joint.likelihood and self._degree is None:
            return self._select_outcome(outcome_index).find_minimizers(0)
        knots, weight = list(self._knots), self.total_weights[outcome_index]
        if has_pole(weight):  # An action of finite risk equals the target at the pole.
            actions = (k for k in knots if not has_pole(self.compute_risk(outcome_index, k)))
            return next(((action, action) for action in actions), None)
        has_poles = not all(g.is_polynomial for _, g, _ in self.pieces)
        if has_poles and has_pole(self.compute_risk(outcome_index, knots[0])):
            return None

        def get_sign(action: Fraction, is_left: bool = False) -> int:
            value = self._get_derivatives(action, is_left)[outcome_index]
            return 0 if is_zero(value) else 1 if value > 0 else -1

        while get_sign(knots[0], True) >= 0:
            knots.insert(0, knots[0] - 1 - abs(knots[0]))
        while get_sign(knots[-1]) <= 0:
            knots.append(knots[-1] + 1 + abs(knots[-1]))
        first = last = bisect_left(knots, 0, key=get_sign)
        if get_sign(knots[first], True) > 0:
            root = self._find_root(outcome_index, knots[first - 1], knots[first])
            return root, root
        has_irrational_knot = any(isinstance(t, ExactReal) for _, t in self._critical_points)
        if has_irrational_knot and 0 in (get_sign(knots[first]), get_sign(knots[first], True)):
            raise UnsupportedError(
                "the optimal actions may end at an irrational extremum of the target, which is "
                "not supported: use finitely many actions"
            )
        while not get_sign(knots[last]) and not get_sign(knots[last + 1], True):
            last += 1
        return knots[first], knots[last]


def _enclose_root(risk: QuantileRisk, low: Fraction, high: Fraction) -> arb:
    def enclose_derivative(offset: arb) -> arb:
        actions = {min(low + (high - low) * end, high) for end in get_ball_endpoints(offset)}
        first, *rest = (convert_to_ball(replace(risk)._get_derivatives(a)[0]) for a in actions)
        return first.union(rest[0]) if rest else first

    offset = enclose_root(enclose_derivative, Fraction(0), Fraction(1))
    return convert_to_ball(low) + convert_to_ball(high - low) * offset


def _enclose_risk(risk: QuantileRisk, action: ExactReal) -> arb:
    """Enclose the risk at `action`, from its value nearby and its Lipschitz constant."""
    low, high = action.bounds(Fraction(1, 2 ** (ctx.prec - _GUARD_BITS)))
    radius = convert_to_ball(risk.total_weights[0] * (max(risk.slopes) * (high - low)))
    return convert_to_ball(risk.compute_risks(low)[0]) + radius * arb(0, 1)
