"""Lookup of the families and losses that a case file names, and of the keys that they accept."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Mapping


def find_factory[T](name: object, factories: Mapping[str, T]) -> T | None:
    """Return the factory registered as `name`, in which hyphens may replace underscores."""
    return factories.get(name.replace("-", "_")) if isinstance(name, str) else None


def list_arguments(factory: Callable[..., object]) -> tuple[list[str], list[str]]:
    """Return the names of the required arguments of `factory`, and of the optional ones."""
    arguments = inspect.signature(factory, annotation_format=Format.STRING).parameters
    required_keys = [name for name, arg in arguments.items() if arg.default is arg.empty]
    return required_keys, [name for name in arguments if name not in required_keys]
