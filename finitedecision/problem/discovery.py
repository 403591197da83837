"""Discovery of the modules that register losses and families."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType


@cache
def import_submodules(package: ModuleType) -> None:
    """Import every module of `package`. Its directory is scanned only once."""
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
