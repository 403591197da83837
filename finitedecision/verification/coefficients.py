"""Models for the claims that depend only on the linear relations among the P_θ(x).

On a polytope with an interior, a combination of polynomials is 0 exactly if its coefficients are.
So the coefficients of each monomial take the place of the distribution at each parameter.
"""

from itertools import compress

from finitedecision.verification.arithmetic import Row
from finitedecision.verification.budget import charge_memory, charge_steps, charge_work
from finitedecision.verification.errors import require
from finitedecision.verification.expectations import (
    BinomialFactor,
    GeneralFactor,
    compute_pascal_row,
)
from finitedecision.verification.formatting import format_items, format_row
from finitedecision.verification.models import FiniteModel, parse_model
from finitedecision.verification.multivariate import (
    Exponents,
    MultiPolynomial,
    parse_multipolynomial,
)
from finitedecision.verification.parsing import (
    JsonObject,
    parse_distribution,
    parse_fields,
    parse_list,
    parse_row,
)
from finitedecision.verification.polynomial_formatting import (
    format_point,
    format_quotient,
    list_outcome_labels,
)
from finitedecision.verification.polynomial_models import PolynomialModel


def list_factor_numerators(factor: BinomialFactor | GeneralFactor) -> list[MultiPolynomial]:
    if isinstance(factor, GeneralFactor):
        return factor.numerators
    n, numerators = factor.n, []
    charge_memory(2 * n * n, n // 2)
    charge_work(n * n // 2, n, n // 2)
    for x, count in enumerate(factor.pascal_row):  # C(n, x)·θ^x·(1 − θ)^(n − x)
        row = enumerate(compute_pascal_row(n - x))
        terms: dict[Exponents, int] = {(x + j,): (-count if j % 2 else count) * c for j, c in row}
        numerators.append(MultiPolynomial(1, terms))
    return numerators


class CoefficientModel(FiniteModel):
    """The coefficients of d(θ)·P_θ(x), by monomial in lexicographic order, for a polynomial d.

    With a target g, d clears its denominator too, and `target` holds the coefficients of d·g.
    """

    def __init__(self, data: JsonObject, raw_target: object = None) -> None:
        self.source = PolynomialModel(data)
        space, likelihood = self.source.space, self.source.likelihood
        dimension = space.dimension
        interior = (h._replace(is_strict=True) for h in space.half_spaces if any(h.coefficients))
        require(not space.intersect(interior).is_empty, "problem.space", "it has no interior")
        numerator, denominator = (MultiPolynomial.from_constant(dimension, c) for c in (0, 1))
        if raw_target is not None:
            fields = parse_fields(raw_target, "claim.target", "numerator", "denominator")
            numerator, denominator = (
                parse_multipolynomial(f, "claim.target", dimension) for f in fields
            )
            require(denominator, "claim.target", "expected a non-zero denominator")
        self.target_text = format_quotient(numerator, denominator)
        columns, target = (
            self.expand_numerators(denominator),
            numerator * likelihood.denominator,
        )
        monomials = sorted({exponents for f in (*columns, target) for exponents in f.terms})
        charge_steps(len(monomials) * len(columns) // 4)
        charge_memory(len(monomials) * len(columns))
        rows = [
            Row([f.terms.get(e, 0) for f in columns], denominator.denominator) for e in monomials
        ]
        self.target = Row([target.terms.get(e, 0) for e in monomials], target.denominator)
        super().__init__([], list_outcome_labels(likelihood, self.source.outcomes), rows)
        self.bits = max(f.bits for f in columns)
        self.description = self.source.description

    def expand_numerators(self, multiplier: MultiPolynomial) -> list[MultiPolynomial]:
        """Return `multiplier` times each numerator. They have the `denominator` of `multiplier`."""
        products, likelihood = [multiplier], self.source.likelihood
        for factor, offset in zip(likelihood.factors, likelihood.offsets, strict=True):
            numerators = [
                f.embed(offset, multiplier.dimension) for f in list_factor_numerators(factor)
            ]
            products, partial_products = [], products
            for f in (p * q for p in partial_products for q in numerators):
                charge_memory(4 * (len(f.terms) + 3), f.bits // 4)
                products.append(f)
        return products


def parse_linear_model(data: JsonObject) -> FiniteModel:
    return CoefficientModel(data) if "space" in data else parse_model(data, "problem")


def parse_target(data: JsonObject, raw_target: object) -> tuple[FiniteModel, Row, str]:
    """Return the model, the target by row of the model, and its text."""
    if "space" in data:
        require(raw_target is not None, "claim.target", "expected an object")
        coefficients = CoefficientModel(data, raw_target)
        return coefficients, coefficients.target, coefficients.target_text
    model = parse_model(data, "problem")
    target = parse_row(raw_target, "claim.target", len(model.rows), allow_negative=True)
    return model, target, "θ" if raw_target == model.parameters else format_row(target)


def parse_support(model: FiniteModel, raw_prior: object) -> tuple[list[bool], str]:
    """Return the mask of the outcomes with P_π(x) > 0, and the text of the prior π."""
    path = "claim.prior"
    if not isinstance(model, CoefficientModel):
        prior = parse_distribution(raw_prior, path, len(model.rows))
        return [any(compress(c, prior.numerators)) for c in model.columns], format_row(prior)
    if raw_prior == "density":  # The zeros of a non-zero polynomial are a null set.
        return list(map(any, model.columns)), "any prior with a density component"
    raw_points, raw_weights = parse_fields(raw_prior, path, "points", "weights")
    entries = parse_list(raw_points, f"{path}.points")
    prior = parse_distribution(raw_weights, f"{path}.weights", len(entries))
    points = [model.source.parse_parameter(entry, f"{path}.points") for entry in entries]
    mask = [False] * len(model.outcomes)
    for point in compress(points, prior.numerators):
        pairs = zip(mask, model.source.likelihood.evaluate(point).numerators, strict=True)
        mask = [is_possible or p > 0 for is_possible, p in pairs]
    return (
        mask,
        f"the weights {format_row(prior)} at the points {format_items(points, format_point)}",
    )
