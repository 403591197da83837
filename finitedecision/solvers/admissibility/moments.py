"""The truncated Stieltjes moment problem on [0, ∞], decided exactly.

Positive numbers c₀, …, c_k are the moments of a measure, with mass at ∞ allowed, exactly when the
Hankel matrices (c_{i+j}) and (c_{i+j+1}) are positive semidefinite. Otherwise some nonnegative
polynomial t^shift·v(t)² has a negative value under the linear functional t^j ↦ c_j.
"""

import math
from collections.abc import Sequence

import numpy as np
from flint import arb, arb_poly, fmpq, fmpq_poly

from finitedecision import limits
from finitedecision.arithmetic.balls import get_ball_endpoints, set_working_precision
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import FloatArray

_MAX_DIGITS = limits.TABLE_DIGITS // 50
_MANTISSA_BITS = 52


def _estimate_digits(number: fmpq) -> float:
    return 0.3 * (number.p.bit_length() + number.q.bit_length())


def _check_digit_limit(digit_count: float) -> None:
    remedy = "Use fewer digits in the rule, or give the binomial exact=False."
    limits.require_within_limit(digit_count, _MAX_DIGITS, "digits of the moment problem", remedy)


def integrate_polynomial(polynomial: fmpq_poly, moments: Sequence[fmpq]) -> fmpq:
    """Evaluate `polynomial` with each t^j replaced by `moments[j]`."""
    return sum((q * c for q, c in zip(polynomial.coeffs(), moments, strict=False)), fmpq(0))


def _find_nonpositive_norm[P: (fmpq_poly, arb_poly)](row: P, degree: int) -> tuple[P, P] | None:
    """Run Chebyshev's algorithm up to `degree`, on the moments that are the coefficients of `row`.

    Return the first orthogonal polynomial whose squared norm is not positive, with its integrals
    against the powers of t, or None if there is none.
    """
    ring = type(row)
    p, previous_p, previous_row = ring([1]), ring([]), ring([])
    previous_norm, previous_ratio = p[0], previous_p[0]
    for k in range(degree + 1):
        norm = row[k]
        if not norm > 0:
            return p, row
        if isinstance(norm, fmpq):
            _check_digit_limit(_estimate_digits(norm) * degree)
        ratio = row[k + 1] / norm
        alpha, beta = ratio - previous_ratio, norm / previous_norm  # The three-term recurrence.
        p, previous_p = (ring([-alpha, 1]) * p - previous_p * beta, p)
        next_row = row.right_shift(1) - row * alpha - previous_row * beta
        row, previous_row = next_row.truncate(2 * degree - k), row
        previous_norm, previous_ratio = norm, ratio
    return None


def find_negative_square(moments: Sequence[fmpq]) -> fmpq_poly | None:
    """Find v with a negative integral of v², or None if the Hankel matrix is semidefinite.

    Ball arithmetic is tried first, since it is faster on large rationals unless a norm is zero.
    """
    degree, max_digits = (len(moments) - 1) // 2, max(map(_estimate_digits, moments))
    _check_digit_limit(max_digits * degree)
    hankel_moments, bits = list(moments[: 2 * degree + 1]), 64 + 16 * degree
    while bits < 4 * max_digits:
        with set_working_precision(bits):
            ball_pair = _find_nonpositive_norm(arb_poly(list(map(arb, hankel_moments))), degree)
            if ball_pair is None:
                return None
            if ball_pair[1][ball_pair[0].degree()] < 0:
                endpoints = map(get_ball_endpoints, ball_pair[0].coeffs())
                candidate = fmpq_poly([convert_to_flint(low) for low, _ in endpoints])
                if integrate_polynomial(candidate * candidate, moments) < 0:
                    return candidate
        bits *= 3
    pair = _find_nonpositive_norm(fmpq_poly(hankel_moments), degree)
    if pair is None or pair[1].is_zero():
        return None
    polynomial, row = pair
    return polynomial if row[polynomial.degree()] else _resolve_zero_norm(moments, *pair, degree)


def _resolve_zero_norm(
    moments: Sequence[fmpq], null_vector: fmpq_poly, row: fmpq_poly, degree: int
) -> fmpq_poly | None:
    """Find a negative square, given `null_vector` of norm zero with nonzero integrals `row`."""
    first_power = next(power for power, value in enumerate(row.coeffs()) if value)
    gap, value = first_power - null_vector.degree(), row[first_power]
    if gap == 2 * (degree - null_vector.degree()):
        # Only the highest moment is inconsistent, and mass at ∞ can increase it.
        return null_vector.left_shift(gap // 2) if value < 0 else None
    # `u` has norm zero, but is not orthogonal to `v`.
    u, v = (null_vector.left_shift((gap - 1) // 2), null_vector.left_shift(gap // 2 + 1))
    return v - u * (abs(integrate_polynomial(v * v, moments)) + abs(value)) / value


def _compute_min_eigenpair(moments: Sequence[fmpq]) -> tuple[float, fmpq_poly]:
    """Return the minimum eigenvalue of the unit-diagonal Hankel matrix, and its polynomial."""
    logs = np.array([math.log2(int(c.p)) - math.log2(int(c.q)) for c in moments])
    indices = np.arange((len(moments) + 1) // 2)
    log_scales = logs[2 * indices] / 2
    log_hankel = logs[indices + indices[:, None]] - log_scales - log_scales[:, None]
    eigenvalues, eigenvectors = np.linalg.eigh(np.exp2(log_hankel))
    exponents = np.ceil(log_scales)
    log_factors: FloatArray = exponents - log_scales + _MANTISSA_BITS
    scaled_vector: FloatArray = eigenvectors[:, 0] * np.exp2(log_factors)
    terms = (round(m) * fmpq(2) ** -int(e) for m, e in zip(scaled_vector, exponents, strict=True))
    return float(eigenvalues[0]), fmpq_poly(list(terms))


def find_separating_polynomial(
    moments: Sequence[fmpq], exact: bool, tolerance: float
) -> tuple[fmpq_poly | None, float]:
    """Find a polynomial that is nonnegative on [0, ∞) and has a negative integral, if one exists.

    Also return the minimum eigenvalue, which decides within `tolerance` unless `exact` is set.
    """
    shifts, exact_square = range(min(2, len(moments))), None
    if exact:
        roots = ((find_negative_square(moments[shift:]), shift) for shift in shifts)
        exact_square = next(((v * v).left_shift(k) for v, k in roots if v is not None), None)
        if exact_square is None:
            return None, 0
    # If floats resolve it, the eigenvector gives a larger step, and so smaller denominators.
    eigenpairs = ((*_compute_min_eigenpair(moments[shift:]), shift) for shift in shifts)
    eigenvalue, root, shift = min(eigenpairs, key=lambda entry: entry[0])
    square = (root * root).left_shift(shift)
    is_separating = eigenvalue < -tolerance and integrate_polynomial(square, moments) < 0
    return square if is_separating else exact_square, eigenvalue
