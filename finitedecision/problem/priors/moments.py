"""The moments of a product of kernels over a cell, with a polynomial denominator.

The moments factor over the kernels, except for those that a slanted face of the cell couples.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import accumulate, pairwise
from operator import add
from typing import NamedTuple, cast

import numpy as np
from flint import arb

from finitedecision import limits
from finitedecision.arithmetic.closed_forms import Constant, Exact, Pole, make_symbol, sum_exact
from finitedecision.arithmetic.integrals import (
    HALF,
    build_beta_function,
    compute_beta_terms,
    enclose_beta_function,
)
from finitedecision.arithmetic.scalars import convert_from_flint, convert_to_flint, divide_numbers
from finitedecision.arithmetic.symbolic import register_closed_form
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.cells import Cell, HalfSpace
from finitedecision.polynomials.multivariate import MultiPolynomial, extract_axis_polynomial
from finitedecision.polynomials.volume_moments import compute_volume_moments
from finitedecision.problem.priors.kernels import (
    UNIT_SIDE,
    DirichletKernel,
    Kernel,
    PointKernel,
    Side,
)

type Exponents = tuple[int, ...]
type MomentFunction = Callable[[Exponents], Exact]
type Factors = list[tuple[MultiPolynomial, int]]
"""Polynomials with their powers."""

_REMEDY = "use a prior on finitely many points"


def list_kernel_axes(kernels: Sequence[Kernel]) -> list[range]:
    """Return the coordinates of each of `kernels`."""
    stops = accumulate((kernel.dimension for kernel in kernels), initial=0)
    return [range(start, stop) for start, stop in pairwise(stops)]


def get_fixed_coordinates(kernels: Sequence[Kernel]) -> dict[int, Fraction]:
    """Return the value of each coordinate whose kernel is a point."""
    pairs = zip(kernels, list_kernel_axes(kernels), strict=True)
    return {axes[0]: kernel.value for kernel, axes in pairs if isinstance(kernel, PointKernel)}


def find_probability_index(factor: MultiPolynomial, axes: range) -> tuple[int, Fraction] | None:
    """Return (i, c) if `factor` is c times the i-th probability of the simplex on `axes`."""
    variables = factor.context().gens()[axes.start : axes.stop]
    for index, probability in enumerate([*variables, 1 - sum(variables[1:], variables[0])]):
        scale = factor.leading_coefficient() / probability.leading_coefficient()
        if factor == probability * scale:
            return index, convert_from_flint(scale)
    return None


def _list_used_axes(polynomial: MultiPolynomial) -> set[int]:
    return {axis for axis, degree in enumerate(polynomial.degrees()) if degree > 0}


def _separate_denominator(
    denominator: MultiPolynomial, kernels: Sequence[Kernel]
) -> tuple[Fraction, list[Factors]]:
    """Write `denominator` as a constant times factors that each depend on one kernel."""
    blocks, values = list_kernel_axes(kernels), get_fixed_coordinates(kernels)
    content, stack = denominator.factor()
    groups: list[Factors] = [[] for _ in kernels]
    while stack:
        factor, power = stack.pop()
        axes = _list_used_axes(factor)
        index = next((i for i, block in enumerate(blocks) if axes <= set(block)), None)
        if index is not None:
            groups[index].append((factor, int(power)))
            continue
        section = factor.subs({axis: convert_to_flint(value) for axis, value in values.items()})
        if section == factor or section.is_zero():
            raise UnsupportedError(
                "a denominator of the loss or the likelihood has a factor in several independent "
                f"coordinates, and its integral is not supported: {_REMEDY}"
            )
        scale, subfactors = section.factor()
        content *= scale**power
        stack += [(subfactor, exponent * power) for subfactor, exponent in subfactors]
    return convert_from_flint(content), groups


class _Geometry(NamedTuple):
    """A cell, as the product of intervals and simplices that `cuts` reduce to it."""

    sides: tuple[Side, ...]
    cuts: list[HalfSpace]
    """The coefficients of the fixed coordinates are 0."""


@lru_cache(maxsize=64)
def _analyze_cell(
    cell: Cell, blocks: tuple[range, ...], fixed_items: tuple[tuple[int, Fraction], ...]
) -> _Geometry | None:
    """Describe the section of `cell` at `fixed_items`, or return None if its volume is 0."""
    values = dict(fixed_items)
    section = cell.fix_coordinates(values)
    if section is None or section.affine_dimension < cell.dimension - len(values):
        return None
    sides, cuts = section.bounding_box, []
    for coefficients, constant, _ in section.half_spaces:
        minima = (
            min(coefficients[axes[0]] * end for end in sides[axes[0]])
            if len(axes) == 1
            else min(0, *coefficients[axes.start : axes.stop])
            for axes in blocks
        )
        if constant + sum(minima) < 0:
            offset = sum(coefficients[axis] * value for axis, value in fixed_items)
            normal = tuple(0 if axis in values else c for axis, c in enumerate(coefficients))
            cuts.append(HalfSpace(normal, constant + offset))
    return _Geometry(sides, cuts)


def _count_denominator_powers(
    kernel: Kernel, axes: range, factors: Factors
) -> tuple[Fraction, list[int]]:
    """Write 1/Π`factors` as a constant times powers of the probabilities of a simplex."""
    scale, powers = Fraction(1), [0] * (len(axes) + 1)
    for factor, power in factors:
        match = find_probability_index(factor, axes)
        if match is None or not isinstance(kernel, DirichletKernel):
            raise UnsupportedError(
                "on a simplex or a cell with a slanted face, a denominator must be a product of "
                f"the probabilities in θ: {_REMEDY}"
            )
        powers[match[0]] -= power
        scale /= match[1] ** power
    return scale, powers


def _find_two_valued_cut(cut: HalfSpace, axes: range) -> list[Fraction] | None:
    """Write `cut` as Σ c_i·θ_i ≥ 0 on a simplex, if c has one positive and one negative value."""
    values = [Fraction(c + cut.constant) for c in (*cut.coefficients[axes.start : axes.stop], 0)]
    return values if len(set(values) - {0}) == 2 else None


def _make_simplex_moments(
    kernel: DirichletKernel, axes: range, factors: Factors, cut: list[Fraction] | None, degree: int
) -> MomentFunction:
    """Integrate over a simplex, or over the part where Σ `cut`[i]·θ_i ≥ 0."""
    scale, powers = _count_denominator_powers(kernel, axes, factors)

    @cache
    def integrate_monomial(counts: tuple[int, ...]) -> Exact:
        alphas = kernel.add_counts(counts).alphas
        if min(alphas) <= 0:
            if cut:
                raise UnsupportedError(
                    "a pole on a face of the simplex is not supported on a part of the simplex: "
                    "use a Dirichlet prior whose alphas exceed the order of the pole"
                )
            # Poles must be linearly independent: the monomials without the last probability are,
            # and so are those of one degree, which repeated products with Σ θ_i = 1 reach.
            if kernel.alphas[-1] + powers[-1] > 0 or sum(counts) == degree + sum(powers):
                return cast(Exact, make_symbol(Pole((axes, alphas), 1)) * scale)
            successors = (
                tuple(c + (i == j) for j, c in enumerate(counts)) for i in range(len(counts))
            )
            return sum_exact(map(integrate_monomial, successors))
        moment = kernel.compute_mixed_moment(counts) * scale
        if cut is None:
            return moment
        # The ratio of two disjoint sums of the coordinates has a Beta distribution.
        low, high = min(cut), max(cut)
        a, b = (sum(x for x, c in zip(alphas, cut, strict=True) if c == v) for v in (low, high))
        return cast(Exact, compute_beta_terms(a, b, high / (high - low))[0] * moment)

    return lambda exponents: integrate_monomial(tuple(map(add, (*exponents, 0), powers)))


@register_closed_form(
    lambda a, b: build_beta_function(2 * a, 2 * b) / build_beta_function(a, b) ** 2
)
def _enclose_overlap(a: Fraction, b: Fraction) -> arb:
    return enclose_beta_function(2 * a, 2 * b) / enclose_beta_function(a, b) ** 2


def _make_order_moments(kernels: Sequence[DirichletKernel], sign: int) -> MomentFunction | None:
    """Integrate two Betas over `sign`·(θ₀ − θ₁) ≥ 0, if their shapes differ by integers.

    Raising one of the shapes (a, b, c, d) by 1 changes P(θ₀ > θ₁) by ± g/shape, where g is
    B(a + c, b + d)/(B(a, b)·B(c, d)). For equal distributions the probability is 1/2.
    """
    targets = [*kernels[0].alphas, *kernels[1].alphas]
    bases = [shape + 1 - math.ceil(shape) for shape in targets]
    if bases[:2] != bases[2:]:
        return None
    limits.require_within_limit(sum(targets), 4 * limits.DEGREE, "the sum of the Beta shapes")
    overlap = make_symbol(Constant(_enclose_overlap, tuple(bases[:2])))
    type State = tuple[list[Fraction], Fraction, Fraction]

    def raise_shape(state: State, index: int) -> State:
        shapes, offset, scale = state
        shape, step_sign = shapes[index], sign if index in (0, 3) else -sign
        ratio = (shape + shapes[index ^ 2]) * (shape + shapes[index ^ 1]) / (sum(shapes) * shape)
        raised_shapes = [s + (i == index) for i, s in enumerate(shapes)]
        return raised_shapes, offset + step_sign * scale / shape, scale * ratio

    state: State = bases, Fraction(0), Fraction(1)
    for index, shape in enumerate(targets):
        while state[0][index] < shape:
            state = raise_shape(state, index)
    rows = [[state]]

    @cache
    def compute_moment(exponents: Exponents) -> Exact:
        i, j = exponents
        while len(rows) <= i:
            rows.append([raise_shape(rows[-1][0], 0)])
        while len(rows[i]) <= j:
            rows[i].append(raise_shape(rows[i][-1], 2))
        moment = kernels[0].compute_mixed_moment([i]) * kernels[1].compute_mixed_moment([j])
        return cast(Exact, overlap * (rows[i][j][1] * moment) + HALF * moment)

    return compute_moment


def _make_polytope_moments(
    kernels: Sequence[Kernel], sides: Sequence[Side], cuts: list[HalfSpace], degrees: Sequence[int]
) -> MomentFunction:
    """Integrate kernels with polynomial densities over the polytope that `cuts` bound."""
    cell, densities = Cell.from_box([]), [kernel.build_density() for kernel in kernels]
    for axes in list_kernel_axes(kernels):
        is_simplex = len(axes) > 1
        cell = cell.multiply(
            Cell.from_simplex(len(axes)) if is_simplex else Cell.from_box([sides[axes[0]]])
        )
    density_degrees = [int(degree) for density in densities for degree in density.degrees()]
    table_degrees = [sum(pair) for pair in zip(degrees, density_degrees, strict=True)]
    table, divisor = compute_volume_moments(cast(Cell, cell.intersect(cuts)), table_degrees)
    for axes, density in zip(list_kernel_axes(kernels), densities, strict=True):
        shifted_tables = (
            table[
                (slice(None),) * axes.start
                + tuple(
                    slice(e, e + degrees[axis] + 1)
                    for e, axis in zip(map(int, exponents), axes, strict=True)
                )
            ]
            * int(coefficient)
            for exponents, coefficient in density.terms()
        )
        table = np.asarray(sum(shifted_tables))
    return cache(lambda exponents: divide_numbers(int(table[exponents]), divisor))


def _make_coupled_moments(
    kernels: Sequence[Kernel], sides: Sequence[Side], cuts: list[HalfSpace], degrees: Sequence[int]
) -> MomentFunction:
    """Integrate `kernels` over the part of their product that `cuts` bound."""
    if all(kernel.density_degree is not None for kernel in kernels):
        return _make_polytope_moments(kernels, sides, cuts, degrees)
    (normal, constant, _), function = cuts[0], None
    betas = [kernel for kernel in kernels if isinstance(kernel, DirichletKernel)]
    is_diagonal = len(cuts) == 1 and not constant and not sum(normal)
    if is_diagonal and len(betas) == 2 and list(sides) == [UNIT_SIDE] * 2:
        function = _make_order_moments(betas, 1 if normal[0] > 0 else -1)
    if function is None:
        raise UnsupportedError(
            "the integral of a Beta or Dirichlet density with fractional parameters over this "
            f"cell, which has a slanted face, is not supported: use integer parameters, or "
            f"{_REMEDY}"
        )
    return function


def make_moment_function(
    kernels: Sequence[Kernel], cell: Cell, denominator: MultiPolynomial, degrees: Sequence[int]
) -> MomentFunction | None:
    """Return the function e ↦ ∫ θ^e/`denominator` over `cell`, for e ≤ `degrees`.

    The measure is the product of `kernels`. The result is None if `cell` has measure 0.
    """
    blocks, values = list_kernel_axes(kernels), get_fixed_coordinates(kernels)
    if len(values) == cell.dimension:
        geometry = _Geometry((), []) if cell.contains(list(values.values())) else None
    else:
        geometry = _analyze_cell(cell, tuple(blocks), tuple(values.items()))
    if geometry is None:
        return None
    content, factor_groups = _separate_denominator(denominator, kernels)
    cut_axes = {axis for cut in geometry.cuts for axis, c in enumerate(cut.coefficients) if c}
    scale, coupled_kernels, coupled_axes = 1 / content, list[Kernel](), list[int]()
    parts: list[tuple[Sequence[int], MomentFunction]] = []
    for kernel, axes, factors in zip(kernels, blocks, factor_groups, strict=True):
        is_cut, cut = not cut_axes.isdisjoint(axes), None
        if is_cut and len(geometry.cuts) == 1 and cut_axes <= set(axes):
            cut = _find_two_valued_cut(geometry.cuts[0], axes)
        if isinstance(kernel, DirichletKernel) and len(axes) > 1 and (cut or not is_cut):
            parts.append(
                (
                    axes,
                    _make_simplex_moments(
                        kernel, axes, factors, cut, sum(degrees[i] for i in axes)
                    ),
                )
            )
        elif is_cut:
            constant, powers = _count_denominator_powers(kernel, axes, factors)
            if isinstance(kernel, DirichletKernel) and factors:
                if min(kernel.add_counts(powers).alphas) <= 0:
                    raise UnsupportedError(
                        "a pole of the loss on a cell with a slanted face is not supported: use a "
                        "prior whose parameters exceed the order of the pole"
                    )
                scale *= constant * kernel.compute_mixed_moment(powers)
                kernel = kernel.add_counts(powers)
            coupled_kernels.append(kernel)
            coupled_axes += axes
        elif axes:  # A simplex of one category has no coordinate.
            axis = axes[0]
            side = (cell.bounding_box if axis in values else geometry.sides)[axis]
            divisor = math.prod((p**k for p, k in factors), start=denominator**0)
            moments = kernel.compute_moments(
                side, degrees[axis], extract_axis_polynomial(divisor, axis), axis
            )
            table: dict[Exponents, Exact] = {(k,): moment for k, moment in enumerate(moments)}
            parts.append((axes, table.__getitem__))
    if coupled_kernels:
        cuts = [
            c._replace(coefficients=tuple(c.coefficients[i] for i in coupled_axes))
            for c in geometry.cuts
        ]
        sides = [geometry.sides[i] for i in coupled_axes]
        coupled_degrees = [degrees[i] for i in coupled_axes]
        parts.append(
            (coupled_axes, _make_coupled_moments(coupled_kernels, sides, cuts, coupled_degrees))
        )

    def compute_moment(exponents: Exponents) -> Exact:
        factors = (function(tuple(exponents[i] for i in axes)) for axes, function in parts)
        return math.prod(factors, start=scale)

    return compute_moment
