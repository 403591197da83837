"""The results of `blackwell`, `deficiency` and `value_of_information`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import Number, NumberArray, Real
from finitedecision.containers.base import Block, Result
from finitedecision.containers.labels import Labels
from finitedecision.containers.vectors import Vector
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem
from finitedecision.solvers.bayes.finite import find_finite_bayes_rules
from finitedecision.solvers.experiments import wording
from finitedecision.solvers.experiments.certificate import (
    build_blackwell_evidence,
    build_deficiency_evidence,
    build_information_evidence,
)
from finitedecision.solvers.experiments.kernel import Kernel, LabeledMatrix


@dataclass(frozen=True, eq=False, repr=False)
class Separation(Result):
    """A prior and a loss table on which the experiments `a` and `b` are compared."""

    a: Model
    b: Model
    prior: Distribution
    loss: LabeledMatrix
    exact: bool

    @classmethod
    def from_losses(
        cls, a: Model, b: Model, losses: Matrix, weights: NumberArray | None = None
    ) -> Separation:
        """Pair `losses` with the prior proportional to `weights`, which is uniform by default."""
        weights = np.ones_like(losses.denominators) if weights is None else weights
        loss = LabeledMatrix(a.parameters, Labels.from_count(losses.shape[1], "action"), losses)
        return cls(a, b, Distribution.from_weights(a.parameters, weights), loss, a.exact)

    @cached_property
    def risks(self) -> tuple[Real, Real]:
        """The Bayes risk with a, and with b."""
        loss = TableLoss.from_matrix(self.loss.columns, self.loss.matrix)
        problems = (Problem.from_parts(model, loss) for model in (self.a, self.b))
        risk_a, risk_b = (find_finite_bayes_rules(problem, self.prior).risk for problem in problems)
        return risk_a, risk_b

    build_explanation = wording.explain_separation


@dataclass(frozen=True, eq=False, repr=False)
class Blackwell(Result):
    """Whether a is at least as informative as b. It is truthy when b is a garbling of a."""

    a: Model
    b: Model
    _kernel_factory: Callable[[], Kernel] | Kernel | None
    counterexample: Separation | None
    """A prior and losses for which b has the smaller Bayes risk, or None."""
    exact: bool
    _has_gap_within_tolerance: bool = False

    def __bool__(self) -> bool:
        return self.counterexample is None

    @cached_property
    def kernel(self) -> Kernel | None:
        """The garbling that maps a to b, or None."""
        return self._kernel_factory() if callable(self._kernel_factory) else self._kernel_factory

    def _is_tolerance_sensitive(self) -> bool:
        if self.kernel is None:
            return self._has_gap_within_tolerance
        if self.b.support_mask.sum() == 1:
            return False
        # The verdict is stable if the smallest entry of K exceeds the correction for any residual.
        entries = self.kernel.matrix.numerators[np.ix_(self.a.support_mask, self.b.support_mask)]
        singular_values = np.linalg.svd(self.a.matrix.floats, compute_uv=False)
        row_count = len(self.a.parameters)
        max_residual = 2 * math.sqrt(row_count) * self.a.tolerance
        is_rank_deficient = len(singular_values) < row_count
        return bool(is_rank_deficient or entries.min() * singular_values[-1] <= max_residual)

    build_explanation = wording.explain_blackwell

    _build_evidence = build_blackwell_evidence


@dataclass(frozen=True, eq=False, repr=False)
class Deficiency(Result):
    """The minimum, over kernels K, of the largest total variation distance between a·K and b."""

    value: Number
    kernel: Kernel
    witness: Separation
    """A problem with losses from 0 to 1, in which b's Bayes risk is below a's by `value`."""
    exact: bool
    _blackwell: Blackwell

    def _is_tolerance_sensitive(self) -> bool:
        return self._blackwell.hangs_on_tolerance

    @property
    def prior(self) -> Distribution:
        """The prior of the witness."""
        return self.witness.prior

    @property
    def loss(self) -> LabeledMatrix:
        """The losses of the witness."""
        return self.witness.loss

    @cached_property
    def distances(self) -> Vector:
        """The total variation distance between a·K and b at each parameter."""
        a, b = self.witness.a, self.witness.b
        return Vector(a.parameters, self.kernel.compute_distances(a.matrix, b.matrix), "distance")

    build_explanation = wording.explain_deficiency

    _build_evidence = build_deficiency_evidence


@dataclass(frozen=True, eq=False, repr=False)
class ValueOfInformation(Result):
    """The minimum Bayes risk without data, with the data, and knowing θ; and their differences."""

    problem: Problem
    prior: Prior
    prior_risk: Real
    bayes_risk: Real
    perfect_risk: Real
    exact: bool
    _gains: tuple[Real | None, Real | None]
    """The values of sample information and of perfect information. None represents ∞ − ∞."""
    _has_tie: bool = False

    def _require_defined(self, gain: Real | None, source: str) -> Real:
        if gain is None:
            objective = self.problem.objective
            raise UnsupportedError(
                f"the {objective.bayes_risk_name} is infinite both with and without {source}, so "
                f"their difference is undefined: add an action of finite {objective.loss_name}"
            )
        return gain

    @property
    def sample(self) -> Real:
        """The expected value of sample information."""
        return self._require_defined(self._gains[0], "the data")

    @property
    def perfect(self) -> Real:
        """The expected value of perfect information."""
        return self._require_defined(self._gains[1], "knowledge of θ")

    def _is_tolerance_sensitive(self) -> bool:
        return self._has_tie

    def build_explanation(self) -> list[Block]:
        return wording.explain_information(self, self._gains)

    _build_evidence = build_information_evidence
