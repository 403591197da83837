"""The public function `minimax`."""

from collections.abc import Iterable
from typing import overload

from finitedecision.arithmetic.parsing import read_flag
from finitedecision.arithmetic.types import NumberLike
from finitedecision.problem.losses.base import Loss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.prior_classes import PriorBounds
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import Problem
from finitedecision.solvers.admissibility.rule_class import RuleClass, read_rule_class
from finitedecision.solvers.minimax.finite import solve_finite_minimax
from finitedecision.solvers.minimax.polynomial import solve_polynomial_minimax
from finitedecision.solvers.minimax.reductions import solve_interval_minimax, solve_vector_minimax
from finitedecision.solvers.minimax.result import Minimax
from finitedecision.solvers.registry import Question
from finitedecision.solvers.worst_risk.gaps import read_relative_gap

type PriorClassLike = PriorBounds | Iterable[object] | None
"""Bounds on a prior, or priors in a list, a mapping by name or the rows of a `DataFrame`."""

_MINIMAX = Question(
    "minimax",
    solve_finite_minimax,
    solve_interval_minimax,
    solve_vector_minimax,
    solve_polynomial_minimax,
)


@overload
def minimax(
    problem: Problem[Model, Loss],
    *,
    among: RuleClass = ...,
    regret: bool = ...,
    priors: PriorClassLike = ...,
    relative_gap: NumberLike | None = ...,
) -> Minimax[Distribution]: ...


@overload
def minimax(
    problem: Problem,
    *,
    among: RuleClass = ...,
    regret: bool = ...,
    priors: PriorClassLike = ...,
    relative_gap: NumberLike | None = ...,
) -> Minimax: ...


def minimax(
    problem: Problem,
    *,
    among: RuleClass = "all",
    regret: bool = False,
    priors: PriorClassLike = None,
    relative_gap: NumberLike | None = None,
) -> Minimax:
    """Find a rule that minimises the maximum risk, and a least favourable prior.

    On a finite Θ the rule is also undominated. On an interval, a box or a simplex, the rule is
    rational, and `lower` ≤ the minimax value ≤ `value` is proved on all of Θ.

    Parameters
    ----------
    problem : Problem
        A problem with a finite Θ, or with a likelihood that is polynomial in θ. It has finitely
        many actions, or squared, absolute or quantile loss.
    among : {"all", "nonrandomized"}, default "all"
        The class of rules to minimise over.
    regret : bool, default False
        Whether to subtract the minimum loss at each θ. With `priors`, the minimum Bayes risk of
        each prior is subtracted instead.
    priors : list of priors or `prior_bounds(lower, upper)`, optional
        The class Γ for Γ-minimax. A list denotes its convex hull. It needs a finite Θ.
    relative_gap : positive number, optional
        The greatest `value` − `lower`, relative to each of them. The default is 10⁻¹² on an
        interval, and 10⁻⁹ above one dimension. Where the optimum is a small rational that a prior
        attains, the two are equal.

    Returns
    -------
    Minimax
        The `rule` whose risk is at most `value`, and the `prior` whose Bayes risk is at least
        `lower`.

    Raises
    ------
    InputError
        If an argument is invalid, Γ is empty, or infinite losses make the regret undefined.
    UnsupportedError
        If no solver accepts the model and the loss.
    LimitError
        If the problem, or the vertex count of Γ under `regret`, exceeds a size limit, or if
        `relative_gap` is not reached. The message then states the bounds that were proved.

    Examples
    --------
    >>> import finitedecision as fd
    >>> result = fd.minimax(fd.Problem(fd.Model([[1, 0], ["1/2", "1/2"]]), fd.zero_one()))
    >>> result.value, result.prior, result.rule
    (Fraction(1, 3), Distribution({0: 1/3, 1: 2/3}), Rule({0: 2/3, 1: 1/3}, 1))
    >>> result = fd.minimax(fd.Problem(fd.binomial(1, fd.Interval(0, "9/25")), fd.squared_error()))
    >>> result.rule, result.lower, result.value
    (Rule(4/25, 9/25), Fraction(16, 625), Fraction(16, 625))
    """
    arguments = read_rule_class(among), read_flag(regret, "regret"), priors
    return _MINIMAX.solve(problem, *arguments, read_relative_gap(relative_gap))
