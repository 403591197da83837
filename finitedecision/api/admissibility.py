"""The public functions on admissibility."""

from collections.abc import Iterator
from typing import overload

from finitedecision.problem.losses.base import Loss
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.enumeration import (
    enumerate_admissible_rules,
    enumerate_all_rules,
    make_risk_set,
)
from finitedecision.solvers.admissibility.finite_actions import (
    improve_rule,
    solve_table_admissibility,
)
from finitedecision.solvers.admissibility.interval_actions import solve_interval_admissibility
from finitedecision.solvers.admissibility.karlin import solve_linear_admissibility
from finitedecision.solvers.admissibility.piecewise_linear import (
    solve_piecewise_linear_admissibility,
)
from finitedecision.solvers.admissibility.polynomial import (
    improve_polynomial_rule,
    solve_polynomial_admissibility,
)
from finitedecision.solvers.admissibility.result import Admissibility, RiskSet
from finitedecision.solvers.admissibility.rule_class import RuleClass, read_rule_class
from finitedecision.solvers.admissibility.squared_error import solve_squared_admissibility
from finitedecision.solvers.bayes.irrational_rules import solve_estimator_admissibility
from finitedecision.solvers.registry import Question

_ADMISSIBILITY: Question[Admissibility[Rule | LinearRule]] = Question(
    "admissibility",
    solve_table_admissibility,
    solve_squared_admissibility,
    solve_piecewise_linear_admissibility,
    solve_interval_admissibility,
    solve_estimator_admissibility,
    solve_polynomial_admissibility,
    solve_linear_admissibility,
)
_IMPROVE = Question("improve", improve_rule, improve_polynomial_rule)
_ALL_RULES = Question("all_rules", enumerate_all_rules)
_ADMISSIBLE_RULES = Question("admissible_rules", enumerate_admissible_rules)
_RISK_SET = Question("risk_set", make_risk_set)


@overload
def admissibility(
    problem: Problem[Model, Loss], rule: RuleLike, *, among: RuleClass = ...
) -> Admissibility[Rule, Distribution]: ...


@overload
def admissibility(  # type: ignore[overload-overlap]
    problem: Problem[SampleMeanModel, Loss], rule: RuleLike, *, among: RuleClass = ...
) -> Admissibility[LinearRule]: ...


@overload
def admissibility(problem: Problem, rule: RuleLike, *, among: RuleClass = ...) -> Admissibility: ...


def admissibility(
    problem: Problem, rule: RuleLike, *, among: RuleClass = "all"
) -> Admissibility[Rule | LinearRule]:
    """Decide whether `rule` is admissible, that is, whether no rule dominates it.

    Parameters
    ----------
    problem : Problem
        A problem with a finite Θ or a likelihood that is polynomial in θ, or a normal or Poisson
        mean under squared error.
    rule : sequence, mapping, callable or Rule
        The rule to test. For a normal or Poisson mean it must be linear.
    among : {"all", "nonrandomized"}, default "all"
        The class of the competing rules.

    Returns
    -------
    Admissibility
        Truthy if `rule` is admissible, with the witness `priors`. Otherwise `dominated_by` is a
        dominating rule.

    Raises
    ------
    InputError
        If `rule` does not match `problem`, or `among` is invalid.
    UnsupportedError
        If no solver accepts the model and the loss, or neither witness is found on a continuous Θ.
    LimitError
        If the problem exceeds a size limit.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.no_data(2), [[0, 6, 4], [6, 0, 4]])
    >>> fd.admissibility(problem, [2]).dominated_by.randomized
    True
    >>> bool(fd.admissibility(problem, [2], among="nonrandomized"))
    True
    """
    return _ADMISSIBILITY.solve(problem, rule, read_rule_class(among))


def improve(problem: Problem, rule: RuleLike) -> Rule:
    """Return an admissible rule whose risk is at most that of `rule` at every θ.

    Parameters
    ----------
    problem : Problem
        A problem with finitely many parameters and actions, or with a likelihood that is
        polynomial in θ.
    rule : sequence, mapping, callable or Rule
        The rule to improve.

    Returns
    -------
    Rule
        `rule` itself if it is admissible. Otherwise a dominating rule, which may be randomised.

    Raises
    ------
    InputError
        If `rule` does not match `problem`.
    UnsupportedError
        If no solver accepts the model and the loss, or no dominating rule is proved admissible.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.improve(fd.Problem(fd.no_data(2), [[3, 2, 1], [3, 2, 1]]), [0])
    Rule(2)
    """
    return _IMPROVE.solve(problem, rule)


def all_rules(problem: Problem) -> Iterator[Rule]:
    """Generate every non-randomised rule.

    Parameters
    ----------
    problem : Problem
        A problem with finitely many outcomes and actions.

    Returns
    -------
    iterator of Rule
        The rules, computed lazily, in lexicographic order.

    Raises
    ------
    UnsupportedError
        If the set of outcomes or of actions is infinite.

    Examples
    --------
    >>> import finitedecision as fd
    >>> list(fd.all_rules(fd.Problem(fd.binomial(1, [0, 1]), fd.zero_one())))
    [Rule(0, 0), Rule(0, 1), Rule(1, 0), Rule(1, 1)]
    """
    return _ALL_RULES.solve(problem)


def admissible_rules(problem: Problem, *, among: RuleClass = "all") -> Iterator[Rule]:
    """Generate the non-randomised rules that no rule of the class `among` dominates.

    Parameters
    ----------
    problem : Problem
        A problem with finitely many parameters and actions.
    among : {"all", "nonrandomized"}, default "all"
        The class of the competing rules.

    Returns
    -------
    iterator of Rule
        The rules, computed lazily, in no specified order.

    Raises
    ------
    InputError
        If `among` is invalid.
    UnsupportedError
        If the loss is not a table.
    LimitError
        During iteration, if the problem exceeds a size limit.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
    >>> sorted(map(tuple, fd.admissible_rules(problem)))
    [(0, 0), (0, 1), (1, 1)]
    """
    return _ADMISSIBLE_RULES.solve(problem, read_rule_class(among))


def risk_set(problem: Problem) -> RiskSet:
    """Return the polytope of the risk vectors of all rules.

    Parameters
    ----------
    problem : Problem
        A problem with finitely many parameters and actions, and finite losses.

    Returns
    -------
    RiskSet
        The polytope. Its `vertices` and `admissible_vertices` are computed on first access, and
        each has a `risk` and a `rule`.

    Raises
    ------
    UnsupportedError
        If the loss is not a table, or has an infinite entry.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
    >>> [vertex.rule for vertex in fd.risk_set(problem).admissible_vertices]
    [Rule(0, 0), Rule(0, 1), Rule(1, 1)]
    """
    return _RISK_SET.solve(problem)
