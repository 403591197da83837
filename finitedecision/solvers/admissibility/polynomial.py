"""`admissibility` and `improve` on an interval, a box or a simplex."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import cast

from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.multivariate import Point
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss, PolynomialTableLoss
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import PolynomialProblem, TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.johnson import decide_by_johnson
from finitedecision.solvers.admissibility.limit_priors import convert_to_prior
from finitedecision.solvers.admissibility.nonrandomized import decide_among_nonrandomized
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.dominance.polynomial import compare_polynomial_risks
from finitedecision.solvers.registry import accepts
lazy from finitedecision.polynomials.branches import restrict_to_affine_hull
lazy from finitedecision.solvers.admissibility.named_priors import find_named_prior
lazy from finitedecision.solvers.admissibility.polytope.curves import Curve
lazy from finitedecision.solvers.admissibility.polytope.decision import (
    DominanceVerifier,
    decide_by_reduction,
    linearize_risk,
    refuse_rule,
)
lazy from finitedecision.solvers.admissibility.polytope.improvement import maximize_gain
lazy from finitedecision.solvers.admissibility.polytope.subspace import Subspace

_MAX_WORKING_SET_ROUNDS = 100
_MAX_IMPROVEMENTS = 20
_MAX_FAILURES = 3


def _list_unisolvent_points(problem: PolynomialProblem, rule: Rule) -> list[Point]:
    """Return points such that two rules with equal risks at them have equal risks on all of Θ."""
    linearization, points = linearize_risk(problem, rule), []
    subspace = Subspace.from_dimension(len(linearization.variables))
    for index, cell in enumerate(linearization.cells):
        for point in cell.generate_points():
            if atom := linearization.make_atom(subspace, index, Curve((point,))):
                points.append(point)
                subspace = subspace.restrict([atom.gradient])
            elif all(
                restrict_to_affine_hull(p, cell).is_zero()
                for p in linearization.list_polynomials(subspace, index)
            ):
                break
    return points


def _find_nonrandomized_dominator(problem: PolynomialProblem, rule: Rule) -> Rule | None:
    """Search on a working set, to which each point where a candidate is worse is added."""
    points = _list_unisolvent_points(problem, rule)
    test_dominance = DominanceVerifier(problem, rule)
    for _ in range(_MAX_WORKING_SET_ROUNDS):
        finite_problem = cast(TableProblem, problem.restrict_to_points(points))
        if (candidate := decide_among_nonrandomized(finite_problem, rule)[0]) is None:
            return None
        if (outcome := test_dominance(candidate)) is True:
            return candidate
        if outcome is False or outcome in points:
            break
        points.append(outcome)
    return refuse_rule(problem, rule)


def _decide_by_theorem(
    problem: PolynomialProblem, rule: Rule, among: RuleClass
) -> Admissibility | None:
    """Apply the arguments that need no search: a named prior, and Johnson's theorem."""
    prior = find_named_prior(problem, rule)
    if verdict := decide_by_johnson(problem, rule, among, has_prior=prior is not None):
        return verdict if prior is None else replace(verdict, priors=(prior,))
    return (
        verdict
        if prior is None
        else Admissibility(problem, rule, among, None, (prior,), True, False)
    )


def _find_dominating_mean(problem: PolynomialProblem, rule: Rule) -> Rule | None:
    """Return the mean of a `rule` that mixes real actions, if that is somewhere better."""
    if problem.actions is None and rule.randomized:
        mean_rule = linearize_risk(problem, rule).rule
        return mean_rule if DominanceVerifier(problem, rule)(mean_rule) is True else None
    return None


@accepts(PolynomialModel, PolynomialTableLoss, PolynomialEstimationLoss)
def solve_polynomial_admissibility(
    problem: PolynomialProblem, raw_rule: RuleLike, among: RuleClass
) -> Admissibility:
    """Decide admissibility. Outside Johnson's theorem, floats count at their binary values."""
    rule = problem.rule(raw_rule)
    problem = problem.match_mode(rule)
    exact = problem.exact
    if (verdict := _decide_by_theorem(problem, rule, among)) is not None:
        return verdict
    needs_search = among == "nonrandomized" and problem.actions is not None
    if (dominating_rule := _find_dominating_mean(problem, rule)) is None:
        with suppress(UnsupportedError) if needs_search else nullcontext():
            steps, descent = decide_by_reduction(problem, rule)
            if descent is None:
                priors = tuple(
                    convert_to_prior(s, problem.parameters, exact) for s in steps if s.atoms
                )
                proof = [step.encode() for step in steps]
                return Admissibility(
                    problem, rule, among, None, priors, exact, not exact, steps=proof
                )
            dominating_rule = descent.rule
    if dominating_rule is None or (needs_search and dominating_rule.randomized):
        dominating_rule = _find_nonrandomized_dominator(problem, rule)
    is_robust = exact or (
        dominating_rule is not None
        and compare_polynomial_risks(problem, dominating_rule, rule).better_at
    )
    return Admissibility(problem, rule, among, dominating_rule, None, exact, not is_robust)


@accepts(PolynomialModel, PolynomialTableLoss, PolynomialEstimationLoss)
def improve_polynomial_rule(problem: PolynomialProblem, raw_rule: RuleLike) -> Rule:
    """Replace the rule with a dominating one, until `admissibility` proves it admissible."""
    rule = original_rule = problem.rule(raw_rule)
    problem = problem.match_mode(rule)
    rule, failure_count = _find_dominating_mean(problem, rule) or rule, 0
    for _ in range(_MAX_IMPROVEMENTS):
        if _decide_by_theorem(problem, rule, "all"):
            return rule
        steps, descent = decide_by_reduction(problem, rule)
        if descent is None:
            return rule
        with suppress(UnsupportedError):  # The short dominating rule may be admissible already.
            if solve_polynomial_admissibility(problem, descent.rule, "all"):
                return descent.rule
        bayes_rule = maximize_gain(descent, steps, DominanceVerifier(problem, original_rule))
        rule, failure_count = bayes_rule or descent.rule, failure_count + (bayes_rule is None)
        if failure_count == _MAX_FAILURES:
            break
    raise UnsupportedError(
        f"the rule {original_rule.inline()} is dominated by {rule.inline()}, but no dominating "
        f"rule was proved admissible on Θ = {problem.parameters}: {problem.model.finite_remedy}"
    )
