"""Decision rules on finitely many outcomes: an action, or a mixture of actions, at each."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import repeat
from types import MappingProxyType
from typing import Any, Self

import numpy as np

from finitedecision.arithmetic.formatting import (
    format_exact_number,
    format_exact_numbers,
    format_label_text,
    format_short_number,
    quote_value,
)
from finitedecision.arithmetic.fraction_slots import split_fractions
from finitedecision.arithmetic.parsing import is_computed_float
from finitedecision.arithmetic.scalars import convert_to_array, make_constant_array
from finitedecision.arithmetic.symbolic import Expression, convert_to_sympy
from finitedecision.arithmetic.types import IndexArray, Label, Number, NumberArray, Real
from finitedecision.containers.base import Block, Displayable
from finitedecision.containers.labels import Labels, join_texts
from finitedecision.containers.tables import Table
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.priors.finite import Distribution

type Mixture = Mapping[int, Number]
"""Positive probabilities, by action index."""
type Action = Any
"""A user-defined label of any type, or a mapping of labels."""
type RuleEntries = tuple[IndexArray, IndexArray, NumberArray]
"""Parallel arrays of outcome indices, action indices and probabilities."""

_MAX_FULL_TABLE_ROWS = 24


class Rule(Displayable):
    """A decision rule. `problem.rule(…)` creates one from a sequence, a mapping or a function.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(1, [0, "1/2"]), fd.zero_one())
    >>> rule = problem.rule([{0: "2/3", "1/2": "1/3"}, "1/2"])
    >>> rule(1), rule.distribution(0)[0], rule.randomized
    (Fraction(1, 2), Fraction(2, 3), True)
    """

    __slots__ = ("action_indices", "actions", "outcomes")  # Slots are quick to fill in bulk.

    outcomes: Labels
    actions: Labels
    action_indices: IndexArray
    """At each outcome, the index of the action, or of one action of the mixture."""
    mixtures: Mapping[int, Mixture] = MappingProxyType({})
    """The mixtures, by the index of each outcome where the rule randomises."""
    has_real_actions: bool = False
    """Whether every real number is an action, so that `actions` lists only those in use."""

    def __init__(
        self,
        outcomes: Labels,
        actions: Labels | None = None,
        action_indices: Sequence[int] | IndexArray = (),
        mixtures: Mapping[int, Mixture] | None = None,
        *,
        has_real_actions: bool = False,
    ) -> None:
        if actions is None or not isinstance(outcomes, tuple):
            raise InputError("a Rule requires a problem: create one with problem.rule(…)")
        indices, proper_mixtures = np.array(action_indices, dtype=np.intp), {}
        for outcome, mixture in (mixtures or {}).items():
            support = {int(action): p for action, p in sorted(mixture.items()) if p}
            indices[outcome] = next(iter(support))
            if len(support) > 1:
                proper_mixtures[int(outcome)] = MappingProxyType(support)
        indices.flags.writeable = False
        self._set_slots(outcomes, actions, indices)
        self._set_attributes(
            has_real_actions=has_real_actions, mixtures=MappingProxyType(proper_mixtures)
        )

    def _set_slots(self, outcomes: Labels, actions: Labels, action_indices: IndexArray) -> None:
        object.__setattr__(self, "outcomes", outcomes)
        object.__setattr__(self, "actions", actions)
        object.__setattr__(self, "action_indices", action_indices)

    def attach_precision(self, *sources: object) -> Self:
        rule = super().attach_precision(*sources)
        if rule is not self:
            rule._set_slots(self.outcomes, self.actions, self.action_indices)
        return rule

    def __reduce__(self) -> tuple[object, object, dict[str, object]]:
        mixtures = {outcome: dict(mixture) for outcome, mixture in self.mixtures.items()}
        factory = partial(type(self), has_real_actions=self.has_real_actions)
        arguments = self.outcomes, self.actions, self.action_indices, mixtures
        return factory, arguments, {"precision": self.precision}

    @staticmethod
    def from_real_actions(outcomes: Labels, values: Sequence[Real] | NumberArray) -> Rule:
        """Create the rule that takes the real action `values[i]` at the outcome with index i."""
        actions = values.tolist() if isinstance(values, np.ndarray) else values
        # A pair of integers hashes much faster than a fraction.
        keys = list(zip(*parts, strict=True) if (parts := split_fractions(actions)) else actions)
        indices: dict[object, int] = {}
        action_indices = [indices.setdefault(key, len(indices)) for key in keys]
        first_actions = dict(zip(reversed(action_indices), reversed(actions), strict=True))
        labels = Labels(map(first_actions.__getitem__, range(len(indices))), "action")
        return Rule(outcomes, labels, action_indices, has_real_actions=True)

    @staticmethod
    def build_from_rows(outcomes: Labels, actions: Labels, rows: IndexArray) -> list[Rule]:
        """Build a non-randomised rule for each row of action indices, without validation."""
        rows.flags.writeable = False
        rules = list(map(object.__new__, repeat(Rule, len(rows))))
        columns: tuple[Iterable[object], ...] = rows, repeat(actions), repeat(outcomes)
        for name, values in zip(Rule.__slots__, columns, strict=True):
            deque(map(vars(Rule)[name].__set__, rules, values), maxlen=0)
        return rules

    @property
    def randomized(self) -> bool:
        """Whether the rule mixes actions at some outcome."""
        return bool(self.mixtures)

    @cached_property
    def exact(self) -> bool:
        """Whether the rule contains no computed float."""
        probabilities = (p for mixture in self.mixtures.values() for p in mixture.values())
        actions = self.actions if self.has_real_actions else ()
        return not any(map(is_computed_float, [*probabilities, *actions]))

    def get_mixture(self, outcome_index: int) -> Mixture:
        """Return the probabilities of the actions at `outcome_index`, even if there is only one."""
        mixture = self.mixtures.get(outcome_index)
        return mixture or {int(self.action_indices[outcome_index]): Fraction(1)}

    def list_mixed_entries(self, exact: bool) -> RuleEntries:
        """List the components of the mixtures."""
        entries = [(x, *item) for x, mixture in self.mixtures.items() for item in mixture.items()]
        outcomes, actions = (np.array([e[k] for e in entries], dtype=np.intp) for k in (0, 1))
        return outcomes, actions, convert_to_array((entry[2] for entry in entries), exact)

    def list_entries(self, exact: bool) -> RuleEntries:
        """List every action that the rule takes with positive probability."""
        outcomes = np.delete(np.arange(len(self.action_indices)), list(self.mixtures))
        entries = (
            outcomes,
            self.action_indices[outcomes],
            make_constant_array(len(outcomes), 1, exact),
        )
        if not self.mixtures:
            return entries
        array_pairs = zip(entries, self.list_mixed_entries(exact), strict=True)
        outcomes, actions, probabilities = map(np.concatenate, array_pairs)
        return outcomes, actions, probabilities

    def __call__(self, x: object) -> Action:
        index = self.outcomes.get_index(x)
        if index in self.mixtures:
            raise InputError(
                f"the rule randomises at the outcome {quote_value(x)}: use .distribution(x)"
            )
        return self.actions[self.action_indices[index]]

    def distribution(self, x: object) -> Distribution:
        """Return the probability of each action at the outcome `x`."""
        mixture = self.get_mixture(self.outcomes.get_index(x))
        indices = list(mixture) if self.has_real_actions else range(len(self.actions))
        probabilities = convert_to_array(
            (mixture.get(index, Fraction(0)) for index in indices), self.exact
        )
        return Distribution.from_array(self.actions.select_by_index(indices), probabilities)

    def get_entry(self, outcome_index: int) -> Action:
        """Return the action at `outcome_index`, or a dict of probabilities by action."""
        if outcome_index in self.mixtures:
            return {self.actions[a]: p for a, p in self.mixtures[outcome_index].items()}
        return self.actions[self.action_indices[outcome_index]]

    def __getitem__(self, x: object) -> Action:
        return self.get_entry(self.outcomes.get_index(x))

    def __iter__(self) -> Iterator[Action]:
        return map(self.get_entry, range(len(self)))

    def __reversed__(self) -> Iterator[Action]:
        return map(self.get_entry, reversed(range(len(self))))

    def __len__(self) -> int:
        return len(self.outcomes)

    def get_entry_key(self, outcome_index: int) -> frozenset[tuple[Label, Number]]:
        """Return the entry at `outcome_index` in a form that compares by value."""
        if outcome_index not in self.mixtures:
            return frozenset([(self.actions.keys[self.action_indices[outcome_index]], 1)])
        return frozenset((self.actions.keys[a], p) for a, p in self.mixtures[outcome_index].items())

    @cached_property
    def _key(self) -> frozenset[object]:
        return frozenset((key, self.get_entry_key(i)) for i, key in enumerate(self.outcomes.keys))

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, Rule) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key)

    def format_entry(self, outcome_index: int) -> str:
        """Format the action or the mixture at `outcome_index`."""
        format_action = format_short_number if self.has_real_actions else format_label_text
        if (mixture := self.mixtures.get(outcome_index)) is None:
            return format_action(self.actions[self.action_indices[outcome_index]])
        items = (
            f"{format_action(self.actions[a])}: {format_short_number(p)}"
            for a, p in mixture.items()
        )
        return "{" + join_texts(items, len(mixture), 4) + "}"

    def inline(self) -> str:
        """Format the rule on one line, in outcome order."""
        return f"({join_texts(map(self.format_entry, range(len(self))), len(self))})"

    def _sympy_(self) -> Expression:
        if self.randomized:
            raise UnsupportedError("a randomised rule has no SymPy form: use .distribution(x)")
        return convert_to_sympy(tuple(self.actions.keys[i] for i in self.action_indices))

    def __repr__(self) -> str:
        return f"Rule{self.inline()}"

    def build_blocks(self) -> list[Block]:
        return [build_rules_table({"δ(x)": self})]

    def encode_actions(self) -> Sequence[object]:
        """Serialise each action for a certificate: its index, or a real action as text."""
        if self.has_real_actions:
            return format_exact_numbers(self.actions)
        return range(len(self.actions))

    def encode_certificate_data(self) -> list[object]:
        """Serialise the rule for a certificate."""
        action_ids = self.encode_actions()
        return [
            [[action_ids[a], format_exact_number(p)] for a, p in self.mixtures[outcome].items()]
            if outcome in self.mixtures
            else action_ids[action]
            for outcome, action in enumerate(self.action_indices.tolist())
        ]


def build_rules_table(rules: Mapping[str, Rule], caption: str = "") -> Table:
    """Tabulate `rules`. Above `_MAX_FULL_TABLE_ROWS`, omit the outcomes where they all agree."""
    columns = list(rules.values())
    outcomes = columns[0].outcomes
    rows: Sequence[int] = range(len(outcomes))
    if len(columns) > 1 and len(outcomes) > _MAX_FULL_TABLE_ROWS:
        differing_rows = [i for i in rows if len({rule.get_entry_key(i) for rule in columns}) > 1]
        if 0 < len(differing_rows) < len(outcomes):
            rows, caption = differing_rows, f"{caption or 'The rules'}, where they differ"
    labels = outcomes.select_by_index(rows)
    return Table(
        "x", labels, list(rules), lambda i, j: columns[j].get_entry(rows[i]), caption=caption
    )
