"""Positive semidefiniteness of the Hankel matrix of a moment sequence."""

from operator import add, sub

from finitedecision.verification.budget import (
    charge_steps,
    charge_work,
    check_memory,
    measure_bits,
    measure_mean_bits,
)
from finitedecision.verification.linear_algebra import reduce_vector


def advance_recurrence(row: list[int], prev_row: list[int], sign: int = -1) -> list[int]:
    """Take one step of the three-term recurrence of orthogonal polynomials (Chebyshev algorithm).

    `row` holds the inner products of the i-th polynomial with θ^i, θ^(i + 1), …, up to a positive
    factor, and starts with its squared norm. With `sign` = 1 no term cancels, which bounds errors.
    """
    bits, previous_bits = measure_mean_bits(row), measure_mean_bits(prev_row)
    head_bits = measure_bits(row[:2])
    factor_bits = head_bits + max(head_bits, measure_bits(prev_row[:2]))
    charge_steps(5 + len(row) // 2)
    charge_work(3 * len(row), factor_bits, max(bits, previous_bits, 3 * head_bits // len(row)))
    check_memory(8 * len(row), factor_bits + bits + previous_bits)
    a, b, c = row[0] * prev_row[0], row[1] * prev_row[0] + sign * row[0] * prev_row[1], row[0] ** 2
    terms = zip(row[2:], row[1:], prev_row[2:], strict=False)
    return [a * u + sign * (b * v + c * w) for u, v, w in terms]


def is_definite_at_precision(row: list[int], precision: int) -> bool:
    """Return whether every norm exceeds its error bound when rows are truncated to `precision`."""
    errors, previous_row = [0] * len(row), [1] + [0] * len(row)
    previous_lower = previous_upper = previous_row
    while True:
        shift = max(min(value.bit_length() for value in row) - precision, 0)
        row, errors = [value >> shift for value in row], [(error >> shift) + 2 for error in errors]
        if row[0] <= errors[0] or len(row) == 1:
            return row[0] > errors[0]
        lower_row = list(map(abs, row))
        upper_row = list(map(add, lower_row, errors))
        next_upper = advance_recurrence(upper_row, previous_upper, 1)
        errors = list(map(sub, next_upper, advance_recurrence(lower_row, previous_lower, 1)))
        row, previous_row = advance_recurrence(row, previous_row), row
        previous_lower, previous_upper = lower_row, upper_row


def is_positive_semidefinite(moments: list[int]) -> bool:
    """Decide whether (moments[i + j]) is positive semidefinite, trying low precision first.

    If a norm is zero, its row must be zero too, except that the last entry may be positive.
    """
    row = moments[: (len(moments) - 1) // 2 * 2 + 1]
    previous_row, precision = [1] + [0] * len(row), 64 + 8 * len(row)
    while row and precision < row[0].bit_length():
        if is_definite_at_precision(row, precision):
            return True
        precision *= 3
    while len(row) > 1 and row[0] > 0:
        row, previous_row = advance_recurrence(row, previous_row), row
        row = reduce_vector(row)
    return not any(row[:-1]) and all(value >= 0 for value in row)
