"""Likelihoods that are polynomials in θ, kept as products of independent factors."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from itertools import accumulate, product

import numpy as np

from finitedecision.arithmetic.combinatorics import compute_binomial_row
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.scalars import convert_to_array, convert_to_flint, divide_numbers
from finitedecision.arithmetic.types import FloatArray, NumberArray, ObjectArray
from finitedecision.polynomials.floats import FactoredPolynomials
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    embed_polynomial,
    encode_polynomial,
    evaluate_polynomial,
    get_ring,
)
lazy from finitedecision.polynomials.bernstein import (
    BernsteinForm,
    evaluate_bernstein_basis,
    get_shape,
)


class LikelihoodFactor(ABC):
    """The distribution of one independent observation, in coordinates of its own."""

    numerators: tuple[MultiPolynomial, ...]
    denominator: MultiPolynomial

    @property
    @abstractmethod
    def dimension(self) -> int:
        """The number of coordinates."""

    @property
    @abstractmethod
    def outcome_count(self) -> int:
        """The number of outcomes."""

    @cached_property
    def degrees(self) -> tuple[int, ...]:
        """The greatest degree of the polynomials in each coordinate."""
        return tuple(size - 1 for size in get_shape(self.denominator, *self.numerators))

    @abstractmethod
    def evaluate_row(self, point: Point) -> tuple[NumberArray, int]:
        """Return the probabilities at `point` as integers over a common denominator."""

    def evaluate(self, point: Point) -> ObjectArray:
        """Return the probability of each outcome at `point`, as a `Fraction`."""
        numerators, denominator = self.evaluate_row(point)
        return convert_to_array((divide_numbers(p, denominator) for p in numerators), True)

    @abstractmethod
    def evaluate_floats(self, points: FloatArray) -> FloatArray:
        """Return a row of probabilities for each row of `points`."""

    @abstractmethod
    def encode(self) -> dict[str, object]:
        """Return the factor in the format of a certificate."""


@dataclass(frozen=True)
class BinomialFactor(LikelihoodFactor):
    """Bin(`n`, θ), whose probabilities are the Bernstein basis of degree `n`."""

    n: int

    @property
    def dimension(self) -> int:
        return 1

    @property
    def outcome_count(self) -> int:
        return self.n + 1

    @cached_property
    def numerators(self) -> tuple[MultiPolynomial, ...]:  # type: ignore[override]
        theta, row = get_ring(1).gen(0), compute_binomial_row(self.n)
        return tuple(c * theta**x * (1 - theta) ** (self.n - x) for x, c in enumerate(row))

    @cached_property
    def denominator(self) -> MultiPolynomial:  # type: ignore[override]
        return get_ring(1).constant(1)

    def evaluate_row(self, point: Point) -> tuple[NumberArray, int]:
        (p, q), n = point[0].as_integer_ratio(), self.n
        successes, failures = (np.cumprod(np.array([1, *[x] * n], object)) for x in (p, q - p))
        return compute_binomial_row(n) * successes * failures[::-1], q**n

    @cached_property
    def degrees(self) -> tuple[int, ...]:
        return (self.n,)

    def evaluate_floats(self, points: FloatArray) -> FloatArray:
        return evaluate_bernstein_basis(self.n, points[:, 0].clip(0, 1))

    def encode(self) -> dict[str, object]:
        return {"kind": "binomial", "n": self.n}


@dataclass(frozen=True, eq=False)
class GeneralFactor(LikelihoodFactor):
    """P_θ(x) = `numerators`[x] / `denominator`, where `denominator` is positive on Θ."""

    numerators: tuple[MultiPolynomial, ...]
    denominator: MultiPolynomial

    @property
    def dimension(self) -> int:
        return self.denominator.context().nvars()

    @property
    def outcome_count(self) -> int:
        return len(self.numerators)

    def evaluate_row(self, point: Point) -> tuple[NumberArray, int]:
        total = evaluate_polynomial(self.denominator, point)
        values = (evaluate_polynomial(numerator, point) / total for numerator in self.numerators)
        return clear_denominators(convert_to_array(values, True))

    @cached_property
    def _factored_polynomials(self) -> FactoredPolynomials:
        return FactoredPolynomials([*self.numerators, self.denominator])

    def evaluate_floats(self, points: FloatArray) -> FloatArray:
        values = self._factored_polynomials.evaluate(points)
        return values[:, :-1] / values[:, -1:]

    def encode(self) -> dict[str, object]:
        return {
            "kind": "polynomials",
            "dimension": self.dimension,
            "numerators": list(map(encode_polynomial, self.numerators)),
            "denominator": encode_polynomial(self.denominator),
        }


@dataclass(frozen=True, eq=False)
class PolynomialLikelihood:
    """A product of `factors` on consecutive coordinates. Outcomes are in row-major order."""

    factors: tuple[LikelihoodFactor, ...]

    @staticmethod
    def from_binomial(n: int) -> PolynomialLikelihood:
        """Return the likelihood of Bin(`n`, θ)."""
        return PolynomialLikelihood((BinomialFactor(n),))

    @staticmethod
    def from_polynomials(
        numerators: Sequence[MultiPolynomial], denominator: MultiPolynomial | None = None
    ) -> PolynomialLikelihood:
        """Return the likelihood `numerators`[x] / `denominator`, without validation."""
        denominator = numerators[0].context().constant(1) if denominator is None else denominator
        return PolynomialLikelihood((GeneralFactor(tuple(numerators), denominator),))

    def multiply(self, other: PolynomialLikelihood) -> PolynomialLikelihood:
        """Return the likelihood of two independent observations with separate parameters."""
        return PolynomialLikelihood(self.factors + other.factors)

    @cached_property
    def dimension(self) -> int:
        """The number of coordinates."""
        return sum(factor.dimension for factor in self.factors)

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The number of outcomes of each factor."""
        return tuple(factor.outcome_count for factor in self.factors)

    @property
    def outcome_count(self) -> int:
        """The number of outcomes."""
        return math.prod(self.shape)

    @cached_property
    def is_binomial(self) -> bool:
        """Whether the probabilities are a tensor Bernstein basis of the unit box."""
        return all(isinstance(factor, BinomialFactor) for factor in self.factors)

    def generate_factor_axes(self) -> Iterator[tuple[LikelihoodFactor, slice]]:
        """Yield each factor with the slice of its coordinates."""
        stops = accumulate(factor.dimension for factor in self.factors)
        for factor, stop in zip(self.factors, stops, strict=True):
            yield factor, slice(stop - factor.dimension, stop)

    @cached_property
    def _embedded_numerators(self) -> list[list[MultiPolynomial]]:
        return [
            [embed_polynomial(p, axes.start, self.dimension) for p in factor.numerators]
            for factor, axes in self.generate_factor_axes()
        ]

    @cached_property
    def numerators(self) -> tuple[MultiPolynomial, ...]:
        """The numerator of each outcome, expanded in the power basis. It suits small models."""
        return tuple(math.prod(rest, start=p) for p, *rest in product(*self._embedded_numerators))

    @cached_property
    def denominator(self) -> MultiPolynomial:
        """The common denominator, which is positive on Θ."""
        first, *rest = (
            embed_polynomial(factor.denominator, axes.start, self.dimension)
            for factor, axes in self.generate_factor_axes()
        )
        return math.prod(rest, start=first)

    def evaluate(self, point: Point) -> ObjectArray:
        """Return the probability of each outcome at `point`, as a `Fraction`."""
        rows = (factor.evaluate(point[axes]) for factor, axes in self.generate_factor_axes())
        return reduce(np.multiply.outer, rows).ravel()

    def evaluate_means(self, columns: Iterable[NumberArray], point: Point) -> Iterator[Fraction]:
        """Yield E_θ[values] at θ = `point` for the rational values of each of `columns`."""
        rows = [factor.evaluate_row(point[axes]) for factor, axes in self.generate_factor_axes()]
        for values in columns:
            sums, denominator = clear_denominators(values.astype(object))
            for numerators, row_denominator in reversed(rows):
                sums = sums.reshape(-1, len(numerators)) @ numerators
                denominator *= row_denominator
            yield divide_numbers(sums[0], denominator)

    def evaluate_floats(self, points: FloatArray) -> FloatArray:
        """Return a row of probabilities for each row of `points`."""
        table: FloatArray = np.ones((len(points), 1))
        for factor, axes in self.generate_factor_axes():
            rows = factor.evaluate_floats(points[:, axes])
            table = (table[:, :, None] * rows[:, None, :]).reshape(len(points), -1)
        return table

    def compute_expectation(self, values: NumberArray) -> MultiPolynomial:
        """Return `denominator`·E_θ[`values`] in the power basis, for rational `values`."""
        if self.is_binomial:
            return BernsteinForm.from_coefficients(values.reshape(self.shape)).polynomial
        zero = get_ring(self.dimension).constant(0)
        sums = [zero + convert_to_flint(value) for value in values]
        for basis in reversed(self._embedded_numerators):
            blocks = (sums[i : i + len(basis)] for i in range(0, len(sums), len(basis)))
            sums = [sum((p * s for p, s in zip(basis, b, strict=True)), zero) for b in blocks]
        return sums[0]

    def encode(self) -> list[object]:
        """Return the factors in the format of a certificate."""
        return [factor.encode() for factor in self.factors]
