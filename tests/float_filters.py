"""The modes in which tests run the float filters of cones."""

import math

import numpy as np

from finitedecision.optimize.double_description import convert_to_unit_rows
from finitedecision.optimize.options import override_solver_options

FILTER_MODES = ["default", "floats off", "perturbed floats"]


def override_float_filter(mode, modules, monkeypatch):
    """Return a context with the filter of `modules` on, off, or wrong within its error bound."""
    if mode == "perturbed floats":
        rng = np.random.default_rng(0)

        def convert_with_errors(rows):
            return convert_to_unit_rows(rows) * (1 + rng.uniform(-2e-15, 2e-15, rows.shape))

        for module in modules:
            monkeypatch.setattr(module, "convert_to_unit_rows", convert_with_errors)
    threshold = math.inf if mode == "floats off" else 0
    return override_solver_options(float_filter_min_products=threshold)
