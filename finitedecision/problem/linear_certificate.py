"""A model in a certificate whose claim concerns only linear relations among the P_θ(x)."""

from finitedecision import limits
from finitedecision.containers.base import JsonObject
from finitedecision.errors import UnsupportedError
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.sign_proofs import encode_sign_proofs

_MAX_POLYNOMIAL_OUTCOMES = 500


def encode_linear_model(model: Model | PolynomialModel) -> JsonObject:
    """Serialise `model`. The checker expands a polynomial likelihood, which limits its size."""
    if isinstance(model, Model):
        return model.encode_certificate_data()
    if model.parameters.cell.affine_dimension < model.parameters.dimension:
        raise UnsupportedError(
            f"a certificate of this kind requires an interior, which Θ = {model.parameters} lacks"
        )
    limits.require_within_limit(
        len(model.outcomes),
        _MAX_POLYNOMIAL_OUTCOMES,
        "outcomes in a certificate of this kind on a continuous Θ",
    )
    return model.encode_polynomial_data() | encode_sign_proofs(model)
