"""Admissibility of an irrational Bayes rule, such as a posterior median, which no search takes."""

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.polynomial import solve_polynomial_admissibility
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.bayes.continuous import find_continuous_bayes_rules
from finitedecision.solvers.registry import accepts


@accepts(PolynomialModel, PolynomialEstimationLoss)
def solve_estimator_admissibility(
    problem: PolynomialProblem, raw_rule: RuleLike, among: RuleClass
) -> Admissibility:
    """Accept an irrational rule that is the unique Bayes rule of the uniform prior, or search."""
    rule = problem.rule(raw_rule)
    if problem.exact and any(isinstance(x, ExactReal) for x in flatten_value(rule.actions.keys)):
        bayes = find_continuous_bayes_rules(problem, "uniform")
        if bayes.unique and rule in bayes:
            return Admissibility(problem, rule, among, None, (bayes.prior,), True, False)
    return solve_polynomial_admissibility(problem, rule, among)
