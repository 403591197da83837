"""The printed explanations of the results on completeness and unbiased estimation."""

from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.problem.rules.finite import build_rules_table

if TYPE_CHECKING:
    from finitedecision.solvers.estimation.result import Completeness, UnbiasedEstimators


def explain_completeness(result: Completeness) -> list[Block]:
    """State the verdict of `result`, with the rank or the function that proves it."""
    prefix = f"On Θ = {result.model.parameters}, the statistic is"
    if result.function is None:
        return [
            f"{prefix} complete: its laws have rank {result.rank:,}, the number of values that "
            "it can take, so a function of it with mean 0 at every θ is 0 a.s. P_Θ."
        ]
    verdict = f"{prefix} not complete: this function of it has mean 0 at every θ."
    return [verdict, *result.function.build_explanation()]


def explain_estimators(result: UnbiasedEstimators, omit_counterexample: bool) -> list[Block]:
    """Describe the set `result` and its UMVU member, or the witness that either does not exist."""
    prefix = f"On Θ = {result.model.parameters}, the target has"
    if result.rule is None:
        assert result.obstruction is not None
        return [
            f"{prefix} no unbiased estimator. With these weights, Σ c(θ)·P_θ(x) = 0 at every x, "
            "so Σ c(θ)·E_θ[δ] = 0 for every δ; but Σ c(θ)·g(θ) is not 0.",
            *result.obstruction.build_explanation(),
        ]
    if result.unique:
        verdict = f"{prefix} one unbiased estimator a.s. P_Θ, which is therefore UMVU."
        return [verdict, build_rules_table({"UMVU": result.rule})]
    prefix += f" an affine set of unbiased estimators, of dimension {result.dimension:,}."
    if result.umvu is not None:
        reason = "since it is uncorrelated with every unbiased estimator of zero"
        return [f"{prefix} One is UMVU, {reason}.", build_rules_table({"UMVU": result.umvu})]
    verdict = f"{prefix} None has uniformly minimum variance."
    if omit_counterexample:
        return [verdict, "Two members that show this are computed only on request."]
    if result.counterexample is None:
        return [verdict, "Floats cannot show two members that differ enough: give exact input."]
    rule, competing_rule, parameter, prior = result.counterexample
    points = "Θ" if isinstance(result.model.parameters, Labels) else f"θ in {prior.labels}"
    return [
        verdict,
        f"A UMVU estimator would have the least sum of variances over {points}, which only δ has; "
        f"but at θ = {format_label_text(parameter)} the unbiased δ′ has a smaller variance.",
        build_rules_table({"δ": rule, "δ′": competing_rule}),
    ]
