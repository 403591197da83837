"""The value of information: the decrease in Bayes risk from observing the data, or θ."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import cast

import numpy as np

from finitedecision.arithmetic.closed_forms import Exact
from finitedecision.arithmetic.denominators import sum_numbers
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import (
    compare_numbers,
    convert_to_array,
    convert_to_float,
    divide_arrays,
    round_to_mode,
)
from finitedecision.arithmetic.types import Real
from finitedecision.problem.binary import convert_to_exact_probabilities, convert_to_exact_problem
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.continuous import ContinuousModel
from finitedecision.problem.models.families.no_data import no_data
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.reading import convert_to_measure
from finitedecision.problem.priors.types import Prior, PriorLike
from finitedecision.problem.problem import ContinuousProblem, FiniteProblem, Problem, is_polynomial
from finitedecision.solvers.bayes.conjugate_actions import (
    compute_action_risk,
    find_bayes_action,
    has_conjugate_formula,
)
from finitedecision.solvers.bayes.continuous import find_continuous_bayes_rules
from finitedecision.solvers.bayes.finite import find_finite_bayes_rules
from finitedecision.solvers.bayes.joint_risks import build_joint_risks, sum_risks
from finitedecision.solvers.bayes.restriction import restrict_to_prior
from finitedecision.solvers.experiments.result import ValueOfInformation
from finitedecision.solvers.registry import accepts

_CANCELLATION_FACTOR = 1e5
"""A float gain below this many tolerances of the losses is recomputed on the binary values."""


def _subtract_risks(prior_risk: Real, risk: Real) -> Real | None:
    """Return `prior_risk` − `risk`, or None if both are infinite."""
    if prior_risk == math.inf:
        return None if risk == math.inf else math.inf
    return prior_risk - risk


def _compute_bayes_risk(model: Model, problem: FiniteProblem, prior: Distribution) -> Real:
    """Return the minimum Bayes risk of `problem` when the data come from `model`."""
    return find_finite_bayes_rules(Problem.from_parts(model, problem.loss), prior).risk


def _compute_perfect_risk(problem: FiniteProblem, prior: Distribution) -> Real:
    """Return the minimum Bayes risk of `problem` when θ is observed."""
    loss = problem.loss
    if problem.actions is None and not loss.action_bounds:
        return round_to_mode(Fraction(0), problem.exact)
    if not isinstance(loss, TableLoss):
        identity = Matrix(np.eye(len(prior), dtype=int).astype(object))
        model = Model.from_matrix(identity, prior.labels, prior.labels)
        return _compute_bayes_risk(model, problem, prior)
    support_mask = prior.array.astype(bool)
    losses, is_infinite = loss.matrix.select_rows(support_mask), loss.infinity_mask[support_mask]
    if is_infinite.all(axis=1).any():
        return math.inf
    minima = np.where(is_infinite, losses.numerators.max(), losses.numerators).min(axis=1)
    weights = convert_to_array(prior.array[support_mask], problem.exact)
    return sum_numbers(weights * divide_arrays(minima, losses.denominators))


def _compare_bayes_risks(problem: FiniteProblem, prior: Distribution) -> ValueOfInformation:
    """Compute the three Bayes risks and their differences, in the mode of `problem`."""
    prior_risk = _compute_bayes_risk(no_data(problem.parameters), problem, prior)
    bayes_risk = _compute_bayes_risk(problem.model, problem, prior)
    risks = bayes_risk, _compute_perfect_risk(problem, prior)
    gains = _subtract_risks(prior_risk, risks[0]), _subtract_risks(prior_risk, risks[1])
    return ValueOfInformation(problem, prior, prior_risk, *risks, problem.exact, gains)


@accepts(Model)
def compute_finite_information_value(
    problem: FiniteProblem, prior: PriorLike
) -> ValueOfInformation:
    """Compute the value of information under `prior`, for a finite parameter space."""
    prior = problem.model.read_prior(prior)
    problem = problem.match_mode(prior)
    result = _compare_bayes_risks(problem, prior)
    if problem.exact or result.prior_risk == math.inf:
        return result
    scale = abs(float(result.prior_risk))
    if isinstance(problem.loss, TableLoss):  # Losses of both signs can cancel within a risk.
        scale = max(scale, -problem.loss.matrix.floats.min())
    margin = problem.tolerance * scale
    if result.sample > _CANCELLATION_FACTOR * margin:
        return result
    exact_prior = Distribution.from_array(prior.labels, convert_to_exact_probabilities(prior.array))
    value = _compare_bayes_risks(convert_to_exact_problem(problem), exact_prior)
    risks = (
        convert_to_float(value.prior_risk),
        convert_to_float(value.bayes_risk),
        convert_to_float(value.perfect_risk),
    )
    gains = convert_to_float(value.sample), convert_to_float(value.perfect)
    has_tie = any(0 < gain <= margin for gain in gains)
    return ValueOfInformation(problem, prior, *risks, False, gains, has_tie)


def _compute_conjugate_risks(problem: ContinuousProblem, prior: Prior) -> tuple[Real, Real]:
    """Return the least risk under a conjugate `prior` without data, and knowing θ."""
    assert isinstance(prior, ContinuousPrior)  # `bayes_rules` has refused any other prior.
    action = cast("tuple[Exact, ...]", find_bayes_action(problem, prior))
    return compute_action_risk(problem, prior, action), Fraction(0)


@accepts(ContinuousModel)
def compute_continuous_value(
    problem: ContinuousProblem, raw_prior: PriorLike
) -> ValueOfInformation:
    """Compute the value of information under a prior, for a continuous parameter space."""
    prior = problem.model.read_prior(raw_prior)
    if restriction := restrict_to_prior(problem, prior):
        return replace(compute_finite_information_value(*restriction), problem=problem, prior=prior)
    solution = find_continuous_bayes_rules(problem, prior)
    if is_polynomial(problem) and not has_conjugate_formula(problem, prior):
        risks = build_joint_risks(convert_to_measure(prior, problem.parameters), problem.loss)
        prior_risk, perfect_risk = sum_risks(risks.minima), risks.compute_perfect_risk()
    else:
        prior_risk, perfect_risk = _compute_conjugate_risks(problem, prior)
    exact, tolerance = solution.exact, solution.problem.tolerance
    prior_risk, perfect_risk = round_to_mode(prior_risk, exact), round_to_mode(perfect_risk, exact)
    ties = [
        not exact and risk != math.inf and not compare_numbers(prior_risk, risk, tolerance)
        for risk in (solution.risk, perfect_risk)
    ]
    gains = (
        0.0 if ties[0] else _subtract_risks(prior_risk, solution.risk),
        0.0 if ties[1] else _subtract_risks(prior_risk, perfect_risk),
    )
    return ValueOfInformation(
        problem, prior, prior_risk, solution.risk, perfect_risk, exact, gains, any(ties)
    )
