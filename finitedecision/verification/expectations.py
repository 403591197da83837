"""Polynomial likelihoods in factored form, and piecewise rational functions of expectations."""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from operator import sub
from typing import NamedTuple

from finitedecision.verification.arithmetic import Row, compute_common_denominator, convert_to_row
from finitedecision.verification.budget import (
    charge_memory,
    charge_steps,
    charge_work,
    check_memory,
    measure_bits,
)
from finitedecision.verification.cells import MAX_DIMENSION, Cell
from finitedecision.verification.errors import MAX_CELLS, CertificateError, check_limit, require
from finitedecision.verification.multivariate import (
    MAX_EXPONENT,
    Exponents,
    MultiPolynomial,
    Point,
    compute_homogeneous_powers,
    parse_multipolynomial,
    sum_multipolynomials,
)
from finitedecision.verification.parsing import parse_fields, parse_index, parse_kind, parse_list


def compute_pascal_row(n: int) -> list[int]:
    charge_work(3 * n, n)
    row = [1]
    for k in range(n):
        row.append(row[-1] * (n - k) // (k + 1))
    return row


class BinomialFactor:
    """Bin(n, θ). It is a distribution only for θ in [0, 1]."""

    def __init__(self, n: int) -> None:
        self.n, self.dimension, self.outcome_count = n, 1, n + 1
        self.denominator, self.pascal_row = MultiPolynomial(1, {(0,): 1}), compute_pascal_row(n)

    def evaluate(self, point: Point) -> Row:
        p, q = point[0].as_integer_ratio()
        powers = compute_homogeneous_powers(p, q - p, self.n)
        charge_work(self.n + 1, self.n, measure_bits(powers))
        return Row([c * power for c, power in zip(self.pascal_row, powers, strict=True)], q**self.n)

    def compute_expectation(self, values: list[int]) -> MultiPolynomial:
        """The coefficient of θ^k is C(n, k) times the k-th forward difference of `values`."""
        terms: dict[Exponents, int] = {}
        bits = measure_bits(values) + self.n // 2
        while any(values):
            charge_work(len(values), bits)
            charge_work(1, bits, self.n)
            terms[len(terms),] = self.pascal_row[len(terms)] * values[0]
            values = list(map(sub, values[1:], values))
        return MultiPolynomial(1, terms)


class GeneralFactor:
    """P_θ(x) = numerators[x] / denominator, scaled so that the numerators have integer terms."""

    def __init__(
        self, numerators: list[MultiPolynomial], denominator: MultiPolynomial, path: str
    ) -> None:
        self.dimension, self.outcome_count = denominator.dimension, len(numerators)
        lcm = compute_common_denominator((p.denominator for p in numerators), path, len(numerators))
        self.numerators = [
            MultiPolynomial(p.dimension, p.terms) * (lcm // p.denominator) for p in numerators
        ]
        self.denominator = denominator * lcm

    def evaluate(self, point: Point) -> Row:
        total = self.denominator.evaluate(point)
        require(total > 0, "problem.likelihood", "a denominator is not positive")
        return convert_to_row([p.evaluate(point) / total for p in self.numerators], "a likelihood")

    def compute_expectation(self, values: list[int]) -> MultiPolynomial:
        terms: dict[Exponents, int] = defaultdict(int)
        for numerator, value in zip(self.numerators, values, strict=True):
            charge_work(3 * len(numerator.terms) + 1, numerator.bits, value.bit_length())
            for exponents, c in numerator.terms.items():
                terms[exponents] += c * value
        return MultiPolynomial(self.dimension, terms)


class PolynomialLikelihood:
    """A product of factors on consecutive coordinates. Outcomes are in row-major order."""

    def __init__(self, factors: Sequence[BinomialFactor | GeneralFactor]) -> None:
        self.factors = factors
        self.offsets = [sum(f.dimension for f in factors[:i]) for i in range(len(factors))]
        self.dimension = sum(factor.dimension for factor in factors)
        self.outcome_count = math.prod(factor.outcome_count for factor in factors)

    @cached_property
    def denominator(self) -> MultiPolynomial:
        result = MultiPolynomial.from_constant(self.dimension, 1)
        for factor, offset in zip(self.factors, self.offsets, strict=True):
            result *= factor.denominator.embed(offset, self.dimension)
        return result

    def evaluate(self, point: Point) -> Row:
        """Return the probability of each outcome at `point`."""
        numerators, denominator = [1], 1
        for factor, offset in zip(self.factors, self.offsets, strict=True):
            row = factor.evaluate(point[offset : offset + factor.dimension])
            count = len(numerators) * factor.outcome_count
            bits = measure_bits(numerators), measure_bits(row.numerators)
            check_memory(count, sum(bits))
            charge_work(count, *bits)
            numerators = [p * q for p in numerators for q in row.numerators]
            denominator *= row.denominator
        return Row(numerators, denominator)

    def compute_expectation(self, values: Row) -> MultiPolynomial:
        """Return `denominator`·E_θ[`values`], summing over one factor at a time."""
        columns: dict[Exponents, list[int]] = {(): values.numerators}
        for factor in reversed(self.factors):
            size = factor.outcome_count
            sums: dict[Exponents, list[int]] = {}
            for suffix, column in columns.items():
                for index in range(block_count := len(column) // size):
                    block = factor.compute_expectation(column[index * size : (index + 1) * size])
                    charge_steps(len(block.terms) // 2)
                    for exponents, c in block.terms.items():
                        if (key := exponents + suffix) not in sums:
                            check_memory((len(sums) + 1) * block_count, block.bits)
                            sums[key] = [0] * block_count
                        sums[key][index] = c
            columns = sums
        terms = {exponents: column[0] for exponents, column in columns.items()}
        return MultiPolynomial(self.dimension, terms, values.denominator)


def parse_likelihood_factor(data: object, path: str) -> BinomialFactor | GeneralFactor:
    if parse_kind(data, path, "binomial", "polynomials") == "binomial":
        _, n = parse_fields(data, path, "kind", "n")
        return BinomialFactor(parse_index(n, f"{path}.n", 0, MAX_EXPONENT))
    keys = "kind", "dimension", "numerators", "denominator"
    _, raw_dimension, raw_numerators, raw_denominator = parse_fields(data, path, *keys)
    dimension = parse_index(raw_dimension, f"{path}.dimension", 1, MAX_DIMENSION)
    numerators = [
        parse_multipolynomial(entry, f"{path}.numerators[{x}]", dimension)
        for x, entry in enumerate(parse_list(raw_numerators, f"{path}.numerators"))
    ]
    denominator = parse_multipolynomial(raw_denominator, f"{path}.denominator", dimension)
    require(numerators and denominator, path, "expected outcomes and a nonzero denominator")
    return GeneralFactor(numerators, denominator, path)


def parse_polynomial_likelihood(data: object, path: str) -> PolynomialLikelihood:
    """Parse a list of factors. Their signs and their sums are not checked."""
    entries = parse_list(data, path)
    require(entries, path, "expected a non-empty list")
    check_limit(len(entries), MAX_DIMENSION, path, "factors")
    factors = [parse_likelihood_factor(entry, f"{path}[{i}]") for i, entry in enumerate(entries)]
    likelihood = PolynomialLikelihood(factors)
    check_limit(likelihood.dimension, MAX_DIMENSION, path, "coordinates")
    check_limit(likelihood.outcome_count, MAX_CELLS, path, "outcomes")
    return likelihood


class ExpectationTerm(NamedTuple):
    """The function coefficient(θ)·E_θ[values]."""

    coefficient: MultiPolynomial
    values: Row


class ExpectationPiece(NamedTuple):
    """The sum of `terms`, divided by `denominator`, on `cell`. At a pole it is the limit."""

    cell: Cell
    terms: Sequence[ExpectationTerm]
    denominator: MultiPolynomial


def restrict_to_segment(polynomial: MultiPolynomial, start: Point, end: Point) -> MultiPolynomial:
    """Return `polynomial`(`start` + t·(`end` − `start`)), where t is the first coordinate."""
    t = MultiPolynomial.from_variable(len(start), 0)
    for axis, (a, b) in enumerate(zip(start, end, strict=True)):
        polynomial = polynomial.substitute(axis, t * (b - a) + a)
    return polynomial


def compute_limit_at_zero(
    numerator: MultiPolynomial, denominator: MultiPolynomial
) -> Fraction | float:
    """Return the limit from the right of a ratio in one variable. A float is ±∞."""
    if not denominator:
        raise CertificateError("problem: a denominator is 0 in the interior of a cell")
    order = min([*numerator.terms, *denominator.terms])
    p, q = numerator.terms.get(order, 0), denominator.terms[min(denominator.terms)]
    if order not in denominator.terms:
        return math.inf if (p > 0) == (q > 0) else -math.inf
    return Fraction(p * denominator.denominator, q * numerator.denominator)


class ExpectationFunction:
    """At each θ, the maximum of the pieces whose cells contain θ."""

    def __init__(
        self, likelihood: PolynomialLikelihood, pieces: Sequence[ExpectationPiece]
    ) -> None:
        self.likelihood, self.pieces = likelihood, pieces
        # By the id of a piece, which the entry keeps alive
        self.numerators: dict[int, tuple[ExpectationPiece, MultiPolynomial]] = {}

    def expand_piece(self, piece: ExpectationPiece) -> tuple[MultiPolynomial, MultiPolynomial]:
        """Return the numerator and the denominator of `piece`."""
        if id(piece) not in self.numerators:
            terms = (self.likelihood.compute_expectation(values) * c for c, values in piece.terms)
            numerator = sum_multipolynomials(self.likelihood.dimension, terms)
            charge_memory(3 * len(numerator.terms), numerator.bits // 3)
            self.numerators[id(piece)] = piece, numerator
        return self.numerators[id(piece)][1], piece.denominator * self.likelihood.denominator

    def evaluate_piece(self, piece: ExpectationPiece, point: Point) -> Fraction | float:
        """Return the value, or at a pole its limit from `piece.cell.interior_point`."""
        numerator, denominator = self.expand_piece(piece)
        if divisor := denominator.evaluate(point):
            return numerator.evaluate(point) / divisor
        end = piece.cell.interior_point
        return compute_limit_at_zero(
            restrict_to_segment(numerator, point, end), restrict_to_segment(denominator, point, end)
        )

    def evaluate(self, point: Point, path: str) -> Fraction | float:
        """Return the exact value at `point`, which must be in a cell. A float is ±∞."""
        pieces = [piece for piece in self.pieces if piece.cell.contains(point)]
        require(pieces, path, "the point is not in the parameter space")
        return max(self.evaluate_piece(piece, point) for piece in pieces)
