"""Helpers for FLINT's ball arithmetic, with thread-safe access to its working precision."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction

from flint import arb, ctx

# `flint.ctx.prec` is one global for all threads, so ball arithmetic runs under one lock.
_PRECISION_LOCK = threading.RLock()


@contextmanager
def set_working_precision(bits: int) -> Iterator[None]:
    """Hold FLINT's precision at `bits`, and restore the previous value on exit."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


def get_ball_endpoints(ball: arb) -> tuple[Fraction, Fraction]:
    """Return the exact endpoints of the finite `ball`."""
    midpoint, radius = (
        int(mantissa) * Fraction(2) ** int(exponent)
        for mantissa, exponent in (ball.mid().man_exp(), ball.rad().man_exp())
    )
    return midpoint - radius, midpoint + radius
