"""Discovery of the named families."""

import importlib
from collections.abc import Callable

from finitedecision.problem.discovery import import_submodules
from finitedecision.problem.models import families
from finitedecision.problem.models.base import BaseModel, Family


def load_factories() -> dict[str, Callable[..., BaseModel]]:
    """Import every module of `families`, and return each family's factory function by name."""
    import_submodules(families)
    return {
        name: getattr(importlib.import_module(family.__module__), name)
        for name, family in sorted(Family.registry.items())
    }
