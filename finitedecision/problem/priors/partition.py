"""The partition function Z(θ) = Σ_t c_t·θ^t of an exponential family, where θ = e^η."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_mat, ctx, fmpq_mat, fmpq_poly

from finitedecision import limits
from finitedecision.arithmetic.algebraic import find_real_roots
from finitedecision.arithmetic.approximation import find_simplest_fraction
from finitedecision.arithmetic.balls import get_ball_endpoints, set_working_precision
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.reals import INITIAL_BITS, Certified, convert_to_ball
from finitedecision.arithmetic.scalars import (
    convert_from_flint,
    convert_to_array,
    convert_to_flint,
    make_constant_array,
)
from finitedecision.arithmetic.types import Real
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import MultiPolynomial, get_ring
lazy from finitedecision.optimize.engine import solve_program
lazy from finitedecision.optimize.program import DenseColumns, LinearProgram, make_integer_columns

type Exponent = tuple[int, ...]
type Mean = tuple[Fraction, ...]

_MAX_ALGEBRAIC_DEGREE = 120
_MAX_NEWTON_STEPS = 2_000


class CategoricalFactor(NamedTuple):
    """The factor (Σ_i `coefficients`[i]·θ^`exponents`[i])^`power` of a partition function."""

    exponents: tuple[Exponent, ...]
    coefficients: tuple[Fraction, ...]
    power: int


@dataclass(frozen=True)
class PartitionFunction:
    """Z(θ), with distinct `exponents` in ascending order and positive `coefficients`."""

    exponents: tuple[Exponent, ...]
    coefficients: tuple[Fraction, ...]

    @staticmethod
    def from_terms(terms: Iterable[tuple[Exponent, Fraction]]) -> PartitionFunction:
        """Sum the `terms`, each a value of the statistic and its non-negative base measure."""
        totals: dict[Exponent, Fraction] = defaultdict(Fraction)
        for exponent, coefficient in terms:
            totals[exponent] += coefficient
        return PartitionFunction(*zip(*sorted(t for t in totals.items() if t[1]), strict=True))

    @property
    def dimension(self) -> int:
        """The number of coordinates of the statistic."""
        return len(self.exponents[0])

    @cached_property
    def ranges(self) -> list[tuple[int, int]]:
        """The least and the greatest value of each coordinate of the statistic."""
        return [(min(axis), max(axis)) for axis in zip(*self.exponents, strict=True)]

    @cached_property
    def shifted_terms(self) -> list[tuple[Exponent, Fraction]]:
        """The terms of Z divided by the monomial that makes each least exponent 0."""
        lows = [low for low, _ in self.ranges]
        shifted = (tuple(map(int.__sub__, exponent, lows)) for exponent in self.exponents)
        return list(zip(shifted, self.coefficients, strict=True))

    @cached_property
    def is_minimal(self) -> bool:
        """Whether the convex hull of the statistic has an interior."""
        return bool(fmpq_mat([[1, *t] for t in self.exponents]).rank() > self.dimension)

    def evaluate_mean(self, theta: Sequence[Any]) -> list[Any]:
        """Return μ = E_θ[t(X)] at the coordinates `theta`, which are numbers or symbols."""
        weights = [c * math.prod(map(pow, theta, t)) for t, c in self.shifted_terms]
        axes, total = zip(*self.exponents, strict=True), sum(weights)
        return [sum(w * t for w, t in zip(weights, axis, strict=True)) / total for axis in axes]

    def _solve_shapes(
        self, factors: Sequence[CategoricalFactor], mean: Mean
    ) -> list[list[Fraction]]:
        """Return the mean count of each term of `factors`, when the statistic has `mean`."""
        edges = [np.subtract(t, f.exponents[0]).tolist() for f in factors for t in f.exponents[1:]]
        # The least exponent of a product, in lexicographic order, is the sum of the least ones.
        offsets = [[convert_to_flint(m - t)] for m, t in zip(mean, self.exponents[0], strict=True)]
        solution = fmpq_mat(edges).transpose().solve(fmpq_mat(offsets))
        counts = map(convert_from_flint, solution.entries())
        rows = [[next(counts) for _ in factor.exponents[1:]] for factor in factors]
        return [
            [f.power - sum(row, Fraction(0)), *row] for f, row in zip(factors, rows, strict=True)
        ]

    @cached_property
    def categorical_factors(self) -> list[CategoricalFactor] | None:
        """The factors of Z, if the family is a product of multinomials with free parameters."""
        if len(self.exponents) == self.dimension + 1:
            return [CategoricalFactor(self.exponents, self.coefficients, 1)]
        if max(high - low for low, high in self.ranges) > limits.DEGREE:
            return None
        terms = {t: convert_to_flint(c) for t, c in self.shifted_terms}
        polynomial = get_ring(self.dimension).from_dict(terms)
        methods = [
            polynomial.factor_squarefree,
            *([polynomial.factor] if self.dimension > 1 else []),
        ]
        for method in methods:
            factors = [_convert_factor(factor, int(power)) for factor, power in method()[1]]
            is_positive = all(min(factor.coefficients) > 0 for factor in factors)
            if is_positive and sum(len(f.exponents) - 1 for f in factors) == self.dimension:
                return factors
        return None

    def compute_shapes(self, size: Fraction, mean: Mean) -> list[list[Fraction]]:
        """Return the parameters of the Dirichlet prior on each of `categorical_factors`."""
        rows = self._solve_shapes(self.categorical_factors or [], mean)
        return [[size * count for count in row] for row in rows]

    def find_boundary_distances(self, mean: Mean) -> list[tuple[Fraction, Fraction]] | None:
        """Return how far the hull extends below and above `mean` along each axis; None outside."""
        return _find_boundary_distances(self, mean)

    def is_interior_mean(self, mean: Mean) -> bool:
        """Return whether `mean` is in the interior of the convex hull of the statistic."""
        if self.is_minimal and self.categorical_factors:
            return min(map(min, self.compute_shapes(Fraction(1), mean))) > 0
        distances = self.find_boundary_distances(mean)
        return distances is not None and min(map(min, distances)) > 0

    def enclose_logarithm(self, eta: Sequence[arb]) -> tuple[arb, list[arb]]:
        """Enclose log Z at the natural parameter `eta`, and the probability of each exponent."""
        weights = [
            convert_to_ball(c) * sum(map(arb.__mul__, eta, t), arb(0)).exp()
            for t, c in zip(self.exponents, self.coefficients, strict=True)
        ]
        total = sum(weights, arb(0))
        return total.log(), [weight / total for weight in weights]

    def _enclose_derivatives(self, eta: arb_mat) -> tuple[arb_mat, arb_mat]:
        """Enclose the mean and the covariance matrix of the statistic at `eta`."""
        probabilities, values = self.enclose_logarithm(eta.entries())[1], arb_mat(self.exponents)
        pairs = zip(probabilities, self.exponents, strict=True)
        weighted_values = arb_mat([[p * value for value in t] for p, t in pairs]).transpose()
        mean = weighted_values * arb_mat([[1]] * len(probabilities))
        return mean, weighted_values * values - mean * mean.transpose()

    def enclose_natural_parameter(self, mean: Mean) -> list[arb]:
        """Enclose the η whose μ is `mean`, by damped Newton steps and an interval Newton test."""
        bits, width = ctx.prec, sum(high - low for low, high in self.ranges)
        with set_working_precision(3 * bits):
            target, radius = arb_mat([[convert_to_ball(m)] for m in mean]), arb(2) ** -bits
            eta = arb_mat(self.dimension, 1)
            for _ in range(_MAX_NEWTON_STEPS):
                gradient, hessian = self._enclose_derivatives(eta)
                step = hessian.solve(gradient - target, nonstop=True)
                length = sum(map(abs, step.entries()), arb(0)) * width
                if length < radius:
                    box = arb_mat([[arb(x, radius * 2)] for x in eta.entries()])
                    step = self._enclose_derivatives(box)[1].solve(gradient - target, nonstop=True)
                    if all(abs(x) < radius * 2 for x in step.entries()):
                        return list(box.entries())
                    break
                eta = (eta - step * (length.log1p() / length)).mid()
        raise UnsupportedError("ball arithmetic cannot bound θ: use a less extreme prior")

    def find_parameter(self, mean: Mean) -> tuple[Real, ...]:
        """Return the θ whose μ is `mean`, which is in the interior of the hull."""
        ((low, high), *other_ranges) = self.ranges
        if not other_ranges and high - low <= _MAX_ALGEBRAIC_DEGREE:
            polynomial = fmpq_poly()
            for (t,), c in self.shifted_terms:
                polynomial[t] = convert_to_flint(c * (t + low - mean[0]))
            return (find_real_roots(polynomial, Fraction(0), math.inf)[0],)
        with set_working_precision(INITIAL_BITS):
            bounds = [get_ball_endpoints(x.exp()) for x in self.enclose_natural_parameter(mean)]
        candidate = tuple(find_simplest_fraction(*pair) for pair in bounds)
        if high - low <= limits.DEGREE and tuple(self.evaluate_mean(candidate)) == mean:
            return candidate
        return tuple(Certified(_enclose_parameter, self, mean, j) for j in range(self.dimension))


def _enclose_parameter(partition: PartitionFunction, mean: Mean, axis: int) -> arb:
    return partition.enclose_natural_parameter(mean)[axis].exp()


def _convert_factor(factor: MultiPolynomial, power: int) -> CategoricalFactor:
    terms = sorted((tuple(map(int, t)), convert_from_flint(c)) for t, c in factor.terms())
    return CategoricalFactor(tuple(t for t, _ in terms), tuple(c for _, c in terms), power)


@lru_cache(maxsize=1024)
def _find_boundary_distances(
    partition: PartitionFunction, mean: Mean
) -> list[tuple[Fraction, Fraction]] | None:
    count, dimension = len(partition.exponents), partition.dimension
    if dimension == 1:
        ((low, high),) = partition.ranges
        return [(mean[0] - low, high - mean[0])] if low <= mean[0] <= high else None
    axes = zip(zip(*partition.exponents, strict=True), mean, strict=True)
    rows = [clear_denominators(convert_to_array((t - m for t in axis), True)) for axis, m in axes]
    numerators, denominators = (np.array(part, dtype=object) for part in zip(*rows, strict=True))
    offsets, distances = DenseColumns(Matrix(numerators, denominators)), []
    for direction in (sign * row for row in np.eye(dimension) for sign in (1, -1)):
        # Maximise r, subject to mean − r·direction being a mixture of the exponents.
        program = LinearProgram.from_blocks(
            [offsets, make_integer_columns(direction[:, None])],
            make_constant_array(dimension, 0, True),
            {count: -1},
            group_sizes=np.array([count]),
            fixed=np.arange(dimension) + count + 1,
        )
        if not (solution := solve_program(program)).is_feasible:
            return None
        distances.append(Fraction(solution.values.get(count, 0)))
    return list(zip(distances[::2], distances[1::2], strict=True))
