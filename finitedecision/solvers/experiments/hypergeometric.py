"""The hypergeometric kernel between two counts of successes in exchangeable trials.

Given x successes in n trials, the count among the first k is hypergeometric for every θ. The
equations for such a pair are very ill-conditioned, so this kernel is tried first.
"""

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.combinatorics import compute_binomial_row
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import make_constant_array
from finitedecision.arithmetic.types import FloatArray
from finitedecision.problem.models.finite import Model
from finitedecision.solvers.experiments.float_garbling import are_probabilities_close
from finitedecision.solvers.experiments.kernel import Kernel


def _compute_mean_proportions(model: Model, step: int = 1) -> FloatArray:
    """Return E_θ[X/n] for the outcome index X. `step=-1` reverses the outcomes."""
    return np.asarray(model.matrix.floats @ np.linspace(0, 1, len(model.outcomes))[::step])


def find_hypergeometric_kernel(a: Model, b: Model) -> Kernel | None:
    """Return the hypergeometric kernel if it maps `a` to `b`, a count of successes or failures."""
    n, k = len(a.outcomes) - 1, len(b.outcomes) - 1
    if not 0 < k < n or n * k > min(limits.CELLS, limits.TABLE_DIGITS / n):
        return None
    means = _compute_mean_proportions(a)
    step = 1 if are_probabilities_close(means, _compute_mean_proportions(b), a.tolerance) else -1
    if not are_probabilities_close(means, _compute_mean_proportions(b, step), a.tolerance):
        return None
    counts, binomials = make_constant_array((n + 1, k + 1), 0, True), compute_binomial_row(n - k)
    for y, coefficient in enumerate(compute_binomial_row(k)):
        counts[y : y + len(binomials), y] = coefficient * binomials
    matrix = Matrix(counts[:, ::step]).normalize_rows()
    if not are_probabilities_close(a.matrix.floats @ matrix.floats, b.matrix.floats, a.tolerance):
        return None
    kernel = Kernel(a.outcomes, b.outcomes, matrix)
    if not a.exact:
        return kernel.round_entries()
    return None if kernel.compute_distances(a.matrix, b.matrix).any() else kernel
