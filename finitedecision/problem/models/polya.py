"""The formulas of a Dirichlet prior on categories. For two categories it is a Beta prior."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import cast

from flint import arb, fmpq

from finitedecision import limits
from finitedecision.arithmetic.balls import get_ball_endpoints, set_working_precision
from finitedecision.arithmetic.closed_forms import Exact, is_zero, sum_exact
from finitedecision.arithmetic.integrals import compute_digamma, compute_logarithm
from finitedecision.arithmetic.reals import convert_to_ball
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint
from finitedecision.arithmetic.types import Real

_FLOAT_MODE_BITS = 128


def compute_categorical_log_score(means: Sequence[Fraction], theta: Sequence[Exact]) -> Real:
    """Return Σ `means`[i]·log `theta`[i], with 0·∞ = 0."""
    pairs = [(mean, p) for mean, p in zip(means, theta, strict=True) if mean]
    if any(is_zero(p) for _, p in pairs):
        return -math.inf
    return sum_exact(cast(Exact, compute_logarithm(p) * mean) for mean, p in pairs)


def compute_dirichlet_negentropy(alphas: Sequence[Fraction]) -> Exact:
    """Return E[Σ θ_i·log θ_i] under Dirichlet(`alphas`)."""
    total = sum(alphas, Fraction(0))
    terms = [compute_digamma(alpha + 1) * (alpha / total) for alpha in alphas]
    return sum_exact(cast("list[Exact]", [*terms, -compute_digamma(total + 1)]))


def compute_polya_masses(
    alphas: Sequence[Fraction], counts: Sequence[Sequence[int]], exact: bool
) -> list[Fraction]:
    """Return the Pólya probability of each vector in `counts`, under Dirichlet(`alphas`).

    The vectors have the same sum. Unless `exact`, the results are accurate to about 30 digits.
    """
    hyperparameters = [*alphas, sum(alphas, Fraction(0))]
    if exact:
        _check_digit_count(alphas, sum(counts[0]), len(counts))
        return list(
            map(
                convert_from_flint,
                _compute_masses(list(map(convert_to_flint, hyperparameters)), counts),
            )
        )
    with set_working_precision(_FLOAT_MODE_BITS):
        balls = _compute_masses(list(map(convert_to_ball, hyperparameters)), counts)
        return [get_ball_endpoints(ball)[0] for ball in balls]


def _compute_masses[F: (fmpq, arb)](
    hyperparameters: list[F], counts: Sequence[Sequence[int]]
) -> list[F]:
    """Evaluate Π_i C(α_i + x_i − 1, x_i) / C(α + n − 1, n); the last hyperparameter is α."""
    n = sum(counts[0])
    *tables, normalizers = (_compute_multiset_coefficients(a, n) for a in hyperparameters)
    return [math.prod(map(list.__getitem__, tables, x)) / normalizers[-1] for x in counts]


def _compute_multiset_coefficients[F: (fmpq, arb)](alpha: F, n: int) -> list[F]:
    """Return C(`alpha` + k − 1, k) for k from 0 to `n`."""
    return list(accumulate(range(n), lambda c, k: c * ((alpha + k) / (k + 1)), initial=alpha**0))


def _check_digit_count(alphas: Sequence[Fraction], draw_count: int, outcome_count: int) -> None:
    """Raise `LimitError` if the exact probabilities would have too many digits in total."""
    entry_digits = sum(
        min(alpha.numerator, draw_count) * math.log10(draw_count + alpha.numerator)
        if alpha.denominator == 1
        else draw_count * math.log10(2 * max(alpha.as_integer_ratio()))
        for alpha in alphas
    )
    remedy = "Use fewer draws, or a prior whose hyperparameters have fewer digits."
    limits.require_within_limit(
        outcome_count * entry_digits, limits.TABLE_DIGITS, "digits of P_π", remedy
    )
