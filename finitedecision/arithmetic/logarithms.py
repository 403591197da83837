"""Rational linear combinations of logarithms of integers.

The logarithms of pairwise coprime integers are independent over the rationals, so such a sum is
zero exactly when every coefficient on a coprime base is zero. Any other sum is irrational.
"""

import math
import operator
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction

from flint import arb, fmpq_poly, fmpz
lazy import sympy

from finitedecision.arithmetic.balls import set_working_precision
from finitedecision.arithmetic.formatting import format_exact_number
from finitedecision.arithmetic.operators import Operator
from finitedecision.arithmetic.reals import INITIAL_BITS, ExactReal, convert_to_ball
from finitedecision.arithmetic.scalars import convert_from_flint
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy
from finitedecision.arithmetic.types import Real


def sum_logs(terms: Iterable[tuple[int, int]], denominator: int = 1) -> Fraction | LogSum:
    """Return Σ coefficient · log(argument) / `denominator` over `terms` (argument, coefficient)."""
    merged_terms: dict[int, int] = {}
    for argument, coefficient in terms:
        if coefficient and argument != 1:
            merged_terms[argument] = merged_terms.get(argument, 0) + coefficient
    value = LogSum({a: c for a, c in merged_terms.items() if c}, denominator)
    with set_working_precision(INITIAL_BITS):
        if not value.compute_ball().contains(0):
            return value
    coprime_terms = _convert_to_coprime_base(value.terms)
    return LogSum(coprime_terms, denominator) if coprime_terms else Fraction(0)


def _convert_to_coprime_base(terms: Mapping[int, int]) -> dict[int, int]:
    """Rewrite `terms` with pairwise coprime arguments, by factor refinement."""
    factors: Counter[int] = Counter()
    for argument, coefficient in terms.items():
        for factor, power in fmpz(argument).factor_smooth(10, 0):
            factors[int(factor)] += coefficient * power
    stack, base = list(factors.items()), dict[int, int]()
    while stack:
        argument, coefficient = stack.pop()
        if argument == 1 or not coefficient:
            continue
        divisor = next((element for element in base if math.gcd(element, argument) > 1), None)
        if divisor is None:
            base[argument] = coefficient
            continue
        gcd, other_coefficient = math.gcd(divisor, argument), base.pop(divisor)
        stack.append((argument // gcd, coefficient))
        stack.append((divisor // gcd, other_coefficient))
        stack.append((gcd, coefficient + other_coefficient))
    return base


class LogSum(ExactReal):
    """A rational `constant` plus a nonzero sum of logarithms. Construct one with `sum_logs`."""

    def __init__(
        self, terms: Mapping[int, int], denominator: int, constant: Fraction = Fraction(0)
    ) -> None:
        self.terms = terms
        self.denominator = denominator
        self.constant = constant

    def compute_ball(self) -> arb:
        total = sum((arb(argument).log() * c for argument, c in self.terms.items()), arb(0))
        total /= self.denominator
        return total + convert_to_ball(self.constant) if self.constant else total

    def _is_equal(self, other: ExactReal) -> bool:
        # By Lindemann's theorem, a nonzero sum of logarithms is not algebraic.
        if not isinstance(other, LogSum):
            return False
        return isinstance(difference := self - other, Fraction) and not difference

    def apply_polynomial(self, polynomial: fmpq_poly) -> Fraction | ExactReal:
        if polynomial.degree() != 1:
            return super().apply_polynomial(polynomial)
        intercept, slope = map(convert_from_flint, polynomial.coeffs())
        terms = {argument: c * slope.numerator for argument, c in self.terms.items()}
        constant = self.constant * slope + intercept
        return LogSum(terms, self.denominator * slope.denominator, constant)

    def _combine_irrationals(self, other: ExactReal, operation: Operator) -> Real:
        if isinstance(other, LogSum) and operation in (operator.add, operator.sub):
            denominator = math.lcm(self.denominator, other.denominator)
            terms = [
                (argument, sign * coefficient * (denominator // operand.denominator))
                for operand, sign in ((self, 1), (other, operation(0, 1)))
                for argument, coefficient in operand.terms.items()
            ]
            constant: Fraction = operation(self.constant, other.constant)
            logs = sum_logs(terms, denominator)
            return logs + constant if constant else logs
        if isinstance(other, LogSum) and operation is operator.truediv:
            candidate = (self.to_fraction() / other.to_fraction()).limit_denominator()
            if self == other * candidate:
                return candidate
        return super()._combine_irrationals(other, operation)

    def _sympy_(self) -> Expression:
        terms = _convert_to_coprime_base(self.terms).items()
        logs = (sympy.Rational(c, self.denominator) * sympy.log(a) for a, c in terms)
        return sympy.Add(convert_to_sympy(self.constant), *logs)

    def __str__(self) -> str:
        integers = (self.denominator, *self.terms, *self.terms.values())
        if self.constant or len(self.terms) > 12 or any(n.bit_length() > 40 for n in integers):
            return super().__str__()
        formula = " + ".join(
            f"{format_exact_number(Fraction(coefficient, self.denominator))} log {argument}"
            for argument, coefficient in sorted(_convert_to_coprime_base(self.terms).items())
        ).replace("+ -", "- ")
        formula = re.sub(r"(?<![0-9/])1 log", "log", formula)
        return f"{formula} {super().__str__()}" if len(formula) <= 40 else super().__str__()
