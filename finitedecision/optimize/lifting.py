"""Exact solutions of well-conditioned integer systems, by iterative refinement in floats.

This is numeric-symbolic lifting (Wan 2006). The matrix is split into limbs that are so short that
BLAS multiplies them exactly. Each step takes one digit of the solution from a float inverse and
updates the exact residual. A continued fraction gives the denominator, and a bound on the residual
proves the result.
"""

import numpy as np
from flint import fmpz

from finitedecision.arithmetic.limbs import get_bit_lengths, join_limbs, split_into_limbs
from finitedecision.arithmetic.tolerances import UNIT_ROUNDOFF
from finitedecision.arithmetic.types import FloatArray, NumberArray, ObjectArray

_LIMB_BITS = 20
_BASE = 1 << _LIMB_BITS
_PAIR_BYTES = 2 * _LIMB_BITS // 8
_LEADING_WEIGHTS = np.array([1, 1 / _BASE, 1 / _BASE**2])
"""The values of the limbs that determine a digit."""
_BLOCK_SIZE = 8
"""The number of digits whose products with the trailing limbs are one matrix product."""
_MAX_DIGIT = 4 * _BASE
"""A larger digit shows that the refinement diverges."""
_ERROR_BITS = 4
"""The error of a truncated expansion is below this many bits, if no digit exceeds `_MAX_DIGIT`."""
_MARGIN_BITS = 24
"""A partial quotient of this length ends a continued fraction."""
_LEHMER_BITS = 360
_MIN_FLINT_BITS = 3000
_MIN_ROUND_DIGITS = 16
"""The number of digits that are computed between two searches for the denominator, at least."""
_MAX_PADDING = 4
"""The largest ratio of the longest entry to the mean, to which every entry is padded."""


def _split_into_signed_limbs(integers: NumberArray, bit_count: int) -> FloatArray:
    """Return the signed limbs of `integers`, most significant first, along a new first axis.

    The integers have at most `bit_count` bits. Each limb is at most half the base in magnitude.
    """
    limb_count = (bit_count + 1) // _LIMB_BITS + 1
    offset = (_BASE**limb_count - 1) // (_BASE - 1) * (_BASE // 2)
    pairs = split_into_limbs(integers.ravel() + offset, limb_count * _LIMB_BITS, _PAIR_BYTES)
    limbs = np.empty((limb_count, integers.size))
    for parity, words in enumerate([pairs, pairs[: limb_count // 2] >> _LIMB_BITS]):
        limbs[::-1][parity::2] = words & (_BASE - 1)
    limbs -= _BASE / 2
    return limbs.reshape(limb_count, *integers.shape)


def _join_digits(digits: FloatArray) -> ObjectArray:
    """Return the integer of each column of `digits`, an even number of them."""
    # The last limb makes each integer positive.
    pairs = np.full((len(digits) // 2 + 1, digits.shape[1]), _BASE, dtype="<i8")
    pairs[-2::-1] = digits[::2] * _BASE + digits[1::2]
    return np.asarray(join_limbs(pairs, _PAIR_BYTES) - (_BASE << _LIMB_BITS * len(digits)))


def _invert_limbs(limbs: FloatArray) -> FloatArray | None:
    """Return a float inverse R of the matrix A of `limbs`, if ‖I − R·A‖∞ < 1 is proved."""
    size, matrix = limbs.shape[1], np.tensordot(_LEADING_WEIGHTS[: len(limbs)], limbs[:3], 1)
    try:
        inverse = np.linalg.inv(matrix)
    except np.linalg.LinAlgError:
        return None
    with np.errstate(all="ignore"):
        # This bounds the effect of rounding, and of the omitted limbs, since |A| ≤ _BASE.
        error = np.linalg.norm(inverse, np.inf) * _BASE * size * (size + 16) * 4 * UNIT_ROUNDOFF
        error += np.linalg.norm(inverse @ matrix - np.eye(size), np.inf)
    return inverse if error < 0.5 else None


class _ContinuedFraction:
    """The convergents p/q of a number x whose leading bits arrive in pieces.

    It holds q and q·x − p, in units of the last bit, for the two latest convergents.
    """

    def __init__(self) -> None:
        self._denominators, self._remainders = (0, 1), (1, 0)
        self._bit_count = 0

    def find_denominator(self, bits: int, bit_count: int, error_bits: int) -> int | None:
        """Add `bits` to x, in units of 2**-`bit_count`.

        Return the denominator of a short fraction within 2**`error_bits` units of x, or None.
        """
        (p, q), (a, b) = self._denominators, self._remainders
        shift, self._bit_count = bit_count - self._bit_count, bit_count
        a, b = (a << shift) + p * bits, (b << shift) + q * bits
        while (gap := b.bit_length() - q.bit_length() - error_bits - _MARGIN_BITS) > 0:
            # Euclid's algorithm on the leading bits gives the next quotients (Lehmer 1938).
            shift = max(b.bit_length() - _LEHMER_BITS, 0)
            c, d, s, t, u, v = a >> shift, b >> shift, 1, 0, 0, 1
            limit = abs(d) >> min(gap // 2 + 1, _LEHMER_BITS // 2 - _MARGIN_BITS)
            if a.bit_length() > b.bit_length() + _MARGIN_BITS:
                u, v, s, t, limit = 1, -(a // b), 0, 1, abs(d)
            while abs(d) > limit:
                k, remainder = divmod(c, d)
                c, d, s, t, u, v = d, remainder, u, v, s - k * u, t - k * v
            a, b, p, q = s * a + t * b, u * a + v * b, s * p + t * q, u * p + v * q
        self._denominators, self._remainders = (p, q), (a, b)
        return abs(q) if abs(b) < abs(q) << error_bits else None


class _Expansion:
    """The digits X of the solution of S·x = b, where S has L limbs in base B.

    They satisfy S·X = 2**`bit_count`·b − r, where |r| < 2**14·B**L.
    """

    def __init__(self, limbs: FloatArray, inverse: FloatArray, rhs: ObjectArray) -> None:
        # A leading zero limb keeps the first digit small.
        self._residual = _split_into_signed_limbs(rhs, int(get_bit_lengths(rhs).max()) + _LIMB_BITS)
        self._limb_count, self._inverse, self.digits = len(limbs), inverse, self._residual[:0]
        self.bit_count = _LIMB_BITS * (len(limbs) - len(self._residual) - 1)
        self._max_row_sum = abs(limbs).sum(axis=(0, 2)).max()
        leading, trailing = np.split(limbs.transpose(2, 0, 1), [_BLOCK_SIZE + 2], axis=1)
        self._leading, self._trailing = (
            leading.reshape(len(rhs), -1),
            trailing.reshape(len(rhs), -1),
        )

    def append_digits(self, count: int) -> FloatArray | None:
        """Return at least `count` more digits, or None if a float operation may have rounded."""
        count += -count % _BLOCK_SIZE
        size, inverse, leading, trailing = (
            len(self._inverse),
            self._inverse,
            self._leading,
            self._trailing,
        )
        residual = np.zeros((max(count + self._limb_count + 2, len(self._residual)), size))
        residual[: len(self._residual)] = self._residual
        digits, entries, leading_size = np.empty((count, size)), residual.ravel(), leading.shape[1]
        for index, digit in enumerate(digits):
            head, window = residual[index : index + 3], entries[index * size :][:leading_size]
            np.rint(inverse.dot(_LEADING_WEIGHTS.dot(head)), digit)
            window -= digit.dot(leading)
            head[1] += head[0] * _BASE
            if trailing.size and (index + 1) % _BLOCK_SIZE == 0:
                start = index + 1 - _BLOCK_SIZE
                for row, products in enumerate(digits[start : index + 1] @ trailing, start):
                    window = entries[row * size + leading_size :][: len(products)]
                    window -= products
        self._residual, self.digits = residual[count:], np.concatenate([self.digits, digits])
        self.bit_count += _LIMB_BITS * count
        # Every partial sum is an integer that this bounds, apart from the previous call's carry.
        max_digit = abs(self.digits).max()
        bound = (abs(residual[:count]).max() + 1) * _BASE + max_digit * self._max_row_sum
        return digits if max_digit <= _MAX_DIGIT and bound < 2**52 else None


def _round_to_fractions(
    approximations: ObjectArray, bit_count: int, denominator: int, margin_bits: int
) -> tuple[list[int], int] | None:
    """Round `approximations` / 2**`bit_count` to fractions over a multiple of `denominator`.

    Return None unless each numerator is within 2**-`margin_bits` of its unrounded value.
    """
    numerators: list[int] = []
    error_bits, half = denominator.bit_length() + _ERROR_BITS, 1 << (bit_count - 1)
    multiplier = fmpz(denominator) if bit_count > _MIN_FLINT_BITS else denominator
    mask = 2 * half - 1
    for approximation in approximations:
        product = int(multiplier * approximation) + half
        if (error := (product & mask) - half).bit_length() > error_bits:
            factor = _ContinuedFraction().find_denominator(error, bit_count, error_bits)
            if factor is None:
                return None
            numerators, multiplier = [n * factor for n in numerators], multiplier * factor
            product, error_bits = (product - half) * factor + half, error_bits + factor.bit_length()
        numerators.append(product >> bit_count)
    return (numerators, int(multiplier)) if error_bits + margin_bits <= bit_count else None


class LiftingSolver:
    """Solves systems with the square integer `matrix`, or with its transpose."""

    def __init__(self, matrix: NumberArray) -> None:
        # Rounding to a float can only overestimate a length.
        exponents = get_bit_lengths(matrix) if matrix.dtype == object else np.frexp(matrix)[1]
        lengths = np.asarray(exponents, dtype=np.intp)
        self._bit_count = (int(lengths.max()) + 1) // _LIMB_BITS * _LIMB_BITS + _LIMB_BITS - 2
        self._inverse: FloatArray | None = None
        if self._bit_count > _MAX_PADDING * (lengths.mean() + _LIMB_BITS):
            return
        # Powers of two equilibrate the rows, and then the columns.
        row_shifts = self._bit_count - lengths.max(axis=1)
        column_shifts = self._bit_count - (lengths + row_shifts[:, None]).max(axis=0)
        self._shifts = row_shifts.astype(object), column_shifts.astype(object)
        entries = matrix.astype(np.int64 if self._bit_count < 60 else object, copy=False)
        shifts = (row_shifts[:, None] + column_shifts).astype(entries.dtype)
        self._limbs = _split_into_signed_limbs(entries << shifts, self._bit_count)
        self._inverse = _invert_limbs(self._limbs)
        self._denominator = 1

    def _start_expansion(self, rhs: ObjectArray, transpose: bool) -> _Expansion | None:
        if self._inverse is None:
            return None
        if transpose:
            return _Expansion(self._limbs.mT, self._inverse.T, rhs << self._shifts[1])
        return _Expansion(self._limbs, self._inverse, rhs << self._shifts[0])

    @np.errstate(all="ignore")
    def estimate_transposed(self, rhs: ObjectArray) -> tuple[ObjectArray, int] | None:
        """Approximate `solve(rhs, True)` to a relative 2**-64 in each entry, or return None."""
        expansion = self._start_expansion(rhs, transpose=True)
        if expansion is None or expansion.append_digits(_MIN_ROUND_DIGITS) is None:
            return None
        # The test in `_invert_limbs` implies ‖A⁻¹‖₁ < 2**27, so each error is below 2**61.
        numerators = _join_digits(expansion.digits)
        if abs(numerators).min() < 2**126:
            return None
        shift = max(-expansion.bit_count, 0)
        return numerators << (self._shifts[0] + shift), 1 << (expansion.bit_count + shift)

    @np.errstate(all="ignore")
    def solve(self, rhs: ObjectArray, transpose: bool = False) -> tuple[ObjectArray, int] | None:
        """Return the numerators and a positive denominator of the solution for `rhs`.

        Return None if the matrix is singular or ill-conditioned. The first solution's denominator
        is most of the determinant, so that later solutions need only half as many digits.
        """
        if (expansion := self._start_expansion(rhs, transpose)) is None:
            return None
        # If d·X = 2**t·N + e, then S·N − d·b = −(d·r + S·e) / 2**t. This is an integer vector,
        # and the margin makes it smaller than 1.
        margin_bits = _LIMB_BITS * len(self._limbs) + 11 + len(rhs).bit_length()
        # A combination of the entries has almost every factor of their common denominator.
        weights, shifts = np.arange(len(rhs)) ** 2 % 251 + 1, self._shifts[not transpose]
        known_factor, fraction = self._denominator << max(shifts), _ContinuedFraction()
        error_bits = (known_factor * int(weights.sum())).bit_length() + _ERROR_BITS
        count = max(error_bits + margin_bits - expansion.bit_count, 0) // _LIMB_BITS
        while (digits := expansion.append_digits(count + _MIN_ROUND_DIGITS)) is not None:
            count, bit_count = len(expansion.digits) // 16, expansion.bit_count
            bits = 0
            for digit in digits.dot(weights).astype(np.int64).tolist():
                bits = (bits << _LIMB_BITS) + digit
            factor = fraction.find_denominator(bits * known_factor, bit_count, error_bits)
            if not factor or error_bits + factor.bit_length() + margin_bits >= bit_count:
                continue
            integers, denominator = _join_digits(expansion.digits), known_factor * factor
            if solution := _round_to_fractions(integers, bit_count, denominator, margin_bits):
                if self._denominator == 1:
                    self._denominator = solution[1]
                return np.array(solution[0], dtype=object) << shifts, solution[1]
        return None
