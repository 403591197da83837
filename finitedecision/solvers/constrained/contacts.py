"""Constraints without slack, at points where two of them bound one risk from opposite sides.

At such a contact every feasible rule has the excess 0, so its derivative into either cell is at
most 0. Two opposite derivatives are an equation too. For an unbiased test these equations state
that it is similar on the boundary, and that its power is stationary there.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from flint import fmpq_mat

from finitedecision.arithmetic.linear_algebra import convert_to_flint_matrix
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import Point
from finitedecision.polynomials.partitions import intersect_closures
from finitedecision.solvers.constrained.polynomial_program import PolynomialProgram
from finitedecision.solvers.constrained.program import Site


class Echelon(NamedTuple):
    """A reduced row echelon form without its zero rows: `numerators` / `denominator`."""

    numerators: ObjectArray
    denominator: int
    pivots: list[int]


def reduce_rows(integers: ObjectArray) -> Echelon:
    """Return the reduced row echelon form of a matrix of `integers`."""
    echelon, denominator, rank = convert_to_flint_matrix(integers).rref()
    entries = np.array(list(map(int, echelon.entries())), dtype=object)
    numerators = entries.reshape(integers.shape)[:rank]
    pivots = [int(np.flatnonzero(row)[0]) for row in numerators]
    return Echelon(numerators, int(denominator), pivots)


class Equation(NamedTuple):
    """Two sites of constraints. The row of `site` is −`ratio` times that of `opposite`."""

    site: Site
    opposite: Site
    ratio: Fraction


class Equations:
    """Independent equations, and their echelon form, which is sparse and well conditioned."""

    def __init__(self, program: PolynomialProgram, equations: Sequence[Equation]) -> None:
        rows = program.build_rows([equation.site for equation in equations])
        indices = reduce_rows(rows.numerators.T).pivots
        self.equations, self._rows = [equations[i] for i in indices], rows.select_rows(indices)
        numerators, _, self._pivots = reduce_rows(self._rows.numerators)
        numerators //= np.array([[math.gcd(*row)] for row in numerators], dtype=object)
        self.echelon = Matrix(numerators, abs(numerators).max(axis=1))

    def convert_duals(self, duals: Sequence[Fraction]) -> Mapping[Site, Fraction]:
        """Return positive weights of sites that equal the signed `duals` of `echelon`."""
        pairs = enumerate(zip(duals, self._pivots, strict=True))
        totals = [
            [convert_to_flint(y * Fraction(self.echelon.get_entry(i, j)))] for i, (y, j) in pairs
        ]
        basis = fmpq_mat(self._rows.numerators[:, self._pivots].T.tolist())
        solution = map(convert_from_flint, basis.solve(fmpq_mat(totals)).entries())
        weights: dict[Site, Fraction] = {}
        for equation, y, scale in zip(
            self.equations, solution, self._rows.denominators, strict=True
        ):
            if y > 0:
                weights[equation.site] = y * scale
            elif y < 0:
                weights[equation.opposite] = -y * scale * equation.ratio
        return weights


def _find_negative_ratio(left: ObjectArray, right: ObjectArray) -> Fraction | None:
    """Return c > 0 such that `left` = −c·`right`, if there is one and neither is 0."""
    if not len(support := np.flatnonzero(right)):
        return None
    ratio = -Fraction(left[support[0]], right[support[0]])
    is_opposite = not (left * ratio.denominator + right * ratio.numerator).any()
    return ratio if ratio > 0 and is_opposite else None


def _list_spanning_points(
    program: PolynomialProgram, cell: Cell, pieces: Sequence[int]
) -> list[Point]:
    """Return as many points of `cell` as a risk on it has independent coefficients."""
    degree = sum(sum(factor.degrees) for factor in program.likelihood.factors)
    degree += max(int(p.total_degree()) for i in pieces for p in program.numerators[i])
    count = math.comb(degree + cell.affine_dimension, cell.affine_dimension)
    count, points = min(count, program.action_mask.size), dict[Point, None]()
    for point in cell.generate_points():
        points[point] = None
        if len(points) == count:
            break
    return list(dict.fromkeys([*points, *cell.vertices]))


def list_directions(cell: Cell, point: Point) -> list[Point]:
    """Return the axis directions that stay in the closure of `cell`, or else one into it."""
    normals = [h.coefficients for h in cell.half_spaces if not h.evaluate(point)]
    directions = [
        tuple(Fraction(sign * (i == axis)) for i in range(cell.dimension))
        for axis, sign in product(range(cell.dimension), (1, -1))
        if all(sign * normal[axis] >= 0 for normal in normals)
    ]
    inward_direction = tuple(c - x for c, x in zip(cell.interior_point, point, strict=True))
    return directions or ([inward_direction] if any(inward_direction) else [])


def _generate_contacts(program: PolynomialProgram) -> Iterator[Equation]:
    for pair in combinations(program.list_pieces(is_objective=False), 2):
        if not (cell := intersect_closures(*(program.pieces[i].cell for i in pair))):
            continue

        def find_contact(point: Point, pair: tuple[int, int] = pair) -> Equation | None:
            site, opposite = (Site(piece, point) for piece in pair)
            if any(program.is_pole(piece, point) for piece in pair):
                return None
            ratio = _find_negative_ratio(*map(program.evaluate_losses, (site, opposite)))
            return Equation(site, opposite, ratio) if ratio else None

        is_contact = find_contact(cell.interior_point) is not None
        points = _list_spanning_points(program, cell, pair) if is_contact else cell.vertices
        yield from filter(None, map(find_contact, points))


class Contacts(NamedTuple):
    """The equations that the contacts imply, if any, and the other bounds on derivatives."""

    equations: Equations | None
    inequalities: list[Site]


def find_contacts(program: PolynomialProgram) -> Contacts:
    """Find the contacts of the constraints of `program`."""
    equations = list(_generate_contacts(program))
    derivatives: dict[Point, dict[Site, None]] = {}
    for site, opposite, _ in equations:
        for (piece, point, *_), partner in (site, opposite), (opposite, site):
            directions = list_directions(program.pieces[piece].cell, point)
            sites = (Site(piece, point, direction, partner.piece) for direction in directions)
            derivatives.setdefault(point, {}).update(dict.fromkeys(sites))
    inequalities = []
    for group in derivatives.values():
        paired_sites = set()
        for first, second in combinations(group, 2):
            if not any(a * b for a, b in zip(first.direction, second.direction, strict=True)):
                continue
            rows = program.build_rows([first, second])
            if ratio := _find_negative_ratio(*rows.numerators):
                ratio *= Fraction(*rows.denominators[::-1])
                equations.append(Equation(first, second, ratio))
                paired_sites |= {first, second}
        inequalities += [site for site in group if site not in paired_sites]
    return Contacts(Equations(program, equations) if equations else None, inequalities)
