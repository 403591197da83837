"""The proofs of the sign conditions that the checker requires of a polynomial problem."""

from collections.abc import Iterator
from fractions import Fraction

from finitedecision.arithmetic.formatting import format_exact_number
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.likelihood import GeneralFactor
from finitedecision.polynomials.multivariate import (
    MultiPolynomial,
    embed_polynomial,
    encode_polynomial,
    evaluate_polynomial,
    orient_polynomial,
)
from finitedecision.problem.losses.polynomial import PolynomialLoss, PolynomialTableLoss
from finitedecision.problem.models.polynomial import PolynomialModel
lazy from finitedecision.polynomials.rational import find_common_denominator
lazy from finitedecision.polynomials.signs import decide_nonnegative_polynomial

_MARGIN_BITS = 2, 8, 32, 128


def _prove_nonnegative(polynomial: MultiPolynomial, cell: Cell) -> object:
    """Return a witness, or None if the Bernstein coefficients suffice."""
    return (
        None
        if polynomial.is_constant()
        else decide_nonnegative_polynomial(polynomial, cell).witness
    )


def _prove_positive(polynomial: MultiPolynomial, cell: Cell) -> object:
    """Split off the factors whose Bernstein coefficients suffice, and bound the rest below."""
    if _prove_nonnegative(polynomial, cell) is None:
        return None
    factor = polynomial.context().constant(1)
    for divisor, multiplicity in polynomial.factor()[1]:
        divisor = orient_polynomial(divisor, cell.interior_point)
        if _prove_nonnegative(divisor, cell) is None:
            factor *= divisor**multiplicity
    cofactor = polynomial / factor
    for bits in _MARGIN_BITS:
        margin = evaluate_polynomial(cofactor, cell.interior_point) * Fraction(1, 2**bits)
        proof = decide_nonnegative_polynomial(cofactor - convert_to_flint(margin), cell)
        if proof.holds:
            return {
                "factor": encode_polynomial(factor),
                "cofactor": encode_polynomial(cofactor),
                "margin": format_exact_number(margin),
                "proof": proof.witness,
            }
    raise UnsupportedError(
        "a certificate cannot prove that a denominator is positive, since it has a curved factor "
        "that tends to 0 on the boundary: use a smaller Θ"
    )


def _remove_content(polynomial: MultiPolynomial, cell: Cell) -> MultiPolynomial:
    """Divide by a positive constant and by the coordinates that are not negative on `cell`."""
    if polynomial.is_zero():
        return polynomial
    powers = zip(polynomial.term_content().degrees(), cell.bounding_box, strict=True)
    exponents = tuple(power if low >= 0 else 0 for power, (low, _) in powers)
    return polynomial / polynomial.context().from_dict({exponents: abs(polynomial.coeffs()[0])})


def _generate_model_proofs(model: PolynomialModel) -> Iterator[tuple[str, object]]:
    likelihood, space = model.polynomial_likelihood, model.parameters.cell
    for i, (factor, axes) in enumerate(likelihood.generate_factor_axes()):
        if isinstance(factor, GeneralFactor):
            denominator, *numerators = (
                embed_polynomial(p, axes.start, space.dimension)
                for p in (factor.denominator, *factor.numerators)
            )
            yield f"likelihood[{i}].denominator", _prove_positive(denominator, space)
            proved_keys = set()
            for x, numerator in enumerate(numerators):
                quotient = _remove_content(numerator, space)
                if (key := tuple(quotient.terms())) not in proved_keys:
                    proved_keys.add(key)
                    yield f"likelihood[{i}].numerators[{x}]", _prove_nonnegative(quotient, space)


def _generate_loss_proofs(loss: PolynomialLoss) -> Iterator[tuple[str, object]]:
    if loss.estimation:
        for i, (cell, targets, weight) in enumerate(loss.estimation.pieces):
            _, denominator = find_common_denominator(targets, cell.interior_point)
            yield f"loss.pieces[{i}].denominator", _prove_positive(denominator, cell)
            yield f"loss.pieces[{i}].weight", _prove_nonnegative(weight.numerator, cell)
            yield f"loss.pieces[{i}].weight_denominator", _prove_positive(weight.denominator, cell)
    elif isinstance(loss, PolynomialTableLoss):
        for i, piece in enumerate(loss.pieces):
            yield f"loss.pieces[{i}].denominator", _prove_positive(piece.denominator, piece.cell)


def encode_sign_proofs(
    model: PolynomialModel, loss: PolynomialLoss | None = None
) -> dict[str, object]:
    """Return the key "signs" for `model` and `loss`, unless no condition needs a proof."""
    pairs = [*_generate_model_proofs(model), *(_generate_loss_proofs(loss) if loss else ())]
    proofs = {f"problem.{path}": proof for path, proof in pairs if proof is not None}
    return {"signs": proofs} if proofs else {}
