"""Claim "minimize_risk": the rule meets `constraints` with an objective of at most `value`, and no
rule that meets them is below `lower`. Without a rule, none meets them."""

from fractions import Fraction
from typing import NamedTuple

from finitedecision.verification.arithmetic import ONE, ZERO, Row, convert_to_row, reduce_ratio
from finitedecision.verification.budget import charge_memory
from finitedecision.verification.claims.polynomial_bayes import JointLoss, require_finite_integral
from finitedecision.verification.dispatch import register_claim, register_polynomial_claim
from finitedecision.verification.errors import CertificateError, require
from finitedecision.verification.finite import TableProblem, parse_finite_problem
from finitedecision.verification.formatting import (
    format_fractions,
    format_items,
    format_ratio,
    format_row,
)
from finitedecision.verification.multivariate import MultiPolynomial
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_distribution,
    parse_fields,
    parse_fraction,
    parse_kind,
    parse_list,
    parse_object,
    parse_strings,
)
from finitedecision.verification.polynomial_problems import PolynomialProblem
from finitedecision.verification.polynomial_programs import PolynomialRiskProgram, RiskPiece
from finitedecision.verification.prior_integrals import PriorComponent, PriorIntegrals
from finitedecision.verification.problems import RULE_CLASSES, DecisionProblem
from finitedecision.verification.risk_programs import (
    FiniteRiskProgram,
    RiskProgram,
    combine_weighted_rows,
    compute_dot_product,
)

CONSTRAINED_CLAIM_KEYS = "kind", "constraints", "among", "prior", "rule", "value", "lower"


class BayesCosts(NamedTuple):
    """A Bayes risk as a linear function of the rule, and the text of its prior."""

    row: Row
    prior_text: str


def check_constrained_rule(
    problem: DecisionProblem,
    program: RiskProgram,
    costs: BayesCosts | None,
    constraint_texts: list[str],
    claim: JsonObject,
    witness: JsonObject,
) -> str:
    """Check both bounds. `program` excludes the actions that make the objective infinite, unless
    the claim has no rule or an infinite `value`."""
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    is_infinite_value = claim["value"] == claim["lower"] == "inf"
    lower = None if is_infinite_value else parse_fraction(claim["lower"], "claim.lower")
    value = None if is_infinite_value else parse_fraction(claim["value"], "claim.value")
    row = costs.row if costs else None
    program.require_lower_bound(row, lower, among, witness["lower"], "witness.lower")
    subject = f"{problem.description}, under the constraints {{{format_items(constraint_texts)}}}"
    if claim["rule"] is None:
        require(is_infinite_value and not costs, "claim", "expected infinite bounds and no prior")
        parse_list(witness["upper"], "witness.upper", 0)
        return f"{subject}, there is no feasible rule among {RULE_CLASSES[among]}."
    rule = problem.parse_rule(claim["rule"], "claim.rule", among)
    entries = [ZERO] * program.length
    for x, (actions, (numerators, denominator)) in enumerate(rule):
        for (a, _), p in zip(actions, numerators, strict=True):
            entries[x * program.action_count + a] += reduce_ratio((p, denominator))
    probabilities = convert_to_row(entries, "claim.rule")
    if is_infinite_value:
        program.excluded_entries = program.infeasible_entries
    program.require_bounds(
        probabilities, None if costs else value, witness["upper"], "witness.upper"
    )
    if row and value is not None:
        is_within = compute_dot_product(row, probabilities) <= value
        require(is_within, "claim.value", "the Bayes risk of the rule is greater")
    measure = f"Bayes risk for the prior {costs.prior_text}" if costs else "worst risk"
    subject += f", the rule {problem.format_rule(rule)} is feasible"
    competitors = f"Among {RULE_CLASSES[among]}, no feasible rule has"
    if value is None or lower is None:
        return f"{subject}. {competitors} a finite {measure}."
    if value == lower:
        return (
            f"{subject}. Its {measure} is {format_fractions(value)}. {competitors} a smaller one."
        )
    return (
        f"{subject}. Its {measure} is at most {format_fractions(value)}. {competitors} one below "
        f"{format_fractions(lower)}. The gap is {format_fractions(value - lower)}."
    )


def parse_loss_table(data: JsonObject) -> TableProblem:
    if not isinstance(problem := parse_finite_problem(data), TableProblem):
        raise CertificateError("problem.loss: expected a table")
    return problem


def format_loss_rows(problem: TableProblem, indices: list[int]) -> str:
    def format_losses(t: int) -> str:
        (numerators, q), infinite_set = problem.losses[t], problem.infinite_actions[t]
        ratios = [(1, 0) if a in infinite_set else (p, q) for a, p in enumerate(numerators)]
        return f"({format_items(ratios, format_ratio)})"

    return format_items(indices, format_losses)


@register_claim("minimize_risk")
def check_minimize_risk(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", *CONSTRAINED_CLAIM_KEYS)
    parse_fields(witness, "witness", "upper", "lower")
    problem = parse_loss_table(data)
    model, actions = problem.model, parse_strings(data["actions"], "problem.actions")
    program, support = FiniteRiskProgram(model, len(actions)), list(range(len(model.rows)))
    program.add_problem(problem, support, None)
    texts, costs = [], None
    for i, entry in enumerate(parse_list(claim["constraints"], "claim.constraints")):
        path = f"claim.constraints[{i}]"
        loss, raw_upper, subset = parse_fields(entry, path, "loss", "upper", "parameters")
        parse_kind(loss, f"{path}.loss", "table")
        table = parse_fields(loss, f"{path}.loss", "kind", "table")[1]
        other = TableProblem(model, actions, table, f"{path}.loss.table")
        upper = parse_fraction(raw_upper, f"{path}.upper")
        program.add_problem(
            other, indices := program.parse_subset(subset, f"{path}.parameters"), upper
        )
        program.exclude_infinite_risks(other, indices)
        texts.append(
            f"risk ≤ {format_fractions(upper)} on {program.format_subset(indices)} for the losses "
            f"{{{format_loss_rows(other, indices)}}}"
        )
    if claim["prior"] is not None:
        prior = parse_distribution(claim["prior"], "claim.prior", len(model.rows))
        support = [t for t in support if prior.numerators[t]]
        weights = [reduce_ratio((prior.numerators[t], prior.denominator)) for t in support]
        charge_memory(len(support) * program.length, model.bits + problem.loss_bits)
        rows = list(map(program.build_piece_row, support))
        costs = BayesCosts(combine_weighted_rows(weights, rows, program.length), format_row(prior))
    program.infeasible_entries = set(program.excluded_entries)
    if claim["rule"] is not None:
        program.exclude_infinite_risks(problem, support)
    return check_constrained_rule(problem, program, costs, texts, claim, witness)


def parse_table_pieces(data: JsonObject) -> tuple[PolynomialProblem, list[RiskPiece]]:
    parse_kind(data.get("loss"), "problem.loss", "table")
    problem = PolynomialProblem(data)
    return problem, [RiskPiece(p.cell, p.numerators, p.denominator) for p in problem.pieces]


def integrate_costs(problem: PolynomialProblem, prior: object, signs: object) -> BayesCosts:
    entries, one = (
        parse_list(prior, "claim.prior"),
        MultiPolynomial.from_constant(problem.dimension, 1),
    )
    components = [
        PriorComponent(entries[i], f"claim.prior[{i}]", problem.space, proof)
        for i, proof in enumerate(parse_list(signs, "witness.signs", len(entries)))
    ]
    predictive = PriorIntegrals(components, problem.likelihood, problem.space, [one], one)
    masses = (predictive.evaluate(x, {0: ONE}) for x in range(problem.outcome_count))
    numerators, total = convert_to_row(list(map(require_finite_integral, masses)), "claim.prior")
    require(sum(numerators) == total, "claim.prior", "the total mass is not 1")
    joint, actions = JointLoss(problem, components), range(len(problem.action_labels))
    integrals: list[Fraction] = [
        require_finite_integral(joint.combine_pieces(x, {a: ONE}))
        for x in range(problem.outcome_count)
        for a in actions
    ]
    text = format_items(components, PriorComponent.format_measure)
    return BayesCosts(convert_to_row(integrals, "claim.prior"), f"{{{text}}}")


@register_polynomial_claim("minimize_risk")
def check_polynomial_minimize_risk(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", *CONSTRAINED_CLAIM_KEYS)
    has_prior = claim["prior"] is not None
    parse_fields(witness, "witness", "upper", "lower", *(["signs"] if has_prior else []))
    problem, pieces = parse_table_pieces(data)
    program, texts = PolynomialRiskProgram(problem.model, len(problem.action_labels)), []
    program.add_term(pieces, [problem.space], None)
    model_data = {key: value for key, value in data.items() if key != "signs"}
    for i, entry in enumerate(parse_list(claim["constraints"], "claim.constraints")):
        path = f"claim.constraints[{i}]"
        keys = ["loss", *({"signs"} & parse_object(entry, path).keys())]
        raw_upper, subset, *values = parse_fields(entry, path, "upper", "parameters", *keys)
        other, pieces = parse_table_pieces(model_data | dict(zip(keys, values, strict=True)))
        upper = parse_fraction(raw_upper, f"{path}.upper")
        program.add_term(pieces, cells := program.parse_subset(subset, f"{path}.parameters"), upper)
        subset_text = program.format_subset(cells)
        texts.append(f"risk ≤ {format_fractions(upper)} on {subset_text} for {other.format_loss()}")
    costs = integrate_costs(problem, claim["prior"], witness["signs"]) if has_prior else None
    return check_constrained_rule(problem, program, costs, texts, claim, witness)
