"""Selection of the method for the Bayes rules on a continuous Θ."""

from finitedecision.problem.models.continuous import ContinuousModel
from finitedecision.problem.priors.types import PriorLike
from finitedecision.problem.problem import ContinuousProblem, is_polynomial
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.solvers.bayes.finite import find_finite_bayes_rules
from finitedecision.solvers.bayes.result import BayesRules
from finitedecision.solvers.registry import accepts
lazy from finitedecision.solvers.bayes.conjugate import find_conjugate_rule
lazy from finitedecision.solvers.bayes.conjugate_actions import has_conjugate_formula
lazy from finitedecision.solvers.bayes.function_risks import has_function_loss
lazy from finitedecision.solvers.bayes.polynomial import (
    DiscretePriorBayesRules,
    integrate_bayes_rules,
)
lazy from finitedecision.solvers.bayes.restriction import restrict_to_prior


@accepts(ContinuousModel)
def find_continuous_bayes_rules(
    problem: ContinuousProblem, raw_prior: PriorLike
) -> BayesRules[Rule | LinearRule]:
    """Find all the Bayes rules of a prior."""
    prior = problem.model.read_generalized_prior(raw_prior)
    problem = problem.match_mode(prior)
    if has_conjugate_formula(problem, prior) or not is_polynomial(problem):
        return find_conjugate_rule(problem, prior)
    if not has_function_loss(problem.loss) and (restriction := restrict_to_prior(problem, prior)):
        finite_bayes = find_finite_bayes_rules(*restriction)
        return DiscretePriorBayesRules(problem, prior, finite_bayes.exact, finite_bayes)
    return integrate_bayes_rules(problem, prior)
