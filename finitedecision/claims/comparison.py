"""Parsing of claimed numbers and functions, and their comparison with actual values."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple, cast

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import read_integer, read_number
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.scalars import compare_numbers
from finitedecision.arithmetic.types import Number, Real
from finitedecision.claims.codec.decoding import decode_polynomial, decode_tuple_keys
from finitedecision.claims.codec.scalars import decode_entries
from finitedecision.claims.formatting import Enclosure, format_value
from finitedecision.claims.validation import parse_boolean, parse_choice, require_keys
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.vectors import Vector
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.polynomials.formulas import Formula
from finitedecision.problem.alignment import align_vector
from finitedecision.problem.functions import evaluate_function
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.priors.mixtures import Mixture
from finitedecision.problem.priors.polytope import PolytopePrior
lazy from finitedecision.claims import functions
lazy from finitedecision.problem.priors.reading import read_polytope_prior
lazy from finitedecision.solvers.risk.result import RiskFunction

_NEGATIVE_INFINITY = re.compile(r"\s*[-−](?:inf|infinity|∞)\s*", re.IGNORECASE)
_FORMULA_SYMBOL = re.compile(r"theta|θ|\(")
_SIGNS_BY_BOUND_KEY = {"above": {1}, "at_least": {0, 1}, "at_most": {-1, 0}, "below": {-1}}

type Bounds = list[tuple[Real, set[int]]]
"""Each bound, with the signs that (actual value − bound) may have."""

ZERO: Bounds = [(0, {0})]


class ValueType(NamedTuple):
    """How a claimed value is parsed, and how it is compared with the actual value."""

    parse: Callable[[object, str], object]
    """`parse(data, context)` returns the expected value."""
    is_match: Callable[[Any, Any, float], bool]
    """`is_match(expected, actual, tolerance)` compares it."""
    is_discrete: bool = True
    """Whether a near tie in floats could change the actual value."""


class _LabelledBounds(NamedTuple):
    entries: list[Bounds] | dict[object, Bounds]
    context: str


type _ExpectedValues = Bounds | _LabelledBounds | Polynomial | Formula | ContinuousPrior | Mixture


def parse_claimed_number(data: object, context: str) -> Number:
    """Parse a number, which may be ∞ or -∞, but not a boolean."""
    if isinstance(data, bool):
        raise InputError(f"{context} must be a number, not {format_value(data)}")
    if isinstance(data, (str, float, Decimal)) and _NEGATIVE_INFINITY.fullmatch(str(data)):
        return -math.inf
    return read_number(data, context, infinity_sign=True)


def _require_nonempty(data: object, context: str) -> None:
    if not data:
        raise InputError(f"{context} is empty, so it asserts nothing")


def parse_bounds(data: object, context: str) -> Bounds:
    """Parse a number, or a table such as `{ above = 0, at_most = 1 }`."""
    if not isinstance(data, Mapping):
        return [(parse_claimed_number(data, context), {0})]
    _require_nonempty(data, context)
    return [
        (parse_claimed_number(bound, f"{context}.{key}"), _SIGNS_BY_BOUND_KEY[key])
        for key, bound in require_keys(data, context, (), _SIGNS_BY_BOUND_KEY).items()
    ]


def is_within_bounds(bounds: Bounds, actual: Real | Enclosure, tolerance: float) -> bool:
    """Return whether `actual` satisfies `bounds`. Raise `UnsupportedError` if that is undecided."""
    low, high = actual if isinstance(actual, Enclosure) else (actual, actual)
    if isinstance(low, float) and 0 < abs(low) <= tolerance and any(b == 0 for b, _ in bounds):
        raise UnsupportedError("the difference is within the float tolerance: use exact input")
    is_decided = True
    for bound, allowed_signs in bounds:
        min_sign, max_sign = (compare_numbers(x, bound, tolerance) for x in (low, high))
        if allowed_signs.isdisjoint(range(min_sign, max_sign + 1)):
            return False
        is_decided &= allowed_signs.issuperset(range(min_sign, max_sign + 1))
    if is_decided:
        return True
    raise UnsupportedError(
        "the value may be irrational, and is known only within bounds: claim it as "
        "{ above = …, below = … }"
    )


def _parse_count(data: object, context: str) -> Bounds:
    if not isinstance(data, Mapping) and parse_claimed_number(data, context) != math.inf:
        read_integer(data, context)
    return parse_bounds(data, context)


def _parse_values(data: object, context: str) -> _ExpectedValues:
    if isinstance(data, (ContinuousPrior, Mixture)):
        return data
    if isinstance(data, str) and _FORMULA_SYMBOL.search(data):
        return Formula(data, ("theta",), context)
    if isinstance(data, list):
        _require_nonempty(data, context)
        return _LabelledBounds([parse_bounds(entry, context) for entry in data], context)
    if not isinstance(data, Mapping) or data.keys() <= _SIGNS_BY_BOUND_KEY.keys():
        return parse_bounds(data, context)
    if (polynomial := decode_polynomial(data, context)) is not None:
        return polynomial
    entries = {k: parse_bounds(v, f"{context} at {quote_value(k)}") for k, v in data.items()}
    return _LabelledBounds(entries, context)


def _align_bounds(
    expected: Bounds | _LabelledBounds | Polynomial | Formula, actual: Vector
) -> Iterable[Bounds | None]:
    """Return the bounds for each label of `actual`, or None where the claim has none."""
    if isinstance(expected, Polynomial):
        return ([(expected(label), {0})] for label in actual.labels)
    if isinstance(expected, Formula):
        context = "the claimed formula"
        return (
            parse_bounds(x, context) for x in evaluate_function(expected, context, actual.labels)
        )
    if isinstance(expected, list):
        return [expected] * len(actual)
    entries = decode_entries(expected.entries, actual.labels)
    bounds = align_vector(entries, actual.labels, expected.context, fill_value=None)
    return cast(Iterable[Bounds | None], bounds)


def _matches_function(
    expected: Bounds | Polynomial | Formula, actual: PiecewisePolynomial | RiskFunction
) -> bool:
    if not actual.exact:
        raise UnsupportedError("a function in floats can be checked only at points")
    if not isinstance(actual, PiecewisePolynomial):
        if isinstance(expected, Polynomial):
            raise InputError('θ is a tuple: claim a formula, such as "theta[0] * theta[1]"')
        if isinstance(expected, Formula):
            return functions.matches_formula(expected, actual)
        return all(functions.satisfies_bound(actual, *bound) for bound in expected)
    if isinstance(expected, Formula):
        return _matches_function(ZERO, actual - functions.trace_curve(expected, actual))
    if isinstance(expected, Polynomial):
        return _matches_function(ZERO, actual - expected)
    return not any(
        sign * bound < 0 if abs(bound) == math.inf else (actual - bound).where(sign)
        for bound, allowed_signs in expected
        for sign in {-1, 0, 1} - allowed_signs
    )


def _matches_polytope_prior(expected: object, actual: PolytopePrior) -> bool:
    """Compare `expected`, restricted to Θ, with `actual`. One prior has many representations."""
    if not actual.exact:
        raise UnsupportedError("a distribution in floats can be checked only at points")
    prior = read_polytope_prior(expected, actual.space, "the claimed distribution", False)
    if prior == actual:
        return True
    if prior.mean() != actual.mean() or prior.variance() != actual.variance():
        return False
    raise UnsupportedError("the distributions have equal means and variances, but different forms")


def _matches_prior(expected: ContinuousPrior | Mixture, actual: object, tolerance: float) -> bool:
    if isinstance(actual, PolytopePrior):
        return _matches_polytope_prior(expected, actual)
    if isinstance(expected, Mixture):
        raise UnsupportedError("the value is not a mixture: claim it in its own form")
    if not isinstance(actual, ContinuousPrior) or type(expected) is not type(actual):
        return False
    pairs = zip(expected.hyperparameters, actual.hyperparameters, strict=True)
    exact = expected.exact and actual.exact
    return all(a == b if exact else not compare_numbers(float(a), b, tolerance) for a, b in pairs)


def _matches_values(expected: _ExpectedValues, actual: Any, tolerance: float) -> bool:
    """Compare a number, a vector, a function or a continuous distribution."""
    if isinstance(expected, (ContinuousPrior, Mixture)):
        return _matches_prior(expected, actual, tolerance)
    if isinstance(actual, Vector):
        pairs = zip(_align_bounds(expected, actual), actual, strict=True)
        return all(is_within_bounds(bounds, value, tolerance) for bounds, value in pairs if bounds)
    if isinstance(actual, (PiecewisePolynomial, RiskFunction)) and not isinstance(
        expected, _LabelledBounds
    ):
        return _matches_function(expected, actual)
    evaluate = actual if callable(actual) else getattr(actual, "__getitem__", None)
    if evaluate is not None:
        if not (isinstance(expected, _LabelledBounds) and isinstance(expected.entries, dict)):
            raise InputError('the value is a function: claim values by point, as in { "1/2" = 0 }')
        entries = decode_tuple_keys(expected.entries, expected.context)
        return all(
            is_within_bounds(bounds, value, tolerance)
            for point, bounds in cast("dict[object, Bounds]", entries).items()
            for value in flatten_value(evaluate(point))
        )
    if isinstance(actual, ContinuousPrior):
        raise InputError(f"the value is {actual.inline()}: claim a table with a family")
    if not isinstance(expected, list):
        raise InputError(f"the value is one number, {format_value(actual)}: claim a number")
    return is_within_bounds(expected, actual, tolerance)


def _is_equal(expected: object, actual: object, _tolerance: float) -> bool:
    return expected == actual


_RELATIONS = ("dominates", "dominated", "equal", "incomparable")

BOOLEAN = ValueType(parse_boolean, _is_equal)
RELATION = ValueType(partial(parse_choice, _RELATIONS), _is_equal)
COUNT = ValueType(_parse_count, is_within_bounds)
NUMBER = ValueType(parse_bounds, is_within_bounds, is_discrete=False)
VALUES = ValueType(_parse_values, _matches_values, is_discrete=False)
