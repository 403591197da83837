"""The argument `relative_gap`."""

from fractions import Fraction

from finitedecision import limits
from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.parsing import read_number
from finitedecision.errors import InputError, LimitError


def read_relative_gap(relative_gap: object) -> Fraction | None:
    """Parse a positive `relative_gap`. None selects the default of the parameter space."""
    if relative_gap is None:
        return None
    if (gap := read_number(relative_gap, "relative_gap")) <= 0:
        raise InputError(f"relative_gap must be positive, not {format_short_number(gap)}")
    if gap < Fraction(1, 10**limits.GAP_DIGITS):
        raise LimitError(f"relative_gap is below the limit of 1e-{limits.GAP_DIGITS}")
    return Fraction(gap)
