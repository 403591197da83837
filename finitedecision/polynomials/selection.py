"""The partition of a cell by which of several polynomials is least."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

from finitedecision.arithmetic.algebraic import find_real_roots
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.cells import Cell, HalfSpace, convert_to_half_space, make_axis_bound
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    evaluate_polynomial,
    extract_axis_polynomial,
)
lazy from finitedecision.polynomials.signs import decide_nonnegative_polynomial


class Selection(NamedTuple):
    """Cells that partition a cell."""

    cells: list[tuple[Cell, int]]
    """Each cell, with the first index at which the polynomials are least there."""
    gaps: list[Cell]
    """Short intervals around irrational boundaries."""


def _split_cells(cells: Iterable[Cell], boundary: HalfSpace) -> list[Cell]:
    """Split each of `cells` into its parts above, on and below the hyperplane of `boundary`."""
    above, below = boundary._replace(is_strict=True), boundary.negate()
    conditions = [above], [boundary, above.negate()], [below]
    return [part for cell in cells for c in conditions if (part := cell.intersect(c))]


def _split_by_sign(cell: Cell, polynomial: MultiPolynomial, bits: int) -> Selection:
    """Partition `cell`, with the index 1 where `polynomial` is negative and 0 elsewhere."""
    if polynomial.total_degree() <= 1:
        half_space = convert_to_half_space(polynomial)
        if all(map(half_space.contains, cell.vertices)):
            return Selection([(cell, 0)], [])
        parts = cell.intersect([half_space]), cell.intersect([half_space.negate()])
        return Selection([(part, index) for index, part in enumerate(parts) if part], [])
    cells, root_bounds = [cell], []
    for factor, _ in polynomial.factor()[1]:
        if factor.total_degree() == 1:
            cells = _split_cells(cells, convert_to_half_space(factor))
        elif cell.dimension == 1:
            roots = find_real_roots(extract_axis_polynomial(factor, 0), *cell.bounding_box[0])
            width = Fraction(1, 2**bits)
            root_bounds += [root.bounds(width) for root in roots if isinstance(root, ExactReal)]
        elif not any(
            decide_nonnegative_polynomial(p, cell, strict=True).holds for p in (factor, -factor)
        ):
            raise UnsupportedError(
                "this integral is over a region with a curved boundary, which is supported only "
                "in one dimension: use a prior on finitely many points"
            )
    for bound in (bound for bounds in root_bounds for bound in bounds):
        cells = _split_cells(cells, make_axis_bound(1, 0, bound, 1))
    selection = Selection([], [])
    for part in cells:
        if any(low < part.interior_point[0] < high for low, high in root_bounds) and (
            part.affine_dimension
        ):
            selection.gaps.append(part)
        else:
            selection.cells.append((part, evaluate_polynomial(polynomial, part.interior_point) < 0))
    return selection


def select_minimum(cell: Cell, polynomials: Sequence[MultiPolynomial], bits: int) -> Selection:
    """Partition `cell` by the least of `polynomials`, with gaps no longer than 2^−`bits`."""
    cells, gaps = [(cell, 0)], []
    for candidate in range(1, len(polynomials)):
        previous_cells, cells = cells, []
        for part, best in previous_cells:
            selection = _split_by_sign(part, polynomials[candidate] - polynomials[best], bits)
            if selection.gaps or len({index for _, index in selection.cells}) > 1:
                cells += [(subcell, (best, candidate)[index]) for subcell, index in selection.cells]
            else:
                cells.append((part, (best, candidate)[selection.cells[0][1]]))
            gaps += selection.gaps
    return Selection(cells, gaps)
