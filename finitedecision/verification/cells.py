"""Bounded convex polyhedra whose faces may be open, and maps from the unit box onto them."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from operator import mul, sub
from typing import NamedTuple

from finitedecision.verification.arithmetic import ONE, ZERO
from finitedecision.verification.budget import charge_divisions, charge_steps
from finitedecision.verification.errors import check_limit, require
from finitedecision.verification.multivariate import MultiPolynomial, Point, parse_point
from finitedecision.verification.parsing import parse_choice, parse_fraction, parse_list

MAX_DIMENSION = 6
AffineForm = tuple[Fraction, ...]  # the constant, then a coefficient for each leading coordinate
Chart = tuple[tuple[AffineForm, AffineForm], ...]  # bounds on each coordinate, given earlier ones


def charge_fractions(count: int, values: Iterable[Fraction]) -> None:
    """Charge `count` operations on each of `values`."""
    sizes = [abs(value.numerator) | value.denominator for value in values]
    bits = max(sizes, default=0).bit_length()
    charge_steps(1 + count * len(sizes))
    charge_divisions(count * len(sizes), bits, bits)


def evaluate_affine_form(form: AffineForm, point: Sequence[Fraction]) -> Fraction:
    pairs = [(c, x) for c, x in zip(form[1:], point, strict=False) if c]
    charge_steps(3)
    charge_fractions(1, [form[0], *(value for pair in pairs for value in pair)])
    return sum((c * x for c, x in pairs), form[0])


class HalfSpace(NamedTuple):
    """The set where coefficients·θ + constant ≥ 0, or > 0 if `is_strict`."""

    coefficients: tuple[Fraction, ...]
    constant: Fraction
    is_strict: bool = False

    def contains(self, point: Point) -> bool:
        value = evaluate_affine_form((self.constant, *self.coefficients), point)
        return value > 0 if self.is_strict else value >= 0

    def negate(self) -> "HalfSpace":
        return HalfSpace(tuple(-c for c in self.coefficients), -self.constant, not self.is_strict)


def generate_charts(forms: list[AffineForm], dimension: int) -> Iterator[Chart]:
    """Cover the set where all `forms` are ≥ 0, by Fourier–Motzkin elimination with case splits.

    At each point, one lower bound on the last coordinate is greatest and one upper bound is least.
    Each such pair gives affine conditions on the other coordinates.
    """
    charge_steps(10 + 3 * len(forms))
    charge_fractions(3, [c for form in forms for c in form])
    if any(form[0] < 0 and not any(form[1:]) for form in forms):
        return
    if not dimension:
        yield ()
        return
    constants: dict[tuple[bool, AffineForm], list[Fraction]] = {}
    for *form, last in forms:
        if last:
            key = last > 0, tuple(-c / last for c in form[1:])
            constants.setdefault(key, []).append(-form[0] / last)
    lows = [(max(c), *slopes) for (is_lower, slopes), c in constants.items() if is_lower]
    highs = [(min(c), *slopes) for (is_lower, slopes), c in constants.items() if not is_lower]
    require(lows and highs, "problem", "a cell is unbounded")
    for low, high in product(lows, highs):
        pairs = [(high, low), *product([low], lows), *product(highs, [high])]
        conditions = [tuple(map(sub, a, b)) for a, b in pairs if a is not b]
        conditions += [form[:-1] for form in forms if not form[-1]]
        yield from ((*base, (low, high)) for base in generate_charts(conditions, dimension - 1))


def map_chart_point(chart: Chart, unit_point: Sequence[Fraction]) -> Point:
    point: list[Fraction] = []
    for side, t in zip(chart, unit_point, strict=True):
        low, high = (evaluate_affine_form(form, point) for form in side)
        point.append(low + (high - low) * t)
    return tuple(point)


def compose_with_chart(polynomial: MultiPolynomial, chart: Chart) -> MultiPolynomial:
    """Return the polynomial on the unit box that has the values of `polynomial` on `chart`."""
    dimension = len(chart)
    basis = [MultiPolynomial.from_constant(dimension, 1)]
    basis += [MultiPolynomial.from_variable(dimension, axis) for axis in range(dimension)]
    for axis in reversed(range(dimension)):
        low, high = (sum(map(mul, basis, form), 0 * basis[0]) for form in chart[axis])
        polynomial = polynomial.substitute(axis, low + (high - low) * basis[axis + 1])
    return polynomial


class Cell:
    """A bounded intersection of half-spaces. It may be empty or have a lower dimension."""

    def __init__(self, dimension: int, half_spaces: Iterable[HalfSpace]) -> None:
        self.dimension, self.half_spaces = dimension, tuple(half_spaces)

    def contains(self, point: Point) -> bool:
        return all(half_space.contains(point) for half_space in self.half_spaces)

    def is_limit_point(self, point: Point) -> bool:
        """Return whether `point` is in the closure."""
        is_on_faces = all(h._replace(is_strict=False).contains(point) for h in self.half_spaces)
        return is_on_faces and not self.is_empty

    def intersect(self, half_spaces: Iterable[HalfSpace]) -> "Cell":
        return Cell(self.dimension, (*self.half_spaces, *half_spaces))

    def generate_charts_with_centers(self) -> Iterator[tuple[Chart, Point]]:
        """Yield charts that cover the closure, except some on open faces. None if it is empty."""
        forms = [(h.constant, *h.coefficients) for h in self.half_spaces]
        for chart in generate_charts(forms, self.dimension):
            center = map_chart_point(chart, [ONE / 2] * self.dimension)
            if all(h.contains(center) for h in self.half_spaces if h.is_strict):
                yield chart, center

    @cached_property
    def charts(self) -> list[Chart]:
        """Charts that cover the closure, in lexicographic order of the images of the corners.

        A convex set is the closure of its relative interior, so those of the greatest dimension
        suffice. They do not depend on redundant half-spaces.
        """
        charts_by_rank: dict[int, list[Chart]] = {}
        for chart, center in self.generate_charts_with_centers():
            rank = sum(len({evaluate_affine_form(f, center) for f in side}) - 1 for side in chart)
            charts_by_rank.setdefault(rank, []).append(chart)
        if len(charts := charts_by_rank.get(max(charts_by_rank, default=0), [])) < 2:
            return charts
        corners = list(product((ZERO, ONE), repeat=self.dimension))
        charts_by_key = {tuple(map_chart_point(c, t) for t in corners): c for c in charts}
        return [charts_by_key[key] for key in sorted(charts_by_key)]

    @cached_property
    def is_empty(self) -> bool:
        return not any(self.generate_charts_with_centers())

    @property
    def interior_point(self) -> Point:
        """A point of the relative interior of a non-empty cell."""
        return map_chart_point(self.charts[0], [ONE / 2] * self.dimension)

    def subtract(self, other: "Cell") -> list["Cell"]:
        """Return disjoint non-empty cells whose union is this cell without `other`."""
        if self.intersect(other.half_spaces).is_empty:
            return [self]
        pairs = enumerate(other.half_spaces)
        cells = (self.intersect([*other.half_spaces[:i], h.negate()]) for i, h in pairs)
        return [cell for cell in cells if not cell.is_empty]


def require_cover(space: Cell, cells: Iterable[Cell], path: str) -> None:
    """Require that every point of `space` is in one of `cells`."""
    remainders = [space]
    for cell in cells:
        remainders = [part for remainder in remainders for part in remainder.subtract(cell)]
    require(not remainders, path, "the cells do not cover the parameter space")


def parse_cell(data: object, path: str, dimension: int) -> Cell:
    """Parse a list of [coefficients, constant, relation to 0]. The cell must not be empty."""
    check_limit(dimension, MAX_DIMENSION, path, "coordinates")
    half_spaces = []
    for i, entry in enumerate(parse_list(data, path)):
        coefficients, constant, relation = parse_list(entry, f"{path}[{i}]", 3)
        half_spaces.append(
            HalfSpace(
                parse_point(coefficients, f"{path}[{i}][0]", dimension),
                parse_fraction(constant, f"{path}[{i}][1]"),
                parse_choice(relation, f"{path}[{i}][2]", ">=", ">") == ">",
            )
        )
    cell = Cell(dimension, half_spaces)
    require(not cell.is_empty, path, "the cell is empty")
    return cell
