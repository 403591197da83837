"""Reading a prior on an interval, a box or a simplex, and converting it to a measure."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import cast

from finitedecision import limits
from finitedecision.arithmetic.closed_forms import Exact, has_pole
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.reals import ExactReal
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.polynomials.multivariate import MultiPolynomial, embed_polynomial, get_ring
from finitedecision.problem.alignment import Labelled, is_labelled
from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet
from finitedecision.problem.priors.densities import ContinuousPrior, MismatchError
from finitedecision.problem.priors.finite import Distribution, read_numeric_distribution
from finitedecision.problem.priors.kernels import (
    UNIT_SIDE,
    DirichletKernel,
    LebesgueKernel,
    PointKernel,
)
from finitedecision.problem.priors.measures import Component, Measure
from finitedecision.problem.priors.polytope import PolytopePrior, restrict_measure
from finitedecision.problem.priors.types import Prior, require_proper_prior
from finitedecision.problem.spaces import BoundedInterval, PolytopeSpace, ProductSpace, Simplex

_ONE = Fraction(1)


def convert_to_measure(prior: Prior, space: PolytopeSpace) -> Measure:
    """Return the measure of `prior`, which `read_polytope_prior` has parsed on `space`."""
    if isinstance(prior, PolytopePrior):
        return prior.measure
    if isinstance(prior, Distribution):
        components = (
            Component.from_kernels(
                mass if isinstance(mass, ExactReal) else Fraction(mass),
                map(PointKernel, space.read_coordinates(theta)),
                space.cell,
            )
            for theta, mass in prior.items()
            if mass
        )
        return Measure(space.cell, tuple(components))
    # A factor 1/θ_i of an improper density is a pole, beside a kernel with alpha_i = 1.
    alphas, cell = prior.hyperparameters, space.cell
    kernel, ring = DirichletKernel(tuple(a or _ONE for a in alphas)), get_ring(cell.dimension)
    probabilities = [*ring.gens(), 1 - sum(ring.gens())]
    poles = (p for p, alpha in zip(probabilities, alphas, strict=True) if not alpha)
    if isinstance(space, BoundedInterval) and cell.bounding_box != (UNIT_SIDE,):
        cell = cast(PolytopeSpace, Beta.support).cell
    one = ring.constant(1)
    denominator = cast(MultiPolynomial, math.prod(poles, start=one))
    return Measure(space.cell, (Component(_ONE, (kernel,), cell, one, denominator),))


def _multiply_measures(left: Measure, right: Measure) -> Measure:
    count = len(left.components) * len(right.components)
    limits.require_within_limit(count, limits.HELD_RULES, "components of a product prior")
    cell, offset = left.cell.multiply(right.cell), left.cell.dimension

    def multiply(a: Component, b: Component) -> Component:
        numerator, denominator = (
            embed_polynomial(p, 0, cell.dimension) * embed_polynomial(q, offset, cell.dimension)
            for p, q in ((a.numerator, b.numerator), (a.denominator, b.denominator))
        )
        support = cell if (a.cell, b.cell) == (left.cell, right.cell) else a.cell.multiply(b.cell)
        weight = cast(Exact, a.weight * b.weight)
        return Component(weight, a.kernels + b.kernels, support, numerator, denominator)

    return Measure(cell, tuple(multiply(a, b) for a in left.components for b in right.components))


def _read_product(
    priors: Sequence[object], space: ProductSpace, context: str, force_exact: bool
) -> PolytopePrior:
    for index, prior in enumerate(priors):
        if isinstance(prior, ContinuousPrior) and not prior.is_proper:
            raise UnsupportedError(
                f"{context}[{index}] is {prior.inline()}, but a tuple of independent priors does "
                "not support an improper one: give it positive hyperparameters"
            )
    factors = tuple(
        read_polytope_prior(prior, factor, f"{context}[{index}]", force_exact)
        for index, (prior, factor) in enumerate(zip(priors, space.factors, strict=True))
    )
    measure = reduce(_multiply_measures, map(convert_to_measure, factors, space.factors))
    definition = "uniform" if all(isinstance(p, str) for p in priors) else factors
    return PolytopePrior(space, measure, all(factor.exact for factor in factors), definition)


def _count_leaves(space: PolytopeSpace) -> int:
    return sum(map(_count_leaves, space.factors)) if isinstance(space, ProductSpace) else 1


def _nest_priors(priors: Iterator[object], space: PolytopeSpace) -> object:
    """Group `priors`, one for each innermost factor, as the factors of `space` are nested."""
    if not isinstance(space, ProductSpace):
        return next(priors)
    return tuple(_nest_priors(priors, factor) for factor in space.factors)


def _make_uniform_prior(space: PolytopeSpace, context: str) -> Prior:
    if isinstance(space, Simplex):
        return Dirichlet([1] * len(space.categories))
    if isinstance(space, ProductSpace):
        return _read_product(["uniform"] * len(space.factors), space, context, False)
    ((low, high),) = space.cell.bounding_box
    kernel = DirichletKernel((_ONE, _ONE)) if low >= 0 and high <= 1 else LebesgueKernel()
    measure = Measure(space.cell, (Component.from_kernels(1 / (high - low), [kernel], space.cell),))
    return PolytopePrior(space, measure, True, "uniform").simplify()


def read_conjugate_prior(prior: ContinuousPrior, space: PolytopeSpace, context: str) -> Prior:
    """Restrict `prior` to `space`. The result is `prior` itself if it has infinite mass there."""
    if isinstance(space, Simplex) and isinstance(prior, Dirichlet):  # noqa: SIM102
        if len(prior.hyperparameters) == len(space.categories):
            return prior
    if not (isinstance(space, BoundedInterval) and isinstance(prior, Beta)):
        raise MismatchError(
            f"{context} {prior.inline()} is not conjugate to this model, where Θ = {space}: give "
            f"{_describe_conjugate(space)} on that Θ"
        )
    if space.low <= 0 and space.high >= 1:
        return prior
    measure = convert_to_measure(prior, space)
    if not prior.is_proper and has_pole(measure.masses[0]):
        return prior
    measure = restrict_measure(measure, space, context)
    return PolytopePrior(space, measure, prior.exact, prior)


def _describe_conjugate(space: PolytopeSpace) -> str:
    if isinstance(space, ProductSpace):
        return f"a tuple of {len(space.factors)} independent priors"
    return "a Dirichlet prior" if isinstance(space, Simplex) else "a Beta prior"


def _read_points(
    prior: Labelled, space: PolytopeSpace, context: str, force_exact: bool
) -> Distribution:
    distribution = read_numeric_distribution(prior, "parameter", context, force_exact)
    for point in distribution.labels:
        if not space.contains(point):
            raise InputError(f"{context}: {quote_value(point)} is outside Θ = {space}")
    if force_exact or all(map(space.is_exact_point, distribution.labels)):
        return distribution
    return Distribution.from_array(
        distribution.labels, convert_to_array(distribution, False), "prior"
    )


def read_polytope_prior(
    prior: object, space: PolytopeSpace, context: str, force_exact: bool
) -> Prior:
    """Parse `prior` as a prior on `space`. `context` names it in an error message.

    The result is a `Distribution`, a `Beta` or a `Dirichlet` if it is one.
    """
    if isinstance(prior, PolytopePrior):
        return prior.bind(space, context, force_exact).simplify()
    if isinstance(prior, str) and prior == "uniform":
        return _make_uniform_prior(space, context)
    if isinstance(prior, ContinuousPrior):
        prior = prior.copy_with_mode(prior.exact or force_exact)
        return require_proper_prior(read_conjugate_prior(prior, space, context))
    if isinstance(prior, str) and prior == "jeffreys":
        raise UnsupportedError(
            f'{context} is "jeffreys", which depends on the model and is not supported here: give '
            f"{_describe_conjugate(space)}"
        )
    if is_labelled(prior) and not getattr(prior.keys(), "is_default", False):
        return _read_points(prior, space, context, force_exact)
    if isinstance(space, ProductSpace) and isinstance(prior, (tuple, list)):
        if len(prior) == len(space.factors):
            return _read_product(prior, space, context, force_exact).simplify()
        if len(prior) == _count_leaves(space):
            return read_polytope_prior(
                _nest_priors(iter(prior), space), space, context, force_exact
            )
    raise InputError(
        f"{context} must be {_describe_conjugate(space)}, or a mapping from points of Θ = {space} "
        f'to their weights, "uniform" or a Mixture, not {quote_value(prior)}'
    )
