"""Text for the parameter space, the likelihood and the loss of a polynomial problem."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, combinations, pairwise, product
from operator import mul, sub

from finitedecision.verification.budget import charge_steps
from finitedecision.verification.cells import Cell, HalfSpace
from finitedecision.verification.expectations import (
    BinomialFactor,
    GeneralFactor,
    PolynomialLikelihood,
)
from finitedecision.verification.formatting import format_fractions, format_items, format_ratio
from finitedecision.verification.multivariate import (
    Exponents,
    MultiPolynomial,
    Point,
    sum_multipolynomials,
)


def format_coordinate(axis: int, dimension: int) -> str:
    return "θ" if dimension == 1 else f"θ{'₀₁₂₃₄₅₆₇₈₉'[axis]}"


def format_point(point: Point) -> str:
    return format_fractions(*point) if len(point) == 1 else f"({format_fractions(*point)})"


def format_multipolynomial(f: MultiPolynomial) -> str:
    def format_term(exponents: Exponents) -> str:
        c = f.terms[exponents]
        factors = [
            format_coordinate(axis, f.dimension) + (f"^{power}" if power > 1 else "")
            for axis, power in enumerate(exponents)
            if power
        ]
        if abs(c) != f.denominator or not factors:
            factors.insert(0, format_ratio((abs(c), f.denominator)))
        return f"{'+' if c > 0 else '−'} {' '.join(factors)}"

    order = sorted(f.terms, key=lambda exponents: (sum(exponents), exponents[::-1]))
    text = format_items(order, format_term).replace(", ", " ") or "+ 0"
    return text[2:] if text[0] == "+" else f"-{text[2:]}"


def format_quotient(numerator: MultiPolynomial, denominator: MultiPolynomial) -> str:
    if any(denominator.degrees):
        return f"({format_multipolynomial(numerator)})/({format_multipolynomial(denominator)})"
    constant = denominator.evaluate((Fraction(0),) * denominator.dimension)
    return format_multipolynomial(numerator * (1 / constant))


def format_half_space(half_space: HalfSpace) -> str:
    coefficients, constant, is_strict = half_space
    sign = -1 if next(filter(None, coefficients), 0) < 0 else 1
    form = MultiPolynomial(len(coefficients), {})
    for axis, c in enumerate(coefficients):
        form += MultiPolynomial.from_variable(len(coefficients), axis) * (sign * c)
    relation = ("≥>" if sign > 0 else "≤<")[is_strict]
    return f"{format_multipolynomial(form)} {relation} {format_fractions(-sign * constant)}"


def format_cell(cell: Cell) -> str:
    """Format a box as a product of intervals, and any other cell by its inequalities."""
    if any(sum(map(bool, h.coefficients)) != 1 for h in cell.half_spaces):
        return f"{{{format_items(cell.half_spaces, format_half_space)}}}"
    sides = []
    for axis in range(cell.dimension):
        slopes = [(h.coefficients[axis], h) for h in cell.half_spaces]
        low, is_low_open = max((-h.constant / c, h.is_strict) for c, h in slopes if c > 0)
        high, is_high_closed = min((-h.constant / c, not h.is_strict) for c, h in slopes if c < 0)
        sides.append(f"{'[('[is_low_open]}{format_fractions(low, high)}{')]'[is_high_closed]}")
    return " × ".join(sides)


def generate_counts(n: int, size: int) -> Iterator[Exponents]:
    """Yield the tuples of `size` counts whose sum is at most `n`, in lexicographic order."""
    for bars in combinations(range(n + size), size):
        yield tuple(right - left - 1 for left, right in pairwise((-1, *bars)))


def find_multinomial_size(factor: GeneralFactor) -> int | None:
    """Return n if `factor`, which sums to 1, is Multinomial(n, θ) in lexicographic order.

    Each numerator must be a multiple of the Bernstein polynomial of its counts. Those are linearly
    independent, so the sum determines the multiples.
    """
    size, n = factor.dimension, sum(factor.numerators[-1].degrees)
    if (
        size < 2
        or any(factor.denominator.degrees)
        or math.comb(n + size, size) != factor.outcome_count
    ):
        return None
    variables = (MultiPolynomial.from_variable(size, axis) for axis in range(size))
    last_probability = 1 - sum_multipolynomials(size, variables)
    powers = list(accumulate([last_probability] * n, mul, initial=0 * last_probability + 1))
    for numerator, counts in zip(factor.numerators, generate_counts(n, size), strict=True):
        charge_steps(len(numerator.terms))
        terms = {tuple(map(sub, e, counts)): c for e, c in numerator.terms.items()}
        if MultiPolynomial(size, terms) != powers[n - sum(counts)] * numerator.terms.get(counts, 0):
            return None
    return n


def list_outcome_labels(likelihood: PolynomialLikelihood, labels: list[str]) -> list[str]:
    """Return the outcomes as the named factors define them, or `labels` if none has a name.

    Nothing validates `labels`, so they must not be printed as the outcomes of a named family.
    """

    def list_factor_labels(factor: BinomialFactor | GeneralFactor) -> list[str] | None:
        if isinstance(factor, BinomialFactor):
            return list(map(str, range(factor.outcome_count)))
        if (n := find_multinomial_size(factor)) is None:
            return None
        return [str((*c, n - sum(c))) for c in generate_counts(n, factor.dimension)]

    charge_steps(2 * len(labels))
    if not any(factor_labels := list(map(list_factor_labels, likelihood.factors))):
        return labels
    axes = [
        texts or [f"#{x}" for x in range(factor.outcome_count)]
        for factor, texts in zip(likelihood.factors, factor_labels, strict=True)
    ]
    return axes[0] if len(axes) == 1 else [f"({', '.join(texts)})" for texts in product(*axes)]


def format_likelihood(likelihood: PolynomialLikelihood) -> str:
    dimension = likelihood.dimension

    def format_factor(factor: BinomialFactor | GeneralFactor, offset: int) -> str:
        if isinstance(factor, BinomialFactor):
            return f"Bin({factor.n}, {format_coordinate(offset, dimension)})"
        if (n := find_multinomial_size(factor)) is not None:
            names = [format_coordinate(offset + i, dimension) for i in range(factor.dimension)]
            return f"Multinomial({n}, ({', '.join(names)}, 1 − {' − '.join(names)}))"
        denominator = factor.denominator.embed(offset, dimension)
        text = format_items(
            factor.numerators, lambda p: format_quotient(p.embed(offset, dimension), denominator)
        )
        return f"the probabilities ({text})"

    return " × ".join(map(format_factor, likelihood.factors, likelihood.offsets))
