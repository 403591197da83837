"""The ring operators that exact reals, polynomials and piecewise polynomials share."""

import operator
from abc import abstractmethod
from collections.abc import Callable
from typing import Any

type Operator = Callable[[Any, Any], Any]
"""A function from `operator`, which applies to numbers, balls and polynomials alike."""


class RingOperators[Operand, Value]:
    """A mixin that derives `+`, `-` and `*` with an `Operand` from two methods."""

    @abstractmethod
    def _apply_operator(self, other: object, operation: Operator) -> Value:
        """Return `operation(self, other)`, or `NotImplemented` if `other` is not supported."""

    @abstractmethod
    def __neg__(self) -> RingOperators[Operand, Value]: ...

    def __add__(self, other: Operand) -> Value:
        return self._apply_operator(other, operator.add)

    def __sub__(self, other: Operand) -> Value:
        return self._apply_operator(other, operator.sub)

    def __rsub__(self, other: Operand) -> Value:
        return (-self).__add__(other)

    def __mul__(self, other: Operand) -> Value:
        return self._apply_operator(other, operator.mul)

    __radd__ = __add__
    __rmul__ = __mul__
