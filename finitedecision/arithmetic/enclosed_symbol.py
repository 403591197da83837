"""The SymPy form of a number without a closed form. Importing this module imports SymPy."""

from fractions import Fraction
from typing import TYPE_CHECKING, Self

import sympy

from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy

if TYPE_CHECKING:
    from finitedecision.arithmetic.reals import Certified


class EnclosedNumber(sympy.AtomicExpr):  # type: ignore[misc]
    """The real `number`, which SymPy evaluates to any requested precision."""

    is_commutative = is_real = is_number = True
    number: Certified

    def __new__(cls, number: Certified) -> Self:
        atom: Self = super().__new__(cls)
        atom.number = number
        return atom

    def __getnewargs__(self) -> tuple[object, ...]:
        return (self.number,)

    def _hashable_content(self) -> tuple[str, ...]:
        # The repr of any other argument may be abridged, so only identity shows that it is equal.
        keys = (
            repr(value) if isinstance(value, (int, Fraction)) else f"object {id(value)}"
            for value in (self.number.formula, *self.number.arguments)
        )
        return tuple(keys)

    def _eval_evalf(self, precision: int) -> Expression:
        low, _ = self.number._refine_bounds(lambda a, b: (b - a) * 2 ** (precision + 1) <= abs(a))
        return sympy.Float(convert_to_sympy(low), precision=precision)

    def _sympystr(self, printer: object) -> str:
        return repr(self.number)

    def _latex(self, printer: object) -> str:
        return rf"\left({self.number.to_latex().strip('$')}\right)"
