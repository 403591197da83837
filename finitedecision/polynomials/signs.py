"""Exact decisions of inequalities on cells, with a proof or a violating point."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from finitedecision import limits
from finitedecision.polynomials.bernstein import BernsteinForm
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.expectations import (
    ExpectationFunction,
    ExpectationPiece,
    ExpectationTerm,
)
from finitedecision.polynomials.likelihood import PolynomialLikelihood
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    evaluate_polynomial,
    orient_polynomial,
)
from finitedecision.polynomials.peaks import ViolationError, generate_roundings
from finitedecision.polynomials.proofs import Proof, Prover, UndecidedError, is_trivial
from finitedecision.polynomials.regions import Region, build_regions
from finitedecision.progress import track_progress

# Each pair (k, b) is an attempt to prove p ≥ 2^−b·w^k, where w vanishes only on the open faces.
_STRICT_MARGINS = (1, 16), (2, 64), (4, 256), (8, 1024)


class SignProof(NamedTuple):
    """Whether an inequality holds at every point."""

    holds: bool
    violating_point: Point | None
    """A point of a cell at which it fails. A strict inequality may fail with no such rational."""
    witness: object
    """The proof as JSON data, if it holds."""


def _find_violating_point(region: Region, violation: ViolationError, bound: Fraction) -> Point:
    """Return a point of the cell with small denominators whose value exceeds `bound`."""

    def is_violating(point: Point) -> bool:
        is_defined = region.contains(point) and evaluate_polynomial(region.denominator, point)
        return bool(is_defined) and region.evaluate(point) > bound

    for point in filter(is_violating, violation.generate_points()):
        rounding: Point = next(p for p in generate_roundings(point) if is_violating(p))
        return region.chart.map_point(rounding)
    raise UndecidedError


def _decide_regions(
    regions: Sequence[Region], bound: Fraction, encode: Callable[[list[Proof]], object]
) -> SignProof:
    with track_progress("Deciding a sign", "boxes") as report_progress:
        prover = Prover(limits.SUBDIVISION_WORK, report_progress)
        try:
            proofs = prover.prove_all([region.compute_excess(bound) for region in regions])
        except ViolationError as violation:
            point = _find_violating_point(regions[violation.form_index], violation, bound)
            return SignProof(False, point, None)
    return SignProof(True, None, encode(proofs))


def _omit_trivial_proofs(proofs: list[Proof]) -> list[Proof] | None:
    return None if all(map(is_trivial, proofs)) else proofs


def encode_bound_witness(regions: Sequence[Region], proofs: Sequence[Proof]) -> list[object]:
    """Group the `proofs` of `regions` by piece, and add proofs of the denominators' signs."""
    groups: dict[int, tuple[list[Proof], list[Proof]]] = {}
    prover = Prover(limits.SUBDIVISION_WORK, lambda _: None)
    for region, proof in zip(regions, proofs, strict=True):
        excess_proofs, sign_proofs = groups.setdefault(region.piece_index, ([], []))
        excess_proofs.append(proof)
        if not region.denominator.is_constant():
            sign_proofs.append(prover.prove(BernsteinForm.from_polynomial(-region.denominator)))
    return [
        {"excess": excess_proofs, "denominator": _omit_trivial_proofs(sign_proofs)}
        for excess_proofs, sign_proofs in groups.values()
    ]


def decide_upper_bound(function: ExpectationFunction, bound: Fraction) -> SignProof:
    """Decide whether `function` ≤ `bound` on all of its cells, or raise `UnsupportedError`.

    The decision is complete in one dimension. The violating point is near a local maximum.
    """
    regions = build_regions(function)
    return _decide_regions(regions, bound, lambda proofs: encode_bound_witness(regions, proofs))


def decide_nonpositive(function: ExpectationFunction) -> SignProof:
    """Decide whether `function` ≤ 0 on all of its cells, or raise `UnsupportedError`."""
    return decide_upper_bound(function, Fraction(0))


def decide_nonnegative_polynomial(
    polynomial: MultiPolynomial, cell: Cell, *, strict: bool = False
) -> SignProof:
    """Decide whether `polynomial` is ≥ 0 on `cell`, or > 0 if `strict`.

    The witness proves −`polynomial` ≤ 0. It is None if the Bernstein coefficients show that.
    """
    one = polynomial.context().constant(1)
    piece = ExpectationPiece(cell, (ExpectationTerm(-polynomial, np.ones(1, dtype=object)),), one)
    function = ExpectationFunction(PolynomialLikelihood.from_polynomials([one]), (piece,))
    result = _decide_regions(build_regions(function), Fraction(0), _omit_trivial_proofs)
    if not strict or not result.holds:
        return result
    for point in (*cell.included_vertices, cell.interior_point):
        if not evaluate_polynomial(polynomial, point):
            return SignProof(False, point, None)
    for factor, _ in polynomial.factor()[1]:
        oriented_factor = orient_polynomial(factor, cell.interior_point)
        if not (factor_result := _decide_no_zero(oriented_factor, cell)).holds:
            return factor_result
    return result


def _decide_no_zero(factor: MultiPolynomial, cell: Cell) -> SignProof:
    """Decide whether the irreducible `factor`, positive at the interior point, has no zero."""
    if (point := decide_nonnegative_polynomial(factor, cell).violating_point) is not None:
        # The sign changes on the segment to `point`. An affine factor has a rational zero there.
        start = cell.interior_point
        a, b = evaluate_polynomial(factor, start), evaluate_polynomial(factor, point)
        zero = tuple(x + (y - x) * a / (a - b) for x, y in zip(start, point, strict=True))
        return SignProof(False, None if evaluate_polynomial(factor, zero) else zero, None)
    if cell.dimension == 1:
        return SignProof(True, None, None)
    open_faces = (h.build_polynomial() for h in cell.half_spaces if h.is_strict)
    margin = math.prod(open_faces, start=factor.context().constant(1))
    for power, bits in _STRICT_MARGINS:
        result = decide_nonnegative_polynomial(factor - margin**power / 2**bits, cell)
        if (point := result.violating_point) is None or not evaluate_polynomial(factor, point):
            return result
    raise UndecidedError
