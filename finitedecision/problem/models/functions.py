"""Models on a continuous Θ whose likelihood is a user's function."""

from collections.abc import Sequence

from finitedecision import limits
from finitedecision.arithmetic.calls import UserFunction
from finitedecision.arithmetic.float_formats import FLOAT64
from finitedecision.arithmetic.formatting import format_short_number, quote_value
from finitedecision.arithmetic.types import RawFloats
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, evaluate_polynomial
from finitedecision.polynomials.rational import RationalFunction, find_common_denominator
from finitedecision.polynomials.signs import decide_nonnegative_polynomial
from finitedecision.polynomials.tracing import trace_function
from finitedecision.problem.models.continuous import read_mode_fields
from finitedecision.problem.models.likelihoods import check_polynomial_size
from finitedecision.problem.models.polynomial import ExplicitModel
from finitedecision.problem.spaces import PolytopeSpace
from finitedecision.progress import track_progress


def _trace_probability(
    function: UserFunction, space: PolytopeSpace, outcome: object, raw_floats: RawFloats
) -> RationalFunction:
    """Return θ ↦ `function`(θ, `outcome`)."""
    context = f"the likelihood at the outcome {quote_value(outcome)}"
    (_, value), *other_pieces = trace_function(
        function, space.cell, space.convert_coordinates, context, [outcome], [raw_floats]
    )
    if other_pieces:
        raise UnsupportedError(
            f"{context} has different formulas on parts of Θ = {space}: it must be one "
            "polynomial in θ, or one ratio of polynomials, unless the parameters are finite"
        )
    if isinstance(value, tuple):
        raise InputError(f"{context} must be one number, not a sequence of {len(value):,}")
    return value


def _trace_probabilities(
    function: UserFunction, space: PolytopeSpace, outcomes: Labels
) -> list[RationalFunction]:
    """Return the probability of each of `outcomes`, within the limits on size."""
    limits.require_within_limit(len(outcomes), limits.DRAWS, "outcomes of a likelihood function")
    probabilities, term_count = [], 0
    with track_progress("Reading the likelihood", "outcomes") as advance:
        for outcome in outcomes.arguments:
            value = _trace_probability(function, space, outcome, outcomes.raw_floats)
            term_count += len(value.numerator)
            degree = max(value.numerator.total_degree(), value.denominator.total_degree())
            check_polynomial_size(int(degree), term_count)
            probabilities.append(value)
            advance(1)
    return probabilities


def _describe_point(space: PolytopeSpace, point: Point) -> str:
    return f"θ = {quote_value(space.convert_coordinates(point))}"


def _require_positive(polynomial: MultiPolynomial, space: PolytopeSpace, name: str) -> None:
    proof = decide_nonnegative_polynomial(polynomial, space.cell, strict=True)
    if not proof.holds:
        point = proof.violating_point
        location = "an irrational θ" if point is None else _describe_point(space, point)
        raise InputError(f"{name} is not positive at {location}: exclude that point from Θ")


def _is_rounding_error(residual: MultiPolynomial, terms: Sequence[MultiPolynomial]) -> bool:
    """Return whether `residual` is within the rounding error of the coefficients of `terms`."""
    scale = max((abs(float(c)) for term in terms for c in term.coeffs()), default=0)
    tolerance = min(scale * FLOAT64.sum_tolerance, 1e-6)
    return all(abs(float(c)) <= tolerance for c in residual.coeffs())


def build_function_model(
    function: UserFunction,
    space: PolytopeSpace,
    outcomes: Labels,
    exact: bool | None,
    normalize: bool,
) -> ExplicitModel:
    """Return the model P_θ(x) = `function`(θ, x), validated exactly on all of `space`."""
    probabilities, cell = _trace_probabilities(function, space, outcomes), space.cell
    has_exact_values = all(probability.exact for probability in probabilities)
    fractions, denominator = find_common_denominator(probabilities, cell.interior_point)
    numerators, total = list(fractions), sum(fractions[1:], fractions[0])
    _require_positive(denominator, space, "the denominator of the likelihood")
    for outcome, numerator, value in zip(outcomes, numerators, probabilities, strict=True):
        if (point := decide_nonnegative_polynomial(numerator, cell).violating_point) is not None:
            raise InputError(
                f"the likelihood is negative at {_describe_point(space, point)} and the outcome "
                f"{quote_value(outcome)}: {format_short_number(value.evaluate(point))}"
            )
    if normalize:
        _require_positive(total, space, "the sum of the likelihood")
        denominator = total
    elif not (residual := denominator - total).is_zero():
        if has_exact_values or not _is_rounding_error(residual, numerators):
            point = next(p for p in cell.generate_points() if evaluate_polynomial(residual, p))
            value_sum = RationalFunction(total, denominator).evaluate(point)
            raise InputError(
                f"the likelihood sums to {format_short_number(value_sum)}, not 1, at "
                f"{_describe_point(space, point)}"
            )
        # An outcome absorbs the rounding error where possible, so that a polynomial remains one.
        for index, numerator in enumerate(numerators):
            if numerator and decide_nonnegative_polynomial(numerator + residual, cell).holds:
                numerators[index] += residual
                break
        else:
            denominator = total
    if denominator.is_constant():
        numerators, denominator = [p / denominator for p in numerators], denominator**0
    return ExplicitModel(
        space,
        outcomes.copy_with_force_exact() if exact else outcomes,
        PolynomialLikelihood.from_polynomials(numerators, denominator),
        f"X ~ P_θ on the outcomes {outcomes}",
        family=None,
        **read_mode_fields(exact, has_exact_values and space.exact),
    )
