"""The certificate of a most powerful test."""

from copy import deepcopy
from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.containers.base import Evidence, JsonObject
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.sign_proofs import encode_sign_proofs
from finitedecision.solvers.constrained.certificate import (
    encode_lower_bound,
    encode_site,
    encode_upper_bounds,
)
from finitedecision.solvers.constrained.program import Optimum
from finitedecision.solvers.constrained.subsets import encode_subset
from finitedecision.solvers.testing.uniformity import Uniformity

if TYPE_CHECKING:
    from finitedecision.solvers.testing.result import MostPowerfulTest


def _encode_rejection(optimum: Optimum) -> list[str]:
    assert optimum.rule is not None
    return format_exact_numbers(optimum.rule[:, 1])


def _encode_uniformity(uniformity: Uniformity) -> JsonObject | None:
    is_ump, sites, candidate, optima, basis = uniformity
    if is_ump is None:
        return None
    if basis:
        return deepcopy(basis.encode())
    if is_ump:
        bounds = dict(zip(sites, map(encode_lower_bound, optima), strict=True))
        return {"kind": "points", "bounds": [bounds[site] for site in sorted(bounds)]}
    return {
        "sites": list(map(encode_site, sites)),
        "tests": [[_encode_rejection(o), encode_upper_bounds(o)] for o in (candidate, optima[-1])],
        "mean_power_bound": format_exact_number(-candidate.lower),
        "proof": encode_lower_bound(candidate),
    }


def build_evidence(test: MostPowerfulTest) -> Evidence:
    """Serialise the model, the claim and the witness of `test`."""
    model = test.model
    if isinstance(model, PolynomialModel):
        problem = model.encode_polynomial_data() | encode_sign_proofs(model)
    else:
        problem = model.encode_certificate_data()
    claim = {
        "kind": "most_powerful_test",
        "null": encode_subset(model, test.null),
        "alternative": encode_subset(model, test.alternative),
        "alpha": format_exact_number(test.alpha),
        "among": test.among,
        "unbiased": test.unbiased,
        "rejection": _encode_rejection(test.optimum),
        "power": format_exact_number(test.power),
        "power_bound": format_exact_number(test.power_bound),
        "is_ump": test.is_ump,
    }
    witness = {
        "upper": encode_upper_bounds(test.optimum),
        "lower": encode_lower_bound(test.optimum),
        "uniformity": _encode_uniformity(test.uniformity),
    }
    return problem, claim, witness
