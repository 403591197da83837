"""Conversion of subsets of a continuous Θ to cells."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import TypeGuard

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import Real
from finitedecision.containers.labels import is_ordered_collection
from finitedecision.containers.regions import Interval
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.polynomials.cells import Cell, convert_to_half_space
from finitedecision.polynomials.multivariate import MultiPolynomial, Point
from finitedecision.problem.alignment import is_labelled
lazy from finitedecision.polynomials.tracing import trace_function

type Nested[T] = T | tuple[Nested[T], ...]
"""The form of θ: a scalar, a tuple, or nested tuples."""


def read_rational(value: Real, context: str) -> Fraction:
    """Return the finite `value` as a fraction, without rounding."""
    if isinstance(value, ExactReal):
        raise UnsupportedError(
            f"{context}: {quote_value(value)} is irrational; give a fraction or a float"
        )
    return Fraction(value)


def clip_cell(
    cell: Cell, theta: Nested[MultiPolynomial], sides: Sequence[Interval], context: str
) -> Iterator[Cell]:
    """Yield the part of `cell`, unless it is empty, where each entry of `theta` is in its side."""
    forms = flatten_value(theta)
    if len(sides) != len(forms):
        expected = "an Interval" if len(forms) == 1 else f"a Box with {len(forms)} sides"
        raise InputError(f"{context} does not have the shape of θ: give {expected}")
    half_spaces = [
        convert_to_half_space(
            sign * (form - convert_to_flint(read_rational(bound, context)))
        )._replace(is_strict=not is_included)
        for form, side in zip(forms, sides, strict=True)
        for bound, sign, is_included in (
            (side.low, 1, side.includes_low),
            (side.high, -1, side.includes_high),
        )
        if bound != -sign * math.inf
    ]
    if subcell := cell.intersect(half_spaces):
        yield subcell


def is_list_of_subsets(value: object, theta: object) -> TypeGuard[Iterable[object]]:
    """Return whether `value` lists subsets, as opposed to being one point of the form `theta`."""
    if isinstance(value, (set, frozenset)):
        return True
    if is_labelled(value) or not is_ordered_collection(value):
        return False
    if not isinstance(theta, tuple) or isinstance(value, Iterator):
        return True
    first = next(iter(value), ())
    is_set = callable(first) or hasattr(first, "cell") or isinstance(first, Interval)
    return is_set or is_list_of_subsets(first, theta[0])


def trace_predicate(
    predicate: Callable[..., object],
    cell: Cell,
    make_argument: Callable[[Point], object],
    context: str,
) -> Iterator[Cell]:
    """Yield the parts of `cell` on which `predicate` is true."""
    for part, value in trace_function(predicate, cell, make_argument, context):
        if isinstance(value, tuple) or not value.is_constant:
            raise InputError(f"{context} is a function, so it must return True or False")
        if value:
            yield part
