"""Priors on a polytope, and their rational integrals against a polynomial likelihood."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from operator import add, mul, sub

from finitedecision.verification.arithmetic import ONE, ZERO, Row, convert_to_row
from finitedecision.verification.budget import charge_steps, charge_work, check_memory, measure_bits
from finitedecision.verification.cells import Cell, Chart, HalfSpace, charge_fractions, parse_cell
from finitedecision.verification.errors import require
from finitedecision.verification.expectations import (
    BinomialFactor,
    GeneralFactor,
    PolynomialLikelihood,
    compute_pascal_row,
)
from finitedecision.verification.formatting import format_fractions
from finitedecision.verification.multivariate import (
    MAX_EXPONENT,
    Exponents,
    MultiPolynomial,
    parse_multipolynomial,
)
from finitedecision.verification.parsing import (
    parse_fields,
    parse_fraction,
    parse_fractions,
    parse_kind,
    parse_list,
)
from finitedecision.verification.polynomial_formatting import (
    format_cell,
    format_point,
    format_quotient,
)
from finitedecision.verification.upper_bounds import require_nonpositive

MomentFunction = Callable[[Exponents], Fraction]
IRRATIONAL_INTEGRAL = "this integral is not supported, since it may be irrational"


def integrate_terms(
    moment: MomentFunction, polynomial: MultiPolynomial, shift: Exponents
) -> Fraction:
    """Return the integral of θ^`shift`·`polynomial`."""
    moments = [moment(tuple(map(add, shift, e))) for e in polynomial.terms]
    charge_fractions(2, moments)
    charge_work(len(moments), polynomial.bits, polynomial.bits)
    return sum(map(mul, moments, polynomial.terms.values()), ZERO) / polynomial.denominator


def make_chart_moments(chart: Chart, fixed_axes: Sequence[int]) -> MomentFunction:
    """Integrate over `chart`, last coordinate first. On `fixed_axes`, evaluate instead."""
    if not chart:
        return lambda _: ONE
    axis, outer_moment = len(chart) - 1, make_chart_moments(chart[:-1], fixed_axes)
    one = MultiPolynomial.from_constant(axis, 1)
    basis = [one, *(MultiPolynomial.from_variable(axis, i) for i in range(axis))]
    low, high = (sum(map(mul, basis, form), 0 * one) for form in chart[-1])
    powers = [(one, one)]

    @cache
    def integrate_power(power: int) -> MultiPolynomial:
        while len(powers) <= power + 1:
            powers.append((powers[-1][0] * low, powers[-1][1] * high))
        if axis in fixed_axes:
            return powers[power][0]
        return (powers[power + 1][1] - powers[power + 1][0]) * Fraction(1, power + 1)

    return cache(lambda e: integrate_terms(outer_moment, integrate_power(e[-1]), e[:-1]))


def compute_rising_product(base: Fraction, count: int) -> Fraction:
    bits = count * (measure_bits(base.as_integer_ratio()) + count.bit_length())
    charge_work(2 * count + 1, bits, bits // max(count, 1))
    p, q = base.as_integer_ratio()
    return Fraction(math.prod(range(p, p + count * q, q)), q**count)


class PriorComponent:
    """`weight`·`polynomial` times a product of points, lengths and Dirichlet kernels, on `cell`."""

    def __init__(self, data: object, path: str, space: Cell, sign_proof: object) -> None:
        weight, kernels, cell, polynomial = parse_fields(
            data, path, "weight", "kernels", "cell", "polynomial"
        )
        self.path, size = path, space.dimension
        self.values: dict[int, Fraction] = {}
        self.simplices: list[tuple[int, list[Fraction]]] = []  # the first axis, and the alphas
        self.names: list[str] = []
        bounds: list[HalfSpace] = []
        axis = 0
        for i, kernel in enumerate(parse_list(kernels, f"{path}.kernels")):
            axis = self.parse_kernel(kernel, f"{path}.kernels[{i}]", axis, size, bounds)
        require(axis == size, f"{path}.kernels", f"expected {size} coordinates")
        self.support = Cell(size, bounds)
        self.stated_cell = parse_cell(cell, f"{path}.cell", size).intersect(space.half_spaces)
        self.cell = self.stated_cell.intersect(bounds)
        require(not self.cell.is_empty, path, "the component is outside the parameter space")
        self.weight = parse_fraction(weight, f"{path}.weight")
        self.polynomial = parse_multipolynomial(polynomial, f"{path}.polynomial", size)
        self.factor = self.polynomial * self.weight
        require_nonpositive(-self.factor, self.cell, sign_proof, f"{path}.polynomial")
        self.point = tuple(self.values.values()) if len(self.values) == size else None

    def parse_kernel(
        self, data: object, path: str, axis: int, size: int, bounds: list[HalfSpace]
    ) -> int:
        """Parse the kernel at `axis`, add its support to `bounds`, and return the next axis."""

        def select_axes(start: int, stop: int, sign: int) -> tuple[Fraction, ...]:
            return tuple(Fraction(sign * (start <= i < stop)) for i in range(size))

        kind = parse_kind(data, path, "point", "length", "dirichlet")
        if kind == "length":
            parse_fields(data, path, "kind")
            self.names.append("length")
            return axis + 1
        if kind == "point":
            value = parse_fraction(parse_fields(data, path, "kind", "value")[1], f"{path}.value")
            bounds += (HalfSpace(select_axes(axis, axis + 1, s), -s * value) for s in (1, -1))
            self.values[axis] = value
            self.names.append(f"the point {format_fractions(value)}")
            return axis + 1
        alphas = parse_fractions(parse_fields(data, path, "kind", "alphas")[1], f"{path}.alphas")
        stop = axis + len(alphas) - 1
        require(
            axis < stop <= size and min(alphas) > 0,
            path,
            "expected a positive alpha for each category",
        )
        bounds += (HalfSpace(select_axes(i, i + 1, 1), ZERO) for i in range(axis, stop))
        bounds.append(HalfSpace(select_axes(axis, stop, -1), ONE))
        self.simplices.append((axis, alphas))
        self.names.append(
            f"{'Beta' if len(alphas) == 2 else 'Dirichlet'}({format_fractions(*alphas)})"
        )
        return stop

    def format_measure(self) -> str:
        if self.point is not None:
            mass = self.factor.evaluate(self.point)
            return f"{format_fractions(mass)} at {format_point(self.point)}"
        one = MultiPolynomial.from_constant(self.cell.dimension, 1)
        scale = "" if self.factor == 1 else f"({format_quotient(self.factor, one)})·"
        return f"{scale}{' × '.join(self.names)} on {format_cell(self.stated_cell)}"

    def build_density(self) -> MultiPolynomial:
        """Return the density in the coordinates that are not fixed, which must be a polynomial."""
        density, size = self.factor, self.cell.dimension
        for axis, alphas in self.simplices:
            is_polynomial = all(a.denominator == 1 and a < MAX_EXPONENT for a in alphas)
            require(is_polynomial, self.path, IRRATIONAL_INTEGRAL)
            variables = [
                MultiPolynomial.from_variable(size, axis + i) for i in range(len(alphas) - 1)
            ]
            remainder = 1 - sum(variables[1:], variables[0])
            for probability, alpha in zip([*variables, remainder], alphas, strict=True):
                for _ in range(int(alpha) - 1):
                    density *= probability
                density *= 1 / compute_rising_product(ONE, int(alpha) - 1)
            density *= compute_rising_product(ONE, int(sum(alphas)) - 1)
        return density

    def compute_kernel_moment(self, exponents: Exponents) -> Fraction:
        """Return a moment of the kernels on their entire support."""
        moment = ONE
        for axis, value in self.values.items():
            charge_work(1, *[exponents[axis] * measure_bits(value.as_integer_ratio())] * 2)
            moment *= value ** exponents[axis]
        for axis, alphas in self.simplices:
            powers = exponents[axis : axis + len(alphas) - 1]
            moment *= math.prod(map(compute_rising_product, alphas, powers))
            moment /= compute_rising_product(sum(alphas, ZERO), sum(powers))
        return moment

    def make_moment_function(self, cell: Cell) -> MomentFunction:
        """Return e ↦ the integral of θ^e over `cell`."""
        region = self.cell.intersect(cell.half_spaces)
        outsides = (h._replace(is_strict=False).negate() for h in region.half_spaces)
        is_entire = "length" not in self.names and not region.is_empty
        if is_entire and all(self.support.intersect([h]).is_empty for h in outsides):
            kernel_moment = cache(self.compute_kernel_moment)
            return cache(lambda e: integrate_terms(kernel_moment, self.factor, e))
        functions = [make_chart_moments(chart, list(self.values)) for chart in region.charts]
        volume_moment = cache(lambda e: sum((function(e) for function in functions), ZERO))
        if not volume_moment((0,) * cell.dimension):
            return lambda _: ZERO
        density = self.build_density()
        return cache(lambda e: integrate_terms(volume_moment, density, e))


def list_factor_monomials(factor: BinomialFactor | GeneralFactor) -> list[Exponents]:
    if isinstance(factor, BinomialFactor):
        return [(power,) for power in range(factor.n + 1)]
    return sorted({e for numerator in factor.numerators for e in numerator.terms})


def integrate_factor(factor: BinomialFactor | GeneralFactor, moments: list[int]) -> list[int]:
    """Integrate each numerator of `factor`, given the `moments` of `list_factor_monomials`."""
    bits = measure_bits(moments)
    if isinstance(factor, GeneralFactor):
        lookup = dict(zip(list_factor_monomials(factor), moments, strict=True))
        for numerator in factor.numerators:
            charge_work(8 * len(numerator.terms) + 1, bits, numerator.bits)
        return [sum(c * lookup[e] for e, c in p.terms.items()) for p in factor.numerators]
    charge_work((factor.n + 1) ** 2 // 2, bits + factor.n)
    integrals = []  # The k-th differences are the moments of (1 − θ)^k.
    while moments:
        integrals.append(moments[-1])
        moments = list(map(sub, moments, moments[1:]))
    return list(map(mul, reversed(integrals), compute_pascal_row(factor.n)))


def integrate_likelihood(
    likelihood: PolynomialLikelihood, moment: MomentFunction, polynomial: MultiPolynomial
) -> list[Fraction]:
    """Integrate `polynomial` times the numerator of each outcome, one factor at a time."""
    bases = list(map(list_factor_monomials, likelihood.factors))
    charge_steps(3 * math.prod(map(len, bases)))
    check_memory(8 * math.prod(map(len, bases)), 0)
    moments = [integrate_terms(moment, polynomial, sum(parts, ())) for parts in product(*bases)]
    table, denominator = convert_to_row(moments, "claim.prior")
    for factor, basis in zip(likelihood.factors, bases, strict=True):
        stride = len(table) // len(basis)
        table = [v for i in range(stride) for v in integrate_factor(factor, table[i::stride])]
    charge_fractions(len(table), [Fraction(max(map(abs, table)) | 1, denominator)])
    return [Fraction(value, denominator) for value in table]


def divide_univariate(
    dividend: MultiPolynomial, divisor: MultiPolynomial
) -> MultiPolynomial | None:
    """Return the quotient of two polynomials in one coordinate, or None if there is a remainder."""
    quotient, (degree,) = 0 * dividend, divisor.degrees
    leading = Fraction(divisor.terms[degree,], divisor.denominator)
    while dividend and (power := dividend.degrees[0]) >= degree:
        ratio = Fraction(dividend.terms[power,], dividend.denominator) / leading
        term = MultiPolynomial(1, {(power - degree,): ratio.numerator}, ratio.denominator)
        quotient, dividend = quotient + term, dividend - term * divisor
    return None if dividend else quotient


def integrate_quotient(
    chart: Chart, numerator: MultiPolynomial, denominator: MultiPolynomial, path: str
) -> Fraction | None:
    """Integrate a quotient on an interval. Return None if it has a pole at an endpoint."""
    for (end,) in chart[0]:
        factor = MultiPolynomial.from_variable(1, 0) - end
        while numerator and (reduced_denominator := divide_univariate(denominator, factor)):
            if (reduced_numerator := divide_univariate(numerator, factor)) is None:
                return None
            numerator, denominator = reduced_numerator, reduced_denominator
    quotient = divide_univariate(numerator, denominator)
    require(quotient is not None, path, IRRATIONAL_INTEGRAL)
    assert quotient is not None
    return integrate_terms(make_chart_moments(chart, ()), quotient, (0,))


class PriorIntegrals:
    """The integrals over `cell` of P_θ(x)·Σ c_k·`basis`[k]/`denominator`, for any c."""

    def __init__(
        self,
        components: list[PriorComponent],
        likelihood: PolynomialLikelihood,
        cell: Cell,
        basis: list[MultiPolynomial],
        denominator: MultiPolynomial,
    ) -> None:
        check_memory(4 * len(basis) * likelihood.outcome_count, 0)
        self.likelihood, self.basis, self.denominator = (
            likelihood,
            basis,
            denominator * likelihood.denominator,
        )
        self.rows = [[ZERO] * likelihood.outcome_count for _ in basis]
        self.quotient_parts: list[tuple[Chart, MultiPolynomial]] = []
        for component in components:
            if (point := component.point) is not None:
                if cell.contains(point):
                    divisor = denominator.evaluate(point)
                    require(divisor, component.path, "the loss has a pole at this point")
                    numerators, total = likelihood.evaluate(point)
                    scale = component.factor.evaluate(point) / divisor / total
                    self.add_rows(
                        [[Fraction(p) for p in numerators]] * len(basis),
                        [scale * f.evaluate(point) for f in basis],
                    )
            elif not any(self.denominator.degrees):
                moment = component.make_moment_function(cell)
                rows = [integrate_likelihood(likelihood, moment, f) for f in basis]
                self.add_rows(
                    rows, [1 / self.denominator.evaluate([ZERO] * cell.dimension)] * len(basis)
                )
            else:
                require(cell.dimension == 1, component.path, IRRATIONAL_INTEGRAL)
                charts = component.cell.intersect(cell.half_spaces).charts
                self.quotient_parts += (
                    (c, component.build_density()) for c in charts if c[0][0] != c[0][1]
                )

    def add_rows(self, rows: list[list[Fraction]], scales: list[Fraction]) -> None:
        for total, row, scale in zip(self.rows, rows, scales, strict=True):
            charge_fractions(2, [*total, *row])
            charge_fractions(len(row), [scale])
            total[:] = (x + y * scale for x, y in zip(total, row, strict=True))

    def evaluate(self, outcome: int, coefficients: dict[int, Fraction]) -> Fraction | None:
        """Return the integral for the `coefficients` by index, or None if it diverges."""
        values = [self.rows[k][outcome] for k in coefficients]
        charge_fractions(2, [*values, *coefficients.values()])
        total = sum(map(mul, values, coefficients.values()), ZERO)
        for chart, density in self.quotient_parts:
            indicator = Row([int(x == outcome) for x in range(self.likelihood.outcome_count)], 1)
            integrand = sum((self.basis[k] * c for k, c in coefficients.items()), 0 * density)
            integrand *= self.likelihood.compute_expectation(indicator) * density
            if (
                part := integrate_quotient(chart, integrand, self.denominator, "claim.prior")
            ) is None:
                return None
            total += part
        return total
