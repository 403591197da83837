"""Values of the assertions that need more than one call to a public function."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Any, cast

from finitedecision import limits
from finitedecision.claims.subjects import Subjects
from finitedecision.containers.base import Block, Result
from finitedecision.containers.vectors import Vector
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.objective import MAXIMIZE_UTILITY
from finitedecision.problem.losses.squared import squared_error
from finitedecision.problem.priors.densities import ImproperPriorError
from finitedecision.problem.problem import PolynomialProblem, Problem
from finitedecision.problem.rules.finite import Rule
lazy from finitedecision.api.admissibility import admissibility, admissible_rules
lazy from finitedecision.api.bayes import bayes_risk, bayes_rules
lazy from finitedecision.api.posterior import conjugate_prior
lazy from finitedecision.api.risk import bias, risk
lazy from finitedecision.solvers.bayes.result import BayesRules
lazy from finitedecision.solvers.estimation.result import UnbiasedEstimators
lazy from finitedecision.solvers.risk.polynomial import compute_polynomial_risk_function
lazy from finitedecision.solvers.risk.result import RiskFunction


@dataclass(frozen=True, eq=False, repr=False)
class Properness(Result):
    """Whether a conjugate prior is proper."""

    is_proper: bool
    reason: str
    exact: bool

    def __bool__(self) -> bool:
        return self.is_proper

    def build_explanation(self) -> list[Block]:
        return [self.reason]


def check_properness(subjects: Subjects) -> Properness:
    """Return whether the conjugate prior with the claim's `n0` and `t0` is proper."""
    model: Any = subjects.problem  # `conjugate_prior` rejects one that has no conjugate family.
    try:
        prior = conjugate_prior(model, subjects.values["n0"], subjects.values["t0"])
    except ImproperPriorError as error:
        return Properness(False, f"{error}.", subjects.problem.exact)
    reason = "n0 is positive, and t0 is interior to the convex hull of the statistic"
    return Properness(True, f"The prior is {prior.inline()}: {reason}.", prior.exact)


def is_bayes_rule(bayes: BayesRules, subjects: Subjects) -> bool:
    """Return whether the rule is Bayes. An improper prior has only generalised Bayes rules."""
    if bayes.is_generalized:
        raise UnsupportedError("the prior is improper: claim generalized_bayes instead")
    return subjects.rule in bayes


def compute_bias(subjects: Subjects) -> object:
    """Return the bias of the rule for the claim's `target`, by default that of the loss."""
    problem = subjects.problem
    if "target" in subjects.values:
        problem = Problem(problem, squared_error(subjects.values["target"]))
    return bias(problem, subjects.rule)


def count_admissible_rules(subjects: Subjects) -> int:
    """Count the admissible non-randomised rules; given a prior, those among its Bayes rules."""
    problem, among = subjects.problem, subjects.among
    rules: Iterable[object]
    if "prior" not in subjects.values:
        rules = admissible_rules(problem, among=among)
    elif among == "all":
        rules = bayes_rules(problem, subjects.prior).admissible_rules()
    else:
        bayes_set = bayes_rules(problem, subjects.prior)
        if bayes_set.count == math.inf:
            raise UnsupportedError("the Bayes rules form a continuum: give finitely many actions")
        limits.require_within_limit(
            bayes_set.count, limits.HELD_RULES, "Bayes rules to test one by one"
        )
        rules = (rule for rule in bayes_set if admissibility(problem, rule, among=among))
    rule_count = sum(1 for _ in islice(rules, limits.HELD_RULES + 1))
    limits.require_within_limit(rule_count, limits.HELD_RULES, "admissible rules to count")
    return rule_count


def compute_expected_utility(subjects: Subjects) -> object:
    """Return the negated risk function of the rule or, given a prior, its negated Bayes risk."""
    if "prior" in subjects.values:
        return 0 - bayes_risk(subjects.problem, subjects.prior, subjects.rule)
    risk_function = risk(subjects.problem, subjects.rule)
    if isinstance(risk_function, Vector):
        return MAXIMIZE_UTILITY.orient_vector(risk_function)
    if isinstance(risk_function, RiskFunction):
        problem = cast("PolynomialProblem", subjects.problem)
        return compute_polynomial_risk_function(problem, cast("Rule", subjects.rule), "U(θ, δ)", -1)
    return -risk_function


def has_umvu_estimator(estimators: UnbiasedEstimators, subjects: Subjects) -> bool:
    """Return whether a UMVU estimator exists; given a rule, whether it is that estimator."""
    if "rule" in subjects.values:
        return bool(estimators.is_umvu(subjects.rule))
    return estimators.umvu is not None
