"""Type aliases for priors, and the test of properness."""

from typing import TypeGuard

from finitedecision.arithmetic.types import VectorLike
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.priors.finite import Distribution
lazy from finitedecision.problem.priors.polytope import PolytopePrior

type Prior = Distribution | ContinuousPrior | PolytopePrior
"""A prior that a model has parsed."""

type PriorLike = Prior | VectorLike | str
"""An unparsed prior: a `Prior`, weights by parameter, independent priors, or a name."""


def is_improper(prior: Prior) -> TypeGuard[ContinuousPrior]:
    """Test whether `prior` has infinite mass."""
    return isinstance(prior, ContinuousPrior) and not prior.is_proper


def require_proper_prior[P: Prior](prior: P) -> P:
    """Return `prior`, or raise `ImproperPriorError` if it has infinite mass."""
    if isinstance(prior, ContinuousPrior):
        prior.require_proper("Bayes risk or predictive distribution")
    return prior
