"""Rules that are a quantile of the posterior, for models whose outcome is the sample mean."""

from dataclasses import dataclass
from fractions import Fraction

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.polynomials import Polynomial
from finitedecision.arithmetic.scalars import round_to_mode
from finitedecision.arithmetic.types import Real
from finitedecision.containers.base import Block, Displayable
from finitedecision.errors import UnsupportedError
from finitedecision.problem.models.conjugate import SampleMeanModel
from finitedecision.problem.priors.densities import HALF, Density


@dataclass(frozen=True, repr=False)
class PosteriorRule(Displayable):
    """The rule that takes the quantile at `level` of the posterior of `prior`, at each x̄."""

    model: SampleMeanModel
    prior: Density
    level: Fraction
    exact: bool

    randomized = False

    def compute_action(self, x: object) -> Real:
        """Return the action at the outcome `x`, without rounding."""
        posterior: Density = self.model.update_prior(self.prior, x)
        return (
            posterior.compute_quantile(self.level) if posterior.is_proper else posterior.exact_mean
        )

    def __call__(self, x: object) -> Real:
        if isinstance(x, Polynomial):
            raise UnsupportedError(f"{self.inline()} is not a rational polynomial in x̄")
        exact = self.exact and self.model.update_prior(self.prior, x).exact
        return round_to_mode(self.compute_action(x), exact)

    def inline(self) -> str:
        """Describe the rule on one line."""
        level = format_short_number(round_to_mode(self.level, self.exact))
        name = "median" if self.level == HALF else f"{level}-quantile"
        return f"the posterior {name} under {self.prior.inline()}"

    def __repr__(self) -> str:
        return f"PosteriorRule({self.inline()})"

    def build_blocks(self) -> list[Block]:
        return [f"δ(x̄) is {self.inline()}."]
