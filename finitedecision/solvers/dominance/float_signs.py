"""The signs of a difference of risks in float mode, with a forward error bound."""

from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import compute_signs, convert_to_array
from finitedecision.arithmetic.scaling import exponentiate_columns
from finitedecision.arithmetic.tolerances import UNIT_ROUNDOFF
from finitedecision.arithmetic.types import BoolArray, FloatArray, SignArray
from finitedecision.problem.problem import FiniteProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.risk.finite import compute_finite_risk_mask, round_to_modal_actions

_LOSS_ROUNDING = 8 * UNIT_ROUNDOFF
"""A bound on the relative error of a loss that was rounded, or computed in floats."""


class _LossDifferences(NamedTuple):
    """The expected loss of a rule minus that of a base rule, by parameter and outcome."""

    values: FloatArray
    """The sum of the differences that exceed the tolerance."""
    magnitudes: FloatArray
    """The sum of their absolute values."""
    errors: FloatArray
    """A bound on their rounding error, plus the differences that count as ties."""


def _subtract_losses(problem: FiniteProblem, rule: Rule, base: Rule) -> _LossDifferences:
    """Subtract the finite losses of the non-randomised rule `base` from those of `rule`."""
    outcomes, action_indices, probabilities = rule.list_entries(exact=False)
    base_indices = base.action_indices[outcomes]
    losses = problem.loss.get_columns(rule, action_indices)[0].numerators
    base_losses = problem.loss.get_columns(base, base_indices)[0].numerators
    differences, magnitudes = losses - base_losses, abs(losses) + abs(base_losses)
    is_significant = compute_signs(differences, magnitudes, problem.tolerance) != 0
    may_differ = differences != 0
    if problem.loss.estimation:  # Computed losses of distinct actions can round to one float.
        actions, base_actions = (convert_to_array(r.actions.keys, False) for r in (rule, base))
        may_differ |= actions[action_indices] != base_actions[base_indices]
    errors = magnitudes * np.where(is_significant, _LOSS_ROUNDING, problem.tolerance * may_differ)
    differences *= is_significant
    terms = (np.stack([differences, abs(differences), errors]) * probabilities).T
    sums = np.zeros((len(rule), *terms.shape[1:]))
    np.add.at(sums, outcomes, terms)
    return _LossDifferences(*sums.T)


def _scale_probabilities(likelihood: Matrix, mask: BoolArray) -> FloatArray:
    """Divide each row by its largest entry within `mask`, and zero the entries outside it."""
    return exponentiate_columns(np.where(mask, likelihood.logs, -np.inf).T).T


def compute_float_signs(problem: FiniteProblem, a: Rule, b: Rule) -> tuple[SignArray, BoolArray]:
    """Compute the sign of R(θ, a) − R(θ, b), and the mask where the exact sign may differ.

    Losses are relative to the modal action of `b`, and outcomes where they are equal are omitted,
    so that common terms cannot absorb those of a rare outcome or a rare action.
    """
    likelihood = problem.model.matrix
    tolerance = problem.tolerance
    base = round_to_modal_actions(b)
    loss_a, loss_b = (_subtract_losses(problem, rule, base) for rule in (a, b))
    differences, magnitudes = loss_a.values - loss_b.values, loss_a.magnitudes + loss_b.magnitudes
    differences *= compute_signs(differences, magnitudes, tolerance) != 0
    terms = _scale_probabilities(likelihood, differences != 0) * differences
    finite_signs = compute_signs(terms.sum(axis=1), abs(terms).sum(axis=1), tolerance)

    errors = loss_a.errors + loss_b.errors + tolerance * magnitudes
    errors[:, [x for x in a.mixtures if a.get_entry_key(x) == b.get_entry_key(x)]] = 0
    probabilities = _scale_probabilities(likelihood, errors > 0)
    sums, error_bounds = ((probabilities * values).sum(axis=1) for values in (differences, errors))
    is_uncertain = (abs(sums) <= error_bounds) & probabilities.any(axis=1)

    is_a_finite, is_b_finite = (compute_finite_risk_mask(problem, rule) for rule in (a, b))
    are_finite = is_a_finite & is_b_finite
    infinite_signs = is_b_finite.astype(int) - is_a_finite
    return np.where(are_finite, finite_signs, infinite_signs), is_uncertain & are_finite
