"""The measures on one block of coordinates, of which every prior on a polytope is built."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import cast

from flint import fmpq_poly

from finitedecision import limits
from finitedecision.arithmetic.closed_forms import Exact, Pole, make_symbol, sum_exact
from finitedecision.arithmetic.integrals import (
    PartialFraction,
    compute_beta_moments,
    expand_partial_fractions,
    integrate_by_quadrature,
    integrate_rational_function,
)
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint, divide_numbers
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    extract_axis_polynomial,
    get_ring,
)

type Side = tuple[Fraction, Fraction]

UNIT_SIDE: Side = Fraction(0), Fraction(1)


def compute_rising_factorial(base: Fraction, count: int) -> Fraction:
    """Return Γ(`base` + `count`)/Γ(`base`), where `count` may be negative."""
    if count < 0:
        return 1 / compute_rising_factorial(base + count, -count)
    p, q = base.as_integer_ratio()
    denominator: int = q**count
    return divide_numbers(math.prod(range(p, p + count * q, q)), denominator)


class Kernel(ABC):
    """A measure on `dimension` coordinates. The moments here are for a dimension of 1."""

    @property
    def dimension(self) -> int:
        """The number of coordinates."""
        return 1

    @property
    def density_degree(self) -> int | None:
        """The degree of the density, or None if it is not a polynomial."""
        return 0

    def build_density(self) -> MultiPolynomial:
        """Return the density, which must be a polynomial."""
        return get_ring(1).constant(1)

    @abstractmethod
    def _compute_plain_moments(self, side: Side, degree: int) -> list[Exact]:
        """Integrate t^k over `side`, for k from 0 to `degree`."""

    def _is_integrable(self, root: Fraction, order: int) -> bool:
        """Return whether |t − `root`|^−`order` is integrable near `root`."""
        return False

    def _integrate_regular_term(self, term: PartialFraction, side: Side) -> Exact:
        numerator, denominator = term.build_polynomials()
        density = extract_axis_polynomial(self.build_density(), 0)
        return integrate_rational_function(numerator * density, denominator, *side)

    def _integrate_term(self, term: PartialFraction, side: Side, axis: int) -> Exact:
        root = term.root
        if root is None or root not in side or self._is_integrable(root, term.order):
            return self._integrate_regular_term(term, side)
        sign = 1 if root == side[0] else -1
        pole = make_symbol(Pole((self, axis, root, sign), term.order))
        return cast(Exact, pole * Fraction(sign**term.order))

    def compute_moments(
        self, side: Side, degree: int, denominator: fmpq_poly, axis: int
    ) -> list[Exact]:
        """Integrate t^k/`denominator` over `side` of `axis`, for k from 0 to `degree`.

        A divergent partial fraction is a `Pole`. It cancels in each convergent combination of the
        moments, because the expansion in partial fractions is linear and unique.
        """
        *coefficients, leading = map(convert_from_flint, denominator.coeffs())
        moments = [
            sum_exact(
                cast(Exact, self._integrate_term(term, side, axis) * coefficient)
                for coefficient, term in expand_partial_fractions(
                    fmpq_poly([0, 1]) ** k, denominator
                )
            )
            for k in range(len(coefficients))
        ]
        for k, moment in enumerate(self._compute_plain_moments(side, degree)):
            lower_terms = (moments[k + j] * c for j, c in enumerate(coefficients))
            moments.append(cast(Exact, (moment - sum(lower_terms)) / leading))
        return moments


@dataclass(frozen=True)
class PointKernel(Kernel):
    """The unit mass at `value`. At a pole, a function has its limit from within the side."""

    value: Fraction

    def _compute_plain_moments(self, side: Side, degree: int) -> list[Exact]:
        return [self.value**power for power in range(degree + 1)]

    def _integrate_term(self, term: PartialFraction, side: Side, axis: int) -> Exact:
        if term.root == self.value:
            return super()._integrate_term(term, side, axis)
        numerator, denominator = (p(convert_to_flint(self.value)) for p in term.build_polynomials())
        return convert_from_flint(numerator / denominator)


@dataclass(frozen=True)
class LebesgueKernel(Kernel):
    """Length, on the real line."""

    def _compute_plain_moments(self, side: Side, degree: int) -> list[Exact]:
        return [(side[1] ** k - side[0] ** k) / k for k in range(1, degree + 2)]


@dataclass(frozen=True)
class DirichletKernel(Kernel):
    """The distribution Dirichlet(`alphas`) of all but the last probability. Two give a Beta."""

    alphas: tuple[Fraction, ...]

    @property
    def dimension(self) -> int:
        return len(self.alphas) - 1

    @property
    def density_degree(self) -> int | None:
        is_polynomial = all(alpha.denominator == 1 for alpha in self.alphas)
        return int(sum(self.alphas)) - len(self.alphas) if is_polynomial else None

    def build_density(self) -> MultiPolynomial:
        degree, ring = cast(int, self.density_degree), get_ring(self.dimension)
        limits.require_within_limit(degree, 2 * limits.DEGREE, "the degree of the prior density")
        powers = [int(alpha) - 1 for alpha in self.alphas]
        scale = math.factorial(degree + self.dimension) // math.prod(map(math.factorial, powers))
        probabilities = [*ring.gens(), 1 - sum(ring.gens())]
        return math.prod(map(pow, probabilities, powers), start=ring.constant(scale))

    def compute_mixed_moment(self, powers: Sequence[int]) -> Fraction:
        """Return E[Π θ_i^`powers`[i]], which must be finite. Omitted powers are 0."""
        numerator = math.prod(map(compute_rising_factorial, self.alphas, powers))
        return numerator / compute_rising_factorial(sum(self.alphas, Fraction(0)), sum(powers))

    def add_counts(self, counts: Sequence[int]) -> DirichletKernel:
        """Return the kernel whose density is proportional to this one times Π θ_i^`counts`[i]."""
        return DirichletKernel(tuple(a + c for a, c in zip(self.alphas, counts, strict=True)))

    def _compute_plain_moments(self, side: Side, degree: int) -> list[Exact]:
        return compute_beta_moments(self.alphas[0], self.alphas[1], *side, degree)

    def _is_integrable(self, root: Fraction, order: int) -> bool:
        return root in (0, 1) and self.alphas[int(root)] > order

    def _integrate_regular_term(self, term: PartialFraction, side: Side) -> Exact:
        if term.root is not None and self._is_integrable(term.root, term.order):
            counts, sign = ((0, -term.order), -1) if term.root else ((-term.order, 0), 1)
            (mass,) = self.add_counts(counts)._compute_plain_moments(side, 0)
            return cast(Exact, mass * (self.compute_mixed_moment(counts) * sign**term.order))
        if self.density_degree is None:
            return integrate_by_quadrature(term, *side, (self.alphas[0], self.alphas[1]))
        return super()._integrate_regular_term(term, side)
