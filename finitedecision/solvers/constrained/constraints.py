"""A bound on the risk in a second problem, on a subset of Θ."""

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import is_computed_float, read_number
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.types import Number, NumberLike
from finitedecision.containers.base import Block, Displayable
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import Problem
from finitedecision.solvers.constrained.subsets import Subset, get_entire_space, read_subset

type TabularProblem = Problem[Model | PolynomialModel, TableLoss | PolynomialTableLoss]
"""A problem with finitely many outcomes and actions."""


def _is_same_model(a: BaseModel, b: BaseModel) -> bool:
    if a is b:
        return True
    if a.parameters != b.parameters or a.outcomes != b.outcomes:
        return False
    if isinstance(a, Model) and isinstance(b, Model):
        if a.exact and b.exact:
            return np.array_equal(a.matrix.get_entries(), b.matrix.get_entries())
        return np.allclose(a.matrix.floats, b.matrix.floats, rtol=a.tolerance, atol=0)
    assert isinstance(a, PolynomialModel) and isinstance(b, PolynomialModel)
    left, right = a.polynomial_likelihood, b.polynomial_likelihood
    return left.encode() == right.encode() or all(
        p * right.denominator == q * left.denominator
        for p, q in zip(a.expand_numerators(), b.expand_numerators(), strict=True)
    )


class RiskConstraint(Displayable):
    """The requirement that a rule's risk in `problem` is at most `upper` on a subset of Θ.

    Parameters
    ----------
    problem : Problem
        It has the model and the actions of the problem that `minimize_risk` solves, and any loss.
    upper : number
        The bound on the risk. The risk of a utility is its negative, so `upper=-2` requires an
        expected utility of at least 2.
    parameters : subset of Θ, optional
        Labels, a point, an `Interval`, a `Box`, a predicate of θ, or a list of these. On a
        continuous Θ the comparisons of a predicate must be affine. The default is all of Θ.

    Raises
    ------
    InputError
        If `upper` is not a finite number, or `parameters` has no point of Θ.
    UnsupportedError
        If `problem` has infinitely many outcomes or actions.

    Examples
    --------
    >>> import finitedecision as fd
    >>> rejection = fd.Problem(fd.binomial(5), lambda theta, a: a, actions=[0, 1])
    >>> fd.RiskConstraint(rejection, "1/20", fd.Interval(0, "1/2"))
    The risk is at most 1/20 on [0, 1/2].
    """

    problem: TabularProblem
    upper: Number
    parameters: Subset

    @track_precision
    def __init__(self, problem: Problem, upper: NumberLike, parameters: object = None) -> None:
        if not isinstance(problem, Problem):
            actual = (
                type(problem).__name__ if isinstance(problem, BaseModel) else quote_value(problem)
            )
            raise InputError(f"RiskConstraint needs a Problem(model, loss), not {actual}")
        model = problem.model
        if not isinstance(model, (Model, PolynomialModel)) or problem.actions is None:
            raise UnsupportedError(
                "RiskConstraint needs a problem with finitely many outcomes and actions"
            )
        subset = get_entire_space(model)
        if parameters is not None:
            subset = read_subset(model, parameters, "the subset of the constraint")
        bound = read_number(upper, "upper", force_exact=model.force_exact)
        self._set_attributes(problem=problem, upper=bound, parameters=subset)

    @property
    def exact(self) -> bool:
        """Whether the constraint contains no computed float."""
        return self.problem.exact and not is_computed_float(self.upper)

    def require_compatible(self, problem: Problem, context: str) -> None:
        """Raise `InputError` unless `problem` has the model and the actions of the constraint."""
        if not _is_same_model(problem.model, self.problem.model):
            raise InputError(f"{context} has a different model from the problem")
        if problem.actions != self.problem.actions:
            raise InputError(
                f"{context} has the actions {self.problem.actions}, but the problem has "
                f"{problem.actions}: list the same actions, in the same order"
            )

    def inline(self) -> str:
        """Format the constraint on one line."""
        objective = self.problem.objective
        relation = "expected utility is at least" if objective.maximizes else "risk is at most"
        return f"{relation} {objective.format_value(self.upper)} on {self.parameters}"

    def build_blocks(self) -> list[Block]:
        return [f"The {self.inline()}."]
