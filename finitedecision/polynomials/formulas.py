"""Formulas in θ as text. They are interpreted from a syntax tree, and never executed as Python."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

from finitedecision import limits
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.operands import unwrap_numbers
from finitedecision.arithmetic.parsing import parse_decimal, parse_number, read_integer
from finitedecision.errors import InputError, LimitError

type _Value = Any
"""A number, a symbolic number, a truth value, a label, or a tuple of these."""

_NOTATION = str.maketrans(
    {"^": "**", "·": "*", "×": "*", "−": "-", "≤": "<=", "≥": ">=", "≠": "!=", "θ": "theta"}
    | {"–": "-", "\u00a0": " ", "²": "**2", "³": "**3", "\n": " ", "\r": " "}
)
_QUOTED_TEXT = re.compile(r"""('[^']*'|"[^"]*")""")
_MAX_NUMBER_BITS = 400_000


def _require_bits_within_limit(bit_count: int | Fraction) -> None:
    limits.require_within_limit(bit_count, _MAX_NUMBER_BITS, "bits of a number in a formula")


def _count_bits(value: _Value) -> int:
    is_rational = isinstance(value, (int, Fraction))
    return (max(map(abs, value.as_integer_ratio())) - 1).bit_length() if is_rational else 0


def _read_operand(value: _Value) -> _Value:
    if isinstance(value, (str, tuple)):
        raise InputError("arithmetic needs numbers, not text or a tuple")
    _require_bits_within_limit(_count_bits(value))
    return Fraction(value) if isinstance(value, int) else value


def _compute_power(base: _Value, exponent: _Value) -> _Value:
    if isinstance(exponent, Fraction):
        _require_bits_within_limit(_count_bits(base) * abs(exponent))
    return base**exponent


def _compute_binomial_coefficient(n: _Value, k: _Value) -> int:
    total = read_integer(n, "n in comb(n, k)", limit=limits.DRAWS)
    count = read_integer(k, "k in comb(n, k)", minimum=None)
    return math.comb(total, count) if count >= 0 else 0


def _get_entry(values: _Value, index: _Value) -> _Value:
    if not isinstance(values, tuple):
        raise InputError("only a tuple or a list has entries")
    is_natural = type(index) in (int, Fraction) and index.denominator == 1 and index.numerator >= 0
    position = index.numerator if is_natural else read_integer(index, "an index")
    if position >= len(values):
        raise InputError(f"the index {position} is not from 0 to {len(values) - 1}")
    return values[position]


_OPERATORS: dict[type[ast.AST], Callable[..., _Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: _compute_power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FUNCTIONS: dict[str, Callable[..., _Value]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "sum": lambda terms: reduce(lambda x, y: _read_operand(x + _read_operand(y)), terms, 0),
    "comb": _compute_binomial_coefficient,
    "factorial": lambda n: math.factorial(
        read_integer(n, "n in factorial(n)", limit=limits.DEGREE)
    ),
}

type _Term = Callable[[Sequence[_Value]], _Value]
"""A parsed expression, as a function of the values of the variables."""


class _Parser:
    """Converts each permitted kind of syntax node to a `_Term`, and rejects every other kind."""

    def __init__(self, source: str, variables: Sequence[str]) -> None:
        self._source, self._variables = source.encode(), variables

    def _get_text(self, node: ast.expr) -> str:
        return self._source[node.col_offset : node.end_col_offset].decode()

    def parse(self, node: ast.expr, depth: int = 0) -> _Term:
        limits.require_within_limit(depth, limits.FORMULA_DEPTH, "nested operations in a formula")

        def parse_all(*nodes: ast.expr) -> list[_Term]:
            return [self.parse(child, depth + 1) for child in nodes]

        def apply(function: Callable[..., _Value], *nodes: ast.expr) -> _Term:
            terms = parse_all(*nodes)
            return lambda values: function(*[term(values) for term in terms])

        match node:
            case ast.Constant(int() | str() as constant):
                return lambda _: constant
            case ast.Constant(float()):
                number = parse_number(parse_decimal(self._get_text(node)))
                return lambda _: number
            case ast.Name(name) if name in self._variables:
                return operator.itemgetter(self._variables.index(name))
            case ast.Name(name):
                known_names = " and ".join(self._variables)
                raise InputError(f"{quote_value(name)} is unknown: it may use only {known_names}")
            case ast.BinOp(left, kind, right) if type(kind) in _OPERATORS:
                operation = _OPERATORS[type(kind)]
                return apply(lambda *pair: operation(*map(_read_operand, pair)), left, right)
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return apply(_OPERATORS[type(sign)], operand)
            case ast.Compare(left, kinds, rights) if all(type(k) in _OPERATORS for k in kinds):
                relations = [_OPERATORS[type(kind)] for kind in kinds]
                return apply(lambda *x: all(map(operator.call, relations, x, x[1:])), left, *rights)
            case ast.BoolOp(connective, operands):
                combine = all if isinstance(connective, ast.And) else any
                terms = parse_all(*operands)
                return lambda values: combine(term(values) for term in terms)
            case ast.IfExp(test, body, orelse):
                condition, if_true, if_false = parse_all(test, body, orelse)
                return lambda values: (if_true if condition(values) else if_false)(values)
            case ast.Tuple(items) | ast.List(items):
                return apply(lambda *entries: entries, *items)
            case ast.Subscript(sequence, index):
                return apply(_get_entry, sequence, index)
            case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
                return apply(_FUNCTIONS[name], *arguments)
        raise InputError(
            f"{quote_value(self._get_text(node))} is not supported: it may use + - * / ^, "
            f"comparisons, and, or, not, if and else, indices, and {', '.join(_FUNCTIONS)}"
        )


class Formula:
    """A function of `variables` that is written as text, such as "theta * (1 - theta)"."""

    def __init__(self, text: str, variables: Sequence[str], context: str = "the formula") -> None:
        self.text, self.variables = text, tuple(variables)
        limits.require_within_limit(len(text), limits.FORMULA_LENGTH, f"characters of {context}")
        parts = _QUOTED_TEXT.split(text)  # The parts at odd indices are quoted labels.
        source = "".join(
            x if i % 2 else x.translate(_NOTATION) for i, x in enumerate(parts)
        ).strip()
        try:
            with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
                tree = ast.parse(source, mode="eval")
            self._term = _Parser(source, self.variables).parse(tree.body)
        except InputError as error:
            raise type(error)(f"{context}, {quote_value(text)}: {error}") from None
        except (SyntaxError, ValueError) as error:
            raise InputError(
                f"{context}, {quote_value(text)}, is not a number or a formula "
                f"({getattr(error, 'msg', error)}): write a product with *, as in 2*theta"
            ) from None
        except RecursionError, MemoryError:  # The parser raises these at its own limits on depth.
            raise LimitError(f"{context} has too many nested operations") from None

    def __call__(self, *arguments: object) -> object:
        return self._term([unwrap_numbers(argument) for argument in arguments])

    def __reduce__(self) -> tuple[object, ...]:
        return Formula, (self.text, self.variables)

    def __repr__(self) -> str:
        return self.text
