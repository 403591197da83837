"""Bounds on risks over the cells of a continuous Θ.

The risk of a piece is continuous, so its bound holds at each limit point of its cell.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import reduce
from itertools import product, starmap
from typing import NamedTuple

from finitedecision.verification.arithmetic import ONE, ZERO, Row, convert_to_row
from finitedecision.verification.budget import charge_memory, charge_work, measure_bits
from finitedecision.verification.cells import (
    Cell,
    charge_fractions,
    evaluate_affine_form,
    map_chart_point,
    parse_cell,
)
from finitedecision.verification.errors import require
from finitedecision.verification.expectations import (
    BinomialFactor,
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
    GeneralFactor,
    restrict_to_segment,
)
from finitedecision.verification.formatting import format_items
from finitedecision.verification.linear_algebra import reduce_vector
from finitedecision.verification.multivariate import MultiPolynomial, Point, parse_point
from finitedecision.verification.parsing import parse_index, parse_list
from finitedecision.verification.polynomial_formatting import format_cell
from finitedecision.verification.polynomial_models import PolynomialModel
from finitedecision.verification.risk_programs import (
    RiskProgram,
    combine_weighted_rows,
    multiply_outer,
)
from finitedecision.verification.upper_bounds import require_upper_bound


class RiskPiece(NamedTuple):
    """The loss `numerators`[a] / `denominator` on `cell`."""

    cell: Cell
    numerators: Sequence[MultiPolynomial]
    denominator: MultiPolynomial


def is_opposite_row(left: Row, right: Row) -> bool:
    """Return whether `left` is a negative multiple of `right`."""
    return reduce_vector(left.numerators) == [-p for p in reduce_vector(right.numerators)]


def differentiate_ratios(
    numerators: Sequence[MultiPolynomial],
    denominator: MultiPolynomial,
    point: Point,
    direction: Point,
) -> Row:
    """Return the derivative of each ratio in `direction`. `denominator` is not 0 at `point`."""
    end = tuple(x + v for x, v in zip(point, direction, strict=True))

    def expand_to_first_order(f: MultiPolynomial) -> list[Fraction]:
        g, zeros = restrict_to_segment(f, point, end), (0,) * (len(point) - 1)
        terms = [Fraction(g.terms.get((power, *zeros), 0), g.denominator) for power in (0, 1)]
        charge_fractions(4, terms)
        return terms

    q, rate = expand_to_first_order(denominator)
    pairs = map(expand_to_first_order, numerators)
    charge_fractions(3 * len(numerators), [q, rate])
    return convert_to_row([(slope - p * rate / q) / q for p, slope in pairs], "a derivative")


def differentiate_factor(
    factor: BinomialFactor | GeneralFactor, point: Point, direction: Point
) -> Row:
    if isinstance(factor, GeneralFactor):
        return differentiate_ratios(factor.numerators, factor.denominator, point, direction)
    if not factor.n:
        return Row([0], 1)
    (row, denominator), (p, q) = (
        BinomialFactor(factor.n - 1).evaluate(point),
        direction[0].as_integer_ratio(),
    )
    differences = [a - b for a, b in zip([0, *row], [*row, 0], strict=True)]
    return multiply_outer(Row(differences, denominator), Row([factor.n * p], q))


class PolynomialRiskProgram(RiskProgram):
    """A program whose pieces are rational functions on cells."""

    def __init__(self, model: PolynomialModel, action_count: int) -> None:
        super().__init__(len(model.outcomes), action_count)
        self.model, self.pieces = model, list[RiskPiece]()

    def parse_subset(self, data: object, path: str) -> list[Cell]:
        """Parse cells, which must be within Θ."""
        space = self.model.space
        cells = [parse_cell(entry, path, space.dimension) for entry in parse_list(data, path)]
        outsides = (cell.intersect([h.negate()]) for cell in cells for h in space.half_spaces)
        require(cells and all(c.is_empty for c in outsides), path, "expected cells within Θ")
        return cells

    def format_subset(self, cells: list[Cell]) -> str:
        text = format_items(cells, format_cell)
        return text if len(cells) == 1 else f"the union of {{{text}}}"

    def add_term(
        self, losses: Sequence[RiskPiece], cells: list[Cell], upper: Fraction | None
    ) -> None:
        """Add the constraint that the risk is at most `upper`, or without it the objective."""
        for cell in cells:
            for loss_cell, numerators, denominator in losses:
                if not (part := cell.intersect(loss_cell.half_spaces)).is_empty:
                    excess = [p - denominator * (upper or ZERO) for p in numerators]
                    self.pieces.append(RiskPiece(part, excess, denominator))
                    self.objective_flags.append(upper is None)

    def evaluate_losses(self, piece: int, point: Point, path: str) -> Row:
        cell, numerators, denominator = self.pieces[piece]
        require(cell.is_limit_point(point), path, "the point is not in the closure of the piece")
        total = denominator.evaluate(point)
        require(total, path, "the loss has a pole at this point")
        values = [p.evaluate(point) for p in numerators]
        charge_fractions(2, [total, *values])
        return convert_to_row([value / total for value in values], path)

    def build_site_row(self, piece: int, fields: list[object], path: str) -> Row:
        """A derivative is at most 0 where an opposite constraint forces the risk to be 0."""
        likelihood, (raw_point, raw_direction, raw_partner) = self.model.likelihood, fields
        point = parse_point(raw_point, path, likelihood.dimension)
        losses = self.evaluate_losses(piece, point, path)
        if raw_direction == [] and raw_partner is None:
            return multiply_outer(likelihood.evaluate(point), losses)
        direction = parse_point(raw_direction, path, likelihood.dimension)
        partner = parse_index(raw_partner, path, 0, len(self.pieces) - 1)
        is_contact = is_opposite_row(losses, self.evaluate_losses(partner, point, path))
        is_objective = self.objective_flags[piece] or self.objective_flags[partner]
        require(is_contact and not is_objective, path, "expected two opposite constraints")
        cell, numerators, denominator = self.pieces[piece]
        for normal, constant, _ in cell.half_spaces:
            is_inside = evaluate_affine_form((constant, *normal), point) > 0
            is_inward = evaluate_affine_form((ZERO, *normal), direction) >= 0
            require(is_inside or is_inward, path, "the direction leaves the piece")
        values, rates = [], []
        for factor, offset in zip(likelihood.factors, likelihood.offsets, strict=True):
            axes = slice(offset, offset + factor.dimension)
            values.append(factor.evaluate(point[axes]))
            rates.append(differentiate_factor(factor, point[axes], direction[axes]))
        values.append(losses)
        rates.append(differentiate_ratios(numerators, denominator, point, direction))
        terms = [
            reduce(multiply_outer, [*values[:i], rate, *values[i + 1 :]])
            for i, rate in enumerate(rates)
            if any(rate.numerators)
        ]
        return combine_weighted_rows([ONE] * len(terms), terms, self.length)

    def list_objective_cells(self) -> list[Cell]:
        return [p.cell for p, flag in zip(self.pieces, self.objective_flags, strict=True) if flag]

    def list_objective_points(self, path: str) -> list[Row]:
        rows = []
        for piece, cell in enumerate(self.list_objective_cells()):
            corners = product(cell.charts, product((ZERO, ONE), repeat=cell.dimension))
            require(
                len(set(starmap(map_chart_point, corners))) == 1,
                path,
                "expected finitely many points",
            )
            losses = self.evaluate_losses(piece, cell.interior_point, path)
            rows.append(multiply_outer(self.model.likelihood.evaluate(cell.interior_point), losses))
            charge_memory(self.length, measure_bits(rows[-1].numerators))
        return rows

    def require_bounds(self, rule: Row, value: Fraction | None, proofs: object, path: str) -> None:
        count, bounds = self.action_count, [value if f else ZERO for f in self.objective_flags]
        charge_work(self.length)
        columns = [Row(rule.numerators[a::count], rule.denominator) for a in range(count)]
        has_proofs = any(bound is not None for bound in bounds)
        for i, proof in enumerate(parse_list(proofs, path, len(bounds) * has_proofs)):
            if (bound := bounds[i]) is None:
                require(proof is None, f"{path}[{i}]", "expected null")
                continue
            cell, numerators, denominator = self.pieces[i]
            terms = list(map(ExpectationTerm, numerators, columns))
            risk = ExpectationFunction(
                self.model.likelihood, [ExpectationPiece(cell, terms, denominator)]
            )
            require_upper_bound(risk, bound, [proof], f"{path}[{i}]")
