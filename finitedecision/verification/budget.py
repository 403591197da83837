"""The budget of time and memory for one certificate. Every loop charges it before it runs.

A unit of work is about a nanosecond of CPython. Costs are computed from operand sizes and never
from a clock, so a certificate gets the same verdict on every machine.
"""

from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass

from finitedecision.verification.errors import (
    MAX_MEMORY_BYTES,
    MAX_WORK,
    SizeLimitError,
    check_limit,
)

WORD_BITS = 30  # CPython stores integers in words of this size.
KARATSUBA_WORDS = 70  # CPython multiplies longer operands by Karatsuba's method.
OPERATION_COST = 40  # of one operation on short integers inside `map` or a comprehension
STEP_COST = 1_000  # of one iteration of a loop with several statements, or one Fraction operation


@dataclass
class Budget:
    max_work: int = MAX_WORK
    work: int = 0
    memory_bytes: int = 0


BUDGET: ContextVar[Budget] = ContextVar("BUDGET")  # set by `verify`


def charge_cost(cost: int) -> None:
    if budget := BUDGET.get(None):
        budget.work += cost
        if budget.work > budget.max_work:
            raise SizeLimitError(
                f"certificate: past the limit of {budget.max_work:,} units of work"
            )


def charge_steps(count: int) -> None:
    """Charge `count` iterations of a Python loop on short operands."""
    charge_cost(count * STEP_COST)


def charge_work(count: int, bits: int = 0, other_bits: int = 0) -> None:
    """Charge `count` products of integers of `bits` and `other_bits` bits.

    Without `other_bits`, this is the cost of additions, shifts or comparisons.
    """
    short, long = min(bits, other_bits) // WORD_BITS + 1, max(bits, other_bits) // WORD_BITS + 1
    cost = long * short * 3 // 2
    while short > KARATSUBA_WORDS:
        short, cost = short // 2, cost * 3 // 4
    charge_cost(count * (OPERATION_COST + cost))


def charge_divisions(count: int, bits: int, divisor_bits: int) -> None:
    """Charge `count` divisions, gcds or Fraction operations, which take quadratic time.

    For a division, `bits` may be the bit length of the quotient.
    """
    cost = 2 * (max(bits, 0) // WORD_BITS + 1) * (divisor_bits // WORD_BITS + 4)
    charge_cost(count * (OPERATION_COST + cost))


def charge_memory(count: int, bits: int = 0) -> None:
    """Charge `count` integers of `bits` bits that are about to be stored until the check ends."""
    check_memory(count, bits)
    if budget := BUDGET.get(None):
        budget.memory_bytes += count * (40 + bits // 7)


def check_memory(count: int, bits: int = 0) -> None:
    """Require space for `count` temporary integers of `bits` bits."""
    stored_bytes = BUDGET.get(Budget()).memory_bytes
    total_bytes = stored_bytes + count * (40 + bits // 7)
    check_limit(total_bytes, MAX_MEMORY_BYTES, "certificate", "bytes of memory")


def measure_bits(values: Iterable[int]) -> int:
    """Return the largest bit length among `values`."""
    return max(map(int.bit_length, values), default=0)


def measure_mean_bits(values: Sequence[int]) -> int:
    """Return the mean bit length. Costs are concave in one operand, so this bounds their sum."""
    return sum(map(int.bit_length, values)) // max(len(values), 1)
