"""Claim "most_powerful_test": a test's level and least power, a bound on the least power of every
test of its class, and whether the class has a uniformly most powerful test.

The loss of a rejection is −1 on the alternative, so a risk there is the negative of the power.
"""

from fractions import Fraction

from finitedecision.verification.arithmetic import ONE, Row, convert_to_row, reduce_ratio
from finitedecision.verification.dispatch import register_claim, register_polynomial_claim
from finitedecision.verification.errors import require
from finitedecision.verification.formatting import format_fractions, format_row
from finitedecision.verification.models import parse_model
from finitedecision.verification.multivariate import MultiPolynomial
from finitedecision.verification.optimal_bases import UNIFORMITY_PATH, require_optimal_basis
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_fields,
    parse_fraction,
    parse_kind,
    parse_list,
    parse_pairs,
    parse_row,
)
from finitedecision.verification.polynomial_models import PolynomialModel
from finitedecision.verification.polynomial_programs import (
    PolynomialRiskProgram,
    RiskPiece,
)
from finitedecision.verification.problems import RULE_CLASSES
from finitedecision.verification.risk_programs import (
    FiniteRiskProgram,
    RiskProgram,
    combine_weighted_rows,
    compute_dot_product,
)


def parse_test(program: RiskProgram, data: object, among: str, path: str) -> Row:
    """Parse the probabilities of rejection, and return those of both actions."""
    numerators, q = parse_row(data, path, program.length // 2)
    require(max(numerators) <= q, path, "expected probabilities")
    is_in_class = among == "all" or all(p in (0, q) for p in numerators)
    require(is_in_class, path, "expected a non-randomised test")
    return Row([entry for p in numerators for entry in (q - p, p)], q)


def require_power_conflict(program: RiskProgram, among: str, data: object) -> None:
    """A uniformly most powerful test would attain, at each site, the power of each given test."""
    path = UNIFORMITY_PATH
    raw_sites, tests, raw_bound, proof = parse_fields(
        data, path, "sites", "tests", "mean_power_bound", "proof"
    )
    sites, rules = program.parse_sites(raw_sites, f"{path}.sites"), []
    require(sites and all(s.is_objective for s in sites), path, "expected sites of the alternative")
    for rejection, proofs in zip(*parse_pairs(tests, f"{path}.tests"), strict=True):
        rules.append(parse_test(program, rejection, among, f"{path}.tests"))
        program.require_bounds(rules[-1], None, proofs, f"{path}.tests")
    require(rules, f"{path}.tests", "expected a test")
    lower, rows = -parse_fraction(raw_bound, f"{path}.mean_power_bound"), [s.row for s in sites]
    costs = combine_weighted_rows([ONE / len(rows)] * len(rows), rows, program.length)
    program.require_lower_bound(costs, lower, among, proof, f"{path}.proof")
    risks = convert_to_row([min(compute_dot_product(row, r) for r in rules) for row in rows], path)
    mean_risk = reduce_ratio((sum(risks.numerators), risks.denominator * len(rows)))
    require(mean_risk < lower, path, "the mean power of the tests does not exceed the bound")


def require_uniform_optimality(program: RiskProgram, rule: Row, among: str, data: object) -> None:
    path = UNIFORMITY_PATH
    if (
        isinstance(program, PolynomialRiskProgram)
        and parse_kind(data, path, "basis", "points") == "basis"
    ):
        require_optimal_basis(program, rule, data)
        return
    parse_kind(data, path, "points")
    rows, raw_bounds = (
        program.list_objective_points(path),
        parse_fields(data, path, "kind", "bounds")[1],
    )
    for i, proof in enumerate(parse_list(raw_bounds, f"{path}.bounds", len(rows))):
        risk = compute_dot_product(rows[i], rule)
        program.require_lower_bound(rows[i], risk, among, proof, f"{path}.bounds[{i}]")


def parse_test_options(claim: JsonObject, witness: JsonObject) -> tuple[Fraction, bool]:
    """Check the keys, and return the level and whether the tests are unbiased."""
    keys = "null", "alternative", "alpha", "among", "unbiased", "rejection", "power", "power_bound"
    parse_fields(claim, "claim", "kind", "is_ump", *keys)
    parse_fields(witness, "witness", "upper", "lower", "uniformity")
    is_unbiased = parse_choice(claim["unbiased"], "claim.unbiased", False, True)
    return parse_fraction(claim["alpha"], "claim.alpha"), is_unbiased


def check_test(program: RiskProgram, subject: str, claim: JsonObject, witness: JsonObject) -> str:
    alpha, is_unbiased = parse_test_options(claim, witness)
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    is_ump = parse_choice(claim["is_ump"], "claim.is_ump", False, True, None)
    power, bound = (parse_fraction(claim[key], f"claim.{key}") for key in ("power", "power_bound"))
    rule = parse_test(program, claim["rejection"], among, "claim.rejection")
    program.require_bounds(rule, -power, witness["upper"], "witness.upper")
    program.require_lower_bound(None, -bound, among, witness["lower"], "witness.lower")
    verdict = ""
    if is_ump is None:
        parse_choice(witness["uniformity"], UNIFORMITY_PATH, None)
    elif is_ump:
        require_uniform_optimality(program, rule, among, witness["uniformity"])
        verdict = " It is uniformly most powerful among them."
    else:
        require_power_conflict(program, among, witness["uniformity"])
        verdict = " None of them is uniformly most powerful."
    level = format_fractions(alpha)
    tests = f"{'all' if among == 'all' else 'the non-randomised'} tests of level {level}"
    tests += f" whose power is at least {level} on the alternative" if is_unbiased else ""
    tests += ", randomised ones included" if among == "all" else ""
    bounds = f"Its least power is {format_fractions(power)}, and none of them has a greater one."
    if power != bound:
        bounds = (
            f"Its least power is at least {format_fractions(power)}, and none of them has one "
            f"above {format_fractions(bound)}. The gap is {format_fractions(bound - power)}."
        )
    rejection = format_row(Row(rule.numerators[1::2], rule.denominator))
    return (
        f"{subject}, the test that rejects with the probabilities {rejection} is among {tests}. "
        f"{bounds}{verdict}"
    )


@register_claim("most_powerful_test")
def check_most_powerful_test(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    alpha, is_unbiased = parse_test_options(claim, witness)
    program = FiniteRiskProgram(model := parse_model(data, "problem"), 2)
    null, alternative = (
        program.parse_subset(claim[k], f"claim.{k}") for k in ("null", "alternative")
    )
    gains, costs = ([Row([0, sign], 1)] * len(model.rows) for sign in (-1, 1))
    program.add_term(gains, alternative, None)
    program.add_term(costs, null, alpha)
    if is_unbiased:
        program.add_term(gains, alternative, -alpha)
    hypotheses = " against ".join(map(program.format_subset, (null, alternative)))
    return check_test(program, f"{model.description}, for {hypotheses}", claim, witness)


@register_polynomial_claim("most_powerful_test")
def check_polynomial_test(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    alpha, is_unbiased = parse_test_options(claim, witness)
    program = PolynomialRiskProgram(model := PolynomialModel(data), 2)
    null, alternative = (
        program.parse_subset(claim[k], f"claim.{k}") for k in ("null", "alternative")
    )
    one = MultiPolynomial.from_constant(model.space.dimension, 1)
    gains, costs = ([RiskPiece(model.space, [one * 0, one * sign], one)] for sign in (-1, 1))
    program.add_term(gains, alternative, None)
    program.add_term(costs, null, alpha)
    if is_unbiased:
        program.add_term(gains, alternative, -alpha)
    hypotheses = " against ".join(map(program.format_subset, (null, alternative)))
    return check_test(program, f"{model.description}, for {hypotheses}", claim, witness)
