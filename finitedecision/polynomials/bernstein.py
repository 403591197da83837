"""Polynomials on the unit box in the tensor Bernstein basis, exactly and in floats."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache, reduce
from itertools import product

import numpy as np
from flint import fmpq, fmpz_poly

from finitedecision import limits
from finitedecision.arithmetic.combinatorics import compute_binomial_row
from finitedecision.arithmetic.denominators import clear_denominators, convert_to_common_denominator
from finitedecision.arithmetic.scalars import convert_from_flint
from finitedecision.arithmetic.types import FloatArray, NumberArray, ObjectArray
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, get_ring

type Shape = tuple[int, ...]
"""The degree plus one on each axis."""

_MIN_EXPONENT = -700.0  # `exp` is slow where it underflows.


@lru_cache(maxsize=8)
def _compute_weights(shape: Shape) -> ObjectArray:
    """Return the products of binomial coefficients that scale the Bernstein basis."""
    remedy = "Use smaller samples, or finitely many parameters."
    limits.require_within_limit(
        max(shape) - 1, limits.BERNSTEIN_DEGREE, "the degree in a coordinate", remedy
    )
    limits.require_within_limit(
        math.prod(shape), limits.BERNSTEIN_COEFFICIENTS, "Bernstein coefficients", remedy
    )
    return reduce(np.multiply.outer, [compute_binomial_row(size - 1) for size in shape])


@lru_cache(maxsize=32)
def _compute_log_basis(degree: int) -> FloatArray:
    successes = np.arange(degree + 1)
    return np.array([successes, successes[::-1], list(map(math.log, compute_binomial_row(degree)))])


def evaluate_bernstein_basis(degree: int, points: FloatArray) -> FloatArray:
    """Return the row of Bin(`degree`, t) probabilities for each t in `points`."""
    logs = np.ones((len(points), 3))
    logs[:, :2] = -1e300  # In place of log(0), so that 0·log(0) is 0.
    np.log(points, out=logs[:, 0], where=points > 0)
    np.log1p(-points, out=logs[:, 1], where=points < 1)
    exponents: FloatArray = logs @ _compute_log_basis(degree)
    return np.exp(exponents, out=np.zeros(exponents.shape), where=exponents > _MIN_EXPONENT)


def contract_rows(factor_rows: Sequence[FloatArray], tensor: FloatArray) -> FloatArray:
    """For each index i, contract the leading axes of `tensor` with the rows `factor_rows[k][i]`."""
    first_rows, *other_rows = factor_rows
    sums: FloatArray = first_rows @ tensor.reshape(first_rows.shape[1], -1)
    for rows in other_rows:
        sums = (rows[:, None, :] @ sums.reshape(*rows.shape, -1))[:, 0]
    return sums


def _shift_fibers(tensor: ObjectArray, offset: int) -> ObjectArray:
    """Convert the power basis to x^i·(1 − x)^(n − i) if `offset` is 1, and back if it is −1."""
    for size in reversed(tensor.shape):
        fibers = tensor.reshape(-1, size).tolist()
        shifted = (fmpz_poly(fiber[::-1])(fmpz_poly([offset, 1])).coeffs() for fiber in fibers)
        rows = [[0] * (size - len(row)) + list(map(int, reversed(row))) for row in shifted]
        tensor = np.array(rows, dtype=object).T.reshape(size, *tensor.shape[:-1])
    return tensor


def get_shape(*polynomials: MultiPolynomial) -> Shape:
    """Return the smallest shape that represents each of `polynomials`."""
    columns = zip(*(polynomial.degrees() for polynomial in polynomials), strict=True)
    return tuple(int(max(0, *degrees)) + 1 for degrees in columns)


@dataclass(frozen=True, eq=False)
class BernsteinForm:
    """Σ `numerators`[i]·Π t^i·(1 − t)^(n − i) / `denominator`. A product is a convolution."""

    numerators: ObjectArray
    denominator: int

    @staticmethod
    def from_coefficients(coefficients: NumberArray) -> BernsteinForm:
        """Return the polynomial with the rational Bernstein `coefficients`."""
        weights = _compute_weights(coefficients.shape)
        numerators, denominator = clear_denominators(coefficients.ravel().astype(object))
        return BernsteinForm(numerators.reshape(weights.shape) * weights, denominator)

    @staticmethod
    def from_polynomial(polynomial: MultiPolynomial, shape: Shape | None = None) -> BernsteinForm:
        """Convert `polynomial`, by default at its own degrees."""
        shape = shape or get_shape(polynomial)
        weights, coefficients = _compute_weights(shape), polynomial.coeffs()
        if polynomial.is_constant():
            constant = coefficients[0] if coefficients else fmpq(0)
            return BernsteinForm(weights * int(constant.p), int(constant.q))
        numerators, denominator = convert_to_common_denominator(
            [int(c.p) for c in coefficients], [int(c.q) for c in coefficients]
        )
        tensor = np.zeros(shape, dtype=object)
        tensor[tuple(np.array(polynomial.monoms(), dtype=int).T)] = numerators
        return BernsteinForm(_shift_fibers(tensor, 1), denominator)

    @property
    def shape(self) -> Shape:
        """The degree plus one on each axis."""
        return tuple(self.numerators.shape)

    @cached_property
    def polynomial(self) -> MultiPolynomial:
        """The same polynomial in the power basis."""
        coefficients = _shift_fibers(self.numerators, -1).ravel().tolist()
        pairs = zip(product(*map(range, self.shape)), coefficients, strict=True)
        return get_ring(len(self.shape)).from_dict({e: c for e, c in pairs if c}) / self.denominator

    def __mul__(self, other: BernsteinForm) -> BernsteinForm:
        small, large = sorted((self.numerators, other.numerators), key=np.size)
        shape = [m + n - 1 for m, n in zip(small.shape, large.shape, strict=True)]
        result = np.zeros(shape, dtype=object)
        for index, c in np.ndenumerate(small):
            if c:
                window = tuple(slice(i, i + n) for i, n in zip(index, large.shape, strict=True))
                result[window] += large * c
        return BernsteinForm(result, self.denominator * other.denominator)

    def add_multiple(self, other: BernsteinForm, factor: Fraction | int = 1) -> BernsteinForm:
        """Return `self` + `factor`·`other`, for forms of one shape."""
        other_denominator = other.denominator * factor.denominator
        lcm = math.lcm(self.denominator, other_denominator)
        addends = other.numerators * (factor.numerator * (lcm // other_denominator))
        return BernsteinForm(self.numerators * (lcm // self.denominator) + addends, lcm)

    def evaluate(self, point: Point) -> Fraction:
        """Return the exact value at `point`."""
        values, scale = self.numerators.ravel().tolist(), fmpq(1, self.denominator)
        for t, size in zip(reversed(point), reversed(self.shape), strict=True):
            p, q = t.as_integer_ratio()
            if p == q:
                values = values[size - 1 :: size]
                continue
            odds, power = fmpq(p, q - p), (q - p) ** (size - 1)
            fibers = (fmpz_poly(values[i : i + size]) for i in range(0, len(values), size))
            values, scale = [(fiber(odds) * power).p for fiber in fibers], scale / q ** (size - 1)
        return convert_from_flint(scale * values[0])

    def remove_content(self) -> BernsteinForm:
        """Return the positive multiple with coprime integer coefficients, in either basis."""
        return BernsteinForm(self.numerators // math.gcd(*self.numerators.flat), 1)

    def remove_boundary_factors(self) -> tuple[BernsteinForm, list[list[int]]]:
        """Divide out all factors t and 1 − t. Also return their powers on each axis."""
        indices = np.nonzero(self.numerators)
        window = [slice(int(i.min()), int(i.max()) + 1) if len(i) else slice(0, 1) for i in indices]
        powers = [[s.start, size - s.stop] for s, size in zip(window, self.shape, strict=True)]
        return BernsteinForm(self.numerators[tuple(window)], self.denominator), powers

    @cached_property
    def scaled_floats(self) -> tuple[FloatArray, Fraction]:
        """The Bernstein coefficients, divided by about their greatest magnitude, and that divisor.

        Each float is in [−1, 1], and is the result of two roundings.
        """
        numerators, weights = self.numerators.ravel(), _compute_weights(self.shape).ravel()
        pairs = zip(numerators.tolist(), weights.tolist(), strict=True)
        exponent = max((c.bit_length() - w.bit_length() for c, w in pairs if c), default=0)
        up, down = max(-exponent, 0), max(exponent, 0)
        # The quotient of two Python integers is correctly rounded.
        quotients: FloatArray = ((numerators << up) / (weights << down)).astype(float)
        magnitude = float(np.abs(quotients).max()) or 1.0
        p, q = magnitude.as_integer_ratio()
        divisor = Fraction(p << down, q * self.denominator << up)
        return quotients.reshape(self.shape) / magnitude, divisor

    def evaluate_scaled_floats(self, points: FloatArray) -> FloatArray:
        """Evaluate the polynomial with the coefficients `scaled_floats` at each row of `points`."""
        pairs = zip(self.shape, points.T, strict=True)
        factor_rows = [evaluate_bernstein_basis(size - 1, column) for size, column in pairs]
        return contract_rows(factor_rows, self.scaled_floats[0])[:, 0]
