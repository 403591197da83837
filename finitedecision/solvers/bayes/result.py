"""The results of `bayes_rules` and `supporting_priors`."""

import math
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import cast

import numpy as np

from finitedecision.arithmetic.types import BoolArray, Real
from finitedecision.containers.base import Block, Evidence, JsonObject, Result
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval, Region
from finitedecision.containers.tables import Table
from finitedecision.errors import UnsupportedError
from finitedecision.problem.models.continuous import FiniteOutcomeModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.densities import ProperPriorRequiredError
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior, PriorLike, is_improper
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.parsing import RuleLike
from finitedecision.solvers.bayes.optimal_sets import OptimalSets
lazy from finitedecision.solvers.bayes import certificate, wording

type Seed = int | str | np.random.Generator | None


@dataclass(frozen=True, eq=False, repr=False)
class BayesRules[R: Rule | LinearRule = Rule](Result):
    """All the Bayes rules of a prior. `rule in bayes` tests one, and iteration is lazy.

    The rule type `R` is `LinearRule` for the normal and Poisson means. The default
    implementations describe a single rule and no null outcome, as under a conjugate prior.
    """

    problem: Problem
    prior: Prior
    exact: bool

    @property
    @abstractmethod
    def rule(self) -> R:
        """A Bayes rule. It is admissible, unless the prior is improper or the actions are open."""

    @property
    @abstractmethod
    def risk(self) -> Real:
        """The least Bayes risk, or its infimum if no rule attains it. The prior must be proper."""

    @abstractmethod
    def optimal_actions(self, x: object) -> Labels | Interval:
        """Return the actions that a Bayes rule may take at the outcome `x`."""

    @abstractmethod
    def posterior_risks(self) -> Table:
        """Tabulate the posterior risks, marking the optimal actions and the null outcomes."""

    @abstractmethod
    def __contains__(self, rule: RuleLike) -> bool:
        """Test whether `rule` is a Bayes rule."""

    @property
    def is_generalized(self) -> bool:
        """Whether the prior is improper, so that the rules are only generalised Bayes rules."""
        return is_improper(self.prior)

    @property
    def count(self) -> int | float:
        """The number of non-randomised Bayes rules, as functions on all outcomes."""
        return 1

    @property
    def exists(self) -> bool:
        """Whether there is a Bayes rule. Under an open set of actions there may be none."""
        return self.count != 0

    @property
    def null_outcomes(self) -> Labels:
        """The outcomes with P_π(x) = 0."""
        return Labels((), "outcome")

    @property
    def unique_predictive(self) -> bool:
        """Whether all Bayes rules agree a.s. P_π."""
        return True

    @property
    def unique(self) -> bool:
        """Whether all Bayes rules agree a.s. P_Θ."""
        return True

    @property
    def distinct_pair(self) -> tuple[R, R] | None:
        """Two Bayes rules that are not equal a.s. P_Θ, nor a.s. P_π if possible; else None."""
        return None

    def __iter__(self) -> Iterator[R]:
        return iter([self.rule])

    def sample(self, seed: Seed = None) -> R:
        """Draw a non-randomised Bayes rule from `seed`; uniformly, if there are finitely many."""
        return self.rule

    def admissible_rules(self) -> Iterator[R]:
        """Iterate over the non-randomised Bayes rules that are admissible among all rules."""
        self._require_proper_prior()
        return iter(self)

    def _require_proper_prior(self) -> None:
        if self.is_generalized:
            raise ProperPriorRequiredError(
                f"{self.prior.inline()} has infinite mass, so its generalised Bayes rules have no "
                "Bayes risk and no certificate, and need not be admissible: call risk() or "
                "admissibility() on a rule"
            )

    def certificate(self) -> JsonObject:
        self._require_proper_prior()
        return super().certificate()

    def build_explanation(self) -> list[Block]:
        return wording.explain_conjugate_rule(self)

    def _build_evidence(self) -> Evidence:
        return certificate.build_posterior_mean_evidence(self)


class ProductBayesRules(BayesRules):
    """Bayes rules that are a Cartesian product, with one set of actions for each outcome.

    If the Bayes risk is finite, a rule is Bayes exactly when it minimises posterior risk at every
    outcome of positive P_π (Lehmann and Casella, Theory of Point Estimation, chapter 4). If it is
    infinite, every rule is Bayes.
    """

    @property
    @abstractmethod
    def optimal_sets(self) -> OptimalSets:
        """The factors of the product."""

    @property
    @abstractmethod
    def predictive_mask(self) -> BoolArray:
        """The mask of the outcomes that have positive probability under P_π."""

    @abstractmethod
    def _select_rule(self) -> Rule:
        """Return an admissible Bayes rule, given that a Bayes rule exists."""

    def _require_existence(self) -> None:
        if not self.exists:
            raise UnsupportedError(
                f"no Bayes rule exists, since the actions {self.problem.loss.action_bounds} "
                'exclude an optimal endpoint: test .exists, or give the actions closed="both"'
            )

    @cached_property
    def rule(self) -> Rule:
        self._require_existence()
        return self._select_rule()

    @cached_property
    def tie_mask(self) -> BoolArray:
        """The mask of the outcomes in the support of some P_θ that have several optimal actions."""
        model = cast("Model | FiniteOutcomeModel", self.problem.model)
        return np.asarray(self.optimal_sets.counts > 1) & model.support_mask

    @property
    def null_outcomes(self) -> Labels:
        return self.optimal_sets.outcomes.select_by_mask(~self.predictive_mask)

    @cached_property
    def count(self) -> int | float:
        counts = self.optimal_sets.counts
        sizes = Counter(counts[counts != 1].tolist())
        if math.inf in sizes:
            return 0 if 0 in sizes else math.inf
        return math.prod(int(n) ** k for n, k in sizes.items())

    def optimal_actions(self, x: object) -> Labels | Interval:
        return self.optimal_sets.get_actions(self.optimal_sets.outcomes.get_index(x))

    @property
    def unique_predictive(self) -> bool:
        return self.exists and not (self.tie_mask & self.predictive_mask).any()

    @property
    def unique(self) -> bool:
        return self.exists and not self.tie_mask.any()

    @cached_property
    def distinct_pair(self) -> tuple[Rule, Rule] | None:
        if self.unique or not self.exists:
            return None
        mask = self.tie_mask if self.unique_predictive else self.tie_mask & self.predictive_mask
        return self.rule, self.optimal_sets.replace_action(self.rule, int(mask.argmax()))

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.optimal_sets)

    def __contains__(self, rule: RuleLike) -> bool:
        return self.problem.rule(rule) in self.optimal_sets

    def sample(self, seed: Seed = None) -> Rule:
        self._require_existence()
        if isinstance(seed, np.random.Generator):
            seed = int(seed.integers(2**62))
        return self.optimal_sets.sample_rule(Random(None if seed is None else str(seed)))

    def _is_tolerance_sensitive(self) -> bool:
        return not self.unique_predictive and (self.is_generalized or self.risk != math.inf)

    def build_explanation(self) -> list[Block]:
        return wording.explain_product(self)

    def _build_evidence(self) -> Evidence:
        return certificate.build_product_evidence(self)


@dataclass(frozen=True, eq=False, repr=False)
class SupportingPriors[P: Prior = Prior](Result):
    """The set of priors for which a rule is Bayes. It is falsy when it is empty.

    On a finite Θ it is a polytope, and `P` is `Distribution`. A linear rule has at most one prior.
    Every prior in it is proper.
    """

    problem: Problem
    rule: Rule | LinearRule
    exact: bool

    @property
    @abstractmethod
    def vertices(self) -> tuple[P, ...]:
        """The vertices, in lexicographic order."""

    @property
    @abstractmethod
    def example(self) -> P | None:
        """A prior in the set, or None."""

    @property
    @abstractmethod
    def full_support(self) -> P | None:
        """A prior in the set whose support is Θ, or None."""

    @property
    def support(self) -> Labels | Region:
        """The union of the supports of the priors in the set."""
        space = cast("Labels | Region", self.problem.parameters)
        if self.full_support is not None:
            return space
        priors = cast("tuple[Distribution, ...]", self.vertices)
        points = dict.fromkeys(point for prior in priors for point in prior.support)
        if isinstance(space, Region):
            return Labels(sorted(points), "parameter")
        return space.select_by_index(sorted(map(space.get_index, points)))

    @abstractmethod
    def __contains__(self, prior: PriorLike) -> bool:
        """Test whether the rule is Bayes for `prior`."""

    def __bool__(self) -> bool:
        return self.example is not None

    def build_explanation(self) -> list[Block]:
        return wording.explain_supporting_priors(self)
