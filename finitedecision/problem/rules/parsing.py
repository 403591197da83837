"""Reading a rule from a sequence, a mapping, a DataFrame or a function."""

from collections.abc import Callable, Hashable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import read_number
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.containers.labels import Labels, get_label_key
from finitedecision.containers.regions import Interval
from finitedecision.errors import InputError
from finitedecision.problem.alignment import (
    align_vector,
    convert_to_python_scalars,
    is_frame,
    is_labelled,
    read_frame_mappings,
)
from finitedecision.problem.functions import evaluate_function
from finitedecision.problem.rules.finite import Action, Mixture, Rule
from finitedecision.problem.spaces import read_probability_vector

type RuleLike = Iterable[object] | Callable[[Any], object]
"""A `Rule`, actions in outcome order, a mapping by outcome, or a function of the outcome."""


def list_rule_entries(
    rule: object, outcomes: Labels, actions: Labels | None, context: str
) -> list[Action]:
    """List the unvalidated entry of `rule` at each outcome."""
    if isinstance(rule, Rule):
        rule = dict(zip(rule.outcomes, rule, strict=True))
    if is_frame(rule):
        return read_frame_mappings(rule, context, outcomes, actions, ("outcome", "action"))
    if callable(rule):
        return evaluate_function(rule, context, outcomes)
    return list(convert_to_python_scalars(align_vector(rule, outcomes, context)))


def require_actions_within_bounds(rule: Rule, bounds: Interval, context: str) -> None:
    """Raise `InputError` if `rule` takes an action outside `bounds`."""
    if all(action in bounds for action in rule.actions):
        return
    for index, outcome in enumerate(rule.outcomes):
        for action in map(rule.actions.__getitem__, rule.get_mixture(index)):
            if action not in bounds:
                raise InputError(
                    f"{context}, at the outcome {quote_value(outcome)}: the action "
                    f"{quote_value(action)} is outside the actions {bounds}"
                )


def _get_cache_key(entry: object) -> Hashable:
    """Return a key that is fast to hash, and equal only for equivalent entries."""
    if type(entry) is Fraction:
        return entry.as_integer_ratio()
    is_scalar = type(entry) in (int, str, float, np.int64, np.float64)
    return (type(entry), entry) if is_scalar else id(entry)


def is_mixture(entry: object, actions: Labels | None) -> bool:
    """Test whether `entry` is probabilities by action, or a row of them that is not a label."""
    if isinstance(entry, (list, tuple)) or (isinstance(entry, np.ndarray) and entry.ndim):
        return actions is not None and len(entry) == len(actions) and tuple(entry) not in actions
    return type(entry) not in (Fraction, float) and is_labelled(entry)


def read_rule(
    rule: object,
    outcomes: Labels,
    actions: Labels | None,
    *,
    has_real_actions: bool = False,
    force_exact: bool = False,
    context: str = "the rule",
) -> Rule:
    """Read `rule` in any documented form. If `actions` is None, any label is a valid action."""
    if isinstance(rule, Rule) and rule.outcomes is outcomes and (rule.exact or not force_exact):  # noqa: SIM102
        if rule.actions is actions or (has_real_actions and rule.has_real_actions):
            return rule
    index_by_action: dict[Hashable, int] = {}

    def get_action_index(action: object) -> int:
        if actions is not None:
            return actions.get_index(action, context)
        if has_real_actions and isinstance(action, ExactReal):
            return index_by_action.setdefault(action, len(index_by_action))
        key = (
            read_number(action, context, force_exact=force_exact)
            if has_real_actions
            else get_label_key(action)
        )
        try:
            return index_by_action.setdefault(key, len(index_by_action))
        except TypeError:
            raise InputError(f"{context}: {quote_value(action)} is not an action") from None

    def read_entry(entry: Action) -> int | Mixture:
        if not is_mixture(entry, actions):
            return get_action_index(entry)
        labels = Labels.from_input(list(entry.keys()), "action") if actions is None else actions
        probabilities = read_probability_vector(
            entry, labels, context, force_exact or None
        ).tolist()
        return {get_action_index(a): p for a, p in zip(labels, probabilities, strict=True) if p}

    entries = list_rule_entries(rule, outcomes, actions, context)  # Keeps each id() valid.
    cache: dict[Hashable, int | Mixture] = {}
    action_indices, mixtures = [], {}
    for index, key in enumerate(map(_get_cache_key, entries)):
        if (entry := cache.get(key)) is None:
            try:
                entry = cache[key] = read_entry(entries[index])
            except InputError as error:  # Formatting the outcome is deferred until it is needed.
                location = f"{context}, at the outcome {quote_value(outcomes[index])}"
                raise type(error)(str(error).replace(context, location, 1)) from None
        if not isinstance(entry, int):
            mixtures[index], entry = entry, 0
        action_indices.append(entry)
    labels = actions or Labels(index_by_action, "action")
    return Rule(outcomes, labels, action_indices, mixtures, has_real_actions=has_real_actions)
