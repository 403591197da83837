"""The columns of a multiple-choice knapsack problem, their branching rule, and proof trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from finitedecision.arithmetic.duplicates import find_first_equal_keys, find_first_equal_rows
from finitedecision.arithmetic.formatting import format_exact_number
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, NumberArray


@dataclass(eq=False, slots=True)
class ProofNode:
    """A node of a tree which proves that no choice satisfies the bounds.

    Each step has nonnegative integer weights by constraint. It removes each option that violates
    the weighted sum of the constraints, even with the best option of every other group. A node
    without a branch has then lost all options of a group.
    """

    steps: list[dict[int, int]] = field(default_factory=list)
    branch: tuple[int, int] | None = None
    """A group and an option: the first child has the options up to it, and the second the rest."""
    children: tuple[ProofNode, ...] = ()

    def split(self, group: int, option: int) -> tuple[ProofNode, ...]:
        """Record a branch, and return the two children."""
        self.branch, self.children = (group, option), (ProofNode(), ProofNode())
        return self.children

    def walk_preorder(self) -> Iterator[ProofNode]:
        """Yield each node of the tree before its children."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack.extend(reversed(node.children))

    def encode_tree(self, mask: BoolArray, scales: Sequence[int] | None = None) -> list[object]:
        """Serialise the tree in preorder. `scales` are the factors of its constraints.

        A branch names its option by the index of that true entry in the group's row of `mask`.
        """

        def encode_step(step: dict[int, int]) -> list[object]:
            return [
                [i, format_exact_number(w * scales[i] if scales else w)] for i, w in step.items()
            ]

        def encode_branch(group: int, option: int) -> list[int]:
            return [group, mask[group].nonzero()[0].item(option)]

        return [
            [list(map(encode_step, node.steps)), node.branch and encode_branch(*node.branch)]
            for node in self.walk_preorder()
        ]


@dataclass(frozen=True, eq=False)
class Layout:
    """The group of each column, in increasing order, and the symmetries between groups.

    Groups with equal columns form an orbit. Permuting them changes no sum, so the search considers
    only the choices whose ranks do not decrease within an orbit.
    """

    groups: IndexArray
    options: IndexArray
    """The caller's index of each column within its group."""
    ranks: IndexArray
    """The index of each column among the distinct columns of its group."""
    orbits: IndexArray
    """For each column, the first group of its orbit."""

    def select_columns(self, indices: IndexArray | BoolArray) -> Layout:
        """Return the layout of the columns at `indices`."""
        return Layout(*(a[indices] for a in (self.groups, self.options, self.ranks, self.orbits)))

    @cached_property
    def _is_first(self) -> BoolArray:
        mask = np.ones(len(self.groups), dtype=bool)
        mask[1:] = self.groups[1:] != self.groups[:-1]
        return mask

    @cached_property
    def group_starts(self) -> IndexArray:
        """The first column of each group that has any."""
        return np.flatnonzero(self._is_first)

    @cached_property
    def group_ids(self) -> IndexArray:
        """For each column, the index of its group among those that have columns."""
        return self._is_first.cumsum() - 1

    @cached_property
    def group_sizes(self) -> IndexArray:
        """The number of columns of each group that has any."""
        return np.bincount(self.group_ids)

    @cached_property
    def has_orbits(self) -> bool:
        """Whether some orbit has more than one group."""
        return bool((self.orbits != self.groups).any())

    def get_branch(self, column: int) -> tuple[int, int]:
        """Return the group and the option of `column`."""
        return int(self.groups[column]), int(self.options[column])

    def balance_branches(
        self, allowed: BoolArray, values: FloatArray, columns: IndexArray
    ) -> IndexArray:
        """Move each node's branching column within its orbit, so that it splits a fractional count.

        `values` is the node's relaxed solution. A branch on any other group of the orbit would only
        move the fraction to an equal group.
        """
        if not self.has_orbits:
            return columns
        in_orbit = self.orbits == self.orbits[columns, None]
        is_lower = self.ranks <= self.ranks[columns, None]
        counts = np.floor((values * (in_orbit & is_lower)).sum(axis=1, keepdims=True))
        is_member = in_orbit & ((in_orbit & self._is_first).cumsum(axis=1) == counts + 1)
        lower_mask = is_member & allowed & is_lower
        is_proper = lower_mask.any(axis=1) & (is_member & allowed & ~is_lower).any(axis=1)
        return np.where(is_proper, (lower_mask * (self.ranks + 1)).argmax(axis=1), columns)

    def split_masks(self, allowed: BoolArray, columns: IndexArray) -> tuple[BoolArray, BoolArray]:
        """Restrict each node to the ranks up to its entry of `columns`, and to the higher ranks."""
        distinct_columns, indices = np.unique_inverse(columns)
        in_orbit = self.orbits == self.orbits[distinct_columns, None]
        is_lower = self.ranks <= self.ranks[distinct_columns, None]
        groups = self.groups[distinct_columns, None]
        lower_masks = ~in_orbit | is_lower | (self.groups > groups)
        upper_masks = ~(in_orbit & is_lower) | (self.groups < groups)
        return allowed & lower_masks[indices], allowed & upper_masks[indices]


def build_layout(terms: NumberArray, group_sizes: IndexArray) -> tuple[IndexArray, Layout]:
    """Return the columns that repeat no earlier one of their group, and their layout."""
    term_ids = find_first_equal_rows(terms)
    groups = np.arange(len(group_sizes)).repeat(group_sizes)
    columns = np.sort(np.unique(groups * len(terms) + term_ids, return_index=True)[1])
    groups, id_tuple = groups[columns], tuple(term_ids[columns].tolist())
    starts = groups.searchsorted(np.arange(len(group_sizes) + 1))
    orbits = find_first_equal_keys(id_tuple[i:j] for i, j in pairwise(starts.tolist()))
    options = columns - (group_sizes.cumsum() - group_sizes)[groups]
    return columns, Layout(groups, options, np.arange(len(groups)) - starts[groups], orbits[groups])
