"""Blackwell's order.

By Blackwell's theorem (1953), b is a garbling of a exactly when no decision problem has a smaller
Bayes risk with b.
"""

import logging
from functools import partial

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.problem.binary import convert_to_exact_model
from finitedecision.problem.builders import align_models
from finitedecision.problem.models.finite import Model
from finitedecision.solvers.experiments.exact_garbling import solve_exact_garbling
from finitedecision.solvers.experiments.float_garbling import (
    MERGE_TOLERANCE_FRACTION,
    find_float_witness,
)
from finitedecision.solvers.experiments.hypergeometric import find_hypergeometric_kernel
from finitedecision.solvers.experiments.reduction import (
    ExactPair,
    FloatPair,
    GarblingWitness,
    ReducedPair,
)
from finitedecision.solvers.experiments.result import Blackwell, Separation
from finitedecision.solvers.experiments.separation import round_losses, verify_float_losses
from finitedecision.solvers.registry import accepts

_LOGGER = logging.getLogger(__name__)


def _build_result(pair: ReducedPair, witness: GarblingWitness, has_tie: bool = False) -> Blackwell:
    """Wrap `witness`, which is in the mode of `pair`. The kernel is expanded on first use."""
    a, b = pair.a, pair.b
    if witness.losses is None:
        return Blackwell(a, b, partial(pair.expand_kernel, witness.kernel), None, a.exact)
    counterexample = Separation.from_losses(a, b, Matrix(witness.losses))
    return Blackwell(a, b, None, counterexample, a.exact, has_tie)


def _compare_float_models(a: Model, b: Model) -> Blackwell:
    """Search for a float witness. If there is none, decide exactly on the binary values."""
    pair = FloatPair(a, b, MERGE_TOLERANCE_FRACTION * a.tolerance)
    if witness := find_float_witness(pair):
        _LOGGER.debug("blackwell: decided by a float witness")
        return _build_result(pair, witness)
    exact_pair = ExactPair(convert_to_exact_model(a), convert_to_exact_model(b))
    kernel, exact_losses = solve_exact_garbling(exact_pair)
    if exact_losses is None:
        return Blackwell(a, b, exact_pair.expand_kernel(kernel).round_entries(), None, False)
    verified_losses = verify_float_losses(a, b, exact_losses)
    losses = round_losses(exact_losses) if verified_losses is None else verified_losses
    return _build_result(pair, GarblingWitness(losses=losses), has_tie=verified_losses is None)


@accepts(Model)
def compare_experiments(a: Model, b: object) -> Blackwell:
    """Decide whether `a` is at least as informative as `b`, a model or a problem."""
    a, b = align_models(a, b)
    if (kernel := find_hypergeometric_kernel(a, b)) is not None:
        _LOGGER.debug("blackwell: decided by the hypergeometric kernel")
        return Blackwell(a, b, kernel, None, a.exact)
    if not a.exact:
        return _compare_float_models(a, b)
    pair = ExactPair(a, b)
    return _build_result(pair, solve_exact_garbling(pair))
