"""Bayes risks and posterior risks on a continuous Θ."""

from fractions import Fraction
from typing import cast

from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.types import Number, Real
from finitedecision.containers.labels import Labels
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.polynomial import PolynomialFunctionLoss
from finitedecision.problem.losses.squared import SquaredError
from finitedecision.problem.models.conjugate import FiniteConjugateModel, SampleMeanModel
from finitedecision.problem.models.continuous import ContinuousModel
from finitedecision.problem.priors.densities import ContinuousPrior, Density
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior, PriorLike
from finitedecision.problem.problem import ContinuousProblem, PolynomialProblem, is_polynomial
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.bayes.averages import (
    compute_finite_bayes_risk,
    compute_finite_posterior_risk,
    read_action,
)
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.linear import SampleMeanProblem
lazy from finitedecision.arithmetic.closed_forms import (
    Exact,
    convert_to_exact,
    is_infinite,
    is_zero,
    sum_exact,
)
lazy from finitedecision.problem.losses.zero_one import ZeroOneLoss
lazy from finitedecision.problem.priors.conjugate_priors import ONE
lazy from finitedecision.problem.rules.posterior import PosteriorRule
lazy from finitedecision.solvers.bayes.conjugate_actions import (
    compute_action_risk,
    has_conjugate_formula,
)
lazy from finitedecision.solvers.bayes.joint_risks import (
    integrate_rule_loss,
    read_estimate,
    sum_risks,
)
lazy from finitedecision.solvers.bayes.restriction import restrict_to_prior
lazy from finitedecision.solvers.bayes.sample_means import SampleMeanRule, compute_sample_mean_risk
lazy from finitedecision.solvers.posterior.continuous import (
    compute_posterior,
    compute_posterior_measure,
)
lazy from finitedecision.solvers.posterior.joint import build_joint_measure
lazy from finitedecision.solvers.risk.continuous import compute_risk_function


def _needs_measure(problem: ContinuousProblem, prior: Prior, rule: Rule) -> bool:
    """Return whether a polynomial problem has neither a conjugate formula nor a finite table."""
    if isinstance(prior, Distribution):
        is_irrational = any(isinstance(action, ExactReal) for action in rule.actions)
        is_function = isinstance(problem.loss, PolynomialFunctionLoss) and not problem.loss.refusal
        return is_irrational or is_function or restrict_to_prior(problem, prior) is None
    return not has_conjugate_formula(problem, prior)


def _compute_expected_loss(
    problem: ContinuousProblem, prior: ContinuousPrior, rule: Rule, outcome_index: int
) -> Real:
    """Compute the mean under a conjugate `prior` of the loss of `rule` at one outcome."""
    loss, mixture = problem.loss, rule.get_mixture(outcome_index).items()
    entries = [(read_estimate(rule.actions[a]), Fraction(p)) for a, p in mixture]
    if has_conjugate_formula(problem, prior):
        return sum_risks(compute_action_risk(problem, prior, a) * p for a, p in entries)
    if isinstance(loss.definition, ZeroOneLoss):
        return ONE  # Under a density, each action equals θ with probability 0.
    if loss.slopes or not isinstance(prior, Density):
        raise UnsupportedError(
            f"under the prior {prior.inline()}, {loss.title} is not supported with this target or "
            "weight: omit them, or give the prior as a mapping of finitely many points"
        )
    m0, m1, m2 = (prior.compute_expectation(loss.weight * loss.target**k) for k in range(3))
    return sum_exact([m2, *(cast(Exact, a * (a * m0 - 2 * m1) * p) for (a,), p in entries)])


def _compute_point_loss(problem: ContinuousProblem, theta: Fraction, action: Exact) -> Real:
    """Compute L(`theta`, `action`) in a model whose outcome is the sample mean."""
    loss = problem.loss
    if isinstance(loss.definition, ZeroOneLoss):
        return Fraction(action != theta)
    error, slopes = action - loss.target.evaluate_rational(theta), loss.slopes
    penalty = error * (slopes[1] if error > 0 else -slopes[0]) if slopes else error**2
    return penalty * loss.weight.evaluate_rational(theta)


def _compute_linear_bayes_risk(problem: ContinuousProblem, prior: Prior, rule: RuleLike) -> Exact:
    if isinstance(prior, Density) and isinstance(problem.loss.definition, ZeroOneLoss):
        return ONE
    polynomial = compute_risk_function(problem, problem.rule(rule)).pieces[0].polynomial
    if isinstance(prior, Density):
        return prior.compute_expectation(polynomial)
    masses = cast("list[tuple[Number, Number]]", cast(Distribution, prior).items())
    return sum_exact(Fraction(p) * polynomial.evaluate_rational(Fraction(t)) for t, p in masses)


def _compute_sample_mean_bayes_risk(
    problem: SampleMeanProblem, prior: Prior, raw_rule: object
) -> Real:
    has_formula = has_conjugate_formula(problem, prior)
    rule: SampleMeanRule
    if has_formula and isinstance(raw_rule, PosteriorRule):
        rule = raw_rule
    else:
        rule = problem.rule(cast(RuleLike, raw_rule))
    is_quadratic = isinstance(problem.loss.definition, SquaredError) and isinstance(
        rule, LinearRule
    )
    if has_formula and not is_quadratic:
        risk = compute_sample_mean_risk(problem, cast(Density, prior), rule)
    else:
        risk = _compute_linear_bayes_risk(problem, prior, rule)
    return round_to_mode(risk, problem.exact and prior.exact and rule.exact)


@accepts(ContinuousModel)
def compute_continuous_bayes_risk(
    problem: ContinuousProblem, raw_prior: PriorLike, raw_rule: RuleLike
) -> Real:
    """Compute the Bayes risk R(π, δ) of a prior and a rule."""
    model = problem.model
    prior = model.read_prior(raw_prior)
    if isinstance(model, SampleMeanModel):
        return _compute_sample_mean_bayes_risk(cast(SampleMeanProblem, problem), prior, raw_rule)
    rule = problem.rule(raw_rule)
    exact = problem.exact and prior.exact and rule.exact
    if is_polynomial(problem) and _needs_measure(problem, prior, rule):
        joint = build_joint_measure(problem.model, prior)
        return round_to_mode(integrate_rule_loss(joint, problem.loss, rule), exact)
    if restriction := restrict_to_prior(problem, prior):
        return compute_finite_bayes_risk(*restriction, rule)
    assert isinstance(model, FiniteConjugateModel)
    masses = enumerate(model.compute_predictive_masses(prior))
    terms = (
        (
            _compute_expected_loss(problem, model.update_prior(prior, model.outcomes[x]), rule, x),
            mass,
        )
        for x, mass in masses
        if not is_zero(mass)
    )
    risks = (risk if is_infinite(risk) else risk * mass for risk, mass in terms)
    return round_to_mode(sum_risks(risks), exact)


def _integrate_posterior_risk(
    problem: PolynomialProblem, prior: Prior, x: object, rule: Rule
) -> Real:
    """Divide the joint integral at `x` by P_π(`x`).

    A point mass at a pole of the loss contributes its limit, as in the Bayes risk, even if it
    cannot produce `x`. The normalised posterior would omit that point.
    """
    compute_posterior_measure(problem.model, prior, x)  # Raise an error if there is no posterior.
    joint = build_joint_measure(problem.model, prior).select_outcome(problem.outcomes.get_index(x))
    return integrate_rule_loss(joint.scale(cast(Exact, 1 / joint.masses[0])), problem.loss, rule)


@accepts(ContinuousModel)
def compute_continuous_posterior_risk(
    problem: ContinuousProblem, raw_prior: PriorLike, x: object, action: object
) -> Real:
    """Compute R(π, `action` | `x`), where `action` may be a mixture."""
    model, prior = problem.model, problem.model.read_generalized_prior(raw_prior)
    rule = read_action(problem, action, Labels([0], "outcome"))
    exact = problem.exact and prior.exact and rule.exact
    if is_polynomial(problem) and _needs_measure(problem, prior, rule):
        return round_to_mode(_integrate_posterior_risk(problem, prior, x, rule), exact)
    if not isinstance(model, SampleMeanModel) and (
        restriction := restrict_to_prior(problem, prior)
    ):
        return compute_finite_posterior_risk(*restriction, x, action)
    posterior = compute_posterior(model, prior, x)
    if isinstance(posterior, Distribution):
        risk = sum_risks(
            _compute_point_loss(problem, Fraction(theta), convert_to_exact(rule.actions[a]))
            * Fraction(probability)
            * convert_to_exact(mass)
            for theta, mass in posterior.items()
            for a, probability in rule.get_mixture(0).items()
        )
    else:
        risk = _compute_expected_loss(problem, cast(ContinuousPrior, posterior), rule, 0)
    return round_to_mode(risk, exact and posterior.exact)
