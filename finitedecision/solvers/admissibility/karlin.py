"""Admissibility of a linear rule a·x̄ + b under squared error (Karlin, 1958).

For the normal mean it is admissible exactly when 0 ≤ a < 1, or a = 1 and b = 0. The Poisson mean
also requires b ≥ 0.
"""

from fractions import Fraction

from finitedecision.arithmetic.polynomials import THETA, Polynomial
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.problem import ContinuousProblem
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.admissibility.dominating_rules import generate_approximations
from finitedecision.solvers.admissibility.result import Admissibility
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.linear import (
    find_linear_rule_prior,
    get_exact_coefficients,
    is_near_admissibility_boundary,
    parse_linear_rule,
)
lazy from finitedecision.solvers.dominance.differences import has_exact_dominance


def _simplify_line(problem: ContinuousProblem, rule: LinearRule, line: Polynomial) -> LinearRule:
    """Round the coefficients of `line` to the coarsest precision that dominates `rule`."""
    for coefficients in generate_approximations(line.exact_coefficients):
        candidate = LinearRule(Polynomial(coefficients).copy_with_mode(problem.exact))
        if has_exact_dominance(problem, candidate, rule):
            return candidate
    return LinearRule(line.copy_with_mode(problem.exact))


@accepts(SampleMeanModel)
def solve_linear_admissibility(
    problem: ContinuousProblem, raw_rule: RuleLike, among: RuleClass
) -> Admissibility[LinearRule]:
    """Apply Karlin's theorem. An inadmissible linear rule is dominated by another linear rule."""
    problem, rule = parse_linear_rule(problem, raw_rule, "admissibility")
    problem.model.require_known_variance()
    (slope, intercept), min_mean = get_exact_coefficients(rule), problem.parameters.low
    line, prior = None, None
    if slope >= 1:
        line = None if rule.line == THETA else THETA
    elif slope < 0 or intercept < min_mean:
        new_slope, fixed_point = max(slope, Fraction(0)), max(intercept / (1 - slope), min_mean)
        line = Polynomial([fixed_point * (1 - new_slope), new_slope])
    else:
        prior = find_linear_rule_prior(problem, rule)
    witness = None if line is None else _simplify_line(problem, rule, line)
    priors = None if prior is None else (prior,)
    is_sensitive = not problem.exact and is_near_admissibility_boundary(problem, rule)
    return Admissibility(problem, rule, among, witness, priors, problem.exact, is_sensitive)
