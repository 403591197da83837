"""Squared error, whose Bayes action is the posterior mean."""

from finitedecision.arithmetic.denominators import sum_numbers
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import NumberArray, Real
from finitedecision.problem.losses.estimation import (
    EstimationLoss,
    ParameterFunction,
    RealActionLoss,
)
from finitedecision.problem.priors.densities import Marginal
from finitedecision.problem.rules.finite import Rule
lazy from finitedecision.arithmetic.closed_forms import Exact, is_infinite


class SquaredLoss(RealActionLoss):
    """Squared error on finitely many parameters, with real actions."""

    category = "real actions, squared error"

    def compute_bayes_risk(self, likelihood: Matrix, rule: Rule, prior: NumberArray) -> Real:
        if not self.exact:
            return super().compute_bayes_risk(likelihood, rule, prior)
        # Summing over the parameters first gives one large fraction instead of one for each.
        outcomes, action_indices, probabilities = rule.list_entries(True)
        actions = convert_to_array(rule.actions, True)[action_indices]
        weights = prior * self.weights
        masses, moments = (
            likelihood.combine_rows(weights * g).get_row(0) for g in (1, self.targets)
        )
        terms = probabilities * actions * (actions * masses[outcomes] - 2 * moments[outcomes])
        risk: Real = sum_numbers(terms) + sum_numbers(weights * self.targets**2)
        return risk


class SquaredError(EstimationLoss):
    """ρ(e) = e²."""

    kind, factory_name = "squared", "squared_error"
    title = "squared error"
    real_action_class = SquaredLoss
    supports_continuous = supports_vector_target = True

    def compute_penalties(self, errors: Matrix) -> Matrix:
        return Matrix(errors.numerators * errors.numerators, errors.denominators**2)

    def find_bayes_action(self, marginal: Marginal) -> Real:
        return marginal.exact_mean

    def compute_expected_penalty(self, marginal: Marginal, action: Exact) -> Real:
        if is_infinite(variance := marginal.compute_variance()):
            return variance
        return (action - marginal.exact_mean) ** 2 + variance


@track_precision
def squared_error(
    target: ParameterFunction | None = None, weight: ParameterFunction | None = None
) -> SquaredError:
    """Define the loss w(θ)·(a − g(θ))².

    Parameters
    ----------
    target : callable, mapping, sequence or number, optional
        g(θ). The default is θ.
    weight : callable, mapping, sequence or number, optional
        w(θ), which must not be negative. The default is 1.

    Returns
    -------
    SquaredError
        The definition, to pass to `Problem`.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(2, [0, "1/2"]), fd.squared_error(lambda p: 2 * p))
    >>> fd.risk(problem, [0, 1, 2])
    Vector({0: 0, 1/2: 1/2})
    """
    return SquaredError(target=target, weight=weight)
