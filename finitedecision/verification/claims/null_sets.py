"""Claims "absolute_continuity" and "agreement": statements about the support of P_π or P_Θ."""

from itertools import compress

from finitedecision.verification.arithmetic import Ratio, compare_sums
from finitedecision.verification.budget import charge_work
from finitedecision.verification.coefficients import parse_linear_model, parse_support
from finitedecision.verification.dispatch import register_claim, register_polynomial_claim
from finitedecision.verification.formatting import format_labels, quote_labels
from finitedecision.verification.parsing import (
    JsonObject,
    check_indices,
    parse_choice,
    parse_fields,
    parse_index,
    parse_strings,
)
from finitedecision.verification.problems import DecisionProblem, Mixture


@register_claim("absolute_continuity")
@register_polynomial_claim("absolute_continuity")
def check_absolute_continuity(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    _, raw_prior, raw_outcomes = parse_fields(claim, "claim", "kind", "prior", "null_outcomes")
    parse_fields(witness, "witness")
    model = parse_linear_model(data)
    support_mask, prior = parse_support(model, raw_prior)
    outcomes = [x for x in model.support if not support_mask[x]]
    check_indices(raw_outcomes, "claim.null_outcomes", outcomes)
    setting = f"{model.description}, and π = {prior}"
    if not outcomes:
        return f"{setting}, P_θ ≪ P_π holds for every θ."
    thetas = "some θ"
    if "space" not in data:
        indices = [t for t, (row, _) in enumerate(model.rows) if any(row[x] for x in outcomes)]
        thetas = f"exactly the θ in {format_labels(quote_labels(model.parameters), indices)}"
    return (
        f"{setting}, P_θ ≪ P_π fails for {thetas}. The outcomes that are possible but P_π-null are "
        f"{format_labels(quote_labels(model.outcomes), outcomes)}."
    )


class LabeledRules(DecisionProblem):
    """Rules whose actions are indices of labels, without a loss."""

    def __init__(self, outcome_count: int, actions: list[str]) -> None:
        super().__init__("", outcome_count, is_squared_error=False)
        self.action_labels = quote_labels(actions)

    def parse_action(self, data: object, path: str) -> Ratio:
        return parse_index(data, path, 0, len(self.action_labels) - 1), 1

    def format_action(self, action: Ratio) -> str:
        return self.action_labels[action[0]]


def are_mixtures_equal(a: Mixture, b: Mixture) -> bool:
    differences: dict[Ratio, list[Ratio]] = {}
    for sign, (actions, (numerators, denominator)) in (1, a), (-1, b):
        for action, p in zip(actions, numerators, strict=True):
            differences.setdefault(action, []).append((sign * p, denominator))
    return a == b or not any(compare_sums(terms, []) for terms in differences.values())


@register_claim("agreement")
@register_polynomial_claim("agreement")
def check_agreement(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "actions", "a", "b", "prior", "equal")
    parse_fields(witness, "witness")
    model = parse_linear_model(data)
    rules = LabeledRules(len(model.outcomes), parse_strings(claim["actions"], "claim.actions"))
    a, b = rules.parse_rule(claim["a"], "claim.a"), rules.parse_rule(claim["b"], "claim.b")
    support, setting, measure = model.support, model.description, "P_Θ"
    if claim["prior"] is not None:
        support_mask, prior = parse_support(model, claim["prior"])
        support = list(compress(range(len(a)), support_mask))
        setting, measure = f"{setting}, and π = {prior}", "P_π"
    charge_work(100 * len(support))
    outcome = next((x for x in support if not are_mixtures_equal(a[x], b[x])), None)
    subject = f"{setting}, the rules {rules.format_rule(a)} and {rules.format_rule(b)} are"
    if parse_choice(claim["equal"], "claim.equal", outcome is None) or outcome is None:
        return f"{subject} equal a.s. {measure}."
    label = quote_labels(model.outcomes)[outcome]
    return f"{subject} not equal a.s. {measure}: they differ at the outcome {label}."
