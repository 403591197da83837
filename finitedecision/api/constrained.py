"""The public function for the best rule under constraints."""

from collections.abc import Iterable

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.errors import InputError
from finitedecision.problem.problem import Problem
from finitedecision.solvers.admissibility.rule_class import RuleClass, read_rule_class
from finitedecision.solvers.constrained.constraints import RiskConstraint
from finitedecision.solvers.constrained.result import ConstrainedRule
from finitedecision.solvers.constrained.solver import solve_constrained
from finitedecision.solvers.registry import Question

_MINIMIZE_RISK = Question("minimize_risk", solve_constrained)


def minimize_risk(
    problem: Problem,
    prior: object = None,
    *,
    constraints: RiskConstraint | Iterable[RiskConstraint] = (),
    among: RuleClass = "all",
) -> ConstrainedRule:
    """Find the rule of least Bayes risk, or of least worst risk, that meets every constraint.

    Parameters
    ----------
    problem : Problem
        A problem with finitely many outcomes and actions, on a finite or a continuous Θ.
    prior : prior, optional
        Without it, the objective is the worst risk on Θ.
    constraints : RiskConstraint or iterable of them
        Bounds on the risks in problems that have the same model and actions.
    among : {"all", "nonrandomized"}
        The class of rules.

    Returns
    -------
    ConstrainedRule
        `.rule` meets each constraint exactly, and its objective is at most `.value`. No such rule
        is below `.lower`, which `.multipliers` prove. The bounds are equal on a finite Θ, and
        otherwise within a relative 10⁻¹² on an interval and 10⁻⁹ above one dimension. If no rule
        meets the constraints, `.feasible` is false, and `.witness` shows why.

    Raises
    ------
    InputError
        If a constraint has another model or other actions.
    UnsupportedError
        If the problem has infinitely many outcomes or actions.
    LimitError
        If the gap is not reached on a continuous Θ.

    Examples
    --------
    >>> import finitedecision as fd
    >>> model = fd.Model([["9/10", "1/10"], ["1/5", "4/5"]], ["well", "ill"], ["-", "+"])
    >>> errors = fd.Problem(model, fd.zero_one())
    >>> budget = fd.RiskConstraint(errors, "1/10", ["ill"])
    >>> result = fd.minimize_risk(errors, ["9/10", "1/10"], constraints=[budget])
    >>> result.value, result.rule
    (Fraction(101, 200), Rule({well: 1/2, ill: 1/2}, ill))
    """
    items = list(constraints) if np.iterable(constraints) else [constraints]
    for index, item in enumerate(items):
        if not isinstance(item, RiskConstraint):
            raise InputError(
                f"constraints[{index}] must be a RiskConstraint, not {quote_value(item)}"
            )
    return _MINIMIZE_RISK.solve(problem, prior, read_rule_class(among), *items)
