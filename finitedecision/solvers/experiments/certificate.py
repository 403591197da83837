"""The certificates of Blackwell's order, of a deficiency and of the value of information."""

import math
from typing import TYPE_CHECKING, cast

from finitedecision.arithmetic.formatting import format_exact_number, format_exact_numbers
from finitedecision.containers.base import Evidence, JsonObject
from finitedecision.errors import UnsupportedError
from finitedecision.problem.models.finite import Model, format_matrix_entries
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import ContinuousProblem
from finitedecision.solvers.bayes.restriction import restrict_to_prior

if TYPE_CHECKING:
    from finitedecision.solvers.experiments.result import (
        Blackwell,
        Deficiency,
        Separation,
        ValueOfInformation,
    )


def _encode_experiments(model_a: Model, model_b: Model) -> JsonObject:
    a, b = model_a.encode_certificate_data(), model_b.encode_certificate_data()
    del b["parameters"]
    return {"parameters": a.pop("parameters"), "a": a, "b": b}


def _encode_separation(separation: Separation) -> JsonObject:
    prior = format_exact_numbers(separation.prior)
    return {"prior": prior, "loss": format_matrix_entries(separation.loss.matrix)}


def build_blackwell_evidence(result: Blackwell) -> Evidence:
    """Serialise the two experiments of `result`, its verdict, and its kernel or counterexample."""
    problem = _encode_experiments(result.a, result.b)
    claim = {"kind": "blackwell", "at_least_as_informative": bool(result)}
    if result.counterexample is not None:
        return problem, claim, _encode_separation(result.counterexample)
    assert result.kernel is not None
    return problem, claim, {"kernel": format_matrix_entries(result.kernel.matrix)}


def build_deficiency_evidence(result: Deficiency) -> Evidence:
    """Serialise the value of `result`, with the kernel and the problem that bound it."""
    claim = {"kind": "deficiency", "value": format_exact_number(result.value)}
    kernel, separation = format_matrix_entries(result.kernel.matrix), result.witness
    witness = {"kernel": kernel, **_encode_separation(separation)}
    return _encode_experiments(separation.a, separation.b), claim, witness


def build_information_evidence(result: ValueOfInformation) -> Evidence:
    """Serialise the risks of `result`. A continuous Θ is restricted to the points of the prior."""
    problem, prior = result.problem, result.prior
    if not isinstance(problem.model, Model):
        if not (restriction := restrict_to_prior(cast("ContinuousProblem", problem), prior)):
            raise UnsupportedError(
                "the value of information has a certificate only for a prior on finitely many "
                "points, at which the loss has no pole"
            )
        problem, prior = restriction
    assert isinstance(prior, Distribution)
    problem_data = problem.encode_certificate_data()
    claim = {
        "kind": "information",
        "prior": format_exact_numbers(prior.array),
        "prior_risk": format_exact_number(result.prior_risk),
        "bayes_risk": format_exact_number(result.bayes_risk),
        "perfect_risk": format_exact_number(result.perfect_risk),
        "sample": None if result.bayes_risk == math.inf else format_exact_number(result.sample),
        "perfect": None if result.perfect_risk == math.inf else format_exact_number(result.perfect),
    }
    return problem_data, claim, {}
