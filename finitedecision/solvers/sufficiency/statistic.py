"""Parsing of a user's statistic into a partition of the outcomes."""

import math
from collections.abc import Callable, Iterable, Mapping, Set
from typing import Any, TypeGuard

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.types import IndexArray
from finitedecision.containers.labels import Labels, get_label_key
from finitedecision.errors import InputError
from finitedecision.problem.alignment import align_vector
from finitedecision.problem.functions import evaluate_function
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.sufficiency.partitions import (
    FiniteOutcomeModel,
    assign_group_ids,
    find_first_indices,
)

type StatisticLike = Callable[[Any], object] | Iterable[object]
"""A function of the outcome, its values as a sequence or a mapping, or a list of blocks."""


_MISSING = object()
_SUMMATION_TOLERANCE = 4e-15
"""Float values within this relative distance are equal: they may differ by summation order."""


type Statistic = tuple[Labels, IndexArray]
"""The distinct values of a statistic, and for each outcome the index of its value."""


def _is_partition(statistic: object, outcome_count: int) -> TypeGuard[Iterable[Iterable[object]]]:
    """Return whether `statistic` is a collection of blocks of outcomes."""
    if not isinstance(statistic, (list, tuple, Set)) or not statistic:
        return False
    # A sequence with one entry for each outcome lists values, which may be vectors.
    is_value_list = len(statistic) == outcome_count and not isinstance(statistic, Set)
    return not is_value_list and all(isinstance(block, (list, tuple, Set)) for block in statistic)


def _assign_block_indices(blocks: Iterable[Iterable[object]], outcomes: Labels) -> list[object]:
    """Return the index of the block that contains each outcome, or `_MISSING`."""
    values = [_MISSING] * len(outcomes)
    for block_index, block in enumerate(blocks):
        for outcome in block:
            if values[index := outcomes.get_index(outcome)] is not _MISSING:
                raise InputError(f"the statistic lists the outcome {quote_value(outcome)} twice")
            values[index] = block_index
    return values


def _normalize_values(values: list[object]) -> list[object]:
    """Make `values` hashable in place, and merge floats within `_SUMMATION_TOLERANCE`."""
    representatives, representative = {}, math.nan
    for number in sorted({v for v in values if isinstance(v, float) and math.isfinite(v)}):
        is_close = math.isclose(number, representative, rel_tol=_SUMMATION_TOLERANCE)
        representatives[number] = representative = representative if is_close else number
    for index, value in enumerate(values):
        if isinstance(value, float):
            values[index] = representatives.get(value, value)
        elif isinstance(value, (list, np.ndarray)):
            values[index] = tuple(value)
        elif isinstance(value, (set, Mapping)):
            values[index] = frozenset(value if isinstance(value, set) else value.items())
    return values


def read_statistic(statistic: StatisticLike | None, model: FiniteOutcomeModel) -> Statistic:
    """Evaluate `statistic` at each outcome of `model`. None is the identity statistic."""
    outcomes, missing_message = model.outcomes, "the statistic has no value for"
    if statistic is None:
        return outcomes, np.arange(len(outcomes))
    if isinstance(statistic, Rule):
        if statistic.randomized:
            raise InputError("the statistic is a randomised rule, not a function of the outcome")
        statistic = dict(zip(statistic.outcomes, statistic, strict=True))
    if callable(statistic):
        values = evaluate_function(statistic, "the statistic", outcomes)
    elif _is_partition(statistic, len(outcomes)):
        values = _assign_block_indices(statistic, outcomes)
        missing_message = "no block of the statistic contains"
    else:
        values = list(align_vector(statistic, outcomes, "the statistic", fill_value=_MISSING))
    for index, is_in_support in enumerate(model.support_mask.tolist()):
        if values[index] is _MISSING:
            if is_in_support:
                raise InputError(f"{missing_message} the outcome {quote_value(outcomes[index])}")
            values[index] = None
    try:
        group_ids = assign_group_ids(map(get_label_key, _normalize_values(values)))
    except (TypeError, InputError) as error:
        raise InputError(f"the values of the statistic must be labels: {error}") from None
    distinct_values = [values[index] for index in find_first_indices(group_ids)]
    return Labels.from_input(distinct_values, "value"), group_ids
