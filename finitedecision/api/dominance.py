"""The public functions on dominance."""

from collections.abc import Iterable
from typing import overload

lazy import networkx as nx

from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.types import Label
from finitedecision.containers.labels import Labels
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Region
from finitedecision.containers.vectors import Vector
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.models.families.binomial import Binomial, RestrictedBinomial
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.dominance.continuous import compare_continuous_risks
from finitedecision.solvers.dominance.finite import compare_finite_risks
from finitedecision.solvers.dominance.polynomial import compare_polynomial_risks
from finitedecision.solvers.dominance.result import Comparison, Dominance, Risk, RiskTable
from finitedecision.solvers.dominance.risk_table import (
    build_dominance_graph,
    build_polynomial_graph,
    build_risk_table,
)
from finitedecision.solvers.registry import Question

type _ScalarModel = Binomial | RestrictedBinomial | SampleMeanModel

_COMPARE: Question[Comparison] = Question(
    "compare", compare_finite_risks, compare_polynomial_risks, compare_continuous_risks
)
_DOMINANCE_GRAPH = Question("dominance_graph", build_dominance_graph, build_polynomial_graph)
_RISK_TABLE = Question("risk_table", build_risk_table)


@overload
def compare(problem: Problem[Model], a: RuleLike, b: RuleLike) -> Comparison[Vector, Labels]: ...
@overload
def compare(
    problem: Problem[_ScalarModel], a: RuleLike, b: RuleLike
) -> Comparison[PiecewisePolynomial, Region]: ...
@overload
def compare(problem: Problem, a: RuleLike, b: RuleLike) -> Comparison: ...
def compare(problem: Problem, a: RuleLike, b: RuleLike) -> Comparison:
    """Compare the risks of two rules at every θ.

    Parameters
    ----------
    problem : Problem
        The model and the loss.
    a, b : Rule, sequence, mapping or callable
        The rules.

    Returns
    -------
    Comparison
        The `relation` of `a` to `b`, the parameters `better_at` and `worse_at`, and the `risks`.
        On a box or a simplex, those two are tuples of witness points.

    Raises
    ------
    InputError
        If `a` or `b` does not match `problem`.
    UnsupportedError
        If the risks are not piecewise rational in θ, or the sign test reaches its work limit.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(1, [0, "1/2", 1]), fd.squared_error())
    >>> result = fd.compare(problem, [0, 1], ["1/2", "1/2"])
    >>> result.relation, result.better_at, result.worse_at
    ('incomparable', (0, 1), (1/2,))
    """
    return _COMPARE.solve(problem, a, b)


@overload
def dominates(problem: Problem[Model], a: RuleLike, b: RuleLike) -> Dominance[Labels]: ...
@overload
def dominates(problem: Problem[_ScalarModel], a: RuleLike, b: RuleLike) -> Dominance[Region]: ...
@overload
def dominates(problem: Problem, a: RuleLike, b: RuleLike) -> Dominance: ...
@track_precision
def dominates(problem: Problem, a: RuleLike, b: RuleLike) -> Dominance:
    """Test whether the risk of `a` is nowhere larger than that of `b`, and somewhere smaller.

    Parameters
    ----------
    problem : Problem
        The model and the loss.
    a, b : Rule, sequence, mapping or callable
        The rules.

    Returns
    -------
    Dominance
        A result that is truthy if `a` dominates `b`.

    Raises
    ------
    InputError
        If `a` or `b` does not match `problem`.
    UnsupportedError
        If the risks are not piecewise rational in θ, or the sign test reaches its work limit.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(1, [0, "1/2", 1]), fd.squared_error())
    >>> bool(fd.dominates(problem, [0, 1], [1, 0]))
    True
    """
    comparison = compare(problem, a, b)
    return Dominance(comparison, comparison.exact).attach_precision(comparison)


def dominance_graph(problem: Problem, rules: Iterable[object] | None = None) -> "nx.DiGraph[Label]":  # noqa: UP037
    """Build the Hasse diagram of dominance, with edges from better rules to worse ones.

    Parameters
    ----------
    problem : Problem
        A problem with a finite Θ, or with a likelihood that is polynomial in θ.
    rules : iterable or mapping, optional
        The rules, or a mapping from names to rules. The default is every non-randomised rule.

    Returns
    -------
    networkx.DiGraph
        Rules with equal risks share a node, which is the first of them or its name. Each node has
        the attributes `risk`, `rule`, `rules` and `label`.

    Raises
    ------
    InputError
        If `rules` is empty, or one of them does not match `problem`.
    LimitError
        If there are more than `limits.GRAPH_RULES` rules, or `limits.CONTINUOUS_GRAPH_RULES`.
    UnsupportedError
        If the model is of another kind, or `rules` is omitted and the actions are real.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
    >>> list(fd.dominance_graph(problem).edges)
    [(Rule(0, 1), Rule(1, 0))]
    """
    return _DOMINANCE_GRAPH.solve(problem, rules)


@overload
def risk_table(
    problem: Problem[Model], rules: Iterable[object] | None = ...
) -> RiskTable[Vector]: ...
@overload
def risk_table(problem: Problem, rules: Iterable[object] | None = ...) -> RiskTable[Risk]: ...
def risk_table(
    problem: Problem, rules: Iterable[object] | None = None
) -> RiskTable[Vector] | RiskTable[Risk]:
    """Tabulate the risks of several rules.

    Parameters
    ----------
    problem : Problem
        A problem with a finite Θ, or with a likelihood that is polynomial in θ.
    rules : iterable or mapping, optional
        The rules, or a mapping from names to rules. The default is every non-randomised rule.

    Returns
    -------
    RiskTable
        A read-only mapping from each name or rule to its risk.

    Raises
    ------
    InputError
        If `rules` is empty, or one of them does not match `problem`.
    LimitError
        If there are more than `limits.HELD_RULES` rules.
    UnsupportedError
        If the model is of another kind, or `rules` is omitted and the actions are real.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
    >>> fd.risk_table(problem, {"trust": [0, 1], "ignore": [0, 0]})["trust"]
    Vector({0: 1/5, 1: 1/5})
    """
    return _RISK_TABLE.solve(problem, rules)
