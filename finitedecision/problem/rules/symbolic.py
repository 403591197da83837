"""Rules that contain SymPy symbols or irrational SymPy numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

lazy import sympy

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import is_computed_float, read_number
from finitedecision.arithmetic.polynomials import read_point
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy, is_symbolic
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval
from finitedecision.errors import InputError
from finitedecision.problem.alignment import is_labelled
from finitedecision.problem.rules.parsing import is_mixture, list_rule_entries


@dataclass(frozen=True)
class SymbolicLinearRule:
    """The rule slope·x̄ + intercept, with SymPy coefficients. Create one with `linear_rule`."""

    slope: Expression
    intercept: Expression

    def __call__(self, x: object) -> Expression:
        return self.slope * (x if is_symbolic(x) else read_expression(x, "x̄")) + self.intercept

    def _sympy_(self) -> Expression:
        return self(sympy.Symbol("xbar"))

    def _repr_latex_(self) -> str:
        return f"${sympy.latex(self._sympy_())}$"


class ActionSpace(NamedTuple):
    """Finitely many `labels`, or else real actions with `dimension` coordinates in `bounds`."""

    labels: Labels | None
    dimension: int
    bounds: Interval | None


class SymbolicEntry(NamedTuple):
    """One action that a rule takes at one outcome."""

    outcome_index: int
    probability: Expression
    action: object
    """A label if the actions are finitely many, and otherwise a tuple of SymPy coordinates."""


def read_expression(value: object, context: str) -> Expression:
    """Convert a number or a SymPy expression. Floats in it are read as elsewhere."""
    if not is_symbolic(value):
        return convert_to_sympy(read_point(value, context))
    expression: Expression = value
    if expression.is_real is False or expression.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo):
        raise InputError(f"{context}: {quote_value(value)} is not a finite real number")
    if any(re.fullmatch(r"theta(_\d+)?", str(symbol)) for symbol in expression.free_symbols):
        raise InputError(f"{context}: theta is the parameter, so a rule needs another symbol")
    floats = {x: read_number(x, context) for x in expression.atoms(sympy.Float)}
    fractions = {x: convert_to_sympy(n) for x, n in floats.items() if not is_computed_float(n)}
    return expression.xreplace(fractions)


def _has_symbolic_value(entry: object) -> bool:
    if is_labelled(entry):
        return any(map(_has_symbolic_value, entry.items()))
    return any(map(is_symbolic, flatten_value(entry)))


def _read_action(action: object, space: ActionSpace, context: str) -> object:
    if space.labels:
        return space.labels[space.labels.get_index(action, context)]
    coordinates = tuple(read_expression(value, context) for value in flatten_value(action))
    dimension = space.dimension
    if len(coordinates) != dimension:
        raise InputError(f"{context}: {quote_value(action)} must have {dimension} coordinates")
    bounds = space.bounds
    if bounds and convert_to_sympy(bounds).contains(coordinates[0]) is sympy.false:
        raise InputError(f"{context}: {quote_value(action)} is outside the actions {bounds}")
    return coordinates


def _read_mixture(
    entry: object, space: ActionSpace, context: str
) -> list[tuple[Expression, object]]:
    if not is_mixture(entry, space.labels):
        return [(sympy.S.One, _read_action(entry, space, context))]
    items = (
        entry.items()
        if is_labelled(entry)
        else zip(space.labels or (), flatten_value(entry), strict=True)
    )
    pairs = [(read_expression(p, context), _read_action(a, space, context)) for a, p in items]
    if any(p.is_negative for p, _ in pairs) or sympy.simplify(sum(p for p, _ in pairs) - 1) != 0:
        raise InputError(f"{context}: the probabilities must not be negative, and must sum to 1")
    return pairs


def read_symbolic_rule(
    rule: object, outcomes: Labels, space: ActionSpace
) -> Sequence[SymbolicEntry] | None:
    """Read `rule` on finitely many `outcomes`, or return None if nothing in it is symbolic."""
    entries = list_rule_entries(rule, outcomes, space.labels, "the rule")
    if not any(map(_has_symbolic_value, entries)):
        return None
    return [
        SymbolicEntry(index, *pair)
        for index, (outcome, entry) in enumerate(zip(outcomes, entries, strict=True))
        for pair in _read_mixture(entry, space, f"the rule, at the outcome {quote_value(outcome)}")
    ]


def read_symbolic_line(rule: object) -> SymbolicLinearRule | None:
    """Read a symbolic linear function of the sample mean, or return None if `rule` is not one."""
    if not callable(rule):
        return None
    mean = sympy.Dummy("xbar", real=True)
    try:
        line = sympy.Poly(read_expression(rule(mean), "the rule"), mean)
    except TypeError, ValueError, AttributeError, LookupError, sympy.PolynomialError:
        return None
    coefficients = line.nth(1), line.nth(0)
    if line.degree() > 1 or not any(map(is_symbolic, coefficients)):
        return None
    return SymbolicLinearRule(*coefficients)
