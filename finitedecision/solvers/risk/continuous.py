"""Risk, bias and variance of a linear rule on an unbounded Θ, as polynomials in θ."""

from typing import cast

from finitedecision.arithmetic.polynomials import THETA, Polynomial
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Region
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.squared import SquaredError
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.continuous import ContinuousModel
from finitedecision.problem.problem import ContinuousProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.wording import qualify_name


def _compute_mean_and_variance(
    model: ContinuousModel, rule: Rule | LinearRule
) -> tuple[Polynomial, Polynomial]:
    """Compute the mean and the variance of the estimate of `rule`."""
    if not (isinstance(model, SampleMeanModel) and isinstance(rule, LinearRule)):
        raise UnsupportedError(
            f"on Θ = {model.parameters}, functions of θ such as the risk are not supported: "
            f"{model.finite_remedy}"
        )
    return rule.line(THETA), rule.line.derivative() ** 2 * model.draw_variance / model.n


def _make_function(
    problem: ContinuousProblem, rule: Rule | LinearRule, polynomial: Polynomial, name: str
) -> PiecewisePolynomial:
    domain, exact = cast("Region", problem.parameters), problem.exact and rule.exact
    return PiecewisePolynomial.from_polynomial(domain, polynomial, exact, name)


def compute_risk_function(
    problem: ContinuousProblem, rule: Rule | LinearRule, name: str = "R(θ, δ)"
) -> PiecewisePolynomial:
    """Compute the risk of a parsed linear `rule`, as a function called `name`."""
    model, loss = problem.model, problem.loss
    mean, variance = _compute_mean_and_variance(model, rule)
    assert isinstance(model, SampleMeanModel)
    if not isinstance(loss.definition, SquaredError):
        raise UnsupportedError(
            f"the risk under {loss.title} is not supported in {model.name}(): use squared_error()"
        )
    risk = loss.weight * (variance + (mean - loss.target) ** 2)
    return _make_function(problem, rule, risk, qualify_name(model, name))


@accepts(ContinuousModel)
def compute_continuous_risk(problem: ContinuousProblem, rule: RuleLike) -> PiecewisePolynomial:
    """Compute R(θ, `rule`)."""
    return compute_risk_function(problem, problem.rule(rule))


@accepts(ContinuousModel)
def compute_continuous_bias(problem: ContinuousProblem, rule: RuleLike) -> PiecewisePolynomial:
    """Compute E_θ[δ] − g(θ) for δ = `rule`."""
    rule = problem.rule(rule)
    mean, _ = _compute_mean_and_variance(problem.model, rule)
    return _make_function(problem, rule, mean - problem.loss.target, "The bias")


@accepts(ContinuousModel)
def compute_continuous_variance(problem: ContinuousProblem, rule: RuleLike) -> PiecewisePolynomial:
    """Compute E_θ[δ²] − E_θ[δ]² for δ = `rule`."""
    rule = problem.rule(rule)
    _, variance = _compute_mean_and_variance(problem.model, rule)
    return _make_function(problem, rule, variance, qualify_name(problem.model, "The variance"))
