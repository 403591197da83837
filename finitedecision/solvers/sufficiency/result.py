"""The results of `minimal_sufficient`, `is_sufficient` and `rao_blackwell`."""

from dataclasses import dataclass
from functools import cached_property

from finitedecision.arithmetic.types import IndexArray, Label
from finitedecision.containers.base import Evidence, Result
from finitedecision.containers.labels import Labels
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import ExplicitModel, PolynomialModel
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.sufficiency.certificate import build_sufficiency_evidence
from finitedecision.solvers.sufficiency.partitions import (
    FiniteOutcomeModel,
    drop_null_outcomes,
    merge_columns,
    split_groups,
)
from finitedecision.solvers.sufficiency.spanning import merge_numerators
from finitedecision.solvers.sufficiency.wording import (
    explain_minimal_sufficient,
    explain_sufficiency,
)


def _build_statistic_model(
    model: PolynomialModel, group_ids: IndexArray, group_count: int
) -> PolynomialModel:
    """Return the model of the group of the outcome, without the groups from `group_count` on."""
    outcomes = Labels(range(group_count), "outcome")
    if model.outcomes == outcomes:
        return model
    numerators = merge_numerators(model, split_groups(group_ids)[:group_count])
    return ExplicitModel(
        model.parameters,
        outcomes,
        PolynomialLikelihood.from_polynomials(numerators, model.polynomial_likelihood.denominator),
        f"The minimal sufficient statistic of ({model.inline()})",
        exact=model.exact,
        force_exact=model.force_exact,
    ).attach_precision(model)


@dataclass(frozen=True, eq=False, repr=False)
class MinimalSufficient(Result):
    """The minimal sufficient statistic. Call it with an outcome to get the index of its block."""

    original: FiniteOutcomeModel
    _group_ids: IndexArray
    exact: bool

    @cached_property
    def blocks(self) -> tuple[Labels, ...]:
        """The partition of the outcomes that are not null."""
        support_mask = self.original.support_mask
        outcomes = self.original.outcomes.select_by_mask(support_mask)
        return tuple(map(outcomes.select_by_index, split_groups(self._group_ids[support_mask])))

    @property
    def null_outcomes(self) -> Labels:
        """The outcomes that have probability 0 under every parameter. They are in no block."""
        return self.original.outcomes.select_by_mask(~self.original.support_mask)

    @cached_property
    def model(self) -> FiniteOutcomeModel:
        """The model of the statistic, whose outcomes are the indices of the blocks."""
        if not isinstance(original_model := self.original, Model):
            return _build_statistic_model(original_model, self._group_ids, len(self.blocks))
        matrix = merge_columns(
            drop_null_outcomes(original_model), self._group_ids[original_model.support_mask]
        )
        outcomes = Labels(range(matrix.shape[1]), "outcome")
        model = Model.from_matrix(
            matrix, original_model.parameters, outcomes, original_model.force_exact
        )
        return model.attach_precision(original_model)

    def __call__(self, x: object) -> int | None:
        group_id = int(self._group_ids[self.original.outcomes.get_index(x)])
        return group_id if group_id < len(self.blocks) else None

    def _is_tolerance_sensitive(self) -> bool:
        return any(len(block) > 1 for block in self.blocks)

    def _build_evidence(self) -> Evidence:
        return build_sufficiency_evidence(
            self.original, self._group_ids, is_sufficient=True, is_minimal=True
        )

    build_explanation = explain_minimal_sufficient


@dataclass(frozen=True, eq=False, repr=False)
class Sufficiency(Result):
    """Whether a statistic is sufficient. If it is not, P_θ(x)·P_θ′(x′) ≠ P_θ′(x)·P_θ(x′)."""

    model: FiniteOutcomeModel
    outcomes: tuple[Label, Label] | None
    """Two outcomes x and x′ at which the statistic has the same value, or None."""
    parameters: tuple[Label, Label] | None
    """Two parameters θ and θ′ whose likelihood ratio differs between x and x′, or None."""
    minimal: bool
    """Whether the statistic is minimal sufficient."""
    exact: bool
    _has_tie: bool
    group_ids: IndexArray
    """For each outcome, the index of its value of the statistic."""

    @property
    def sufficient(self) -> bool:
        """Whether the distribution of the data given the statistic is the same for every θ."""
        return self.outcomes is None

    def __bool__(self) -> bool:
        return self.sufficient

    def _is_tolerance_sensitive(self) -> bool:
        return self._has_tie

    def _build_evidence(self) -> Evidence:
        return build_sufficiency_evidence(
            self.model, self.group_ids, is_sufficient=self.sufficient, is_minimal=self.minimal
        )

    build_explanation = explain_sufficiency


class ConditionedRule(Rule):
    """A rule that was conditioned on a sufficient statistic."""

    hangs_on_tolerance: bool = False
    """Whether it averages over outcomes whose likelihoods are proportional within the tolerance."""

    def __reduce__(self) -> tuple[object, object, dict[str, object]]:
        factory, arguments, state = super().__reduce__()
        return factory, arguments, state | {"hangs_on_tolerance": self.hangs_on_tolerance}
