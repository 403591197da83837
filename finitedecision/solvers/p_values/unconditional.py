"""Barnard's and Boschloo's p-values, with the conventions of SciPy.

Under θ₀ = θ₁ the total is sufficient and binomial. The conditional probabilities of a tail, given
each total, are therefore the Bernstein coefficients of its probability as a polynomial in θ.
"""

import math
import operator
from fractions import Fraction

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.combinatorics import compute_binomial_row
from finitedecision.arithmetic.parsing import read_integer
from finitedecision.arithmetic.scalars import divide_arrays
from finitedecision.errors import InputError
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.expectations import ExpectationFunction, ExpectationPiece
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.maximization import MaximumBounds, bound_maximum
from finitedecision.problem.alignment import align_table
from finitedecision.solvers.p_values.regions import (
    Counts,
    compute_fisher_p_value,
    compute_signed_square,
    compute_wald_statistic,
    count_barnard_tail,
    count_boschloo_tail,
)
from finitedecision.solvers.p_values.result import Alternative, Method, UnconditionalPValue

_RELATIVE_GAP = Fraction(1, 10**10)
_EXACT_TOTAL = 20
"""Below this total, equal bounds are sought where the p-value is a small rational."""
_UNIT_INTERVAL = Cell.from_box([(0, 1)])


def read_counts(table: object) -> Counts:
    """Parse a 2×2 `table` whose columns are the samples, and whose first row has the successes."""
    rows, columns, entries = align_table(table, "the table", None, None, ("row", "column"))
    if (len(rows), len(columns)) != (2, 2):
        raise InputError(f"the table must be 2×2, without totals, not {len(rows)}×{len(columns)}")
    x0, x1, failures0, failures1 = (
        read_integer(entries[i][j], f"the count table[{i}][{j}]") for i in (0, 1) for j in (0, 1)
    )
    counts = Counts(x0, x1, x0 + failures0, x1 + failures1)
    limits.require_within_limit(counts.n0 + counts.n1, limits.TABLE_TOTAL, "the total of the table")
    return counts


def _bound_probability(arrangement_counts: list[int]) -> MaximumBounds:
    """Bound the maximum over θ of the probability of a set with these counts for each total."""
    n = len(arrangement_counts) - 1
    values = divide_arrays(np.array(arrangement_counts, dtype=object), compute_binomial_row(n))
    piece = ExpectationPiece.from_values(_UNIT_INTERVAL, values)
    function = ExpectationFunction(PolynomialLikelihood.from_binomial(n), (piece,))
    return bound_maximum(function, _RELATIVE_GAP, try_exact=n < _EXACT_TOTAL)


def _count_barnard_region(counts: Counts, alternative: Alternative, pooled: bool) -> list[int]:
    difference, _ = compute_signed_square(counts, pooled)
    is_upper_tail = alternative == "greater" or (alternative == "two-sided" and difference > 0)
    tail = count_barnard_tail(counts.swap_outcomes() if is_upper_tail else counts, pooled)
    if alternative != "two-sided":
        return tail[::-1] if is_upper_tail else tail
    if difference:
        return list(map(operator.add, tail, reversed(tail)))
    return list(compute_binomial_row(len(tail) - 1))


def solve_p_value(
    counts: Counts, method: Method, alternative: Alternative, pooled: bool
) -> UnconditionalPValue:
    """Bound the p-value of `counts`."""
    if method == "barnard":
        tails = [_bound_probability(_count_barnard_region(counts, alternative, pooled))]
        statistic = compute_wald_statistic(counts, pooled)
    else:
        sides = [(counts, 1)] if alternative != "greater" else []
        if alternative != "less":
            sides.append((counts.swap_outcomes(), -1))
        tails = [_bound_probability(count_boschloo_tail(side)[::step]) for side, step in sides]
        smaller_side, _ = sides[min(range(len(tails)), key=lambda i: tails[i].lower)]
        statistic = float(compute_fisher_p_value(smaller_side))
    statistic = statistic if counts.n0 and counts.n1 else math.nan
    return UnconditionalPValue(counts, method, alternative, pooled, statistic, tuple(tails))
