"""The public functions on Bayes risks, Bayes rules and their priors."""

from typing import overload

from finitedecision.arithmetic.types import Real
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import PriorLike
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.bayes.averages import (
    compute_finite_bayes_risk,
    compute_finite_posterior_risk,
)
from finitedecision.solvers.bayes.continuous import find_continuous_bayes_rules
from finitedecision.solvers.bayes.continuous_averages import (
    compute_continuous_bayes_risk,
    compute_continuous_posterior_risk,
)
from finitedecision.solvers.bayes.finite import find_finite_bayes_rules
from finitedecision.solvers.bayes.interval_priors import find_interval_supporting_priors
from finitedecision.solvers.bayes.linear_priors import find_linear_supporting_priors
from finitedecision.solvers.bayes.mean_path import build_mean_path
from finitedecision.solvers.bayes.path import BayesPath, build_bayes_path
from finitedecision.solvers.bayes.result import BayesRules, SupportingPriors
from finitedecision.solvers.bayes.supporting import find_finite_supporting_priors
from finitedecision.solvers.registry import Question
lazy from finitedecision.solvers.bayes.symbolic import compute_symbolic_bayes_risk
lazy from finitedecision.solvers.risk.symbolic import solve_with_symbols

_BAYES_RISK = Question("bayes_risk", compute_finite_bayes_risk, compute_continuous_bayes_risk)
_POSTERIOR_RISK = Question(
    "posterior_risk", compute_finite_posterior_risk, compute_continuous_posterior_risk
)
_BAYES_RULES: Question[BayesRules[Rule | LinearRule]] = Question(
    "bayes_rules", find_finite_bayes_rules, find_continuous_bayes_rules
)
_SUPPORTING_PRIORS: Question[SupportingPriors] = Question(
    "supporting_priors",
    find_finite_supporting_priors,
    find_linear_supporting_priors,
    find_interval_supporting_priors,
)
_BAYES_PATH = Question("bayes_path", build_bayes_path, build_mean_path)


def bayes_risk(problem: Problem, prior: PriorLike, rule: RuleLike) -> Real:
    """Compute R(π, δ), the risk of a rule averaged over a prior.

    Parameters
    ----------
    problem : Problem
        The model and the loss.
    prior : prior
        The proper prior π, in any form that `posterior` accepts.
    rule : Rule, sequence, mapping or callable
        The rule δ.

    Returns
    -------
    Fraction, float or ExactReal
        A float in float mode or if it is infinite, and an `ExactReal` if it is irrational.
        If `rule` has SymPy symbols or radicals, it is a SymPy expression.

    Raises
    ------
    InputError
        If `prior` or `rule` does not match `problem`.
    UnsupportedError
        If Θ is continuous and the loss cannot be integrated exactly under `prior`.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(1, [0, "1/2", 1]), fd.squared_error())
    >>> fd.bayes_risk(problem, "uniform", [0, 1])
    Fraction(1, 12)
    """
    return solve_with_symbols(_BAYES_RISK.solve, compute_symbolic_bayes_risk, problem, prior, rule)


def posterior_risk(problem: Problem, prior: PriorLike, x: object, action: object) -> Real:
    """Compute R(π, a | x), the loss of an action averaged over the posterior.

    Parameters
    ----------
    problem : Problem
        The model and the loss.
    prior : prior
        The prior π, in any form that `posterior` accepts.
    x : label
        The observed outcome.
    action : label or mapping
        An action, or probabilities by action.

    Returns
    -------
    Fraction, float or ExactReal
        A float in float mode or if it is infinite, and an `ExactReal` if it is irrational.

    Raises
    ------
    InputError
        If an argument does not match `problem`, or P_π(`x`) = 0.
    UnsupportedError
        If Θ is continuous and the loss cannot be integrated exactly under the posterior.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(1, [0, "1/2", 1]), fd.squared_error())
    >>> fd.posterior_risk(problem, "uniform", 1, "5/6")
    Fraction(1, 18)
    """
    return _POSTERIOR_RISK.solve(problem, prior, x, action)


@overload
def bayes_rules(problem: Problem[SampleMeanModel], prior: PriorLike) -> BayesRules[LinearRule]: ...  # type: ignore[overload-overlap]
@overload
def bayes_rules(problem: Problem, prior: PriorLike) -> BayesRules: ...
def bayes_rules(problem: Problem, prior: PriorLike) -> BayesRules[Rule | LinearRule]:
    """Find all the Bayes rules of a prior, without enumerating them.

    Parameters
    ----------
    problem : Problem
        The model and the loss.
    prior : prior
        The prior π, in any form that `posterior` accepts.

    Returns
    -------
    BayesRules
        The set of rules, stored as the optimal actions at each outcome. Under an open interval of
        actions it may be empty, and then `.exists` is false. For an improper prior,
        `.is_generalized` is true: they are generalised Bayes rules, without a Bayes risk.

    Raises
    ------
    InputError
        If `prior` does not match `problem`.
    UnsupportedError
        If Θ is continuous and the combination of family, loss and `prior` is not supported.

    Examples
    --------
    >>> import finitedecision as fd
    >>> points = fd.grid(0, 1, 5)
    >>> problem = fd.Problem(fd.binomial(4, points), fd.squared_error(), actions=points)
    >>> bayes = fd.bayes_rules(problem, {0: "1/2", 1: "1/2"})
    >>> bayes.count, bayes.unique_predictive, bayes.unique, [0, 1, 0, 0, 1] in bayes
    (125, True, False, True)
    """
    return _BAYES_RULES.solve(problem, prior)


@overload
def supporting_priors(
    problem: Problem[Model], rule: RuleLike
) -> SupportingPriors[Distribution]: ...
@overload
def supporting_priors(problem: Problem, rule: RuleLike) -> SupportingPriors: ...
def supporting_priors(problem: Problem, rule: RuleLike) -> SupportingPriors:
    """Find the priors for which a rule is Bayes.

    Parameters
    ----------
    problem : Problem
        A problem on a finite Θ or a bounded interval, or a normal or Poisson mean under squared
        error.
    rule : Rule, LinearRule, sequence, mapping or callable
        The rule.

    Returns
    -------
    SupportingPriors
        The set of priors, which is falsy if it is empty. On a finite Θ it is a polytope.

    Raises
    ------
    InputError
        If `rule` does not match `problem`.
    UnsupportedError
        For exact KL loss, and for any other problem with a continuous Θ. On an interval, an
        attribute that is not decided raises it too.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
    >>> region = fd.supporting_priors(problem, [0, 1])
    >>> "uniform" in region, region.vertices
    (True, (Distribution({0: 1/5, 1: 4/5}), Distribution({0: 4/5, 1: 1/5})))
    """
    return _SUPPORTING_PRIORS.solve(problem, rule)


def bayes_path(problem: Problem, start: PriorLike, end: PriorLike) -> BayesPath:
    """Find the Bayes rules of the priors (1 − t)·`start` + t·`end`, for t from 0 to 1.

    Parameters
    ----------
    problem : Problem
        A problem with a finite Θ, or a polynomial model under squared error with real actions.
    start, end : prior
        The priors at t = 0 and t = 1.

    Returns
    -------
    BayesPath
        The `breakpoints` in (0, 1) at which the rules change, and the `segments` between them.
        Under squared error with real actions, the rule `.at(t)` is continuous, with no breakpoint.

    Raises
    ------
    InputError
        If `start` or `end` does not match `problem`.
    UnsupportedError
        For exact KL loss, for an interval of actions, and for any other continuous problem.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
    >>> fd.bayes_path(problem, [1, 0], [0, 1]).breakpoints
    (Fraction(1, 5), Fraction(4, 5))
    """
    return _BAYES_PATH.solve(problem, start, end)
