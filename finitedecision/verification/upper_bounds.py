"""Proofs that a polynomial or a piecewise rational function is at most a bound on its cells.

A proof on the unit box is a list of steps. Each step takes the first pending polynomial, and
replaces it with polynomials that, if they are all ≤ 0 on the unit box, imply that it is.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction

from finitedecision.verification.bernstein import check_bisection_tree
from finitedecision.verification.budget import charge_divisions, charge_memory
from finitedecision.verification.cells import Cell, compose_with_chart
from finitedecision.verification.errors import require
from finitedecision.verification.expectations import ExpectationFunction
from finitedecision.verification.multivariate import (
    MAX_EXPONENT,
    MultiPolynomial,
    parse_multipolynomial,
)
from finitedecision.verification.parsing import (
    parse_fields,
    parse_fraction,
    parse_index,
    parse_kind,
    parse_list,
    parse_strings,
)


def apply_bisect_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield `f` on each box that a tree of bisections leaves unproved."""
    _, raw_degrees, tree = parse_fields(step, path, "kind", "degrees", "tree")
    pairs = zip(parse_list(raw_degrees, f"{path}.degrees", f.dimension), f.degrees, strict=True)
    degrees = [parse_index(n, f"{path}.degrees", minimum, MAX_EXPONENT) for n, minimum in pairs]
    for box in check_bisection_tree(f, degrees, parse_strings([tree], path)[0], f"{path}.tree"):
        restriction = f
        for axis, (k, depth) in enumerate(box):
            restriction = restriction.substitute_affine(axis, k, 1, 2**depth)
        yield restriction


def apply_split_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield `f` below and above a coordinate value."""
    _, raw_axis, raw_value = parse_fields(step, path, "kind", "axis", "at")
    axis = parse_index(raw_axis, f"{path}.axis", 0, f.dimension - 1)
    p, q = parse_fraction(raw_value, f"{path}.at").as_integer_ratio()
    yield f.substitute_affine(axis, 0, p, q)
    yield f.substitute_affine(axis, p, q - p, q)


def apply_reflect_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield `f` with 1 − x for a coordinate x."""
    _, axis = parse_fields(step, path, "kind", "axis")
    yield f.substitute_affine(parse_index(axis, f"{path}.axis", 0, f.dimension - 1), 1, -1, 1)


def apply_diagonal_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield f(x·y, y) and f(x, x·y), which are `f` on the triangles x ≤ y and y ≤ x."""
    _, raw_axes = parse_fields(step, path, "kind", "axes")
    entries = parse_list(raw_axes, f"{path}.axes", 2)
    axes = [parse_index(axis, f"{path}.axes", 0, f.dimension - 1) for axis in entries]
    x, y = (MultiPolynomial.from_variable(f.dimension, axis) for axis in axes)
    for axis in axes:
        yield f.substitute(axis, x * y)


def apply_face_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield `f` at x = 0 for a coordinate x, and the rest of `f`."""
    _, axis = parse_fields(step, path, "kind", "axis")
    face = f.substitute_affine(parse_index(axis, f"{path}.axis", 0, f.dimension - 1), 0, 0, 1)
    yield face
    yield f - face


def apply_factor_step(f: MultiPolynomial, step: object, path: str) -> Iterator[MultiPolynomial]:
    """Yield the cofactor and the remainder in root²·Π x^a·(1 − x)^b·cofactor + remainder.

    That sum is the positive multiple of `f` with coprime integer coefficients.
    """
    keys = "kind", "root", "powers", "cofactor"
    _, raw_root, powers, raw_cofactor = parse_fields(step, path, *keys)
    root = parse_multipolynomial(raw_root, f"{path}.root", f.dimension)
    cofactor = parse_multipolynomial(raw_cofactor, f"{path}.cofactor", f.dimension)
    term = root * root * cofactor
    for axis, pair in enumerate(parse_list(powers, f"{path}.powers", f.dimension)):
        x = MultiPolynomial.from_variable(f.dimension, axis)
        for factor, power in zip((x, 1 - x), parse_list(pair, f"{path}.powers", 2), strict=True):
            for _ in range(parse_index(power, f"{path}.powers", 0, MAX_EXPONENT)):
                term *= factor
    charge_divisions(len(f.terms), f.bits, f.bits)
    yield cofactor
    yield MultiPolynomial(f.dimension, f.terms, math.gcd(*f.terms.values()) or 1) - term


PROOF_STEPS: dict[str, Callable[[MultiPolynomial, object, str], Iterator[MultiPolynomial]]] = {
    "bisect": apply_bisect_step,
    "split": apply_split_step,
    "reflect": apply_reflect_step,
    "diagonal": apply_diagonal_step,
    "face": apply_face_step,
    "factor": apply_factor_step,
}


def require_nonpositive(f: MultiPolynomial, cell: Cell, witness: object, path: str) -> None:
    """Require `f` ≤ 0 on the closure of `cell`.

    `witness` has a proof for each chart, or is None if no Bernstein coefficient is positive.
    """
    if witness is None:
        for chart in cell.charts:
            composition = compose_with_chart(f, chart)
            check_bisection_tree(composition, composition.degrees, ".", path)
        return
    for i, steps in enumerate(parse_list(witness, path, len(cell.charts))):
        pending = [compose_with_chart(f, cell.charts[i])]
        for j, step in enumerate(parse_list(steps, f"{path}[{i}]")):
            step_path, parts = f"{path}[{i}][{j}]", []
            require(pending, step_path, "the proof has too many steps")
            apply_step = PROOF_STEPS[parse_kind(step, step_path, *PROOF_STEPS)]
            for part in apply_step(pending.pop(), step, step_path):
                charge_memory(len(part.terms), part.bits)
                parts.append(part)
            pending += reversed(parts)
        require(not pending, f"{path}[{i}]", "the proof does not cover the cell")


def require_upper_bound(
    function: ExpectationFunction, bound: Fraction, witness: object, path: str
) -> None:
    """Require that each piece of `function` is at most `bound` on its cell.

    For a piece N/D, `witness` proves that N − bound·D ≤ 0 and that −D ≤ 0.
    """
    for i, entry in enumerate(parse_list(witness, path, len(function.pieces))):
        piece, entry_path = function.pieces[i], f"{path}[{i}]"
        numerator, denominator = function.expand_piece(piece)
        excess_proof, sign_proof = parse_fields(entry, entry_path, "excess", "denominator")
        is_positive = piece.cell.is_empty or denominator.evaluate(piece.cell.interior_point) > 0
        require(is_positive, entry_path, "the denominator is not positive")
        require_nonpositive(-denominator, piece.cell, sign_proof, f"{entry_path}.denominator")
        excess = numerator - denominator * bound
        require_nonpositive(excess, piece.cell, excess_proof, f"{entry_path}.excess")
