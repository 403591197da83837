"""Validation of the keys and values of a case, with errors that name their location."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.containers.base import Displayable
from finitedecision.containers.labels import join_texts
from finitedecision.errors import InputError

type Section = Mapping[str, object]
"""A TOML table whose values are not yet validated."""


@contextmanager
def prefix_errors(prefix: str, error_type: type[Exception] = InputError) -> Iterator[None]:
    """Add `prefix` to the message of any error of `error_type`."""
    try:
        yield
    except error_type as error:
        raise type(error)(f"{prefix}: {error}") from None


def describe_value(value: object) -> str:
    """Describe `value` in an error message: a library object by its type, another by its text."""
    return f"a {type(value).__name__}" if isinstance(value, Displayable) else quote_value(value)


def make_unknown_name_error(category: str, name: object, choices: Collection[str]) -> InputError:
    """Return the error for a `name` that is not in `choices`, with the closest match if any."""
    message = f"unknown {category} {quote_value(name)}"
    if matches := get_close_matches(str(name)[:100].lower(), list(choices), n=1):
        return InputError(f"{message}; did you mean {quote_value(matches[0])}?")
    names = join_texts(map(quote_value, choices), len(choices), 20)
    return InputError(f"{message}; " + (f"choose from {names}" if names else "none is defined"))


def get_named_item[T](name: object, items: Mapping[str, T], category: str) -> T:
    """Return `items[name]`. Raise `InputError` if there is none."""
    if not isinstance(name, str) or name not in items:
        raise make_unknown_name_error(category, name, items)
    return items[name]


def require_keys(
    data: object,
    context: str,
    required_keys: Collection[str] = (),
    optional_keys: Collection[str] = (),
) -> Section:
    """Return `data` if it is a mapping with all `required_keys` keys, and no unknown key."""
    if not isinstance(data, Mapping):
        raise InputError(f"{context} must be a table of keys and values, not {quote_value(data)}")
    for key in data:
        if key not in required_keys and key not in optional_keys:
            error = make_unknown_name_error("key", key, [*required_keys, *optional_keys])
            raise InputError(f"{context}: {error}")
    for key in required_keys:
        if key not in data:
            raise InputError(f"{context} needs the key {key!r}")
    return data


def parse_boolean(data: object, context: str) -> bool:
    """Return `data` if it is a `bool`. Numbers and text are rejected."""
    if not isinstance(data, bool):
        raise InputError(f"{context} must be true or false, not {quote_value(data)}")
    return data


def parse_choice(choices: Collection[str], data: object, context: str) -> str:
    """Return `data` if it is one of `choices`."""
    with prefix_errors(context):
        return get_named_item(data, {choice: choice for choice in choices}, "value")
