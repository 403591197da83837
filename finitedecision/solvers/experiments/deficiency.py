"""Le Cam's deficiency, by linear programming.

By duality it is the largest amount by which b's Bayes risk can be below a's, for losses in [0, 1].
"""

from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import (
    convert_to_array,
    convert_to_float,
    make_constant_array,
)
from finitedecision.arithmetic.tolerances import TOLERANCE
from finitedecision.problem.binary import convert_to_exact_model
from finitedecision.problem.models.finite import Model
from finitedecision.solvers.experiments.order import compare_experiments
from finitedecision.solvers.experiments.programs import minimize_distance
from finitedecision.solvers.experiments.reduction import ExactPair, FloatPair, ReducedPair
from finitedecision.solvers.experiments.result import Blackwell, Deficiency, Separation
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.sufficiency.partitions import assign_group_ids, find_first_indices

_ROUNDING_ERROR = 1e-13
"""A bound on the error of float64 arithmetic in a sum of probabilities."""


def _solve_reduced_pair(pair: ReducedPair, verdict: Blackwell) -> Deficiency:
    """Solve the linear program for the deficiency, in the mode of `pair`.

    A repeated parameter is omitted from the program, and has prior probability 0.
    """
    a, b = pair.a, pair.b
    sources, targets = pair.sources, pair.targets
    keys = np.column_stack([sources.numerators, targets.numerators, sources.denominators])
    rows = find_first_indices(assign_group_ids(map(tuple, keys.tolist())))
    solution = minimize_distance(sources.select_rows(rows), targets.select_rows(rows))
    prior, duals = (make_constant_array(n, 0, a.exact) for n in (len(keys), targets.shape))
    prior[rows] = np.maximum(solution.prior, 0)
    duals[rows] = np.clip(solution.losses, 0, prior[rows, None])
    divisors = np.where(prior, prior, 1)
    losses = Matrix(duals, divisors) if a.exact else Matrix(duals / divisors[:, None])
    witness = Separation.from_losses(a, b, losses, prior)
    kernel, value = pair.expand_kernel(solution.kernel), solution.value
    if value is None:
        value = max(kernel.compute_distances(a.matrix, b.matrix).tolist())
    return Deficiency(value, kernel, witness, a.exact, verdict)


@accepts(Model)
def compute_deficiency(a: Model, b: object) -> Deficiency:
    """Compute the deficiency of `a` with respect to `b`, a model or a problem."""
    verdict = compare_experiments(a, b)
    a, b, exact = verdict.a, verdict.b, verdict.exact
    if verdict.kernel is not None:
        losses = Matrix(make_constant_array((len(a.parameters), 1), 0, exact))
        witness = Separation.from_losses(a, b, losses)
        return Deficiency(Fraction(0) if exact else 0.0, verdict.kernel, witness, exact, verdict)
    if not exact:
        result = _solve_reduced_pair(FloatPair(a, b, _ROUNDING_ERROR), verdict)
        duality_gap = result.value - (result.witness.risks[0] - result.witness.risks[1])
        if result.value > TOLERANCE and duality_gap <= TOLERANCE * result.value + _ROUNDING_ERROR:
            return result
    result = _solve_reduced_pair(
        ExactPair(convert_to_exact_model(a), convert_to_exact_model(b)), verdict
    )
    if exact:
        return result
    losses, prior = Matrix(result.loss.matrix.floats), convert_to_array(result.prior.array, False)
    kernel, witness = result.kernel.round_entries(), Separation.from_losses(a, b, losses, prior)
    return Deficiency(convert_to_float(result.value), kernel, witness, False, verdict)
