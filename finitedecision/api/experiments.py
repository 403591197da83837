"""The public functions on the comparison of experiments and on sufficiency."""

from collections.abc import Iterable, Mapping
from typing import Any

lazy import networkx as nx

from finitedecision.arithmetic.types import Label
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.priors.types import PriorLike
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.experiments.deficiency import compute_deficiency
from finitedecision.solvers.experiments.graph import build_blackwell_graph
from finitedecision.solvers.experiments.information import (
    compute_continuous_value,
    compute_finite_information_value,
)
from finitedecision.solvers.experiments.order import compare_experiments
from finitedecision.solvers.experiments.result import Blackwell, Deficiency, ValueOfInformation
from finitedecision.solvers.registry import Question
from finitedecision.solvers.sufficiency.likelihood_ratios import (
    decide_sufficiency,
    find_minimal_sufficient,
)
from finitedecision.solvers.sufficiency.rao_blackwell import condition_rule
from finitedecision.solvers.sufficiency.result import (
    ConditionedRule,
    MinimalSufficient,
    Sufficiency,
)
from finitedecision.solvers.sufficiency.statistic import StatisticLike

_BLACKWELL = Question("blackwell", compare_experiments)
_DEFICIENCY = Question("deficiency", compute_deficiency)
_MINIMAL_SUFFICIENT = Question("minimal_sufficient", find_minimal_sufficient)
_IS_SUFFICIENT = Question("is_sufficient", decide_sufficiency)
_RAO_BLACKWELL = Question("rao_blackwell", condition_rule)
_INFORMATION = Question(
    "value_of_information", compute_finite_information_value, compute_continuous_value
)


def blackwell(a: BaseModel | Problem, b: BaseModel | Problem) -> Blackwell:
    """Decide whether `a` is at least as informative as `b`, in Blackwell's order.

    Parameters
    ----------
    a, b : Model or Problem
        Finite experiments with the same parameters, which are matched by label.

    Returns
    -------
    Blackwell
        Truthy, with a `.kernel`, if `b` is a garbling of `a`. Otherwise `.counterexample` has a
        prior and losses for which `b` has the smaller Bayes risk.

    Raises
    ------
    InputError
        If the parameters of `a` and `b` differ.
    UnsupportedError
        If a parameter space is continuous.
    LimitError
        If the kernel or its linear program is too large.

    Examples
    --------
    >>> import finitedecision as fd
    >>> sharp = fd.Model([["3/4", "1/4"], ["1/4", "3/4"]])
    >>> blunt = fd.Model([["2/3", "1/3"], ["1/3", "2/3"]])
    >>> fd.blackwell(sharp, blunt).kernel[0]
    Distribution({0: 5/6, 1: 1/6})
    >>> fd.blackwell(blunt, sharp).counterexample.risks
    (Fraction(1, 3), Fraction(1, 4))
    """
    return _BLACKWELL.solve_for_model(a, b)


def deficiency(a: BaseModel | Problem, b: BaseModel | Problem) -> Deficiency:
    """Compute Le Cam's deficiency of `a` with respect to `b`.

    Parameters
    ----------
    a, b : Model or Problem
        Finite experiments with the same parameters, which are matched by label.

    Returns
    -------
    Deficiency
        `.value` is the minimum, over kernels K, of the largest total variation distance between
        a·K and b. `.kernel` attains it, and `.witness` proves that it is minimal.

    Raises
    ------
    InputError
        If the parameters of `a` and `b` differ.
    UnsupportedError
        If a parameter space is continuous.
    LimitError
        If the kernel or its linear program is too large.

    Examples
    --------
    >>> import finitedecision as fd
    >>> erase, flip = fd.Model([[0.7, 0.3, 0], [0, 0.3, 0.7]]), fd.Model([[0.9, 0.1], [0.1, 0.9]])
    >>> fd.deficiency(erase, flip).value, fd.deficiency(flip, erase).value
    (Fraction(1, 20), Fraction(7, 100))
    """
    return _DEFICIENCY.solve_for_model(a, b)


def blackwell_graph(
    experiments: Iterable[BaseModel | Problem] | Mapping[Any, BaseModel | Problem],
) -> "nx.DiGraph[Label]":  # noqa: UP037
    """Build the Hasse diagram of Blackwell's order on `experiments`.

    Parameters
    ----------
    experiments : iterable or mapping of Model or Problem
        Finite experiments with the same parameters. The nodes are their indices or their keys.

    Returns
    -------
    networkx.DiGraph
        Edges point from more to less informative. Equivalent experiments share one node, with the
        attributes `label`, `names` and `model`.

    Raises
    ------
    InputError
        If `experiments` is empty, or their parameters differ.
    UnsupportedError
        If a parameter space is continuous.
    LimitError
        If there are more than `limits.GRAPH_EXPERIMENTS`, or a comparison is too large.

    Examples
    --------
    >>> import finitedecision as fd
    >>> toss = fd.binomial(1, ["1/3", "2/3"])
    >>> two, heads = fd.iid(toss, 2), fd.binomial(2, ["1/3", "2/3"])
    >>> order = fd.blackwell_graph({"one": toss, "two": two, "heads": heads})
    >>> list(order.edges), order.nodes["two"]["label"]
    ([('two', 'one')], 'two = heads')
    """
    return build_blackwell_graph(experiments)


def minimal_sufficient(model: BaseModel | Problem) -> MinimalSufficient:
    """Find the minimal sufficient statistic of `model`.

    Parameters
    ----------
    model : Model or Problem
        A finite model, or one whose likelihood is polynomial in θ.

    Returns
    -------
    MinimalSufficient
        The coarsest sufficient partition, `.blocks`, and the reduced `.model`.

    Raises
    ------
    UnsupportedError
        If the model is continuous and is not polynomial.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.minimal_sufficient(fd.iid(fd.binomial(1, ["1/3", "2/3"]), 2)).blocks
    (((0, 0),), ((0, 1), (1, 0)), ((1, 1),))
    """
    return _MINIMAL_SUFFICIENT.solve_for_model(model)


def is_sufficient(model: BaseModel | Problem, statistic: StatisticLike) -> Sufficiency:
    """Decide whether `statistic` is sufficient for `model`.

    Parameters
    ----------
    model : Model or Problem
        A finite model, or one whose likelihood is polynomial in θ.
    statistic : callable, sequence or mapping
        A function of the outcome, its values as a sequence or a mapping, a non-randomised rule, or
        a list of blocks of outcomes.

    Returns
    -------
    Sufficiency
        Truthy if it is sufficient. Otherwise `.outcomes` and `.parameters` are a counterexample.

    Raises
    ------
    InputError
        If `statistic` has no value at an outcome that has positive probability.
    UnsupportedError
        If the model is continuous and is not polynomial.

    Examples
    --------
    >>> import finitedecision as fd
    >>> tosses = fd.iid(fd.binomial(1, ["1/3", "2/3"]), 2)
    >>> bool(fd.is_sufficient(tosses, sum)), fd.is_sufficient(tosses, max).outcomes
    (True, ((0, 1), (1, 1)))
    """
    return _IS_SUFFICIENT.solve_for_model(model, statistic)


def rao_blackwell(
    problem: Problem, rule: RuleLike, statistic: StatisticLike | None = None
) -> ConditionedRule:
    """Condition `rule` on a sufficient statistic.

    Parameters
    ----------
    problem : Problem
        A problem with a finite model, or with a likelihood that is polynomial in θ.
    rule : Rule, callable, sequence or mapping
        The rule to condition.
    statistic : callable, sequence or mapping, optional
        A statistic, as for `is_sufficient`. The default is the minimal sufficient statistic.

    Returns
    -------
    ConditionedRule
        A `Rule`: the conditional mean for real actions, and otherwise the randomised rule with
        the same risk.

    Raises
    ------
    InputError
        If `rule` is invalid, or `statistic` is not sufficient.
    UnsupportedError
        If the model is continuous and is not polynomial.

    Examples
    --------
    >>> import finitedecision as fd
    >>> tosses = fd.iid(fd.binomial(1, ["1/3", "2/3"]), 2)
    >>> fd.rao_blackwell(fd.Problem(tosses, fd.squared_error()), lambda x: x[0])
    Rule(0, 1/2, 1/2, 1)
    """
    return _RAO_BLACKWELL.solve(problem, rule, statistic)


def value_of_information(problem: Problem, prior: PriorLike) -> ValueOfInformation:
    """Compute the decrease in Bayes risk from observing the data, and from observing θ.

    Parameters
    ----------
    problem : Problem
        The decision problem.
    prior : Distribution, conjugate prior, sequence, mapping or "uniform"
        The prior on the parameters.

    Returns
    -------
    ValueOfInformation
        The two decreases, `.sample` and `.perfect`, and the three Bayes risks.

    Raises
    ------
    InputError
        If `prior` is not a prior on the parameters of `problem`.
    UnsupportedError
        If `prior` has a density and the loss is not squared error with real actions.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
    >>> value = fd.value_of_information(problem, "uniform")
    >>> value.sample, value.perfect
    (Fraction(3, 10), Fraction(1, 2))
    """
    return _INFORMATION.solve(problem, prior)
