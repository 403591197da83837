"""Claim "minimax" on a polytope: the rule's risk is at most `value`, and no worst risk is below
`lower`. With `regret`, the same holds for the risk minus the minimum loss."""

from finitedecision.verification.arithmetic import (
    ONE,
    ZERO,
    Sum,
    compare_sums,
    compute_weighted_sum,
    negate_sum,
)
from finitedecision.verification.cells import charge_fractions
from finitedecision.verification.dispatch import register_polynomial_claim
from finitedecision.verification.errors import require
from finitedecision.verification.expectations import BinomialFactor, GeneralFactor
from finitedecision.verification.formatting import format_fractions
from finitedecision.verification.multivariate import MultiPolynomial, sum_multipolynomials
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_distribution,
    parse_fields,
    parse_fraction,
    parse_pairs,
)
from finitedecision.verification.polynomial_formatting import find_multinomial_size
from finitedecision.verification.polynomial_problems import PolynomialProblem
from finitedecision.verification.problems import RULE_CLASSES
from finitedecision.verification.upper_bounds import require_upper_bound


@register_polynomial_claim("minimax")
def check_polynomial_minimax(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    """A rule's worst risk is at least its Bayes risk under any prior, and so at least the least."""
    parse_fields(claim, "claim", "kind", "rule", "among", "value", "lower", "regret", "priors")
    raw_prior, proof = parse_fields(witness, "witness", "prior", "proof")
    parse_choice(claim["priors"], "claim.priors", None)
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    is_regret = parse_choice(claim["regret"], "claim.regret", False, True)
    value, lower_bound = (parse_fraction(claim[key], f"claim.{key}") for key in ("value", "lower"))
    problem = PolynomialProblem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule", among)
    if raw_prior == "uniform":
        bayes_payoff = compute_uniform_bayes_risk(problem)
    elif isinstance(raw_prior, dict):
        bayes_payoff = compute_dirichlet_bayes_risk(problem, raw_prior)
    else:
        bayes_payoff = compute_atomic_bayes_payoff(problem, raw_prior, is_regret)
    measure, lower_text = "regret" if is_regret else "risk", format_fractions(lower_bound)
    is_proved = compare_sums(bayes_payoff, [lower_bound.as_integer_ratio()]) >= 0
    require(is_proved, "claim.lower", f"the prior's least average {measure} is below {lower_text}")
    require_upper_bound(problem.build_risk_function(rule, is_regret), value, proof, "witness.proof")
    subject = f"{problem.description}, the rule {problem.format_rule(rule)}"
    if value == lower_bound:
        optimality = "minimax for regret" if is_regret else "minimax"
        return (
            f"{subject} is {optimality} among {RULE_CLASSES[among]}. "
            f"Its worst {measure} is {lower_text}."
        )
    return (
        f"{subject} has a worst {measure} of at most {format_fractions(value)}. Among "
        f"{RULE_CLASSES[among]}, none has a worst {measure} below {lower_text}. The gap is "
        f"{format_fractions(value - lower_bound)}."
    )


def compute_atomic_bayes_payoff(problem: PolynomialProblem, data: object, is_regret: bool) -> Sum:
    """Return the least Bayes risk, or regret, of the prior given by pairs [point, probability]."""
    path = "witness.prior"
    raw_points, raw_weights = parse_pairs(data, path)
    prior = parse_distribution(raw_weights, path, len(raw_weights))
    points = [problem.parse_parameter(x, f"{path}[{i}][0]") for i, x in enumerate(raw_points)]
    _, risk = problem.solve_bayes(points, prior)
    if not is_regret:
        return risk
    min_losses = [[problem.compute_min_loss(point).as_integer_ratio()] for point in points]
    return risk + negate_sum(compute_weighted_sum(prior, min_losses))


def compute_dirichlet_bayes_risk(problem: PolynomialProblem, data: JsonObject) -> Sum:
    """Return the Bayes risk of Dirichlet(a, …, a), for Multinomial(n, θ) and the loss ‖a − θ‖².

    With k categories, the variances of the prior sum to (1 − 1/k)/(ka + 1), and the posterior
    retains ka/(ka + n) of that on average. A vector action is unbounded, so regret equals risk.
    """
    path, size, k = "witness.prior", problem.dimension, problem.dimension + 1
    a = parse_fraction(parse_fields(data, path, "dirichlet")[0], f"{path}.dirichlet")
    require(a > 0, f"{path}.dirichlet", "expected a positive number")
    (factor, *other_factors), (piece, *other_pieces) = problem.likelihood.factors, problem.pieces
    message = "a Dirichlet prior needs Multinomial(n, θ) on the simplex and the loss ‖a − θ‖²"
    n = (find_multinomial_size(factor) or 0) if isinstance(factor, GeneralFactor) else 0
    require(n and problem.is_squared_error and not (other_factors or other_pieces), path, message)
    for vertex in range(k):
        point = tuple(ONE if axis == vertex else ZERO for axis in range(size))
        require(problem.space.is_limit_point(point), path, message)
    thetas = [MultiPolynomial.from_variable(size, axis) for axis in range(size)]
    thetas.append(1 - sum_multipolynomials(size, thetas))
    has_target = list(piece.numerators) == [theta * piece.denominator for theta in thetas]
    require(has_target and piece.weight == piece.weight_denominator, path, message)
    charge_fractions(8, [a])
    return [(size * a / ((k * a + 1) * (k * a + n))).as_integer_ratio()]


def compute_uniform_bayes_risk(problem: PolynomialProblem) -> Sum:
    """Return the Bayes risk of the uniform prior, for Bin(n, θ) and c·(a − θ)²/(θ(1 − θ)).

    The posterior loss at x is least at a = x/n, where it contributes c/(n(n + 1)). The minimum
    loss is 0, so the regret is the same.
    """
    (factor, *other_factors), (piece, *other_pieces) = problem.likelihood.factors, problem.pieces
    message = "the uniform prior needs Bin(n, θ) on [0, 1] and the loss c·(a − θ)²/(θ(1 − θ))"
    n = factor.n if isinstance(factor, BinomialFactor) and not other_factors else 0
    require(n > 0 and problem.is_squared_error and not other_pieces, "witness.prior", message)
    for endpoint in (ZERO, ONE):
        is_action = problem.action_bounds.contains_action(endpoint)
        require(is_action and problem.space.is_limit_point((endpoint,)), "witness.prior", message)
    theta, midpoint = MultiPolynomial.from_variable(1, 0), (ONE / 2,)
    multiple = problem.evaluate_loss_piece(midpoint)[1] / 4
    has_target = list(piece.numerators) == [theta * piece.denominator]
    has_weight = piece.weight * (theta - theta * theta) == piece.weight_denominator * multiple
    require(has_target and has_weight, "witness.prior", message)
    return [(multiple / n).as_integer_ratio()]
