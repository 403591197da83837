"""The public functions on risk, bias and variance."""

from typing import overload

from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.vectors import Vector
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.families.binomial import Binomial, RestrictedBinomial
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.registry import Question
from finitedecision.solvers.risk import continuous, finite, polynomial, symbolic
from finitedecision.solvers.risk.result import RiskFunction

type _Function = Vector | PiecewisePolynomial | RiskFunction
type _ScalarModel = Binomial | RestrictedBinomial | SampleMeanModel

_RISK: Question[_Function] = Question(
    "risk",
    finite.compute_finite_risk,
    polynomial.compute_polynomial_risk,
    continuous.compute_continuous_risk,
)
_BIAS: Question[_Function] = Question(
    "bias",
    finite.compute_finite_bias,
    polynomial.compute_polynomial_bias,
    continuous.compute_continuous_bias,
)
_VARIANCE: Question[_Function] = Question(
    "variance",
    finite.compute_finite_variance,
    polynomial.compute_polynomial_variance,
    continuous.compute_continuous_variance,
)


@overload
def risk(problem: Problem[Model], rule: RuleLike) -> Vector: ...
@overload
def risk(problem: Problem[_ScalarModel], rule: RuleLike) -> PiecewisePolynomial: ...
@overload
def risk(problem: Problem, rule: RuleLike) -> Vector | PiecewisePolynomial | RiskFunction: ...
def risk(problem: Problem, rule: RuleLike) -> Vector | PiecewisePolynomial | RiskFunction:
    """Compute the risk R(θ, δ) of a rule.

    Parameters
    ----------
    problem : Problem
        The model and the loss.
    rule : Rule, sequence, mapping or callable
        The action, or the mixture of actions, at each outcome.

    Returns
    -------
    Vector, PiecewisePolynomial or RiskFunction
        The risk by parameter on a finite Θ, or as a function of θ on a continuous Θ.
        That is a `PiecewisePolynomial` unless θ or the value is a tuple.
        If `rule` has SymPy symbols or radicals, it is a SymPy expression in `theta`.

    Raises
    ------
    InputError
        If `rule` does not match `problem`.
    UnsupportedError
        If Θ is continuous and the risk is not a piecewise rational function of θ.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.risk(fd.Problem(fd.binomial(1, [0, "1/2", 1]), fd.squared_error()), [0, 1])
    Vector({0: 0, 1/2: 1/4, 1: 0})
    """
    return symbolic.solve_with_symbols(_RISK.solve, symbolic.compute_symbolic_risk, problem, rule)


@overload
def bias(problem: Problem[Model], rule: RuleLike) -> Vector: ...
@overload
def bias(problem: Problem[_ScalarModel], rule: RuleLike) -> PiecewisePolynomial: ...
@overload
def bias(problem: Problem, rule: RuleLike) -> Vector | PiecewisePolynomial | RiskFunction: ...
def bias(problem: Problem, rule: RuleLike) -> Vector | PiecewisePolynomial | RiskFunction:
    """Compute the bias E_θ[δ] − g(θ) of a rule, for the target g of the loss.

    Parameters
    ----------
    problem : Problem
        The model and the loss.
    rule : Rule, sequence, mapping or callable
        The action, or the mixture of actions, at each outcome.

    Returns
    -------
    Vector, PiecewisePolynomial or RiskFunction
        The bias by parameter on a finite Θ, or as a function of θ on a continuous Θ.
        That is a `PiecewisePolynomial` unless θ or the value is a tuple.
        If `rule` has SymPy symbols or radicals, it is a SymPy expression in `theta`.

    Raises
    ------
    InputError
        If `rule` does not match `problem`, or takes an action that is not a number.
    UnsupportedError
        If Θ is continuous and the bias is not a piecewise rational function of θ.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.bias(fd.Problem(fd.binomial(1, [0, "1/2", 1]), fd.squared_error()), ["1/4", "3/4"])
    Vector({0: 1/4, 1/2: 0, 1: -1/4})
    """
    return symbolic.solve_with_symbols(_BIAS.solve, symbolic.compute_symbolic_bias, problem, rule)


@overload
def variance(problem: Problem[Model], rule: RuleLike) -> Vector: ...
@overload
def variance(problem: Problem[_ScalarModel], rule: RuleLike) -> PiecewisePolynomial: ...
@overload
def variance(problem: Problem, rule: RuleLike) -> Vector | PiecewisePolynomial | RiskFunction: ...
def variance(problem: Problem, rule: RuleLike) -> Vector | PiecewisePolynomial | RiskFunction:
    """Compute the variance of the estimate of a rule.

    Parameters
    ----------
    problem : Problem
        The model and the loss.
    rule : Rule, sequence, mapping or callable
        The action, or the mixture of actions, at each outcome.

    Returns
    -------
    Vector, PiecewisePolynomial or RiskFunction
        The variance by parameter on a finite Θ, or as a function of θ on a continuous Θ.
        That is a `PiecewisePolynomial` unless θ or the value is a tuple.
        If `rule` has SymPy symbols or radicals, it is a SymPy expression in `theta`.

    Raises
    ------
    InputError
        If `rule` does not match `problem`, or takes an action that is not a number.
    UnsupportedError
        If Θ is continuous and the variance is not a piecewise rational function of θ.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.variance(fd.Problem(fd.binomial(1, [0, "1/2", 1]), fd.squared_error()), [0, 1])
    Vector({0: 0, 1/2: 1/4, 1: 0})
    """
    return symbolic.solve_with_symbols(
        _VARIANCE.solve, symbolic.compute_symbolic_variance, problem, rule
    )
