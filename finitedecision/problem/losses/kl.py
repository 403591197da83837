"""Kullback–Leibler loss: L(θ, a) = Σ_y P_θ(y) log(P_θ(y) / P_a(y)), with 0·∞ = 0."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import divide_arrays
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, NumberArray, Real
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Region
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.losses.base import FiniteLoss, NamedLoss, read_actions
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.conjugate import ConjugateModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.rules.finite import Rule
lazy from finitedecision.arithmetic.closed_forms import Exact, is_infinite
lazy from finitedecision.arithmetic.logarithms import sum_logs


class KLDivergence(NamedLoss):
    """The divergence of P_a from P_θ."""

    kind, factory_name = "kl", "kl_loss"
    title = "KL loss"
    supports_continuous = True

    def get_bound_class(self, has_actions: bool) -> type[FiniteLoss]:
        return KLLoss

    def bind(self, model: Model, actions: object) -> FiniteLoss:
        labels, action_model = read_actions(model, actions), model
        if not all(action in model.parameters for action in labels):
            action_model = model.tabulate_family(labels) or model
        rows = [action_model.parameters.get_index(a, "an action of KL loss") for a in labels]
        labels = Labels(action_model.parameters.select_by_index(rows), "action", labels.is_default)
        loss = KLLoss(labels, model.matrix, action_model.matrix.select_rows(rows))
        return loss if model.exact and action_model.exact else loss.convert_to_float_mode()

    def find_bayes_action(
        self, model: ConjugateModel, posterior: ContinuousPrior
    ) -> tuple[Real, ...]:
        """Return the parameter at which the mean of the statistic is its posterior mean."""
        return model.find_parameter(posterior.exact_mean)

    def compute_expected_loss(
        self, model: ConjugateModel, posterior: ContinuousPrior, action: tuple[Exact, ...]
    ) -> Real:
        """Return the mean under `posterior` of the divergence, for all the draws of `model`."""
        space = model.parameters
        if isinstance(space, Region):
            is_parameter = action[0] in space
        else:  # An irrational coordinate comes from `find_bayes_action`.
            is_parameter = any(isinstance(a, ExactReal) for a in action) or space.contains(action)
        if not is_parameter:
            text = quote_value(action if len(action) > 1 else action[0])
            raise InputError(f"an action of KL loss is a point of Θ = {space}, not {text}")
        if not model.n:
            return Fraction(0)
        if is_infinite(cross_entropy := -model.compute_log_score(posterior.exact_mean, action)):
            return cross_entropy
        return (model.compute_negentropy(posterior) + cross_entropy) * model.n


@dataclass(frozen=True, eq=False)
class KLLoss(FiniteLoss):
    """Exact KL loss, from the distributions of the data under each parameter and each action."""

    actions: Labels
    parameter_rows: Matrix
    action_rows: Matrix

    definition = KLDivergence()
    category = "exact Kullback–Leibler loss"
    exact = True

    @cached_property
    def infinity_mask(self) -> BoolArray:
        """The mask of the pairs where P_θ is not absolutely continuous with respect to P_a."""
        support = self.parameter_rows.support.astype(float)
        return np.asarray(support @ ~self.action_rows.support.T > 0)

    @property
    def _action_logs(self) -> FloatArray:
        return np.where(self.action_rows.support, self.action_rows.logs, 0)

    @cached_property
    def cross_entropies(self) -> FloatArray:
        """The loss plus the entropy of P_θ, in floats, wherever the loss is finite."""
        return np.asarray(self.parameter_rows.floats @ -self._action_logs.T)

    def convert_to_float_mode(self) -> TableLoss:
        losses, action_logs = np.zeros(self.infinity_mask.shape), self._action_logs
        for row, support_mask in enumerate(self.parameter_rows.support):
            # Subtracting first makes the loss of the true distribution exactly zero.
            log_ratios = self.parameter_rows.logs[row, support_mask] - action_logs[:, support_mask]
            losses[row] = log_ratios @ self.parameter_rows.floats[row, support_mask]
        losses[self.infinity_mask | (losses < 0)] = 0
        return TableLoss(self.actions, Matrix(losses), self.infinity_mask, self.definition)

    def compute_weighted_sum(
        self, masses: Matrix, parameters: IndexArray, actions: IndexArray
    ) -> Real:
        """Compute Σ masses[i, j]·L(parameters[i], actions[j]) exactly."""
        if (masses.support & self.infinity_mask[np.ix_(parameters, actions)]).any():
            return math.inf
        p, q = self.parameter_rows.select_rows(parameters), self.action_rows.select_rows(actions)
        ones = np.ones(len(parameters), dtype=object)
        factors, denominator = clear_denominators(
            divide_arrays(ones, masses.denominators * p.denominators)
        )
        weights = masses.numerators * factors[:, None]
        p_coefficients = p.numerators * weights.sum(axis=1)[:, None]
        q_coefficients = -multiply_matrices(weights.T, p.numerators)
        terms: list[tuple[int, int]] = []
        for rows, coefficients in ((p, p_coefficients), (q, q_coefficients)):
            terms += zip(
                rows.numerators.ravel().tolist(), coefficients.ravel().tolist(), strict=True
            )
            terms += zip(rows.denominators, -coefficients.sum(axis=1), strict=True)
        return sum_logs(terms, denominator)

    def compute_scores(self, weights: NumberArray, actions: IndexArray) -> list[Real]:
        """Compute exact numbers that order `actions` as their losses averaged with `weights` do."""
        mixture = self.parameter_rows.combine_rows(weights).numerators[0].tolist()
        rows = self.action_rows.select_rows(actions)
        return [
            sum_logs(
                [(denominator, sum(mixture)), *((q, -p) for q, p in zip(row, mixture, strict=True))]
            )
            for row, denominator in zip(rows.numerators.tolist(), rows.denominators, strict=True)
        ]

    def compute_risks(self, likelihood: Matrix, rule: Rule) -> NumberArray:
        masses, actions = _compute_action_probabilities(likelihood, rule)
        rows = np.arange(likelihood.shape[0])[:, None]
        risks = [self.compute_weighted_sum(masses.select_rows(row), row, actions) for row in rows]
        return np.array(risks, dtype=object)

    def compute_bayes_risk(self, likelihood: Matrix, rule: Rule, prior: NumberArray) -> Real:
        masses, actions = _compute_action_probabilities(likelihood, rule)
        return self.compute_weighted_sum(masses.scale_rows(prior), np.arange(len(prior)), actions)

    def get_columns(self, rule: Rule, action_indices: IndexArray) -> tuple[Matrix, BoolArray]:
        raise UnsupportedError("KL losses are irrational: give the model exact=False")

    def build_blocks(self, model: BaseModel) -> list[Block]:
        return [f"The loss is the Kullback–Leibler divergence, with the actions {self.actions}."]

    def encode_certificate_data(self) -> dict[str, object]:
        raise UnsupportedError("KL losses are irrational, and certificates hold only rationals")


def _compute_action_probabilities(likelihood: Matrix, rule: Rule) -> tuple[Matrix, IndexArray]:
    """Compute, by parameter, the probability of each action that `rule` uses; and those actions."""
    outcomes, action_indices, probabilities = rule.list_entries(True)
    numerators, denominator = clear_denominators(probabilities)
    actions, inverse = np.unique(action_indices, return_inverse=True)
    sums = np.zeros((len(actions), likelihood.shape[0]), dtype=object)
    terms = likelihood.numerators[:, outcomes] * numerators
    np.add.at(sums, inverse, terms.T)
    return Matrix(sums.T, likelihood.denominators * denominator), actions


def kl_loss() -> KLDivergence:
    """Define the Kullback–Leibler divergence of P_a from P_θ. Actions default to the parameters.

    Returns
    -------
    KLDivergence
        The definition, to pass to `Problem`.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.risk(fd.Problem(fd.binomial(1, [0, "1/2"]), fd.kl_loss()), [0, 0])
    Vector({0: 0, 1/2: ∞})
    """
    return KLDivergence()
