"""The certificate of an admissibility verdict."""

from fractions import Fraction
from typing import TYPE_CHECKING, cast

from finitedecision.arithmetic.calls import flatten_value
from finitedecision.arithmetic.formatting import format_exact_numbers
from finitedecision.arithmetic.reals import reject_irrational_actions
from finitedecision.containers.base import Evidence
from finitedecision.errors import UnsupportedError
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import (
    ContinuousProblem,
    PolynomialProblem,
    has_finite_loss,
    is_continuous,
    is_polynomial,
)
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.solvers.dominance.certificate import (
    build_polynomial_witness,
    build_sign_witness,
    has_family_format,
)
lazy from finitedecision.solvers.admissibility.nonrandomized import build_search_witness
lazy from finitedecision.solvers.admissibility.polytope.decision import decide_by_reduction
lazy from finitedecision.solvers.dominance.differences import compute_risk_difference

if TYPE_CHECKING:
    from finitedecision.solvers.admissibility.result import Admissibility


def build_evidence(verdict: Admissibility[Rule | LinearRule]) -> Evidence:
    """Serialise the problem, the claim and the witness of `verdict`."""
    if isinstance(verdict.rule, Rule) and verdict.rule.has_real_actions:
        reject_irrational_actions(flatten_value(verdict.rule.actions.keys))
    claim = {
        "kind": "admissibility",
        "rule": verdict.rule.encode_certificate_data(),
        "among": verdict.among,
        "admissible": verdict.admissible,
    }
    problem = verdict.problem
    if is_polynomial(problem) and not _uses_family_format(verdict):
        witness = _build_polynomial_witness(problem, cast("Admissibility", verdict))
        return problem.encode_polynomial_data(), claim, witness
    return problem.encode_certificate_data(), claim, _build_witness(verdict)


def _uses_family_format(verdict: Admissibility[Rule | LinearRule]) -> bool:
    """Test whether the family format can state the problem of `verdict`, and also its witness."""
    if not has_family_format(verdict.problem):
        return False
    weight = cast("ContinuousProblem", verdict.problem).loss.weight
    has_zero = (
        any(0 < root < 1 for root in weight.roots(Fraction(0), Fraction(1))) if weight else True
    )
    return not verdict or (verdict.johnson_evidence is not None and not has_zero)


def _build_polynomial_witness(
    problem: PolynomialProblem, verdict: Admissibility
) -> dict[str, object]:
    rule, dominating_rule = verdict.rule, verdict.dominated_by
    if dominating_rule is not None:
        signs = build_polynomial_witness(problem, dominating_rule, rule)
        return {"dominated_by": dominating_rule.encode_certificate_data(), **signs}
    if problem.actions is None and rule.randomized:
        raise UnsupportedError(
            "with real actions, a certificate of admissibility needs a non-randomised rule: "
            "give the mean of each mixture"
        )
    if verdict.steps is not None:
        return {"steps": verdict.steps}
    if verdict.priors is not None:
        (prior,) = verdict.priors
        if isinstance(prior, Beta | Dirichlet):
            return {
                "density": [
                    {
                        "kind": "dirichlet",
                        "alphas": format_exact_numbers(prior.hyperparameters),
                    }
                ]
            }
        return {"density": [{"kind": "length"}] * problem.parameters.dimension}
    if verdict.johnson_evidence is None:
        raise UnsupportedError(
            "on a continuous Θ, admissibility among the non-randomised rules is proved by a search "
            "that has no certificate"
        )
    return {"steps": [step.encode() for step in decide_by_reduction(problem, rule).steps]}


def _build_witness(verdict: Admissibility[Rule | LinearRule]) -> dict[str, object]:
    problem, dominating_rule = verdict.problem, verdict.dominated_by
    if dominating_rule is not None:
        witness: dict[str, object] = {"dominated_by": dominating_rule.encode_certificate_data()}
        if is_continuous(problem):
            witness |= build_sign_witness(
                compute_risk_difference(problem, dominating_rule, verdict.rule)
            )
            del witness["worse_at"]
        return witness
    if not is_continuous(problem):
        if verdict.priors is None:
            assert has_finite_loss(problem, TableLoss) and isinstance(verdict.rule, Rule)
            return build_search_witness(problem, verdict.rule)
        priors = (prior for prior in verdict.priors if isinstance(prior, Distribution))
        return {"priors": [format_exact_numbers(prior) for prior in priors]}
    if verdict.moments is None:
        return {}  # Karlin's theorem needs only the coefficients, which the claim contains.
    moments = format_exact_numbers(verdict.moments)
    return {"r": verdict.r, "s": verdict.s, "moments": moments}
