"""The only code that accesses the private slots of `Fraction`.

Its properties and its constructor run in Python, and take three to five times as long as the slots.
"""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

_ZERO = Fraction(0)


def split_rationals(values: Sequence[Any]) -> tuple[list[int], list[int]] | None:
    """Return the numerators and denominators, or None unless each type is `Fraction` or `int`.

    Subclasses are excluded. A `Fraction` that was built from NumPy integers still holds them.
    """
    types = set(map(type, values))
    if types == {Fraction}:
        return [x._numerator for x in values], [x._denominator for x in values]
    if not types <= {Fraction, int}:
        return None
    numerators = [x if type(x) is int else x._numerator for x in values]
    return numerators, [1 if type(x) is int else x._denominator for x in values]


def split_fractions(values: Sequence[Any]) -> tuple[list[int], list[int]] | None:
    """Like `split_rationals`, but only for `Fraction`s of Python integers: parsed numbers."""
    parts = split_rationals(values) if set(map(type, values)) == {Fraction} else None
    return parts if parts and {*map(type, parts[0]), *map(type, parts[1])} == {int} else None


def make_reduced_fraction(numerator: int, denominator: int) -> Fraction:
    """Build a `Fraction` from coprime Python integers. `denominator` must be positive."""
    fraction = object.__new__(Fraction)
    fraction._numerator, fraction._denominator = numerator, denominator  # type: ignore[attr-defined]
    return fraction


def make_fractions(numerators: Iterable[int], denominator: int, factor: int) -> list[Fraction]:
    """Divide the Python integers `numerators` by a positive `denominator`.

    `factor` divides `denominator`, and has the same gcd with each nonzero numerator.
    """
    fractions = []
    for numerator in numerators:
        if not numerator:
            fractions.append(_ZERO)
            continue
        fraction: Any = object.__new__(Fraction)
        if (gcd := math.gcd(numerator, factor)) == 1:
            fraction._numerator, fraction._denominator = numerator, denominator
        else:
            fraction._numerator, fraction._denominator = numerator // gcd, denominator // gcd
        fractions.append(fraction)
    return fractions


def copy_to_subclass[F: Fraction](subclass: type[F], value: Any) -> F:
    """Build an instance of `subclass` from `value`, which is an `int` or a `Fraction`."""
    fraction: Any = object.__new__(subclass)
    if type(value) is int:
        fraction._numerator, fraction._denominator = value, 1
    else:
        fraction._numerator, fraction._denominator = value._numerator, value._denominator
    return fraction  # type: ignore[no-any-return]
