"""The sign conditions of a polynomial problem, with the proofs under its optional key "signs"."""

from itertools import product

from finitedecision.verification.arithmetic import ONE, ZERO
from finitedecision.verification.cells import Cell, evaluate_affine_form, map_chart_point
from finitedecision.verification.errors import require
from finitedecision.verification.multivariate import MultiPolynomial, parse_multipolynomial
from finitedecision.verification.parsing import parse_fields, parse_fraction, parse_object
from finitedecision.verification.upper_bounds import require_nonpositive


def get_relative_interior(cell: Cell) -> Cell:
    point = cell.interior_point
    half_spaces = (
        h._replace(is_strict=evaluate_affine_form((h.constant, *h.coefficients), point) > 0)
        for h in cell.half_spaces
    )
    return Cell(cell.dimension, half_spaces)


class SignProofs:
    """Proofs by the path of a polynomial. Without one, its Bernstein coefficients must suffice."""

    def __init__(self, data: object) -> None:
        self.unused_proofs = dict(parse_object(data, "problem.signs"))

    def require_nonnegative(self, f: MultiPolynomial, cell: Cell, path: str) -> None:
        require_nonpositive(-f, cell, self.unused_proofs.pop(path, None), f"the sign of {path}")

    def require_positive(self, f: MultiPolynomial, cell: Cell, path: str) -> None:
        """Require `f` > 0 on `cell`, which may have open faces.

        A proof writes a multiple of `f` as factor·cofactor, with a positive margin on the cofactor.
        The factor has no negative Bernstein coefficient, so on each face of a chart it is either 0
        or positive inside, and its value at the centre tells which.
        """
        proof, context = self.unused_proofs.pop(path, None), f"the sign of {path}"
        if proof is not None:
            fields = parse_fields(proof, context, "factor", "cofactor", "margin", "proof")
            factor, cofactor = (parse_multipolynomial(p, context, f.dimension) for p in fields[:2])
            margin = parse_fraction(fields[2], context)
            require(margin > 0, context, "expected a positive margin")
            multiple = factor * cofactor
            p, q = (g.evaluate(cell.interior_point) for g in (f, multiple))
            is_proportional = p > 0 and q > 0 and multiple * p == f * q
            require(is_proportional, context, "the product of the factors differs")
            require_nonpositive(margin - cofactor, cell, fields[3], context)
            f = factor
        if not any(f.degrees):
            require(f.evaluate(cell.interior_point) > 0, path, "expected a positive polynomial")
            return
        require_nonpositive(-f, cell, None, context)
        for chart in cell.charts:
            for center in product((ZERO, ONE / 2, ONE), repeat=cell.dimension):
                point = map_chart_point(chart, center)
                is_positive = not cell.contains(point) or f.evaluate(point) > 0
                require(is_positive, path, "expected a positive polynomial")

    def require_all_used(self) -> None:
        require(not self.unused_proofs, "problem.signs", "a key names no sign condition")
