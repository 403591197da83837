"""Common denominators, and the exact sums that need them."""

import math
import operator
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import cast, overload

import numpy as np
from flint import fmpq, fmpz

from finitedecision import limits
from finitedecision.arithmetic.fraction_slots import make_reduced_fraction, split_rationals
from finitedecision.arithmetic.scalars import MIN_FLINT_GCD_BITS, convert_from_flint, is_exact
from finitedecision.arithmetic.types import Number, NumberArray, ObjectArray

DIGITS_PER_BIT = 0.3
_MIN_FLINT_BITS = 600  # From this size on, FLINT is faster, including the conversion.
_MAX_SHORT_LENGTH = 24  # Finding the distinct values of a shorter row gains nothing.
_MIN_SHARED_SUM_BITS = 50_000
"""The total length of the denominators of a sum, from which its gcds outweigh its products."""


def reduce_pairwise[T](operation: Callable[[T, T], T], terms: list[T]) -> T:
    """Reduce `terms` over a balanced binary tree, so that the operands have similar sizes."""
    while len(terms) > 1:
        unpaired_terms = terms[-1:] if len(terms) % 2 else []
        terms = [*map(operation, terms[::2], terms[1::2]), *unpaired_terms]
    return terms[0]


def compute_lcm(integers: Collection[int]) -> int:
    """Return the least common multiple of `integers`."""
    if len(integers) * max(integers, default=1).bit_length() < 10 * _MIN_FLINT_BITS:
        return math.lcm(*integers)
    return int(reduce_pairwise(fmpz.lcm, list(map(fmpz, integers))))


def compute_lcm_factors(denominators: Sequence[int]) -> tuple[Sequence[int], int]:
    """Return the quotients of the least common multiple by each of `denominators`, and it."""
    if len(denominators) <= _MAX_SHORT_LENGTH and max(denominators, default=1) < 2**30:
        lcm = math.lcm(*denominators)
        return [lcm // denominator for denominator in denominators], lcm
    distinct_denominators = set(denominators)
    if len(distinct_denominators) == 1:
        return (1,) * len(denominators), denominators[0]
    # The maximum is often a multiple of most of the others, and a remainder is cheaper than a gcd.
    lcm, factors = max(distinct_denominators), {}
    is_short = lcm.bit_length() < MIN_FLINT_GCD_BITS
    nondivisors = [] if is_short else list(distinct_denominators)
    for denominator in distinct_denominators if is_short else ():
        factors[denominator], remainder = divmod(lcm, denominator)
        if remainder:
            nondivisors.append(denominator)
    lcm = compute_lcm([lcm, *nondivisors]) if nondivisors else lcm
    digit_count = len(denominators) * lcm.bit_length() * DIGITS_PER_BIT
    limits.require_within_limit(digit_count, limits.TABLE_DIGITS, "digits")
    if nondivisors:
        factors = {denominator: lcm // denominator for denominator in distinct_denominators}
    return operator.itemgetter(*denominators)(factors), lcm


def convert_to_common_denominator(
    numerators: Sequence[int], denominators: Sequence[int]
) -> tuple[ObjectArray, int]:
    """Rescale `numerators` to the least common multiple of `denominators`, and return both."""
    factors, lcm = compute_lcm_factors(denominators)
    return np.fromiter(map(operator.mul, numerators, factors), object, len(numerators)), lcm


def list_ratio_parts(values: Sequence[Fraction | int]) -> tuple[list[int], list[int]]:
    """List the numerators and the denominators of `values`, which may be of any rational type."""
    return split_rationals(values) or (
        [x.numerator for x in values],
        [x.denominator for x in values],
    )


def clear_denominators(values: NumberArray) -> tuple[NumberArray, int]:
    """Return the numerators of `values` and their common denominator, which is 1 for floats."""
    if not is_exact(values):
        return values, 1
    return convert_to_common_denominator(*list_ratio_parts(values.tolist()))


def split_into_batches(*arrays: NumberArray) -> Iterator[slice]:
    """Split parallel `arrays` into slices, so that the common denominator of each is small."""
    start = 0
    if is_exact(arrays[0]):
        lcm = fmpz(1)
        for index, values in enumerate(zip(*arrays, strict=True)):
            denominator = math.prod(value.denominator for value in values)
            if denominator == 1:
                continue
            lcm = lcm.lcm(denominator)
            if lcm.bit_length() > denominator.bit_length() + 4 * _MIN_FLINT_BITS:
                yield slice(start, index)
                start, lcm = index, fmpz(denominator)
    yield slice(start, len(arrays[0]))


@overload
def sum_numbers(values: Sequence[Fraction | int]) -> Fraction: ...
@overload
def sum_numbers(values: Sequence[Number] | NumberArray) -> Number: ...
def sum_numbers(values: Sequence[Number] | NumberArray) -> Number:
    """Sum finite `values` of one mode: rationals exactly, and floats with one rounding."""
    if len(values) and isinstance(values[0], float):
        return math.fsum(values)
    return sum_quotients(*list_ratio_parts(cast("list[Fraction]", list(values))))


def sum_quotients(numerators: Iterable[int], denominators: Iterable[int]) -> Fraction:
    """Return the sum of the quotients of `numerators` by `denominators`."""
    terms = list(map(fmpq, numerators, denominators))
    return convert_from_flint(reduce_pairwise(operator.add, terms or [fmpq(0)]))


type _FlintRow = tuple[list[fmpz], fmpz]
"""Numerators, and their common denominator."""


def _add_rows(left: _FlintRow, right: _FlintRow) -> _FlintRow:
    gcd = left[1].gcd(right[1])
    left_factor, right_factor = right[1] // gcd, left[1] // gcd
    pairs = zip(left[0], right[0], strict=True)
    return [a * left_factor + b * right_factor for a, b in pairs], left[1] * left_factor


def _sum_columns_together(table: ObjectArray) -> list[Fraction]:
    """Sum each column of rationals, where the entries of a row have nearly the same denominator.

    The columns share every long gcd. A factor that cancels in one sum divides the product of all.
    """
    rows = [(list(map(fmpz, row)), fmpz(d)) for row, d in map(clear_denominators, table)]
    numerators, denominator = reduce_pairwise(_add_rows, rows)
    product = reduce_pairwise(lambda a, b: a * b % denominator, numerators)
    common_factor = product.gcd(denominator)
    gcds = [numerator.gcd(common_factor) for numerator in numerators]
    pairs = zip(numerators, gcds, strict=True)
    return [make_reduced_fraction(int(n // gcd), int(denominator // gcd)) for n, gcd in pairs]


def sum_vectors(vectors: Sequence[NumberArray]) -> NumberArray:
    """Return the elementwise sum of `vectors`."""
    if len(vectors) == 1:
        return vectors[0]
    table, is_shared = np.array(vectors), np.zeros(len(vectors[0]), dtype=bool)
    sums = np.zeros(len(is_shared), dtype=table.dtype)
    if is_exact(table):
        bit_counts = np.array([sum(x.denominator.bit_length() for x in row) for row in table.T])
        is_shared = bit_counts > max(_MIN_SHARED_SUM_BITS, bit_counts.max(initial=0) / 2)
    if is_shared.any():
        sums[is_shared] = _sum_columns_together(table[:, is_shared])
    sums[~is_shared] = list(map(sum_numbers, table[:, ~is_shared].T))
    return sums
