"""Polynomials in the coordinates of θ, with rational coefficients."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, repeat
from operator import add, mul

from finitedecision.verification.arithmetic import convert_to_row
from finitedecision.verification.budget import (
    charge_divisions,
    charge_steps,
    charge_work,
    check_memory,
    measure_bits,
)
from finitedecision.verification.errors import MAX_DEGREE, require
from finitedecision.verification.parsing import parse_fraction, parse_index, parse_list, parse_pairs
from finitedecision.verification.polynomials import shift_argument

Point = tuple[Fraction, ...]
Exponents = tuple[int, ...]
MAX_EXPONENT = 10 * MAX_DEGREE


def compute_homogeneous_powers(p: int, q: int, degree: int) -> list[int]:
    """Return p^i·q^(degree − i) for i = 0, …, `degree`."""
    bits = degree * measure_bits([p, q])
    check_memory(3 * degree, bits)
    charge_work(degree + 1, bits // 2, bits // 2)
    p_powers, q_powers = (list(accumulate(repeat(x, degree), mul, initial=1)) for x in (p, q))
    return list(map(mul, p_powers, reversed(q_powers)))


class MultiPolynomial:
    """Σ terms[e]·θ^e / denominator, with nonzero integer terms and a positive denominator."""

    def __init__(self, dimension: int, terms: dict[Exponents, int], denominator: int = 1) -> None:
        charge_steps(8 + len(terms) // 10)
        self.dimension, self.denominator = dimension, denominator
        self.terms = {exponents: c for exponents, c in terms.items() if c}

    @staticmethod
    def from_constant(dimension: int, value: Fraction | int) -> "MultiPolynomial":
        return MultiPolynomial(dimension, {(0,) * dimension: value.numerator}, value.denominator)

    @staticmethod
    def from_variable(dimension: int, axis: int) -> "MultiPolynomial":
        return MultiPolynomial(dimension, {tuple(int(i == axis) for i in range(dimension)): 1})

    @cached_property
    def bits(self) -> int:
        return measure_bits([self.denominator, *self.terms.values()])

    @cached_property
    def degrees(self) -> Exponents:
        """The degree in each coordinate, which is 0 for the zero polynomial."""
        return tuple(map(max, zip((0,) * self.dimension, *self.terms, strict=True)))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MultiPolynomial | Fraction | int) and not self - other

    def __add__(self, other: "MultiPolynomial | Fraction | int") -> "MultiPolynomial":
        if not isinstance(other, MultiPolynomial):
            other = self.from_constant(self.dimension, other)
        charge_divisions(3, self.denominator.bit_length(), other.denominator.bit_length())
        lcm = math.lcm(self.denominator, other.denominator)
        terms: dict[Exponents, int] = defaultdict(int)
        for operand in (self, other):
            scale = lcm // operand.denominator
            check_memory(len(operand.terms), operand.bits + scale.bit_length())
            charge_work(4 * len(operand.terms), operand.bits, scale.bit_length())
            for exponents, c in operand.terms.items():
                terms[exponents] += c * scale
        return MultiPolynomial(self.dimension, terms, lcm)

    def __mul__(self, other: "MultiPolynomial | Fraction | int") -> "MultiPolynomial":
        if not isinstance(other, MultiPolynomial):
            other = self.from_constant(self.dimension, other)
        pair_count = len(self.terms) * len(other.terms)
        charge_steps(pair_count * 2 // 3 + (len(self.terms) + len(other.terms)) // 3)
        charge_work(pair_count + 1, self.bits, other.bits)
        dense_count = math.prod(d + 1 for d in map(add, self.degrees, other.degrees))
        check_memory(4 * min(pair_count, dense_count), (self.bits + other.bits) // 4)
        terms: dict[Exponents, int] = defaultdict(int)
        for other_exponents, d in other.terms.items():
            for exponents, c in self.terms.items():
                terms[tuple(map(add, exponents, other_exponents))] += c * d
        return MultiPolynomial(self.dimension, terms, self.denominator * other.denominator)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "MultiPolynomial":
        terms = {exponents: -c for exponents, c in self.terms.items()}
        return MultiPolynomial(self.dimension, terms, self.denominator)

    def __sub__(self, other: "MultiPolynomial | Fraction | int") -> "MultiPolynomial":
        return self + -other

    def __rsub__(self, other: Fraction | int) -> "MultiPolynomial":
        return -self + other

    def evaluate(self, point: Sequence[Fraction]) -> Fraction:
        terms, denominator = self.terms, self.denominator
        for x, degree in zip(point, self.degrees, strict=True):
            powers = compute_homogeneous_powers(x.numerator, x.denominator, degree)
            charge_work(4 * len(terms) + 1, measure_bits(terms.values()), measure_bits(powers))
            sums: dict[Exponents, int] = defaultdict(int)
            for exponents, c in terms.items():
                sums[exponents[1:]] += c * powers[exponents[0]]
            terms, denominator = sums, denominator * powers[0]
        charge_divisions(1, measure_bits(terms.values()), denominator.bit_length())
        return Fraction(terms.get((), 0), denominator)

    def embed(self, offset: int, dimension: int) -> "MultiPolynomial":
        """Return this polynomial in `dimension` coordinates, with its own starting at `offset`."""
        prefix, suffix = (0,) * offset, (0,) * (dimension - offset - self.dimension)
        terms = {prefix + exponents + suffix: c for exponents, c in self.terms.items()}
        return MultiPolynomial(dimension, terms, self.denominator)

    def substitute(self, axis: int, replacement: "MultiPolynomial") -> "MultiPolynomial":
        """Replace the coordinate `axis` with `replacement`."""
        variable = self.from_variable(self.dimension, axis)
        if not self.degrees[axis] or replacement == variable:
            return self
        if sum(replacement.degrees) == replacement.degrees[axis] <= 1:
            keys = (0,) * self.dimension, *variable.terms
            a, b = (replacement.terms.get(key, 0) for key in keys)
            return self.substitute_affine(axis, a, b, replacement.denominator)
        layers: dict[int, dict[Exponents, int]] = defaultdict(dict)
        for e, c in self.terms.items():
            layers[e[axis]][(*e[:axis], 0, *e[axis + 1 :])] = c
        result = MultiPolynomial(self.dimension, {})
        for power in range(self.degrees[axis], -1, -1):
            result = result * replacement + MultiPolynomial(self.dimension, layers[power])
        return MultiPolynomial(self.dimension, result.terms, result.denominator * self.denominator)

    def substitute_affine(self, axis: int, a: int, b: int, q: int) -> "MultiPolynomial":
        """Replace the coordinate x at `axis` with (a + b·x)/q, by Taylor shifts. Requires q > 0."""
        degree = self.degrees[axis]
        scales = compute_homogeneous_powers(a or b, q, degree)
        a_powers, b_powers = (compute_homogeneous_powers(x, 1, degree) for x in (a, b))
        growth = measure_bits([*scales, b_powers[-1]]) + degree
        fibers: dict[Exponents, list[int]] = {}
        for e, c in self.terms.items():
            if (key := e[:axis] + e[axis + 1 :]) not in fibers:
                check_memory((len(fibers) + 1) * (degree + 1), self.bits + growth)
                charge_work(degree + 1, self.bits, growth)
                fibers[key] = [0] * (degree + 1)
            fibers[key][e[axis]] = c * scales[e[axis]]
        terms = {}
        for key, fiber in fibers.items():
            charge_steps(degree + 1)
            if a:
                charge_divisions(degree, self.bits + growth // 2, growth // 2)
                triples = zip(shift_argument(fiber), a_powers, b_powers, strict=True)
                fiber = [c // a_power * b_power for c, a_power, b_power in triples]
            terms.update({(*key[:axis], i, *key[axis:]): c for i, c in enumerate(fiber)})
        return MultiPolynomial(self.dimension, terms, self.denominator * scales[0])


def sum_multipolynomials(dimension: int, polynomials: Iterable[MultiPolynomial]) -> MultiPolynomial:
    return sum(polynomials, MultiPolynomial(dimension, {}))


def parse_point(data: object, path: str, dimension: int) -> Point:
    entries = parse_list(data, path, dimension)
    return tuple(parse_fraction(entry, f"{path}[{i}]") for i, entry in enumerate(entries))


def parse_multipolynomial(data: object, path: str, dimension: int) -> MultiPolynomial:
    """Parse a list of pairs [exponents, coefficient] with distinct exponents."""
    terms: dict[Exponents, Fraction] = {}
    for i, (raw_exponents, coefficient) in enumerate(zip(*parse_pairs(data, path), strict=True)):
        entries = parse_list(raw_exponents, f"{path}[{i}][0]", dimension)
        exponents = tuple(parse_index(e, f"{path}[{i}][0]", 0, MAX_EXPONENT) for e in entries)
        require(exponents not in terms, f"{path}[{i}][0]", "the exponents are repeated")
        terms[exponents] = parse_fraction(coefficient, f"{path}[{i}][1]")
    numerators, denominator = convert_to_row([*terms.values(), Fraction(0)], path)
    return MultiPolynomial(dimension, dict(zip(terms, numerators[:-1], strict=True)), denominator)
