"""Exact proofs that a polynomial is at most 0 on the unit box, even where it touches 0.

Bisection proves a strict inequality. Where it fails, square factors are divided out, and the box
is split at a rational zero and blown up there, until every zero is a face of some box.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import combinations, product

from flint import fmpq

from finitedecision.arithmetic.formatting import format_exact_number
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.bernstein import BernsteinForm, Shape
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    Point,
    encode_polynomial,
    evaluate_polynomial,
)
from finitedecision.polynomials.peaks import (
    Substitution,
    ViolationError,
    find_peak,
    find_ridge_point,
    generate_roundings,
)
from finitedecision.polynomials.subdivision import Subdivision, subdivide

type Proof = list[dict[str, object]]
"""The steps of a certificate, in preorder."""

_TRIAL_WIDTH = 128  # Boxes in a level, beyond which a structure is sought first.
_MAX_LEVEL_COEFFICIENTS = 4_000_000
_MAX_BATCH_COEFFICIENTS = 500  # The subdivision of larger forms gains nothing from a batch.
_MAX_DEPTH = 40  # Nested steps above one dimension.
_MAX_UNIVARIATE_DEPTH = 200
_MAX_BISECTION_WORK = 300_000
_STEP_WORK = 300_000
_EXACT_COEFFICIENT_WORK = 200
_EMPTY_TREE = "."


class UndecidedError(UnsupportedError):
    """The work limit was reached without a proof or a violation."""

    def __init__(self) -> None:
        super().__init__(
            "cannot decide the sign of a polynomial on the parameter space within the work limit: "
            "it is 0, or nearly 0, at an irrational point or along a curve; state the problem "
            "with finitely many parameters"
        )


def _substitute(polynomial: MultiPolynomial, substitution: Substitution) -> MultiPolynomial:
    variables = polynomial.context().gens()
    return polynomial.compose(*(substitution.get(k, t) for k, t in enumerate(variables)))


def _find_square_root(polynomial: MultiPolynomial) -> MultiPolynomial:
    """Return the polynomial of greatest degree whose square divides `polynomial`."""
    powers = (factor ** (power // 2) for factor, power in polynomial.factor_squarefree()[1])
    return math.prod(powers, start=polynomial.context().constant(1))


def _estimate_bisection_work(shape: Shape) -> int:
    """Return a cost that is proportional to the checker's, so that it can repeat each proof."""
    size, length = math.prod(shape), max(shape)
    work = length * (length + size // 20) + len(shape) * size + 25 * (5 + sum(shape) + 2 * length)
    return min(work, max(_MAX_BISECTION_WORK, 4 * size))


def _make_bisect_step(form: BernsteinForm, tree: str) -> dict[str, object]:
    return {"kind": "bisect", "degrees": [size - 1 for size in form.shape], "tree": tree}


def is_trivial(proof: Proof) -> bool:
    """Return whether `proof` states only that no Bernstein coefficient is positive."""
    return proof[0].get("tree") == _EMPTY_TREE


@dataclass
class Prover:
    """A search for proofs, with one work limit for all of them."""

    remaining_work: int
    report_progress: Callable[[int], object]

    def _charge(self, work: int) -> None:
        self.remaining_work -= work
        if self.remaining_work < 0:
            raise UndecidedError

    def _subdivide_forms(self, forms: Sequence[BernsteinForm], max_width: int) -> Subdivision:
        size, work = forms[0].numerators.size, _estimate_bisection_work(forms[0].shape)

        def charge_boxes(box_count: int) -> None:
            self._charge(box_count * work)
            self.report_progress(box_count)

        return subdivide(forms, min(max_width, _MAX_LEVEL_COEFFICIENTS // size), charge_boxes)

    def _subdivide(self, form: BernsteinForm, max_width: int) -> Subdivision:
        """Bisect `form`, and raise `ViolationError` at a positive point."""
        result = self._subdivide_forms([form], max_width)
        if result.is_violated:
            assert result.peak is not None
            points = find_peak(form), find_peak(form, result.peak)
            raise ViolationError(max(*points, tuple(map(Fraction, result.peak)), key=form.evaluate))
        return result

    def _prove_small_forms(self, forms: Sequence[BernsteinForm]) -> dict[int, Proof]:
        """Bisect small `forms` of one shape together. Return the proofs that this completes."""
        groups: dict[Shape, dict[int, BernsteinForm]] = defaultdict(dict)
        for index, form in enumerate(forms):
            if len(forms) > 1 and form.numerators.size <= _MAX_BATCH_COEFFICIENTS:
                reduced_form, _ = form.remove_boundary_factors()
                groups[reduced_form.shape][index] = reduced_form
        proofs: dict[int, Proof] = {}
        for group in groups.values():
            with suppress(UndecidedError):
                prover = replace(self)
                trees = prover._subdivide_forms(
                    [*group.values()], _TRIAL_WIDTH + 4 * len(group)
                ).trees
                pairs = zip(group, trees, strict=False)
                proofs |= {i: [_make_bisect_step(forms[i], t)] for i, t in pairs if "*" not in t}
                self.remaining_work = prover.remaining_work if trees else self.remaining_work
        return proofs

    def prove_all(self, forms: Sequence[BernsteinForm]) -> list[Proof]:
        """Prove each of `forms` ≤ 0, or raise `ViolationError` or else `UndecidedError`."""
        reserve = self.remaining_work // (4 * len(forms))
        proofs = self._prove_small_forms(forms)
        for index, form in enumerate(forms):
            try:
                proofs[index] = proofs.get(index) or self.prove(form)
            except ViolationError as violation:
                violation.form_index = index
                raise
            except UndecidedError:
                # Another form may still have a violation, which takes little work to find.
                self.remaining_work = reserve
        if len(proofs) < len(forms):
            raise UndecidedError
        return [proofs[index] for index in range(len(forms))]

    def prove(self, form: BernsteinForm, depth: int = 0) -> Proof:
        """Prove `form` ≤ 0 on the unit box, or raise `ViolationError` or `UndecidedError`."""
        if depth > (_MAX_DEPTH if sum(n > 1 for n in form.shape) > 1 else _MAX_UNIVARIATE_DEPTH):
            raise UndecidedError
        reduced_form, boundary_powers = form.remove_boundary_factors()
        result = self._subdivide(reduced_form, _TRIAL_WIDTH)
        if result.peak is not None:
            self._charge(_STEP_WORK + _EXACT_COEFFICIENT_WORK * form.numerators.size)
            peak = find_peak(reduced_form, result.peak)
            primitive_form = reduced_form.remove_content()
            if proof := self._prove_by_structure(primitive_form, boundary_powers, peak, depth + 1):
                return proof
        if not result.trees:
            result = self._subdivide(reduced_form, _MAX_LEVEL_COEFFICIENTS)
        if not result.trees:
            raise UndecidedError
        proof = [_make_bisect_step(form, result.trees[0])]
        for box in result.deferred_boxes:
            sides = zip(form.polynomial.context().gens(), *box, strict=True)
            images = (convert_to_flint(low) + convert_to_flint(w) * t for t, low, w in sides)
            proof += self._prove_image(form.polynomial, dict(enumerate(images)), depth + 1)
        return proof

    def _prove_polynomial(self, polynomial: MultiPolynomial, depth: int) -> Proof:
        self._charge(_STEP_WORK + _EXACT_COEFFICIENT_WORK * len(polynomial))
        return self.prove(BernsteinForm.from_polynomial(polynomial), depth)

    def _prove_image(
        self, polynomial: MultiPolynomial, substitution: Substitution, depth: int
    ) -> Proof:
        try:
            return self._prove_polynomial(_substitute(polynomial, substitution), depth)
        except ViolationError as violation:
            violation.substitutions.append(substitution)
            raise

    def _prove_by_structure(
        self, form: BernsteinForm, boundary_powers: list[list[int]], peak: Point, depth: int
    ) -> Proof | None:
        """Return a proof that uses a factor of `form`, or a zero near `peak`, if there is one."""
        polynomial = form.polynomial
        root = _find_square_root(polynomial)
        if not root.is_constant() or any(map(any, boundary_powers)):
            zero = 0 * polynomial
            return self._prove_sum(root, boundary_powers, polynomial / root**2, zero, depth)
        if sum(size > 1 for size in form.shape) < 2:
            return None  # A squarefree polynomial in one variable changes sign at each root.
        if proof := self._prove_by_face(polynomial, depth):
            return proof
        for point in generate_roundings(peak):
            if not form.evaluate(point):
                return self._prove_around_zero(polynomial, point, depth)
        return self._prove_along_ridge(form, peak, depth)

    def _prove_along_ridge(self, form: BernsteinForm, peak: Point, depth: int) -> Proof | None:
        """Prove a bound that holds narrowly on a hypersurface, by completing the square."""
        polynomial = form.polynomial
        if (point := find_ridge_point(polynomial, peak)) is None:
            return None
        if (slack := -evaluate_polynomial(polynomial, point)) <= 0:
            if slack and all(0 <= t <= 1 for t in point):
                raise ViolationError(point)
            return None
        factors = (factor for factor, _ in (polynomial + convert_to_flint(slack)).factor()[1])
        root = next(factor for factor in factors if not evaluate_polynomial(factor, point))
        if (cofactor := polynomial // root**2).is_zero():
            return None
        # Part of the slack goes to the cofactor, which is near 0 on any other ridge.
        ratio = BernsteinForm.from_polynomial(root).scaled_floats[1] ** 2 / slack
        cofactor -= fmpq(1, 4 << math.ceil(ratio).bit_length())
        remainder, powers = polynomial - root**2 * cofactor, [[0, 0] for _ in peak]
        with suppress(ViolationError):  # A positive term does not make the sum positive.
            return self._prove_sum(root, powers, cofactor, remainder, depth)
        return None

    def _prove_sum(
        self,
        root: MultiPolynomial,
        boundary_powers: list[list[int]],
        cofactor: MultiPolynomial,
        remainder: MultiPolynomial,
        depth: int,
    ) -> Proof:
        """Prove that root²·Π t^a·(1 − t)^b·cofactor + remainder ≤ 0, term by term."""
        step: dict[str, object] = {
            "kind": "factor",
            "root": encode_polynomial(root),
            "powers": boundary_powers,
            "cofactor": encode_polynomial(cofactor),
        }
        proof = [step, *self._prove_polynomial(cofactor, depth)]
        return proof + self._prove_polynomial(remainder, depth)

    def _prove_by_face(self, polynomial: MultiPolynomial, depth: int) -> Proof | None:
        """Prove that `polynomial` is greatest on a face, where it has a square factor."""
        for (axis, t), side in product(enumerate(polynomial.context().gens()), (0, 1)):
            face = polynomial.subs({axis: side})
            if _find_square_root(face).is_constant():
                continue
            reflection = {axis: 1 - t} if side else {}
            rest = BernsteinForm.from_polynomial(_substitute(polynomial - face, reflection))
            with suppress(ViolationError):
                result = self._subdivide(rest.remove_boundary_factors()[0], _TRIAL_WIDTH)
                if result.peak is None:
                    steps: Proof = [{"kind": "reflect", "axis": axis}] if side else []
                    steps.append({"kind": "face", "axis": axis})
                    break
        else:
            return None
        steps += self._prove_image(face, {axis: 0 * t + side}, depth)
        return [*steps, _make_bisect_step(rest, result.trees[0])]

    def _prove_around_zero(self, polynomial: MultiPolynomial, zero: Point, depth: int) -> Proof:
        """Split the box until `zero` is a corner, or blow up that corner."""
        variables = polynomial.context().gens()
        for axis, (t, value) in enumerate(zip(variables, zero, strict=True)):
            if 0 < value < 1 and polynomial.degrees()[axis] > 0:
                at = convert_to_flint(value)
                proof: Proof = [{"kind": "split", "axis": axis, "at": format_exact_number(value)}]
                proof += self._prove_image(polynomial, {axis: at * t}, depth)
                return proof + self._prove_image(polynomial, {axis: at + (1 - at) * t}, depth)
        # The centre of the blow-up is the largest face through `zero` on which the value is 0.
        axes = [axis for axis, value in enumerate(zero) if value in (0, 1)]
        subsets = (s for size in range(2, len(axes) + 1) for s in combinations(axes, size))
        center = next(s for s in subsets if polynomial.subs({k: int(zero[k]) for k in s}).is_zero())
        pair = center[:2]
        reflection = {axis: 1 - variables[axis] for axis in pair if zero[axis]}
        proof = [{"kind": "reflect", "axis": axis} for axis in reflection]
        proof.append({"kind": "diagonal", "axes": list(pair)})
        for axis in pair:
            blow_up = {axis: variables[pair[0]] * variables[pair[1]]}
            substitution = blow_up | {k: _substitute(p, blow_up) for k, p in reflection.items()}
            proof += self._prove_image(polynomial, substitution, depth)
        return proof
