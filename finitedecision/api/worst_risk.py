"""The public function `compute_worst_risk`."""

from finitedecision.arithmetic.parsing import read_flag
from finitedecision.arithmetic.types import NumberLike
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.registry import Question
from finitedecision.solvers.worst_risk.continuous import (
    solve_linear_worst_risk,
    solve_polynomial_worst_risk,
)
from finitedecision.solvers.worst_risk.finite import solve_finite_worst_risk
from finitedecision.solvers.worst_risk.gaps import read_relative_gap
from finitedecision.solvers.worst_risk.result import WorstRisk

_WORST_RISK = Question(
    "compute_worst_risk",
    solve_finite_worst_risk,
    solve_polynomial_worst_risk,
    solve_linear_worst_risk,
)


def compute_worst_risk(
    problem: Problem,
    rule: RuleLike,
    *,
    regret: bool = False,
    relative_gap: NumberLike | None = None,
) -> WorstRisk:
    """Enclose the supremum over Θ of the risk of a rule between two proved bounds.

    Parameters
    ----------
    problem : Problem
        The model and the loss.
    rule : Rule, sequence, mapping or callable
        The action, or the mixture of actions, at each outcome.
    regret : bool, default False
        Whether to subtract the minimum loss at each θ.
    relative_gap : positive number, optional
        The greatest (upper − lower)/|lower|. The default is 10⁻¹² on an interval and 10⁻⁹ above one
        dimension. The bounds are equal on a finite Θ, and where a rational θ attains a supremum
        that is a small rational.

    Returns
    -------
    WorstRisk
        The bounds `lower` and `upper`, and a parameter `argmax` whose risk is at least `lower`.

    Raises
    ------
    InputError
        If an argument is invalid, or infinite losses make the regret undefined.
    UnsupportedError
        If the risk is not a piecewise rational function, or the gap needs too much work.
    LimitError
        If the problem exceeds a size limit.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(4), fd.squared_error())
    >>> result = fd.compute_worst_risk(problem, lambda x: x / 4)
    >>> result.lower, result.upper, result.argmax
    (Fraction(1, 16), Fraction(1, 16), Fraction(1, 2))
    """
    gap = read_relative_gap(relative_gap)
    return _WORST_RISK.solve(problem, rule, read_flag(regret, "regret"), gap)
