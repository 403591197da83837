"""Admissibility under squared error, with real actions and a finite Θ.

The admissible rules are the stepwise Bayes rules (Brown, 1981). Each step applies Gordan's theorem
to the risk gradients: either a prior makes the rule Bayes, or a direction lowers every risk.
"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.approximation import find_simplest_fraction, round_to_integers
from finitedecision.arithmetic.denominators import clear_denominators
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import (
    convert_to_array,
    convert_to_exact_array,
    make_constant_array,
)
from finitedecision.arithmetic.scaling import scale_rows_to_unit
from finitedecision.arithmetic.types import NumberArray, ObjectArray
from finitedecision.optimize.linear_systems import find_null_vector
from finitedecision.optimize.options import get_solver_options
from finitedecision.optimize.program import DenseColumns
from finitedecision.optimize.stiemke import Witness, equilibrate_columns, solve_alternative
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.prior_classes import AllPriors
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import RealActionProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.dominating_rules import (
    MAX_IMPROVEMENT_CELLS,
    compute_mean_actions,
    simplify_dominating_rule,
)
from finitedecision.solvers.admissibility.finite_actions import make_prior
from finitedecision.solvers.admissibility.least_favourable import (
    approximate_least_favourable_prior,
    build_prior_chart,
)
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.dominance.finite import compare_finite_risks
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.finite import compute_risk_vector
from finitedecision.solvers.risk.posterior_means import compute_stepwise_means


def _compute_gradients(
    likelihood: Matrix, targets: ObjectArray, actions: ObjectArray, tolerance: float
) -> tuple[Matrix, ObjectArray]:
    """Return a column for increasing each action, one for decreasing it, and their step lengths.

    An entry is half the derivative of a risk, ±P_θ(x)·(δ(x) − g(θ)), plus the relative `tolerance`.
    """
    integer_targets, scale = clear_denominators(targets)
    numerators, denominators = np.array([a.as_integer_ratio() for a in actions], dtype=object).T
    target_terms, action_terms = np.outer(integer_targets, denominators), numerators * scale
    errors = np.hstack([action_terms - target_terms, target_terms - action_terms])
    if tolerance:
        errors = errors * round(2 / tolerance) + np.tile(abs(target_terms) + abs(action_terms), 2)
    gradients = Matrix(np.tile(likelihood.numerators, 2) * errors, likelihood.denominators)
    gradients, scales = equilibrate_columns(gradients, make_constant_array(len(targets), 1, True))
    return gradients, scales * np.concatenate([denominators, -denominators])


def _solve_gordan_alternative(gradients: Matrix) -> Witness:
    """Find weights π ≥ 0, not all zero, with π·`gradients` ≥ 0, or z ≥ 0 with `gradients`·z < 0."""
    row_count, column_count = gradients.shape
    # The prior of a Bayes rule is often the only solution of its first-order conditions.
    if row_count >= get_solver_options().null_space_min_parameters:
        null_vector = find_null_vector(gradients.numerators.T)
        if null_vector is not None and null_vector.min() >= 0:
            return Witness(null_vector * gradients.denominators)
    totals, row_mask = make_constant_array(row_count, 0, True), np.ones(row_count, dtype=bool)
    rounds = []
    while row_mask.any():
        witness = solve_alternative(DenseColumns(gradients.select_rows(row_mask)))
        if witness.weights is not None:
            totals[row_mask] = witness.weights
            return Witness(totals)
        columns = gradients.numerators[:, witness.columns]
        changes = multiply_matrices(columns, witness.coefficients[:, None])[:, 0]
        rounds.append((witness, changes, row_mask & (changes < 0)))
        row_mask = row_mask & (changes == 0)
    coefficients = make_constant_array(column_count, 0, True)
    max_coefficient = max(witness.coefficients.max() for witness, _, _ in rounds)
    for witness, changes, is_decreased in reversed(rounds):
        # Scale each round to exceed the increases from later rounds, and the rounding error.
        min_factor = 2 * (totals[is_decreased] // -changes[is_decreased]).max() + 2
        factor = max(min_factor, max_coefficient // witness.coefficients.max())
        coefficients[witness.columns] += factor * witness.coefficients
        totals += factor * changes
    return Witness(None, np.arange(column_count), coefficients)


def _compute_descent_step(
    likelihood: Matrix, targets: ObjectArray, actions: ObjectArray, direction: ObjectArray
) -> ObjectArray:
    """Return a step that lowers every risk, along the coarsest valid rounding of `direction`."""
    unit_direction = scale_rows_to_unit(direction[None])[0][0]
    for candidate in (*(round_to_integers(unit_direction, n) for n in (1, 2, 4, 8, 16)), direction):
        indices = np.flatnonzero(candidate)
        columns, nonzeros = likelihood.select_columns(indices), candidate[indices]
        gains = columns.multiply_vector(nonzeros) * targets
        gains = gains - columns.multiply_vector(nonzeros * actions[indices])
        if gains.min() > 0:
            length = (gains / columns.multiply_vector(nonzeros**2)).min()
            return candidate * find_simplest_fraction(length / 2, length * 3 / 2)
    raise AssertionError("the direction from Gordan's theorem must lower every risk")


def _find_stepwise_priors(
    problem: RealActionProblem, means: NumberArray
) -> tuple[Distribution, ...] | NumberArray:
    """Return the priors for which `means` is stepwise Bayes, or else dominating actions."""
    loss, likelihood = problem.loss, problem.model.matrix.convert_to_exact()
    targets, weights, actions = (
        convert_to_exact_array(values) * Fraction(1)
        for values in (loss.targets, loss.weights, means)
    )
    tolerance = 0 if problem.exact else problem.tolerance
    support = likelihood.support & weights.astype(bool)[:, None]
    is_pending, priors = support.any(axis=0), []
    while is_pending.any():
        rows = np.flatnonzero(support[:, is_pending].any(axis=1))
        columns = np.flatnonzero(is_pending)
        submatrix = likelihood.select_rows(rows).select_columns(columns)
        subproblem = submatrix, targets[rows], actions[columns]
        gradients, step_lengths = _compute_gradients(*subproblem, tolerance)
        witness = _solve_gordan_alternative(gradients)
        if witness.weights is None:
            direction = (witness.coefficients * step_lengths).reshape(2, -1).sum(axis=0)
            actions[columns] += _compute_descent_step(*subproblem, direction)
            return convert_to_array(actions, problem.exact)
        priors.append(make_prior(problem, witness.weights / weights[rows], rows))
        is_pending &= ~support[rows[witness.weights.astype(bool)]].any(axis=0)
    return tuple(priors) or (make_prior(problem, make_constant_array(len(targets), 1, True)),)


def _generate_candidates(
    problem: RealActionProblem, rule: Rule, witness: NumberArray
) -> Iterator[NumberArray]:
    """Yield `witness`, then the actions that nearly maximise the minimum gain over `rule`."""
    yield witness
    likelihood, loss, theta_count = problem.model.matrix, problem.loss, len(problem.parameters)
    if not problem.exact or likelihood.numerators.size * theta_count > MAX_IMPROVEMENT_CELLS:
        return
    risks = compute_risk_vector(problem, rule).array
    chart = build_prior_chart(AllPriors(theta_count))._replace(offsets=risks)
    prior = approximate_least_favourable_prior(likelihood, loss, chart, risks.max(), digits=8)
    yield compute_stepwise_means(likelihood, loss, prior)


@accepts(Model, SquaredLoss)
def solve_squared_admissibility(
    problem: RealActionProblem, raw_rule: RuleLike, among: RuleClass
) -> Admissibility:
    """Decide admissibility. A mixture is dominated by its mean, so `among` changes no verdict."""
    rule = problem.rule(raw_rule)
    problem = problem.match_mode(rule)
    exact, means = problem.exact, compute_mean_actions(rule, problem.exact)
    affects_risk = problem.model.matrix.support[problem.loss.weights.astype(bool)].any(axis=0)
    is_randomized = affects_risk[list(rule.mixtures)].any()
    witness = means if is_randomized else _find_stepwise_priors(problem, means)
    if isinstance(witness, tuple):
        # A posterior mean is an equation, which floats satisfy only within the tolerance.
        return Admissibility(problem, rule, among, None, witness, exact, not exact)
    candidates = _generate_candidates(problem, rule, witness)
    dominating_rule, is_verified = simplify_dominating_rule(problem, rule, means, candidates)
    is_robust = exact or (
        is_verified and compare_finite_risks(problem, dominating_rule, rule).better_at
    )
    return Admissibility(problem, rule, among, dominating_rule, None, exact, not is_robust)
