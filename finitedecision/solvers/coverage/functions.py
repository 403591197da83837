"""The coverage function: Σ P_θ(x) over the outcomes x whose confidence set contains θ."""

from dataclasses import replace

from finitedecision import limits
from finitedecision.arithmetic.denominators import sum_numbers
from finitedecision.arithmetic.parsing import read_number
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.containers.vectors import Vector
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.expectations import ExpectationPiece
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.spaces import BoundedInterval
from finitedecision.solvers.coverage.partition import partition_domain
from finitedecision.solvers.coverage.reading import read_confidence_sets
from finitedecision.solvers.coverage.result import Coverage
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.curves import expand_piece


@accepts(PolynomialModel)
def compute_coverage_curve(model: PolynomialModel, intervals: object) -> Coverage:
    """Compute the coverage of `intervals` as a piecewise rational function."""
    space, likelihood = model.parameters, model.polynomial_likelihood
    if not isinstance(space, BoundedInterval):
        raise UnsupportedError(f"compute_coverage needs an interval as Θ, not {space}")
    limits.require_within_limit(len(model.outcomes), limits.COVERAGE_OUTCOMES, "outcomes")
    sets = read_confidence_sets(intervals, model.outcomes)
    pieces = [
        replace(
            expand_piece(
                likelihood,
                ExpectationPiece.from_values(space.cell, mask.astype(int).astype(object)),
            ),
            low=part.low,
            high=part.high,
            includes_low=part.includes_low,
            includes_high=part.includes_high,
        )
        for part, mask in partition_domain(space.intervals[0], sets.regions)
    ]
    exact = model.exact and (sets.exact or model.force_exact)
    return Coverage(model, sets, PiecewisePolynomial(pieces, exact, "coverage"), exact)


@accepts(Model)
def compute_finite_coverage(model: Model, intervals: object) -> Coverage:
    """Compute the coverage of `intervals` at each parameter, which must be a number."""
    sets = read_confidence_sets(intervals, model.outcomes)
    values = []
    for index, label in enumerate(model.parameters):
        theta = read_number(label, "a parameter, for coverage")
        mask = [any(theta in interval for interval in region) for region in sets.regions]
        values.append(sum_numbers(model.matrix.get_row(index)[mask]))
    exact = model.exact and (sets.exact or model.force_exact)
    function = Vector(model.parameters, convert_to_array(values, exact), "coverage")
    return Coverage(model, sets, function, exact)
