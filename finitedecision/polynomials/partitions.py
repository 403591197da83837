"""Intersections of cells, and common refinements of partitions."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import compress

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.types import BoolArray
from finitedecision.polynomials.cells import Cell

_MAX_COORDINATE = Fraction(10**300)


def intersect_cells(left: Cell, right: Cell) -> Cell | None:
    """Return the intersection, with a fast path where the vertices of `left` decide it."""
    cutting_half_spaces = []
    for half_space in right.half_spaces:
        values = list(map(half_space.evaluate, left.vertices))
        if max(values) < 0:
            return None
        if min(values) < 0 or (half_space.is_strict and not min(values)):
            cutting_half_spaces.append(half_space)
    return left.intersect(cutting_half_spaces) if cutting_half_spaces else left


def _round_bounding_box(cell: Cell) -> list[list[float]]:
    """Round the bounding box of `cell` monotonically, so that boxes that meet still do."""
    return [
        [float(min(max(x, -_MAX_COORDINATE), _MAX_COORDINATE)) for x in side]
        for side in cell.bounding_box
    ]


def refine_partitions[T](
    cell: Cell, partitions: Iterable[Sequence[tuple[Cell, T]]], context: str
) -> list[tuple[Cell, tuple[T, ...]]]:
    """Return the common refinement of `partitions` of `cell`, with their values by cell."""
    pieces: list[tuple[Cell, list[T]]] = [(cell, [])]
    boxes = np.array([_round_bounding_box(cell)])
    for partition in partitions:
        if len(partition) == 1:
            for _, values in pieces:
                values.append(partition[0][1])
            continue
        part_boxes = np.array([_round_bounding_box(part) for part, _ in partition])
        are_apart: BoolArray = boxes[:, None, :, 0] > part_boxes[:, :, 1]
        are_apart |= boxes[:, None, :, 1] < part_boxes[:, :, 0]
        may_meet: BoolArray = ~are_apart.any(axis=2)
        is_contained = may_meet.sum(axis=1) == 1
        for (_, values), index in compress(
            zip(pieces, may_meet.argmax(axis=1).tolist(), strict=True), is_contained.tolist()
        ):
            values.append(partition[index][1])
        for index in np.flatnonzero(~is_contained)[::-1].tolist():
            left, values = pieces[index]
            pieces[index : index + 1] = parts = [
                (intersection, [*values, value])
                for right, value in compress(partition, may_meet[index])
                if (intersection := intersect_cells(left, right))
            ]
            new_boxes = [_round_bounding_box(part) for part, _ in parts]
            boxes = np.concatenate([boxes[:index], new_boxes, boxes[index + 1 :]])
        limits.require_within_limit(len(pieces), limits.BRANCHES, f"pieces of {context}")
    return [(part, tuple(values)) for part, values in pieces]


def intersect_closures(first: Cell, second: Cell) -> Cell | None:
    """Return the common limit points of two cells, if they have any."""
    return first.closure.intersect(second.closure.half_spaces)


def generate_disjoint_cells(cells: Sequence[Cell]) -> Iterator[Cell]:
    """Yield disjoint cells with the same union as `cells`."""
    for index, cell in enumerate(cells):
        parts = [cell]
        for half_spaces in (other.half_spaces for other in cells[:index]):
            conditions = [[*half_spaces[:i], h.negate()] for i, h in enumerate(half_spaces)]
            parts = [rest for part in parts for c in conditions if (rest := part.intersect(c))]
        yield from parts
