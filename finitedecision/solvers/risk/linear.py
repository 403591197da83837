"""The conjugate prior of a rule a·x̄ + b, for the normal and Poisson means.

A posterior mean determines its prior, so only the conjugate prior has a linear one (Diaconis and
Ylvisaker, 1979).
"""

from fractions import Fraction
from typing import cast

import numpy as np

from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.continuous import ContinuousLoss
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import ContinuousProblem, Problem
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike

type SampleMeanProblem = Problem[SampleMeanModel, ContinuousLoss]


def parse_linear_rule(
    problem: ContinuousProblem, rule: RuleLike, operation: str
) -> tuple[SampleMeanProblem, LinearRule]:
    """Return `problem` and the parsed `rule` in one mode; raise if `operation` is unsupported."""
    if not isinstance(problem.model, SampleMeanModel):
        raise UnsupportedError(
            f"on Θ = {problem.parameters}, {operation} is not supported: "
            f"{problem.model.finite_remedy}"
        )
    problem.loss.require_standard_squared_error(operation)
    mean_problem = cast("SampleMeanProblem", problem)
    linear_rule = mean_problem.rule(rule)
    return mean_problem.match_mode(linear_rule), linear_rule


def get_exact_coefficients(rule: LinearRule) -> tuple[Fraction, Fraction]:
    """Return the slope and the intercept of `rule`, with floats at their binary values."""
    return Fraction(rule.slope), Fraction(rule.intercept)


def is_near_admissibility_boundary(problem: SampleMeanProblem, rule: LinearRule) -> bool:
    """Test whether `rule` is within the tolerance of the admissible boundary, but not on it."""
    slope, intercept = map(float, get_exact_coefficients(rule))
    min_intercept = 0 if slope >= 1 else float(problem.parameters.low)
    distances = slope, slope - 1, intercept - min_intercept
    return any(0 < abs(distance) < problem.tolerance for distance in distances)


def find_linear_rule_prior(problem: SampleMeanProblem, rule: LinearRule) -> Prior | None:
    """Find the prior whose posterior mean is `rule`, if there is one."""
    model, (slope, intercept) = problem.model, get_exact_coefficients(rule)
    if not 0 <= slope < 1 or intercept <= model.parameters.low:
        return None
    mean = intercept / (1 - slope)
    if not slope:
        return model.read_prior({round_to_mode(mean, problem.exact): 1})
    prior: ContinuousPrior = model.conjugate_prior(model.n * (1 - slope) / slope, mean)
    return prior.copy_with_mode(problem.exact)


def are_values_close(a: object, b: object, context: Problem | BaseModel) -> bool:
    """Test two numbers, or tuples of numbers, for equality within the tolerance of `context`."""
    if context.exact:
        return a == b
    return bool(np.allclose(np.array(a, float), np.array(b, float), context.tolerance, 0))


def are_linear_rules_close(a: LinearRule, b: LinearRule, context: Problem | BaseModel) -> bool:
    """Test the coefficients of `a` and `b` for equality within the tolerance of `context`."""
    return are_values_close((a.slope, a.intercept), (b.slope, b.intercept), context)
