"""Exact arithmetic on unreduced fractions, with +∞ and 0·∞ = 0."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import chain, groupby
from operator import itemgetter
from typing import NamedTuple

from finitedecision.verification.budget import (
    charge_divisions,
    charge_memory,
    charge_steps,
    charge_work,
    measure_bits,
    measure_mean_bits,
)
from finitedecision.verification.errors import (
    MAX_DIGIT_GROWTH,
    MAX_DIGITS,
    MAX_TABLE_DIGITS,
    check_limit,
)

Ratio = tuple[int, int]  # p/q, not necessarily in lowest terms; q = 0 represents +∞
Sum = list[Ratio]  # a number, stored as terms that are added only when necessary
INFINITY = (1, 0)
ZERO, ONE = Fraction(0), Fraction(1)


class Row(NamedTuple):
    """A vector of fractions with one positive denominator."""

    numerators: list[int]
    denominator: int


def estimate_digits(number: int) -> int:
    return number.bit_length() * 30103 // 100000


def reduce_ratio(ratio: Ratio) -> Fraction:
    charge_steps(1)
    charge_divisions(1, ratio[0].bit_length(), ratio[1].bit_length())
    return Fraction(*ratio)


def compute_common_denominator(denominators: Iterable[int], path: str, cell_count: int) -> int:
    """Return the least common multiple, within the digit limits for `cell_count` entries."""
    max_denominator, *other_denominators = (
        q for q, _ in groupby(sorted([1, *denominators], reverse=True))
    )
    charge_steps(len(other_denominators) + 1)
    lcm, max_growth = max_denominator, min(MAX_DIGIT_GROWTH, MAX_TABLE_DIGITS // cell_count)
    for q in other_denominators:
        bits = q.bit_length()
        charge_divisions(1, lcm.bit_length() - bits, bits)
        if remainder := lcm % q:
            unit = "digits in a second, unrelated denominator"
            check_limit(estimate_digits(q), MAX_DIGIT_GROWTH, path, unit)
            charge_divisions(1, lcm.bit_length() + bits, bits)
            lcm *= q // math.gcd(q, remainder)
            growth = estimate_digits(lcm) - estimate_digits(max_denominator)
            check_limit(growth, max_growth, path, "digits added by denominators")
    return lcm


def convert_to_row(values: Sequence[Fraction | int], path: str) -> Row:
    lcm = compute_common_denominator((value.denominator for value in values), path, len(values))
    bits = lcm.bit_length() + measure_bits(value.numerator for value in values)
    charge_steps(len(values))
    charge_divisions(len(values), bits, measure_mean_bits([v.denominator for v in values]))
    charge_work(len(values), lcm.bit_length(), bits - lcm.bit_length())
    charge_memory(len(values), bits)
    return Row([value.numerator * (lcm // value.denominator) for value in values], lcm)


def add_terms(terms: Sum) -> Ratio:
    """Add finite `terms` by pairwise summation."""
    if len(terms) < 2:
        return terms[0] if terms else (0, 1)
    (p, q), (r, s) = add_terms(terms[: len(terms) // 2]), add_terms(terms[len(terms) // 2 :])
    unit = "digits in half of its denominator"
    check_limit(estimate_digits(max(q, s)), MAX_DIGITS // 2, "a sum", unit)
    charge_steps(3)
    charge_divisions(1, q.bit_length(), s.bit_length())
    charge_work(3, measure_bits((p, q, r, s)), max(q, s).bit_length())
    divisor = math.gcd(q, s)
    return p * (s // divisor) + r * (q // divisor), q * (s // divisor)


def is_infinite(terms: Sum) -> bool:
    return not all(q for _, q in terms)


def negate_sum(terms: Sum) -> Sum:
    """Negate finite `terms`."""
    return [(-p, q) for p, q in terms]


def compare_sums(left: Sum, right: Sum) -> int:
    """Return the sign of `left` − `right`, where ∞ equals ∞."""
    if is_infinite(left) or is_infinite(right):
        return is_infinite(left) - is_infinite(right)
    charge_steps(5 + len(left) + len(right))
    groups = groupby(sorted(left + negate_sum(right), key=itemgetter(1)), itemgetter(1))
    terms = [(p, q) for q, group in groups if (p := sum(map(itemgetter(0), group)))] or [(0, 1)]
    quotient_bits = max(p.bit_length() - q.bit_length() for p, q in terms)
    divisor_bits = measure_mean_bits([q for _, q in terms])
    charge_divisions(len(terms), max(quotient_bits, 0) + 256, divisor_bits)
    # Each floor division has an error below 1, so the fixed-point sum determines most signs.
    lower_bound = sum((p << 256) // q for p, q in terms)
    if lower_bound > 0 or lower_bound + len(terms) <= 0:
        return 1 if lower_bound > 0 else -1
    (p, q), (r, s) = add_terms(terms[:-1]), terms[-1]
    charge_work(1, p.bit_length(), s.bit_length())
    charge_work(1, r.bit_length(), q.bit_length())
    total = p * s + r * q
    return (total > 0) - (total < 0)


def compute_weighted_sum(weights: Row, values: Sequence[Sum]) -> Sum:
    pairs = [(w, terms) for w, terms in zip(weights.numerators, values, strict=True) if w]
    operands = list(chain.from_iterable(chain.from_iterable(terms for _, terms in pairs)))
    bits = measure_mean_bits(operands)
    weight_bits = measure_bits([*weights.numerators, weights.denominator])
    charge_work(100 + 4 * len(values) + 4 * len(operands))
    charge_work(len(operands), bits, weight_bits)
    charge_memory(3 * len(operands) // 2, bits + weight_bits)
    return [(w * p, weights.denominator * q) for w, terms in pairs for p, q in terms]
