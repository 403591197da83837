"""The public functions on completeness and unbiased estimation."""

from finitedecision.problem.losses.estimation import ParameterFunction
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.problem import Problem
from finitedecision.solvers.estimation.completeness import decide_completeness
from finitedecision.solvers.estimation.finite import find_finite_estimators
from finitedecision.solvers.estimation.polynomial import find_polynomial_estimators
from finitedecision.solvers.estimation.result import Completeness, UnbiasedEstimators
from finitedecision.solvers.registry import Question
from finitedecision.solvers.sufficiency.statistic import StatisticLike

_IS_COMPLETE = Question("is_complete", decide_completeness)
_ESTIMATORS = Question("unbiased_estimators", find_finite_estimators, find_polynomial_estimators)


def is_complete(model: BaseModel | Problem, statistic: StatisticLike | None = None) -> Completeness:
    """Decide whether `statistic` is complete for `model`.

    Parameters
    ----------
    model : Model or Problem
        A finite model, or one whose likelihood is polynomial in θ.
    statistic : callable, sequence or mapping, optional
        A statistic, as for `is_sufficient`. The default is the outcome itself.

    Returns
    -------
    Completeness
        Truthy if it is complete. Otherwise `.function` is not zero, and has mean 0 at every θ.

    Raises
    ------
    InputError
        If `statistic` has no value at an outcome that has positive probability.
    UnsupportedError
        If the model is continuous and is not polynomial.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.is_complete(fd.binomial(2, ["1/3", "2/3"])).function
    Vector({0: 4, 1: -5, 2: 4})
    """
    return _IS_COMPLETE.solve_for_model(model, statistic)


def unbiased_estimators(
    model: BaseModel | Problem, target: ParameterFunction | None = None
) -> UnbiasedEstimators:
    """Find all the unbiased estimators of `target`, and the one with uniformly minimum variance.

    Parameters
    ----------
    model : Model or Problem
        A finite model, or one whose likelihood is polynomial in θ.
    target : callable, sequence, mapping or number, optional
        The estimand g(θ). The default is the target of the problem's loss, and otherwise θ.

    Returns
    -------
    UnbiasedEstimators
        The affine set, with `.rule`, `.basis` and `.umvu`. If it is empty it is falsy, and
        `.obstruction` proves that.

    Raises
    ------
    InputError
        If `target` is invalid, or is omitted and the parameters are not numbers.
    UnsupportedError
        If the model is continuous and is not polynomial, or if a target on a continuous Θ can
        be neither recognised as a ratio of polynomials nor refuted.

    Examples
    --------
    >>> import finitedecision as fd
    >>> fd.unbiased_estimators(fd.binomial(3), lambda p: p * (1 - p)).umvu
    Rule(0, 1/3, 1/3, 0)
    >>> bool(fd.unbiased_estimators(fd.binomial(3), lambda p: p**4))
    False
    """
    problem = model if isinstance(model, Problem) else None
    return _ESTIMATORS.solve_for_model(model, target, problem)
