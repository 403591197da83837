"""Priors and posteriors on an interval, a box or a simplex that belong to no named family."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np
from flint import arb

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.closed_forms import Exact, sum_exact
from finitedecision.arithmetic.formatting import format_label_text, format_short_number
from finitedecision.arithmetic.parsing import is_computed_float
from finitedecision.arithmetic.polynomials import read_point
from finitedecision.arithmetic.reals import Certified, ExactReal, convert_to_ball
from finitedecision.arithmetic.scalars import convert_to_array, round_to_mode
from finitedecision.arithmetic.types import FloatArray, NumberLike, Real
from finitedecision.containers.base import Block, Result
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.containers.regions import Interval, Region
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    convert_to_univariate,
    evaluate_floats,
    get_ring,
)
from finitedecision.polynomials.partitions import generate_disjoint_cells
from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet
from finitedecision.problem.priors.densities import HALF, MismatchError
from finitedecision.problem.priors.finite import Distribution, read_mass
from finitedecision.problem.spaces import BoundedInterval, PolytopeSpace, Simplex
lazy from finitedecision.polynomials.rational import RationalFunction
lazy from finitedecision.problem.priors.credible_sets import (
    compute_cdf,
    enclose_cdf,
    find_highest_density_region,
)
lazy from finitedecision.problem.priors.kernels import (
    UNIT_SIDE,
    DirichletKernel,
    Kernel,
    PointKernel,
)
lazy from finitedecision.problem.priors.measures import Component, Measure, intersect_supports
lazy from finitedecision.problem.priors.moments import list_kernel_axes
lazy from finitedecision.problem.priors.weighted_quantiles import QuantileRisk, TargetPiece

_MAX_DISPLAYED_COMPONENTS = 6


class PolytopePrior(Result):
    """A distribution on a continuous Θ: a mixture of points and of densities, or their products.

    Models create one from a prior, and `posterior` returns one. Indexing by θ gives its mass.

    Examples
    --------
    >>> import finitedecision as fd
    >>> posterior = fd.posterior(fd.binomial(1, fd.Interval(0, "1/2")), "uniform", 1)
    >>> posterior, posterior.mean(), posterior.cdf("1/4")
    (Beta(2, 1) restricted to [0, 1/2], Fraction(1, 3), Fraction(1, 4))
    """

    space: PolytopeSpace
    measure: Measure
    definition: object = None
    """The input that reproduces it on `space`: "uniform", a conjugate prior, a tuple of priors or
    a `Mixture`. It is None for a posterior."""

    __iter__ = None  # Otherwise `__getitem__` would make the prior look like a sequence.

    def __init__(
        self, space: PolytopeSpace, measure: Measure, exact: bool, definition: object = None
    ) -> None:
        self._set_attributes(space=space, measure=measure, exact=exact, definition=definition)

    def bind(self, space: PolytopeSpace, context: str, force_exact: bool) -> PolytopePrior:
        """Return this prior on `space`. `context` names it in an error message."""
        if space.dimension != self.space.dimension or type(space) is not type(self.space):
            raise MismatchError(f"{context} is a prior on {self.space}, but Θ = {space}")
        measure, definition = self.measure, self.definition
        if space != self.space:
            measure, definition = restrict_measure(measure, space, context), None
        return PolytopePrior(space, measure, self.exact or force_exact, definition)

    def simplify(self) -> PolytopePrior | Beta | Dirichlet | Distribution:
        """Return the same distribution as a `Beta`, `Dirichlet` or `Distribution`, if it is one."""
        component, *other_components = components = self.measure.components
        if all(c.point is not None for c in components):
            labels = Labels(map(self.space.convert_coordinates, self._point_masses), "parameter")
            masses = convert_to_array(self._point_masses.values(), self.exact)
            return Distribution.from_array(labels, masses, "prior")
        kernel = component.kernels[0]
        is_plain = component.numerator.is_one() and component.denominator.is_one()
        if is_plain and not other_components and isinstance(kernel, DirichletKernel):
            if isinstance(self.space, Simplex):
                return Dirichlet.from_rationals(*kernel.alphas).copy_with_mode(self.exact)
            if isinstance(self.space, BoundedInterval) and component.cell.bounding_box == (
                UNIT_SIDE,
            ):
                return Beta.from_rationals(*kernel.alphas).copy_with_mode(self.exact)
        return self

    @property
    def has_density(self) -> bool:
        """Whether a part of the distribution has a density, so that its support has an interior."""
        return not all(component.fixed_coordinates for component in self.measure.components)

    @cached_property
    def _point_masses(self) -> dict[Point, Exact]:
        masses: dict[Point, Exact] = {}
        for component in self.measure.components:
            if (point := component.point) is not None:
                masses[point] = sum_exact([masses.get(point, Fraction(0)), component.weight])
        return masses

    def __getitem__(self, theta: object) -> Real:
        mass = self._point_masses.get(self.space.read_coordinates(theta), Fraction(0))
        return round_to_mode(mass, self.exact)

    def _compute_means(self, power: int) -> list[Exact]:
        theta = self.space.convert_coordinates(get_ring(self.space.dimension).gens())
        powers = [coordinate**power for coordinate in flatten_value(theta)]
        return [
            row[0] for row in self.measure.integrate(self.measure.cell, powers, self.measure.one)
        ]

    def _convert_to_result(self, values: Sequence[Real], name: str) -> Real | Vector:
        if isinstance(self.space, BoundedInterval):
            return round_to_mode(values[0], self.exact)
        labels = Labels.from_count(len(values), "coordinate")
        return Vector(labels, convert_to_array(values, self.exact), name)

    def mean(self) -> Real | Vector:
        """Return the mean. Above one dimension, it is a vector by coordinate."""
        return self._convert_to_result(self._compute_means(1), "mean")

    def variance(self) -> Real | Vector:
        """Return the variance. Above one dimension, it is a vector by coordinate."""
        pairs = zip(self._compute_means(1), self._compute_means(2), strict=True)
        return self._convert_to_result([square - mean**2 for mean, square in pairs], "variance")

    def compute_probability(self, subset: object) -> Real:
        """Return the mass of `subset`: an interval, a box, a point, or a predicate of θ."""
        cells, measure = self.space.read_subset(subset, "the subset"), self.measure
        parts = generate_disjoint_cells(cells)
        masses = (measure.integrate(part, [measure.one], measure.one)[0][0] for part in parts)
        return round_to_mode(sum_exact(masses), self.exact)

    def _require_interval(self) -> Measure:
        if not isinstance(self.space, BoundedInterval):
            raise UnsupportedError(
                "the CDF, quantiles and credible sets require one dimension, but Θ = "
                f"{self.space}: use .compute_probability(subset)"
            )
        return self.measure

    def cdf(self, theta: NumberLike) -> Real:
        """Return the mass of the parameters that are at most `theta`."""
        measure, point = self._require_interval(), read_point(theta)
        if isinstance(point, ExactReal):
            return round_to_mode(Certified(_enclose_cdf, measure, point), self.exact)
        exact = self.exact and not is_computed_float(point)
        return round_to_mode(compute_cdf(measure, Fraction(point)), exact)

    def _find_quantiles(self, level: Fraction) -> tuple[Exact, Exact]:
        """Return the least and the greatest quantile at `level`, which is in (0, 1)."""
        measure, theta = self._require_interval(), get_ring(1).gen(0)
        functions = map(RationalFunction.from_polynomial, (theta, measure.one))
        risk = QuantileRisk(measure, [TargetPiece(measure.cell, *functions)], (level, 1 - level))
        return cast("tuple[Exact, Exact]", risk.find_minimizers(0))

    def quantile(self, q: NumberLike) -> Real:
        """Return the least `q`-quantile. An irrational one is an `ExactReal`."""
        level = read_mass(q, "q")
        value = (
            self.credible_set(1).high if level == 1 else self._find_quantiles(Fraction(level))[0]
        )
        return round_to_mode(value, self.exact and not is_computed_float(level))

    def medians(self) -> tuple[Real, ...] | Interval:
        """Return a tuple that contains the unique median, or else the interval of medians."""
        low, high = (round_to_mode(end, self.exact) for end in self._find_quantiles(HALF))
        return (low,) if low == high else Interval.from_reals(low, high)

    def median(self) -> Real:
        """Return the median. Raise `InputError` if it is not unique."""
        if isinstance(medians := self.medians(), Interval):
            raise InputError(f"{self.inline()} has more than one median: use .medians()")
        return medians[0]

    def _find_credible_region(self, mass: NumberLike, find: Callable[[Fraction], Region]) -> Region:
        level = read_mass(mass, "the mass")
        return find(Fraction(level)).copy_with_mode(self.exact and not is_computed_float(level))

    def _find_highest_density_region(self, mass: Fraction) -> Region:
        masses = {point[0]: value for point, value in self._point_masses.items()}
        return find_highest_density_region(
            self._require_interval(), masses, mass, lambda level: self._find_quantiles(level)[0]
        )

    def _find_equal_tailed_interval(self, mass: Fraction) -> Region:
        if mass == 1:
            support = self._find_highest_density_region(mass)
            return Region.from_endpoints(support.low, support.high)
        low, high = self._find_quantiles((1 - mass) / 2)[1], self._find_quantiles((1 + mass) / 2)[0]
        return Region.from_endpoints(low, high)

    def credible_set(self, mass: NumberLike) -> Region:
        """Return the highest density region of probability `mass`. Point masses come first."""
        return self._find_credible_region(mass, self._find_highest_density_region)

    def credible_interval(self, mass: NumberLike) -> Region:
        """Return the equal-tailed interval whose probability is at least `mass`."""
        return self._find_credible_region(mass, self._find_equal_tailed_interval)

    def density(self, theta: FloatArray | list[float] | NumberLike) -> FloatArray | float:
        """Evaluate the density of the continuous part in floats, at a number or an array."""
        is_array = np.asarray(theta).ndim > 0
        points = np.asarray(theta if is_array else [read_point(theta)], dtype=float).ravel()
        total = np.zeros(len(points))
        for component in self._require_interval().components:
            if component.point is None:
                total += _evaluate_density(component, points)
        return total.reshape(np.asarray(theta).shape) if is_array else float(total[0])

    def inline(self) -> str:
        """Format the distribution on one line."""
        if isinstance(self.definition, str):
            return self.definition
        components = self.measure.components
        if len(components) == 1:
            return _format_component(components[0], self.space)
        masses = (Measure(self.measure.cell, (c,)).masses[0] for c in components)
        weights = (format_short_number(round_to_mode(mass, self.exact)) for mass in masses)
        pairs = zip(weights, components, strict=True)
        texts = (f"({weight}, {_format_component(c, self.space)})" for weight, c in pairs)
        return f"Mixture([{join_texts(texts, len(components), _MAX_DISPLAYED_COMPONENTS)}])"

    @property
    def _key(self) -> object:
        """The representation that `==` compares. Different ones may be the same distribution."""
        components = self.measure.components
        parts = [
            (c.weight, c.kernels, c.cell.vertices, c.numerator, c.denominator) for c in components
        ]
        return self.space, parts

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PolytopePrior) and self._key == other._key

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return self.inline()

    def build_explanation(self) -> list[Block]:
        return [self.inline()]


def _enclose_cdf(measure: Measure, point: ExactReal) -> arb:
    return enclose_cdf(measure, convert_to_ball(point))


def _evaluate_density(component: Component, points: FloatArray) -> FloatArray:
    (kernel,), ((low, high),) = component.kernels, component.cell.bounding_box
    values = np.where((points >= float(low)) & (points <= float(high)), float(component.weight), 0)
    is_inside = values > 0 if component.weight > 0 else values < 0
    if isinstance(kernel, DirichletKernel):
        values[is_inside] *= Beta.from_rationals(*kernel.alphas).density(points[is_inside])
    inner_points = points[is_inside, None]
    values[is_inside] *= evaluate_floats(component.numerator, inner_points)
    values[is_inside] /= evaluate_floats(component.denominator, inner_points)
    return values


def _format_kernel(kernel: Kernel, side: tuple[Fraction, Fraction]) -> str:
    if isinstance(kernel, PointKernel):
        return f"{{{format_short_number(kernel.value)}: 1}}"
    interval = f"[{format_short_number(side[0])}, {format_short_number(side[1])}]"
    if not isinstance(kernel, DirichletKernel):
        return f"uniform on {interval}"
    if kernel.dimension > 1:
        return Dirichlet.from_rationals(*kernel.alphas).inline()
    return Beta.from_rationals(*kernel.alphas).inline() + (
        "" if side == UNIT_SIDE else f" restricted to {interval}"
    )


def _format_polynomial(polynomial: MultiPolynomial) -> str:
    if polynomial.context().nvars() > 1:
        return f"(a polynomial of degree {polynomial.total_degree()})"
    return f"({convert_to_univariate(polynomial)})"


def _format_component(component: Component, space: PolytopeSpace) -> str:
    if component.point is not None:
        return f"{{{format_label_text(space.convert_coordinates(component.point))}: 1}}"
    pairs = zip(component.kernels, list_kernel_axes(component.kernels), strict=True)
    text = " × ".join(_format_kernel(k, component.cell.bounding_box[axes[0]]) for k, axes in pairs)
    if component.numerator.is_one() and component.denominator.is_one():
        return text
    ratio = _format_polynomial(component.numerator)
    if not component.denominator.is_one():
        ratio += f"/{_format_polynomial(component.denominator)}"
    return f"{text}, weighted by {ratio}"


def restrict_measure(measure: Measure, space: PolytopeSpace, context: str) -> Measure:
    """Condition `measure` on `space`. `context` names it in an error message."""
    pairs = ((c, intersect_supports(c.cell, space.cell)) for c in measure.components)
    components = tuple(replace(component, cell=cell) for component, cell in pairs if cell)
    if (restriction := Measure(space.cell, components).normalize()) is None:
        raise InputError(f"{context} gives probability 0 to Θ = {space}")
    return restriction
