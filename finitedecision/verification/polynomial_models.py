"""A likelihood that is a ratio of polynomials on a polytope."""

import math
from collections.abc import Sequence
from fractions import Fraction
from operator import sub

from finitedecision.verification.arithmetic import ONE, ZERO
from finitedecision.verification.budget import charge_divisions, charge_memory, charge_steps
from finitedecision.verification.cells import HalfSpace, parse_cell
from finitedecision.verification.errors import require
from finitedecision.verification.expectations import (
    BinomialFactor,
    GeneralFactor,
    parse_polynomial_likelihood,
)
from finitedecision.verification.models import FiniteModel
from finitedecision.verification.multivariate import (
    MultiPolynomial,
    Point,
    parse_point,
    sum_multipolynomials,
)
from finitedecision.verification.parsing import JsonObject, parse_fields, parse_strings
from finitedecision.verification.polynomial_formatting import format_cell, format_likelihood
from finitedecision.verification.polynomial_signs import SignProofs


def remove_content(f: MultiPolynomial, axis_mask: list[bool]) -> MultiPolynomial:
    """Divide `f` by its positive content, and by its common powers of the masked coordinates."""
    charge_divisions(2 * len(f.terms), f.bits, f.bits)
    charge_steps(3 * len(f.terms))
    powers = [min((e[i] for e in f.terms), default=0) * m for i, m in enumerate(axis_mask)]
    gcd = math.gcd(*f.terms.values())
    terms = {tuple(map(sub, exponents, powers)): c // gcd for exponents, c in f.terms.items()}
    return MultiPolynomial(f.dimension, terms)


class PolynomialModel:
    """A distribution at every point of `space`. The problem has `other_keys` too."""

    def __init__(self, data: JsonObject, *other_keys: str) -> None:
        keys = "space", "likelihood", "outcomes", *other_keys, *({"signs"} & data.keys())
        space, likelihood, outcomes, *_ = parse_fields(data, "problem", *keys)
        self.likelihood = parse_polynomial_likelihood(likelihood, "problem.likelihood")
        self.space = parse_cell(space, "problem.space", self.likelihood.dimension)
        self.outcomes = parse_strings(outcomes, "problem.outcomes", self.likelihood.outcome_count)
        self.signs = SignProofs(data.get("signs", {}))
        for i, factor in enumerate(self.likelihood.factors):
            self.validate_factor(factor, self.likelihood.offsets[i], f"problem.likelihood[{i}]")
        if "loss" not in other_keys:
            self.signs.require_all_used()
        model = format_likelihood(self.likelihood)
        self.description = f"On Θ = {format_cell(self.space)}, for {model}"

    def validate_factor(
        self, factor: BinomialFactor | GeneralFactor, offset: int, path: str
    ) -> None:
        """Require that `factor`, in the coordinates from `offset` on, is a distribution on Θ."""
        dimension = self.space.dimension
        if isinstance(factor, BinomialFactor):
            is_within = all(self.is_coordinate_within(offset, *b) for b in ((ZERO, 1), (ONE, -1)))
            require(is_within, path, "the binomial parameter leaves [0, 1]")
            return
        total = sum_multipolynomials(factor.dimension, factor.numerators)
        require(total == factor.denominator, path, "the probabilities do not sum to 1")
        denominator = factor.denominator.embed(offset, dimension)
        self.signs.require_positive(denominator, self.space, f"{path}.denominator")
        axis_mask = [self.is_coordinate_within(axis, ZERO, 1) for axis in range(dimension)]
        proved_keys = set()
        for x, numerator in enumerate(factor.numerators):
            f = remove_content(numerator.embed(offset, dimension), axis_mask)
            # Text keys resist the hash collisions that a certificate could arrange for integers.
            key = " ".join(f"{exponents}{c:x}" for exponents, c in sorted(f.terms.items()))
            if key not in proved_keys:
                self.signs.require_nonnegative(f, self.space, f"{path}.numerators[{x}]")
                proved_keys.add(key)

    def is_coordinate_within(self, axis: int, bound: Fraction, sign: int) -> bool:
        """Return whether `sign`·(θ[`axis`] − `bound`) ≥ 0 on Θ."""
        normal = tuple(Fraction(sign * (i == axis)) for i in range(self.space.dimension))
        return self.space.intersect([HalfSpace(normal, -sign * bound).negate()]).is_empty

    def parse_parameter(self, data: object, path: str) -> Point:
        """Parse a list of coordinates, which must be a point of Θ."""
        point = parse_point(data, path, self.space.dimension)
        require(self.space.contains(point), path, "the point is not in the parameter space")
        return point

    def restrict_to_points(self, points: Sequence[Point]) -> FiniteModel:
        rows = []
        for point in points:
            rows.append(self.likelihood.evaluate(point))
            charge_memory(len(self.outcomes), rows[-1].denominator.bit_length())
        return FiniteModel(list(map(str, range(len(points)))), self.outcomes, rows)
