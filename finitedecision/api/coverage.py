"""The public function for confidence intervals."""

from collections.abc import Callable, Iterable
from typing import Any

from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.problem import Problem
from finitedecision.solvers.coverage.functions import (
    compute_coverage_curve,
    compute_finite_coverage,
)
from finitedecision.solvers.coverage.result import Coverage
from finitedecision.solvers.registry import Question

_COMPUTE_COVERAGE = Question("compute_coverage", compute_finite_coverage, compute_coverage_curve)


def compute_coverage(
    model: BaseModel | Problem, intervals: Iterable[object] | Callable[[Any], object]
) -> Coverage:
    """Compute the probability that a confidence interval contains θ, for every θ.

    Parameters
    ----------
    model : Model or Problem
        A model with finitely many outcomes, whose Θ is an interval or finitely many numbers.
    intervals : sequence, mapping or callable
        For each outcome: a closed interval (low, high), an `Interval`, a `Region`, or None for the
        empty set. An endpoint may be an `ExactReal`, such as a quantile of a `Beta`.

    Returns
    -------
    Coverage
        A function of θ, whose `minimum()` is the exact infimum.

    Raises
    ------
    InputError
        If an outcome has no interval, or an interval has low > high.
    UnsupportedError
        If Θ has more than one coordinate, or the sample space is infinite.

    Examples
    --------
    >>> import finitedecision as fd
    >>> coverage = fd.compute_coverage(fd.binomial(2), [(0, 0.5), (0.25, 0.75), (0.5, 1)])
    >>> coverage.minimum(), coverage.argmin(), coverage("1/4")
    (Fraction(9, 16), Fraction(1, 4), Fraction(15, 16))
    """
    return _COMPUTE_COVERAGE.solve_for_model(model, intervals)
