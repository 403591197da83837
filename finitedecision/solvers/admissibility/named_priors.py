"""The simplest witnesses of admissibility: a Beta, a Dirichlet or the uniform prior.

Each has full support, and a risk is continuous on each piece of the loss. So its Bayes rules are
admissible, unless two of them differ in risk only on a piece of lower dimension.
"""

from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.polynomials.rational import find_common_denominator
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss, PolynomialTableLoss
from finitedecision.problem.models.families.binomial import Binomial
from finitedecision.problem.models.families.multinomial import Multinomial
from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet
from finitedecision.problem.priors.measures import Measure
from finitedecision.problem.priors.reading import convert_to_measure, read_polytope_prior
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.polytope.decision import compute_mean_rows


def _find_conjugate_prior(model: Binomial | Multinomial, means: ObjectArray) -> Prior | None:
    """Return the prior whose posterior means of θ are `means`: (α + x)/(Σα + n)."""
    counts = np.array(model.outcomes, dtype=object).reshape(len(means), -1)
    if isinstance(model, Binomial):
        counts, means = np.hstack([counts, model.n - counts]), np.hstack([means, 1 - means])
    increase = means[counts[:, 0].argmax(), 0] - means[counts[:, 0].argmin(), 0]
    if increase <= 0:
        return None
    alphas = means * (model.n / increase) - counts
    if (alphas != alphas[0]).any() or alphas.min() <= 0 or means[0].sum() != 1:
        return None
    return (Beta if isinstance(model, Binomial) else Dirichlet).from_rationals(*alphas[0])


def _integrate_pieces(problem: PolynomialProblem, measure: Measure) -> ObjectArray | None:
    """Return, by outcome, the integral of each loss, or of w and each w·g, if all are rational."""
    loss, totals = problem.loss, np.zeros((1, 1), dtype=object)
    if isinstance(loss, PolynomialTableLoss):
        integrands = [(p.cell, p.numerators, p.denominator) for p in loss.pieces]
    else:
        assert isinstance(loss, PolynomialEstimationLoss)
        integrands = [
            (
                cell,
                *find_common_denominator(
                    [weight, *(weight * g for g in targets)], cell.interior_point
                ),
            )
            for cell, targets, weight in loss.pieces
        ]
    for cell, numerators, denominator in integrands:
        if not (denominator * problem.model.polynomial_likelihood.denominator).is_constant():
            return None
        columns = measure.integrate(cell, numerators, denominator)
        totals = totals + np.column_stack([convert_to_array(column, True) for column in columns])
    return totals * Fraction(1)


def _is_bayes(problem: PolynomialProblem, rule: Rule, integrals: ObjectArray) -> bool:
    """Test whether `rule` is Bayes, and is the only Bayes rule if a piece has no interior."""
    loss = problem.loss
    assert isinstance(loss, PolynomialTableLoss | PolynomialEstimationLoss)
    allows_ties = all(piece.cell.affine_dimension == piece.cell.dimension for piece in loss.pieces)
    if isinstance(loss, PolynomialTableLoss):
        is_optimal = integrals == integrals.min(axis=1, keepdims=True)
        outcomes, actions, _ = rule.list_entries(exact=False)
        return bool(
            is_optimal[outcomes, actions].all() and (allows_ties or is_optimal.sum() == len(rule))
        )
    has_mass = integrals[:, 0] > 0
    means = integrals[has_mass, 1:] / integrals[has_mass, :1]
    if loss.action_bounds:
        means = np.clip(means, *loss.action_bounds)
    return bool(
        (compute_mean_rows(rule)[has_mass] == means).all() and (allows_ties or has_mass.all())
    )


def find_named_prior(problem: PolynomialProblem, rule: Rule) -> Prior | None:
    """Return a Beta, a Dirichlet or the uniform prior that proves `rule` admissible, if found."""
    model, loss, space = problem.model, problem.loss, problem.parameters
    if not (problem.exact and (loss.actions or not (loss.slopes or rule.randomized))):
        return None
    if isinstance(model, Binomial | Multinomial) and loss.is_standard and not loss.actions:
        return _find_conjugate_prior(model, compute_mean_rows(rule))
    prior = read_polytope_prior("uniform", space, "the prior", False)
    measure = convert_to_measure(prior, space)
    integrals = _integrate_pieces(
        problem, Measure(measure.cell, measure.components, model.polynomial_likelihood)
    )
    return prior if integrals is not None and _is_bayes(problem, rule, integrals) else None
