"""A subproblem of `branch_and_bound` in integers, and its searches without linear relaxations."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from operator import add, le, sub

import numpy as np

from finitedecision.arithmetic.types import BoolArray, IndexArray, NumberArray, ObjectArray
from finitedecision.optimize.choices import Layout

_MAX_COLUMN_TESTS = 30_000
_SOLUTION_COST = 1500
"""The column tests charged for a solution. Many solutions show that the branching order is poor."""

type _Group = list[tuple[tuple[int, ...], int]]
"""The terms and the index of each remaining column."""


@dataclass(frozen=True, eq=False)
class Subproblem:
    """The groups that still have a choice, with the minimum of each subtracted from its terms."""

    terms: NumberArray
    layout: Layout
    columns: IndexArray
    fixed_columns: IndexArray
    min_sums: ObjectArray
    """What the fixed columns and the minima add to each constraint."""

    @cached_property
    def ranges(self) -> ObjectArray:
        """The largest sum of `terms`, for each constraint."""
        maxima: NumberArray = np.maximum.reduceat(self.terms, self.layout.group_starts)
        return np.asarray(maxima.sum(axis=0), dtype=object)

    def restrict_columns(self, mask: BoolArray) -> Subproblem | None:
        """Return the subproblem of the columns in `mask`, or None if some group has none."""
        group_ids = self.layout.group_ids
        sizes = np.bincount(group_ids[mask], minlength=len(self.layout.group_starts))
        if not sizes.all():
            return None
        is_changed, terms = sizes < self.layout.group_sizes, self.terms.copy()
        indices, changed_sizes = (mask & is_changed[group_ids]).nonzero()[0], sizes[is_changed]
        minima = np.minimum.reduceat(terms[indices], changed_sizes.cumsum() - changed_sizes)
        terms[indices] -= minima.repeat(changed_sizes, axis=0)
        is_free = mask & (sizes > 1)[group_ids]
        return Subproblem(
            terms[is_free],
            self.layout.select_columns(is_free),
            self.columns[is_free],
            np.concatenate([self.fixed_columns, self.columns[mask & ~is_free]]),
            self.min_sums + minima.sum(axis=0),
        )

    def expand_columns(self, indices: IndexArray) -> IndexArray:
        """Return the columns of the search at `indices`, together with the fixed ones."""
        return np.sort(np.concatenate([self.columns[indices], self.fixed_columns]))

    def enumerate_choices(self, get_capacity: Callable[[], ObjectArray]) -> Iterator[IndexArray]:
        """Yield each solution of a small subproblem, by its slack in the last tightened bounds."""
        sizes, capacity = self.layout.group_sizes, get_capacity()
        strides = sizes.cumprod() // sizes
        choices = self.layout.group_starts + np.arange(sizes.prod())[:, None] // strides % sizes
        sums = self.terms[choices].sum(axis=1)
        while True:
            rows, capacity = get_capacity() < capacity, get_capacity()
            excess = sums - (capacity - self.min_sums).clip(-1, self.ranges).astype(sums.dtype)
            if not len(indices := np.flatnonzero((excess <= 0).all(axis=1))):
                return
            index = indices[excess[indices][:, rows | ~rows.any()].max(axis=1).argmin()]
            yield self.expand_columns(choices[index])
            choices, sums = choices[others := indices[indices != index]], sums[others]

    def search_depth_first(
        self, get_capacity: Callable[[], ObjectArray], units: ObjectArray, budget_scale: float
    ) -> Generator[IndexArray, None, bool]:
        """Yield each solution, and return False if the scaled work budget does not suffice.

        It branches on the largest term of the constraint whose slack is least in `units`. If the
        terms differ by orders of magnitude, the single constraints then force most other choices.
        """
        columns = list(zip(map(tuple, self.terms.tolist()), count(), strict=False))
        starts = [*self.layout.group_starts.tolist(), len(columns)]
        groups = [columns[start:end] for start, end in pairwise(starts)]
        stack: list[tuple[list[_Group], list[_Group], list[int], list[int]]]
        stack = [(groups, [], self.min_sums.tolist(), [])]
        work_budget = budget_scale * _MAX_COLUMN_TESTS
        while stack and work_budget > 0:
            groups, changed_groups, sums, choice = stack.pop()
            for group in changed_groups:
                minima = list(map(min, zip(*(terms for terms, _ in group), strict=True)))
                sums = list(map(add, sums, minima))
                if len(group) == 1:
                    choice = [*choice, group[0][1]]
                else:
                    groups = [*groups, [(tuple(map(sub, terms, minima)), j) for terms, j in group]]
            slacks = list(map(sub, get_capacity().tolist(), sums))
            work_budget -= sum(map(len, groups)) + len(sums)
            subsets = [[c for c in group if all(map(le, c[0], slacks))] for group in groups]
            if min(slacks) < 0 or not all(subsets):
                continue
            pairs = list(zip(subsets, groups, strict=True))
            if changed_groups := [subset for subset, group in pairs if len(subset) < len(group)]:
                groups = [group for subset, group in pairs if len(subset) == len(group)]
                stack.append((groups, changed_groups, sums, choice))
            elif not groups:
                work_budget -= _SOLUTION_COST
                yield self.expand_columns(np.array(choice, dtype=np.intp))
            else:
                # The columns of a group are distinct, so some constraint has a positive term.
                for row in (units * np.array(slacks, dtype=object)).argsort().tolist():
                    term, index = max((c[0][row], i) for i, g in enumerate(groups) for c in g)
                    if term:
                        break
                group, groups = groups[index], groups[:index] + groups[index + 1 :]
                stack.append((groups, [[c for c in group if c[0][row] == term]], sums, choice))
                stack.append((groups, [[c for c in group if c[0][row] < term]], sums, choice))
        return not stack
