"""The text and the tables of comparisons."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, cast

from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.arithmetic.types import Label
from finitedecision.containers.base import Block
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.regions import Region
from finitedecision.containers.tables import Table
from finitedecision.containers.vectors import Vector, tabulate_vectors
from finitedecision.problem.problem import is_continuous
from finitedecision.problem.spaces import PolytopeSpace
from finitedecision.solvers.risk.wording import format_risk_caption

if TYPE_CHECKING:
    from finitedecision.solvers.dominance.result import Comparison, RiskTable
    from finitedecision.solvers.risk.result import RiskFunction

_VERDICT_TEMPLATES = {
    "dominates": "Rule a dominates rule b on Θ = {space}: it is nowhere worse, and better at "
    "{better_at}.",
    "dominated": "Rule a is dominated by rule b on Θ = {space}: it is nowhere better, and worse "
    "at {worse_at}.",
    "equal": "Rules a and b have equal {risk_name} everywhere on Θ = {space}, so neither "
    "dominates.",
    "incomparable": "Neither rule dominates on Θ = {space}: a is better at {better_at}, and worse "
    "at {worse_at}.",
}


def format_parameter_set(parameters: object) -> str:
    """Format labels, a region, or a tuple of witness points."""
    if type(parameters) is tuple:
        return f"θ = {', '.join(map(format_label_text, parameters))}, for example"
    return str(parameters)


def explain_comparison(comparison: Comparison[object, object]) -> list[Block]:
    """State the relation, with both risks if Θ is finite, and otherwise their difference."""
    problem, objective = comparison.problem, comparison.problem.objective
    verdict = _VERDICT_TEMPLATES[comparison.relation].format(
        space=problem.model.parameters,
        risk_name=objective.risk_name,
        better_at=format_parameter_set(comparison.better_at),
        worse_at=format_parameter_set(comparison.worse_at),
    )
    names = [f"{objective.risk_symbol}(θ, {name})" for name in "ab"]
    if type(comparison.better_at) is tuple:
        points = (*comparison.better_at, *cast("tuple[Label, ...]", comparison.worse_at))
        functions = cast("tuple[RiskFunction, RiskFunction]", comparison.risks)
        table = Table(
            "θ", points, names, lambda i, j: objective.apply_sign(functions[j](points[i]))
        )
        return [verdict, table] if points else [verdict]
    if is_continuous(problem):
        function = cast("PiecewisePolynomial", comparison.difference)
        if objective.maximizes:
            function = PiecewisePolynomial((-function).pieces, function.exact, "U(θ, a) − U(θ, b)")
        return [verdict, *function.build_explanation()]
    risks = map(objective.orient_vector, cast("tuple[Vector, Vector]", comparison.risks))
    return [verdict, tabulate_vectors(dict(zip(names, risks, strict=True)))]


def tabulate_risks[R](table: RiskTable[R]) -> Table:
    """Build the displayed form of `table`. Only the rows that are shown are computed.

    An interval has one column of formulas. A box or a simplex has its vertices and its centre.
    """
    problem, objective = table.problem, table.problem.objective
    space, caption = problem.parameters, format_risk_caption(objective)
    compute_risk = cache(lambda row: table.compute_risk(table.rules[row]))

    def format_formula(row: int, _: int) -> str:
        risk = cast("PiecewisePolynomial", compute_risk(row))
        return (-risk if objective.maximizes else risk).inline()

    def get_cell(row: int, column: int) -> object:
        risk = compute_risk(row)
        value = (
            risk.array.item(column)
            if isinstance(risk, Vector)
            else cast("RiskFunction", risk)(columns[column])
        )
        return objective.apply_sign(value)

    if isinstance(space, Region):
        return Table(
            "δ", table.labels, [f"{objective.risk_symbol}(θ, δ)"], format_formula, caption=caption
        )
    columns: Sequence[Label]
    if isinstance(space, PolytopeSpace):
        points = filter(space.cell.contains, (*space.cell.vertices, space.cell.interior_point))
        columns = list(map(space.convert_coordinates, points))
    else:
        columns = space
    return Table("δ \\ θ", table.labels, columns, get_cell, caption=caption)
