"""Validation of a user's `claim` and `where` predicates, and of the values that they return."""

import inspect
from collections.abc import Awaitable, Callable, Iterator

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.errors import InputError

type Predicate = Callable[..., object]
"""A function of `(problem, prior)`. The public functions state the types of these arguments."""


def accepts_arguments(function: Callable[..., object], argument_count: int) -> bool:
    """Return whether `function` can be called with `argument_count` positional arguments."""
    try:
        inspect.signature(function).bind(*range(argument_count))
    except TypeError:
        return False
    except ValueError:  # Some built-in functions have no signature.
        pass
    return True


def require_predicate(function: object, name: str) -> None:
    """Raise `InputError` unless `function` can be called with a problem and a prior."""
    if not (callable(function) and accepts_arguments(function, 2)):
        actual = "one with another signature" if callable(function) else quote_value(function)
        raise InputError(f"{name} must be a function of (problem, prior), not {actual}")


def convert_to_bool(value: object, predicate_name: str) -> bool:
    """Convert a predicate's return `value`, rejecting one from a missing `return` or `all()`."""
    if value is True or value is False:
        return value
    if value is None:
        raise InputError(f"{predicate_name} returned None: it must return True or False")
    if isinstance(value, (Iterator, Awaitable)) or inspect.isroutine(value):
        raise InputError(
            f"{predicate_name} returned a {type(value).__name__}, which is always true: it must "
            "return True or False, as all(…) and any(…) do"
        )
    return bool(value)
