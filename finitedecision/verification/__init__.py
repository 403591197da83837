"""The source of the certificate checker: standard library only, in Python 3.11 syntax.

`tools/generate_checker.py` concatenates these modules into `finitedecision/checker.py`, so their
top-level names must be distinct. Each module in `claims/` registers one kind of claim on import.
"""

import importlib
import pkgutil

from finitedecision.verification import claims

for module in pkgutil.iter_modules(claims.__path__, f"{claims.__name__}."):
    importlib.import_module(module.name)
