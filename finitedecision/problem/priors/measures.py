"""Finite measures on a polytope, which integrate rational functions over cells."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property, lru_cache
from itertools import chain, compress, product
from operator import add
from typing import NamedTuple, cast

import numpy as np
from flint import arb, ctx, fmpq

from finitedecision import limits
from finitedecision.arithmetic.closed_forms import (
    Exact,
    apply_linear_map,
    has_pole,
    is_zero,
    sum_exact,
)
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.reals import INITIAL_BITS, Certified, convert_to_ball
from finitedecision.arithmetic.scalars import (
    convert_from_flint,
    convert_to_array,
    convert_to_flint,
    divide_arrays,
)
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.likelihood import (
    BinomialFactor,
    LikelihoodFactor,
    PolynomialLikelihood,
)
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    embed_polynomial,
    get_ring,
    list_terms,
)
from finitedecision.polynomials.selection import Selection, select_minimum
from finitedecision.problem.priors.kernels import DirichletKernel, Kernel
from finitedecision.problem.priors.moments import (
    Exponents,
    Factors,
    MomentFunction,
    find_probability_index,
    get_fixed_coordinates,
    list_kernel_axes,
    make_moment_function,
)


@dataclass(frozen=True)
class Component:
    """The measure `weight`·`numerator`/`denominator` times the product of `kernels`, on `cell`."""

    weight: Exact
    kernels: tuple[Kernel, ...]
    cell: Cell
    numerator: MultiPolynomial
    denominator: MultiPolynomial

    @staticmethod
    def from_kernels(weight: Exact, kernels: Iterable[Kernel], cell: Cell) -> Component:
        """Return `weight` times the product of `kernels`, on `cell`."""
        one = get_ring(cell.dimension).constant(1)
        return Component(weight, tuple(kernels), cell, one, one)

    @cached_property
    def fixed_coordinates(self) -> dict[int, Fraction]:
        """The value of each coordinate that is constant."""
        return get_fixed_coordinates(self.kernels)

    @property
    def point(self) -> Point | None:
        """The support, if it is one point."""
        values = self.fixed_coordinates
        return tuple(values.values()) if len(values) == self.cell.dimension else None

    def multiply(self, factors: Factors) -> Component:
        """Multiply by `factors`. A power of a probability changes the shapes of its kernel."""
        kernels, blocks = list(self.kernels), list_kernel_axes(self.kernels)
        scale, numerator, denominator = Fraction(1), self.numerator, self.denominator
        values: dict[str | int, fmpq]
        values = {axis: convert_to_flint(x) for axis, x in self.fixed_coordinates.items()}
        for factor, power in factors:
            section = factor.subs(values) if values else factor
            if section.is_zero():  # The factor remains, since it may cancel a pole of the loss.
                numerator *= factor ** min(power, 2 * limits.DEGREE)
                continue
            content, subfactors = section.factor()
            scale *= convert_from_flint(content) ** power
            for subfactor, multiplicity in subfactors:
                exponent = int(multiplicity) * power
                for index, (kernel, axes) in enumerate(zip(kernels, blocks, strict=True)):
                    match = find_probability_index(subfactor, axes) if exponent > 0 else None
                    if match and isinstance(kernel, DirichletKernel):
                        counts = [exponent * (i == match[0]) for i in range(len(axes) + 1)]
                        scale *= kernel.compute_mixed_moment(counts) * match[1] ** exponent
                        kernels[index] = kernel.add_counts(counts)
                        break
                else:
                    numerator *= subfactor ** max(exponent, 0)
                    denominator *= subfactor ** max(-exponent, 0)
        weight = cast(Exact, self.weight * scale)
        return Component(weight, tuple(kernels), self.cell, numerator, denominator)

    def make_moment_function(
        self, cell: Cell, denominator: MultiPolynomial, degrees: Sequence[int]
    ) -> MomentFunction | None:
        """Return e ↦ ∫ θ^e/`denominator` over `cell` for e ≤ `degrees`, or None if it is null."""
        if (region := intersect_supports(self.cell, cell)) is None:
            return None
        degrees = [d + int(e) for d, e in zip(degrees, self.numerator.degrees(), strict=True)]
        function = make_moment_function(
            self.kernels, region, denominator * self.denominator, degrees
        )
        if function is None:
            return None
        terms = list_terms(self.numerator)
        if self.numerator.is_one():
            return lambda exponents: cast(Exact, function(exponents) * self.weight)
        get_moment = cache(function)

        def compute_moment(exponents: Exponents) -> Exact:
            products = (get_moment(tuple(map(add, exponents, e))) * c for e, c in terms)
            return cast(Exact, sum_exact(cast("Iterable[Exact]", products)) * self.weight)

        return compute_moment


@lru_cache(maxsize=64)
def intersect_supports(left: Cell, right: Cell) -> Cell | None:
    """Intersect two cells. The same arguments give the same object, so that caches apply."""
    return left if left is right else left.intersect(right.half_spaces)


class _CoefficientMatrix(NamedTuple):
    """The coefficients of polynomials: a row of integers for each, over one denominator."""

    monomials: list[Exponents]
    numerators: ObjectArray
    denominator: int


def _tabulate_coefficients(polynomials: Sequence[MultiPolynomial]) -> _CoefficientMatrix:
    rows = [polynomial.to_dict() for polynomial in polynomials]
    monomials = sorted(set(chain(*rows))) or [(0,) * polynomials[0].context().nvars()]
    limits.require_within_limit(
        len(rows) * len(monomials), limits.CELLS, "coefficients to integrate"
    )
    denominator = math.lcm(*{int(c.q) for row in rows for c in row.values()})
    table = [[int(row[m] * denominator) if m in row else 0 for m in monomials] for row in rows]
    exponents = [tuple(map(int, monomial)) for monomial in monomials]
    return _CoefficientMatrix(exponents, np.array(table, dtype=object), denominator)


@lru_cache(maxsize=4)
def _tabulate_factor(factor: LikelihoodFactor) -> _CoefficientMatrix:
    if isinstance(factor, BinomialFactor):
        limits.require_within_limit(factor.n, limits.DEGREE, "the degree of the likelihood")
    return _tabulate_coefficients(factor.numerators)


def _contract(matrices: Sequence[_CoefficientMatrix], moments: list[Fraction]) -> list[Fraction]:
    """Multiply the row-major tensor `moments` by one of `matrices` along each axis."""
    tensor, denominator = clear_denominators(convert_to_array(moments, True))
    for matrix in matrices:
        tensor = multiply_matrices(matrix.numerators, tensor.reshape(len(matrix.monomials), -1)).T
        denominator *= matrix.denominator
    return cast("list[Fraction]", divide_arrays(tensor.ravel(), denominator).tolist())


def _factor_probability(likelihood: PolynomialLikelihood, outcome_index: int) -> Factors:
    """Return P_θ(x) as a product of powers, for the outcome x at `outcome_index`."""
    factors, dimension = [], likelihood.dimension
    indices = map(int, np.unravel_index(outcome_index, likelihood.shape))
    for (factor, axes), x in zip(likelihood.generate_factor_axes(), indices, strict=True):
        if isinstance(factor, BinomialFactor):
            theta, n = get_ring(1).gen(0), factor.n
            powers = [(math.comb(n, x) * theta**0, 1), (theta, x), (1 - theta, n - x)]
        else:
            powers = [(factor.numerators[x], 1), (factor.denominator, -1)]
        factors += [(embed_polynomial(p, axes.start, dimension), k) for p, k in powers if k]
    return factors


class PiecewiseIntegrand(NamedTuple):
    """On `cell`, `numerators`[i]/`denominator` for the first i at which `keys`[i] is least."""

    cell: Cell
    keys: Sequence[MultiPolynomial]
    numerators: Sequence[MultiPolynomial]
    denominator: MultiPolynomial


@dataclass(frozen=True)
class Measure:
    """The joint measure of θ and the outcome: the sum of `components`, times `likelihood`.

    Without a likelihood there is one outcome. An integral that diverges has a `Pole`.
    """

    cell: Cell
    components: tuple[Component, ...]
    likelihood: PolynomialLikelihood | None = None

    def __hash__(self) -> int:
        return hash(tuple(component.kernels for component in self.components))

    @property
    def outcome_count(self) -> int:
        """The number of outcomes."""
        return self.likelihood.outcome_count if self.likelihood else 1

    @property
    def one(self) -> MultiPolynomial:
        """The constant polynomial 1."""
        return get_ring(self.cell.dimension).constant(1)

    def integrate(
        self, cell: Cell, numerators: Sequence[MultiPolynomial], denominator: MultiPolynomial
    ) -> list[Sequence[Exact]]:
        """Return ∫ P_θ(x)·numerator/`denominator` over `cell`, by numerator and outcome x."""
        matrices, grid = [_tabulate_coefficients(numerators)], [(0,) * cell.dimension]
        if self.likelihood:
            matrices += map(_tabulate_factor, self.likelihood.factors)
            grid = [sum(parts, ()) for parts in product(*(m.monomials for m in matrices[1:]))]
            denominator = denominator * self.likelihood.denominator
        count = max(len(numerators) * self.outcome_count, len(matrices[0].monomials) * len(grid))
        limits.require_within_limit(count, limits.CELLS, "integrals over Θ")
        exponents = [tuple(map(add, shift, e)) for shift in matrices[0].monomials for e in grid]
        degrees = list(map(max, zip(*exponents, strict=True)))
        candidates = (c.make_moment_function(cell, denominator, degrees) for c in self.components)
        functions = list(filter(None, candidates))
        moments = {
            e: functions[0](e) if len(functions) == 1 else sum_exact(f(e) for f in functions)
            for e in set(exponents)
        }
        values = apply_linear_map(lambda v: _contract(matrices, v), [moments[e] for e in exponents])
        return [
            values[i : i + self.outcome_count] for i in range(0, len(values), self.outcome_count)
        ]

    @cached_property
    def masses(self) -> Sequence[Exact]:
        """The mass of each outcome."""
        return self.integrate(self.cell, [self.one], self.one)[0]

    def select_outcome(self, outcome_index: int) -> Measure:
        """Return the measure of θ at one outcome, which is the posterior times P_π(x)."""
        factors = _factor_probability(self.likelihood, outcome_index) if self.likelihood else []
        components = (component.multiply(factors) for component in self.components)
        return Measure(self.cell, tuple(c for c in components if not c.numerator.is_zero()))

    def scale(self, factor: Exact) -> Measure:
        """Return this measure times `factor`."""
        components = (replace(c, weight=cast(Exact, c.weight * factor)) for c in self.components)
        return Measure(self.cell, tuple(components), self.likelihood)

    def normalize(self) -> Measure | None:
        """Return the proportional probability measure, or None if this one is null."""
        masses = [Measure(self.cell, (component,)).masses[0] for component in self.components]
        components = tuple(compress(self.components, (not is_zero(mass) for mass in masses)))
        if not components:
            return None
        return Measure(self.cell, components).scale(cast(Exact, 1 / sum_exact(masses)))

    def _integrate_cells(self, integrand: PiecewiseIntegrand, selection: Selection) -> list[Exact]:
        rows = [
            self.integrate(cell, [integrand.numerators[index]], integrand.denominator)[0]
            for cell, index in selection.cells
            if not integrand.numerators[index].is_zero()
        ]
        return [sum_exact(row[x] for row in rows) for x in range(self.outcome_count)]

    def integrate_piecewise(self, integrand: PiecewiseIntegrand) -> list[Exact]:
        """Return the integral of `integrand` times P_θ(x), for each outcome x."""
        selection = select_minimum(integrand.cell, integrand.keys, INITIAL_BITS)
        values = self._integrate_cells(integrand, selection)
        if not selection.gaps:
            return values
        return [
            value if has_pole(value) else Certified(_enclose_piecewise_integral, self, x, integrand)
            for x, value in enumerate(values)
        ]


def _enclose_piecewise_integral(
    joint: Measure, outcome_index: int, integrand: PiecewiseIntegrand
) -> arb:
    """Enclose an integral on an interval, bounding the integrand near each irrational boundary."""
    measure = joint.select_outcome(outcome_index)
    selection = select_minimum(integrand.cell, integrand.keys, ctx.prec)
    ball = convert_to_ball(measure._integrate_cells(integrand, selection)[0])
    low, high = integrand.cell.bounding_box[0]
    radius = max(Fraction(1), -low, high)
    bound = max(
        sum(abs(convert_from_flint(c)) * radius ** int(e[0]) for e, c in numerator.terms())
        for numerator in integrand.numerators
    )
    for gap in selection.gaps:
        ((mass,),) = measure.integrate(gap, [measure.one], integrand.denominator)
        ball += convert_to_ball(mass * bound) * arb(0, 1)
    return ball
