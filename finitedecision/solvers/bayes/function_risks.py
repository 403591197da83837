"""The Bayes actions in a bounded interval, for any piecewise polynomial function of (θ, action).

Between the actions at the vertices of the pieces, each integral of the loss is a polynomial in the
action. It is interpolated from exact integrals, and minimised exactly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, NoReturn, TypeGuard, cast

from flint import fmpq_mat, fmpq_poly

from finitedecision import limits
from finitedecision.arithmetic.algebraic import find_real_roots
from finitedecision.arithmetic.closed_forms import Exact, sum_exact
from finitedecision.arithmetic.formatting import format_short_number, quote_value
from finitedecision.arithmetic.literals import convert_literals
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.ratios import convert_to_algebraic, evaluate_ratio
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import Real
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.cells import Cell, HalfSpace
from finitedecision.polynomials.multivariate import get_ring
from finitedecision.problem.losses.polynomial import PolynomialFunctionLoss, PolynomialLoss
from finitedecision.progress import track_progress
lazy from finitedecision.polynomials.partitions import intersect_cells
lazy from finitedecision.polynomials.rational import RationalFunction
lazy from finitedecision.problem.losses.recognition import JointPieces, trace_joint_function
lazy from finitedecision.problem.priors.measures import Component, Measure
lazy from finitedecision.solvers.bayes.joint_risks import Estimate

_MAX_DEGREE = 120
_MAX_INTEGRALS = 500_000
_FILTER_WIDTH = Fraction(1, 2**80)
_ONE = Polynomial([1])
_REMEDY = "give finitely many actions=[…]"


class _Candidate(NamedTuple):
    """The actions from `low` to `high`, at which an integral has the value of `polynomial`."""

    low: Real
    high: Real
    polynomial: Polynomial
    is_attained: bool = True
    """Whether the value is more than a one-sided limit. An interval is open."""

    def compute_value(self) -> Real:
        return evaluate_ratio(self.polynomial, _ONE, self.low)

    def compute_bounds(self) -> tuple[Real, Real]:
        value = self.compute_value()
        return value.bounds(_FILTER_WIDTH) if isinstance(value, ExactReal) else (value, value)


def has_function_loss(loss: PolynomialLoss) -> TypeGuard[PolynomialFunctionLoss]:
    """Return whether `loss` is a general function of θ and an action in an interval."""
    return isinstance(loss, PolynomialFunctionLoss) and bool(loss.function and loss.action_bounds)


def _select_minima(candidates: Sequence[_Candidate]) -> list[_Candidate]:
    """Return the `candidates` of least value. Bounds filter them before any exact comparison."""
    bounds = [candidate.compute_bounds() for candidate in candidates]
    threshold = min(high for _, high in bounds)
    minima = [c for c, (low, _) in zip(candidates, bounds, strict=True) if low <= threshold]
    if len(minima) == 1:
        return minima
    values = [convert_to_algebraic(c.polynomial, _ONE, c.low) for c in minima]
    least = min(values)
    return [c for c, value in zip(minima, values, strict=True) if value == least]


def _list_candidates(polynomial: fmpq_poly, low: Fraction, high: Fraction) -> list[_Candidate]:
    """List where `polynomial` may attain or approach its infimum between `low` and `high`."""
    function = Polynomial._from_flint(polynomial)
    if polynomial.degree() < 1:
        return [_Candidate(low, high, function)]
    roots = find_real_roots(polynomial.derivative(), low, high)
    return [
        _Candidate(low, low, function, is_attained=False),
        *(_Candidate(root, root, function) for root in roots if low < root < high),
        _Candidate(high, high, function, is_attained=False),
    ]


def _fix_action(value: RationalFunction, action: Fraction) -> RationalFunction:
    ring = get_ring(value.numerator.context().nvars() - 1)
    arguments = *ring.gens(), ring.constant(convert_to_flint(action))
    return RationalFunction(
        value.numerator.compose(*arguments), value.denominator.compose(*arguments)
    )


@dataclass(frozen=True, eq=False)
class FunctionRisks:
    """The least integral of `loss` against `joint` at each outcome, and its minimisers."""

    joint: Measure
    loss: PolynomialFunctionLoss

    def _refuse_integral(self) -> NoReturn:
        raise UnsupportedError(
            "with an interval of actions, the posterior risk of this loss must be piecewise "
            "polynomial in the action, with rational coefficients, and this one was not shown to "
            f"be: {_REMEDY}"
        )

    def _bound_degree(self, cell: Cell, value: RationalFunction, component: Component) -> int:
        """Bound the degree in the action of the integral of `value` on `cell` under `component`."""
        if value.denominator.degrees()[-1] > 0:
            self._refuse_integral()
        is_slanted = any(h.coefficients[-1] and any(h.coefficients[:-1]) for h in cell.half_spaces)
        if component.point is not None or not is_slanted:
            return int(value.numerator.degrees()[-1])
        likelihood = self.loss.model.polynomial_likelihood
        denominator = component.denominator * likelihood.denominator
        degrees = [kernel.density_degree for kernel in component.kernels]
        if None in degrees or not (value.is_polynomial and denominator.is_constant()):
            self._refuse_integral()
        degree = int(value.numerator.total_degree() + component.numerator.total_degree())
        degree += sum(sum(factor.degrees) for factor in likelihood.factors)
        return degree + sum(filter(None, degrees)) + likelihood.dimension

    def _integrate_action(self, pieces: JointPieces, action: Fraction) -> list[Fraction]:
        """Return the integral of the loss of `action` at each outcome."""
        joint = self.joint
        rows: list[Sequence[Exact]] = [[Fraction(0)] * joint.outcome_count]
        for cell, value in pieces:
            half_spaces = (
                HalfSpace(c[:-1], constant + c[-1] * action, is_strict)
                for c, constant, is_strict in cell.half_spaces
            )
            if value and (section := joint.cell.intersect(half_spaces)):
                function = _fix_action(value, action)
                rows += joint.integrate(section, [function.numerator], function.denominator)
        totals = list(map(sum_exact, zip(*rows, strict=True)))
        if not all(isinstance(total, Fraction) for total in totals):
            self._refuse_integral()
        return cast("list[Fraction]", totals)

    def _interpolate(
        self, pieces: JointPieces, low: Fraction, high: Fraction, degree: int
    ) -> list[fmpq_poly]:
        """Return the integral at each outcome as a polynomial, strictly between two actions."""
        nodes = [low + (high - low) * k / (degree + 2) for k in range(1, degree + 2)]
        powers = fmpq_mat([[convert_to_flint(a**k) for k in range(degree + 1)] for a in nodes])
        rows = [list(map(convert_to_flint, self._integrate_action(pieces, a))) for a in nodes]
        return list(map(fmpq_poly, powers.solve(fmpq_mat(rows)).transpose().tolist()))

    def _generate_candidates(self) -> Iterator[list[list[_Candidate]]]:
        """Yield the candidates by outcome, for each breakpoint and each interval between two."""
        loss, space = self.loss, self.loss.model.parameters
        assert loss.function and loss.action_bounds
        function = convert_literals(loss.function)
        try:
            actions, pieces = trace_joint_function(
                function, space.cell, space.convert_coordinates, loss.action_bounds
            )
        except UnsupportedError as error:
            raise UnsupportedError(f"{error}, or {_REMEDY}") from error
        if not (loss.has_floats or all(value.exact for _, value in pieces)):
            raise UnsupportedError(
                f"the loss has a computed float at only some actions: write it as a fraction, or "
                f"{_REMEDY}"
            )
        breakpoints, degree = {vertex[0] for vertex in actions.vertices}, 0
        for component in self.joint.components:
            support = component.cell.fix_coordinates(component.fixed_coordinates)
            cylinder = support and support.multiply(actions)
            for cell, value in pieces:
                if cylinder and (region := intersect_cells(cell, cylinder)):
                    breakpoints.update(vertex[-1] for vertex in region.vertices)
                    degree = max(degree, self._bound_degree(cell, value, component))
        count = len(breakpoints) * (degree + 2) * len(pieces) * self.joint.outcome_count
        remedy = f"{_REMEDY.capitalize()}."
        limits.require_within_limit(degree, _MAX_DEGREE, "the degree of a posterior risk", remedy)
        limits.require_within_limit(count, _MAX_INTEGRALS, "integrals of the loss", remedy)
        with track_progress("Integrating", "intervals of actions") as advance:
            for low, high in pairwise([*sorted(breakpoints), None]):
                assert low is not None
                if actions.contains([low]):
                    values = self._integrate_action(pieces, low)
                    yield [[_Candidate(low, low, Polynomial([value]))] for value in values]
                if high is not None:
                    polynomials = self._interpolate(pieces, low, high, degree)
                    yield [_list_candidates(p, low, high) for p in polynomials]
                advance(1)

    @cached_property
    def _minimum_candidates(self) -> list[list[_Candidate]]:
        """The candidates of least value at each outcome, in ascending order."""
        groups = zip(*self._generate_candidates(), strict=True)
        return [_select_minima([c for group in column for c in group]) for column in groups]

    @cached_property
    def minima(self) -> Sequence[Real]:
        """The infimum over the actions, at each outcome."""
        return [candidates[0].compute_value() for candidates in self._minimum_candidates]

    def _find_minimizers(self, outcome_index: int) -> tuple[Estimate, Estimate]:
        bounds, candidates = self.loss.action_bounds, self._minimum_candidates[outcome_index]
        assert bounds
        minima = [c for c in candidates if c.is_attained] or candidates[:1]
        points = [c.low for c in minima if c.is_attained and c.low == c.high]
        endpoints = [endpoint for c in minima for endpoint in (c.low, c.high)]
        outcome = quote_value(self.loss.model.outcomes[outcome_index])
        for left, right in pairwise(minima):
            if left.high != right.low:
                first, second = map(format_short_number, (left.high, right.low))
                raise UnsupportedError(
                    f"at the outcome {outcome}, the Bayes actions are not an interval, since none "
                    f"is between {first} and {second}: {_REMEDY}"
                )
        for endpoint in endpoints:
            if endpoint in bounds and endpoint not in points:
                raise UnsupportedError(
                    f"at the outcome {outcome}, the posterior risk approaches its infimum at the "
                    f"action {format_short_number(endpoint)}, but is greater there: {_REMEDY}"
                )
        return (cast(Exact, endpoints[0]),), (cast(Exact, endpoints[-1]),)

    @cached_property
    def minimizers(self) -> list[tuple[Estimate, Estimate] | None]:
        """The endpoints of the optimal set in the closure of the actions, at each outcome."""
        return list(map(self._find_minimizers, range(self.joint.outcome_count)))
