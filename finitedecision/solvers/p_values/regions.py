"""The outcomes of two binomial samples that are at least as extreme as the observed one.

Each statistic increases with the successes x₀ of the first sample, and decreases with those, x₁,
of the second. So a lower tail is a staircase, and one walk along its boundary finds it, with an
exact integer comparison for each total x₀ + x₁.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from finitedecision.arithmetic.combinatorics import compute_binomial_row
from finitedecision.arithmetic.scalars import convert_to_float


class Counts(NamedTuple):
    """The successes and the sizes of two independent binomial samples."""

    x0: int
    x1: int
    n0: int
    n1: int

    def swap_outcomes(self) -> Counts:
        """Exchange successes with failures, which turns an upper tail into a lower tail."""
        return self._replace(x0=self.n0 - self.x0, x1=self.n1 - self.x1)


type TailTest = Callable[[int, int, int, int], bool]
"""Whether (x₀, x₁) is in the tail. It also gets Fisher's p-value there, as two integers."""


def count_tail_arrangements(n0: int, n1: int, is_in_tail: TailTest) -> list[int]:
    """For each total, return Σ C(n₀, x₀)·C(n₁, x₁) over its outcomes in the tail."""
    rows = [compute_binomial_row(n).tolist() for n in (n0, n1, n0 + n1)]

    def count_arrangements(x0: int, x1: int) -> int:
        return int(rows[0][x0] * rows[1][x1]) if 0 <= x0 <= n0 and 0 <= x1 <= n1 else 0

    counts, count, max_x0 = [], 0, -1
    for total, total_count in enumerate(rows[2]):
        x0, x1 = max_x0 + 1, total - max_x0 - 1
        extended_count = count + count_arrangements(x0, x1)
        if x0 <= n0 and (x1 > n1 or is_in_tail(x0, x1, extended_count, total_count)):
            count, max_x0 = extended_count, x0
        counts.append(count)
        # Turn one more failure into a success, and omit the arrangements where x₀ passes max_x0.
        excluded_count = count_arrangements(max_x0, total - max_x0) * (n0 - max_x0)
        count = (count * (n0 + n1 - total) - excluded_count) // (total + 1)
    return counts


def compute_signed_square(counts: Counts, pooled: bool) -> tuple[int, int]:
    """Return z·|z| for the Wald statistic z, as a ratio whose denominator is 0 if z is infinite."""
    x0, x1, n0, n1 = counts
    if not (difference := x0 * n1 - x1 * n0):
        return 0, 1
    square = difference * abs(difference)
    if pooled:
        return square * (n0 + n1), n0 * n1 * (x0 + x1) * (n0 + n1 - x0 - x1)
    return square * n0 * n1, x0 * (n0 - x0) * n1**3 + x1 * (n1 - x1) * n0**3


def compute_wald_statistic(counts: Counts, pooled: bool) -> float:
    """Return the difference of the two proportions, divided by its estimated standard error."""
    numerator, denominator = compute_signed_square(counts, pooled)
    square = convert_to_float(Fraction(abs(numerator), denominator)) if denominator else math.inf
    return math.sqrt(square) * (-1 if numerator < 0 else 1)


def count_barnard_tail(counts: Counts, pooled: bool) -> list[int]:
    """Count, by total, the arrangements whose Wald statistic is at most that of `counts`."""
    max_numerator, max_denominator = compute_signed_square(counts, pooled)

    def is_in_tail(x0: int, x1: int, _count: int, _total_count: int) -> bool:
        numerator, denominator = compute_signed_square(Counts(x0, x1, *counts[2:]), pooled)
        if not (denominator or max_denominator):
            return numerator < 0 or max_numerator > 0
        return numerator * max_denominator <= max_numerator * denominator

    return count_tail_arrangements(counts.n0, counts.n1, is_in_tail)


def compute_fisher_p_value(counts: Counts) -> Fraction:
    """Return the probability of at most x₀ successes in the first sample, given the total."""
    x0, x1, n0, n1 = counts
    first_row, second_row = compute_binomial_row(n0), compute_binomial_row(n1)
    successes = range(max(x0 + x1 - n1, 0), x0 + 1)
    count = sum(first_row[x] * second_row[x0 + x1 - x] for x in successes)
    return Fraction(count, math.comb(n0 + n1, x0 + x1))


def count_boschloo_tail(counts: Counts) -> list[int]:
    """Count, by total, the arrangements whose Fisher p-value is at most that of `counts`."""
    numerator, denominator = compute_fisher_p_value(counts).as_integer_ratio()

    def is_in_tail(_x0: int, _x1: int, count: int, total_count: int) -> bool:
        return count * denominator <= numerator * total_count

    return count_tail_arrangements(counts.n0, counts.n1, is_in_tail)
