"""The general decision of admissibility for a polynomial problem."""

import math
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple, NoReturn, cast

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.types import Number, ObjectArray
from finitedecision.containers.regions import Interval
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import Point
from finitedecision.polynomials.proofs import UndecidedError
from finitedecision.problem.binary import convert_to_exact_rule
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss, PolynomialTableLoss
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.polytope.estimation_loss import (
    EstimationLinearization,
    make_real_rule,
)
from finitedecision.solvers.admissibility.polytope.linearization import Linearization, Step
from finitedecision.solvers.admissibility.polytope.search import Descent, reduce_perturbations
from finitedecision.solvers.admissibility.polytope.subspace import Subspace
from finitedecision.solvers.admissibility.polytope.table_loss import TableLinearization
from finitedecision.solvers.dominance.differences import find_worse_point
from finitedecision.solvers.risk.signed_rules import SignedRule

_MAX_UNDECIDED_SIGNS = 2


class Decision(NamedTuple):
    """The steps that hold for a rule, and a dominating rule if they do not prove it admissible."""

    steps: list[Step]
    descent: Descent | None


class DominanceVerifier:
    """Tests candidates against `rule` on all of Θ."""

    def __init__(self, problem: PolynomialProblem, rule: Rule) -> None:
        self._problem, self._rule, self._undecided_count = problem, rule, 0

    def __call__(self, candidate: Rule) -> bool | Point:
        """Return a point where `candidate` is worse, or else whether it is proved to dominate."""
        try:
            worse_point = find_worse_point(self._problem, candidate, self._rule)
            return worse_point or find_worse_point(self._problem, self._rule, candidate) is not None
        except UndecidedError:
            self._undecided_count += 1
            if self._undecided_count == _MAX_UNDECIDED_SIGNS:
                raise
            return False


def refuse_rule(problem: PolynomialProblem, rule: Rule) -> NoReturn:
    """Raise the error for a `rule` that has neither kind of witness."""
    raise UnsupportedError(
        f"cannot decide whether the rule {rule.inline()} is admissible on "
        f"Θ = {problem.parameters}: the search found neither priors with rational points nor a "
        "dominating rule with rational entries; "
        f"{problem.model.finite_remedy}"
    )


def compute_mean_rows(rule: Rule) -> ObjectArray:
    """Return the mean action of `rule` in fractions, by outcome and coordinate."""
    entries = SignedRule.from_rule(rule)
    return np.column_stack(list(map(entries.compute_mean, entries.list_estimates())))


def _close_bounds(
    bounds: Interval | None, actions: ObjectArray
) -> tuple[Fraction | float, Fraction | float]:
    """Move each open endpoint halfway to `actions`. The risk is convex, so no verdict changes."""
    if bounds is None:
        return -math.inf, math.inf
    endpoints = (
        float(endpoint) if abs(endpoint) == math.inf else Fraction(cast(Number, endpoint))
        for endpoint in bounds
    )
    low, high = (
        endpoint if isinstance(endpoint, float) or endpoint in bounds else (endpoint + action) / 2
        for endpoint, action in zip(endpoints, (actions.min(), actions.max()), strict=True)
    )
    return low, high


def linearize_risk(problem: PolynomialProblem, rule: Rule) -> Linearization:
    """Return the first-order change of the risk at `rule`, or with real actions at its mean."""
    loss, likelihood = problem.loss, problem.model.polynomial_likelihood
    linearization: Linearization
    if isinstance(loss, PolynomialTableLoss):
        linearization = TableLinearization(
            likelihood, convert_to_exact_rule(problem, rule), loss.pieces
        )
    else:
        assert isinstance(loss, PolynomialEstimationLoss)
        actions = compute_mean_rows(rule)
        bounds = _close_bounds(loss.action_bounds, actions)
        linearization = EstimationLinearization(
            likelihood, make_real_rule(rule, actions), loss.pieces, actions, loss.slopes, bounds
        )
    return linearization


def decide_by_reduction(problem: PolynomialProblem, rule: Rule) -> Decision:
    """Prove `rule` admissible or find a dominating rule, or else raise `UnsupportedError`."""
    linearization, remedy = linearize_risk(problem, rule), problem.model.finite_remedy
    limits.require_within_limit(
        len(linearization.variables),
        limits.ADMISSIBILITY_VARIABLES,
        "variables of a rule, for admissibility on a continuous Θ",
        f"{remedy[0].upper()}{remedy[1:]}.",
    )
    steps: list[Step] = []
    subspace = Subspace.from_dimension(len(linearization.variables))
    result: Descent | bool = False
    with suppress(OverflowError, np.linalg.LinAlgError):  # The search is limited to floats.
        result = reduce_perturbations(
            linearization, subspace, steps, DominanceVerifier(problem, rule)
        )
    if result is False:
        refuse_rule(problem, rule)
    return Decision(steps, None if result is True else result)
