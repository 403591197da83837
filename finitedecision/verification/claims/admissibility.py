"""Claim "admissibility": whether any rule dominates the given rule."""

from fractions import Fraction
from itertools import compress, pairwise
from operator import mul, sub

from finitedecision.verification.arithmetic import (
    Row,
    compare_sums,
    compute_weighted_sum,
    convert_to_row,
    is_infinite,
)
from finitedecision.verification.budget import (
    charge_work,
    measure_bits,
)
from finitedecision.verification.claims.dominance import check_risk_difference_signs
from finitedecision.verification.continuous import ContinuousProblem, get_rule_values
from finitedecision.verification.dispatch import parse_problem, register_claim
from finitedecision.verification.errors import require
from finitedecision.verification.finite import EstimationProblem, FiniteProblem
from finitedecision.verification.moments import is_positive_semidefinite
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_fields,
    parse_fractions,
    parse_index,
    parse_list,
    parse_object,
    parse_table,
)
from finitedecision.verification.polynomials import is_nonnegative
from finitedecision.verification.problems import POINT_MASS, RULE_CLASSES, DecisionProblem, Rule
from finitedecision.verification.search_trees import RiskBound, require_no_rule


@register_claim("admissibility")
def check_admissibility(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "rule", "among", "admissible")
    among = parse_choice(claim["among"], "claim.among", *RULE_CLASSES)
    is_admissible = parse_choice(claim["admissible"], "claim.admissible", True, False)
    if "family" not in data:
        proof_key = "searches" if "searches" in witness else "priors"
        parse_fields(witness, "witness", proof_key if is_admissible else "dominated_by")
    problem = parse_problem(data)
    rule = problem.parse_rule(claim["rule"], "claim.rule")
    if not is_admissible:
        dominator = parse_dominating_rule(problem, rule, among, witness)
        return state_admissibility(problem, rule, among, dominator)
    if isinstance(problem, ContinuousProblem):
        check_continuous_admissibility(problem, rule, witness)
    else:
        check_finite_admissibility(problem, rule, among, witness, "witness")
    return state_admissibility(problem, rule, among, None)


def state_admissibility(
    problem: DecisionProblem, rule: Rule, among: str, dominator: Rule | None
) -> str:
    """Return the proved statement: `dominator` dominates `rule`, or no rule does if it is None."""
    subject = f"{problem.description}, the rule {problem.format_rule(rule)}"
    is_in_class = among == "all" or all(len(mixture.actions) == 1 for mixture in rule)
    if dominator is not None:
        text = problem.format_rule(dominator)
        if not is_in_class:
            return f"{subject} is dominated by the non-randomised rule {text}."
        return f"{subject} is inadmissible among {RULE_CLASSES[among]}: {text} dominates it."
    if not is_in_class:
        return f"{subject} is not dominated by any non-randomised rule."
    return f"{subject} is admissible among {RULE_CLASSES[among]}."


def check_finite_admissibility(
    problem: FiniteProblem, rule: Rule, among: str, witness: object, path: str
) -> None:
    """Require `witness` to prove that no rule of the class `among` dominates `rule`."""
    if "searches" in parse_object(witness, path):
        require(among == "nonrandomized", path, "a search covers only the non-randomised rules")
        (trees,) = parse_fields(witness, path, "searches")
        check_dominance_searches(problem, rule, trees, f"{path}.searches")
        return
    (raw_priors,), path = parse_fields(witness, path, "priors"), f"{path}.priors"
    priors = parse_table(raw_priors, path, None, problem.parameter_count)
    if isinstance(problem, EstimationProblem) and problem.is_squared_error:
        check_stepwise_bayes(problem, rule, priors, path)
    else:
        check_supporting_priors(problem, rule, priors, path)


def check_dominance_searches(problem: FiniteProblem, rule: Rule, trees: object, path: str) -> None:
    """Let F be the parameters where `rule` has finite risk. A dominating rule is no worse on F.

    It also has finite risk at some t outside F, or a smaller sum on F. Each case has a tree.
    """
    risks = problem.compute_risks(rule)
    finite_mask = [not is_infinite(risk) for risk in risks]
    support = list(compress(range(len(risks)), finite_mask))
    constraints = [RiskBound([t], POINT_MASS, risks[t], False) for t in support]
    infinite_indices = [t for t, is_finite in enumerate(finite_mask) if not is_finite]
    tree_list = parse_list(trees, path, len(infinite_indices) + bool(support))
    for i, t in enumerate(infinite_indices):
        extended_mask = [*finite_mask[:t], True, *finite_mask[t + 1 :]]
        require_no_rule(problem, extended_mask, constraints, tree_list[i], f"{path}[{i}]")
    if support:
        total = [term for t in support for term in risks[t]]
        constraints.append(RiskBound(support, Row([1] * len(support), 1), total, True))
        last_path = f"{path}[{len(infinite_indices)}]"
        require_no_rule(problem, finite_mask, constraints, tree_list[-1], last_path)


def parse_dominating_rule(
    problem: FiniteProblem | ContinuousProblem, rule: Rule, among: str, witness: JsonObject
) -> Rule:
    """Return the rule in `witness`, after checking that it dominates `rule`."""
    path = "witness.dominated_by"
    sign_keys = ["better_at", "squares"] if isinstance(problem, ContinuousProblem) else []
    raw_rule, *sign_witness = parse_fields(witness, "witness", "dominated_by", *sign_keys)
    dominating_rule = problem.parse_rule(raw_rule, path, among)
    if isinstance(problem, ContinuousProblem):
        better_at, squares = sign_witness
        check_risk_difference_signs(problem, dominating_rule, rule, better_at, None, squares)
        require(better_at is not None, "witness.better_at", "expected a point of Θ")
    else:
        signs = problem.compare_risks(dominating_rule, rule)
        require(max(signs) <= 0, path, f"its risk is larger at parameter {signs.index(max(signs))}")
        require(min(signs) < 0, path, "its risk is not smaller at any parameter")
    return dominating_rule


def check_supporting_priors(
    problem: FiniteProblem, rule: Rule, priors: list[Row], priors_path: str = "witness.priors"
) -> None:
    """Let F be the parameters where `rule` has finite risk. A dominating rule is no worse on F.

    The first prior has support F and `rule` is Bayes for it, so a dominating rule ties on F, and
    must be finite at some t outside F. The prior for t shows that such a rule is worse on F.
    """
    finite_mask = [problem.has_finite_risk(t, rule) for t in range(problem.parameter_count)]
    infinite_indices = [t for t, is_finite in enumerate(finite_mask) if not is_finite]
    first_index = 1 if any(finite_mask) else 0
    parse_list(priors, priors_path, first_index + len(infinite_indices))
    if any(finite_mask):
        support_mask, path = list(map(bool, priors[0].numerators)), f"{priors_path}[0]"
        require(support_mask == finite_mask, path, "the support must be where the risk is finite")
        for x, action_set in enumerate(problem.solve_bayes(priors[0], finite_mask).optimal_actions):
            is_bayes = all(map(action_set.contains_action, rule[x].actions))
            require(is_bayes, path, f"the rule is not Bayes at outcome {x}")
    risks = problem.compute_risks(rule) if infinite_indices else []
    for i, t in enumerate(infinite_indices, first_index):
        (numerators, denominator), path = priors[i], f"{priors_path}[{i}]"
        message = f"of the parameters with infinite risk, exactly {t} must have positive mass"
        require([s for s in infinite_indices if numerators[s]] == [t], path, message)
        restricted_prior = Row(list(map(mul, numerators, finite_mask)), denominator)
        extended_mask = [*finite_mask[:t], True, *finite_mask[t + 1 :]]
        bound = problem.solve_bayes(restricted_prior, extended_mask).risk
        message = f"the prior does not exclude a dominating rule of finite risk at parameter {t}"
        require(
            compare_sums(bound, compute_weighted_sum(restricted_prior, risks)) > 0, path, message
        )


def check_stepwise_bayes(
    problem: EstimationProblem, rule: Rule, priors: list[Row], priors_path: str = "witness.priors"
) -> None:
    """By induction, a rule whose risk is never larger equals `rule` on the covered outcomes.

    Given that, its Bayes risk under the next prior is no larger only if it also takes the posterior
    mean, the unique Bayes action, at each newly covered outcome. So the two risks are equal.
    """
    weights = problem.weights.numerators
    uncovered_outcomes = {
        x for x, column in enumerate(problem.model.columns) if any(compress(column, weights))
    }
    targets, denominator = problem.targets
    for i, prior in enumerate(priors):
        factors = problem.compute_posterior_factors(prior).numerators
        count, bits = len(uncovered_outcomes) * (len(factors) + 10), measure_bits(factors)
        charge_work(count, bits, problem.model.bits)
        bits += problem.model.bits + problem.target_bits
        for x in sorted(uncovered_outcomes):
            masses = list(map(mul, factors, problem.model.columns[x]))
            if any(masses):
                charge_work(2 * len(masses) + 50, bits, problem.target_bits)
                for action in rule[x].actions:
                    charge_work(2, bits, measure_bits(action))
                moment, mass = sum(map(mul, masses, targets)), sum(masses) * denominator
                is_mean = all(p * mass == moment * q for p, q in rule[x].actions)
                require(is_mean, f"{priors_path}[{i}]", f"the rule is not Bayes at outcome {x}")
                uncovered_outcomes.remove(x)
    message = (
        f"no prior gives positive weighted mass to outcome {min(uncovered_outcomes, default=0)}"
    )
    require(not uncovered_outcomes, priors_path, message)


def check_continuous_admissibility(
    problem: ContinuousProblem, rule: Rule, witness: JsonObject
) -> None:
    values = get_rule_values(rule)
    if problem.has_linear_rules:  # Karlin's theorem
        parse_fields(witness, "witness")
        problem.require_unweighted_squared_error()
        intercept, slope = values
        is_shrinkage = 0 <= slope < 1 and problem.contains_point(intercept)
        message = "expected x̄, or 0 ≤ slope < 1 and an intercept in Θ"
        require(is_shrinkage or values == [0, 1], "claim.rule", message)
        return
    # Risks are continuous, so finitely many zeros of the weight do not affect admissibility.
    weight = convert_to_row(problem.weight, "problem.loss.weight").numerators
    is_valid_weight = any(weight) and is_nonnegative(weight, problem.interval, [])
    is_supported = problem.is_squared_error and problem.target == [0, 1] and is_valid_weight
    require(is_supported, "problem.loss", "expected (a − θ)² times a non-zero, non-negative weight")
    check_johnson_form(problem, values, witness)


def check_johnson_form(
    problem: ContinuousProblem, values: list[Fraction], witness: JsonObject
) -> None:
    """Johnson's theorem: the rule is 0 for x ≤ r, 1 for x ≥ s, and else a posterior mean for ν.

    With k = s − r − 1, the numbers c_j = ∫θ^j (1 − θ)^(k − j) dν come from a measure exactly when
    two Hankel matrices are positive semidefinite. If all c_j > 0, some such ν has mass in (0, 1).
    """
    raw_r, raw_s, raw_moments = parse_fields(witness, "witness", "r", "s", "moments")
    r = parse_index(raw_r, "witness.r", -1, problem.n)
    s = parse_index(raw_s, "witness.s", r + 1, problem.n + 1)
    has_constant_tails = not any(values[: r + 1]) and all(v == 1 for v in values[s:])
    require(has_constant_tails, "witness", "the rule must be 0 for x ≤ r and 1 for x ≥ s")
    path = "witness.moments"
    row, denominator = convert_to_row(parse_fractions(raw_moments, path, s - r), path)
    require(row[0] == denominator, f"{path}[0]", "expected 1")
    charge_work(len(row) ** 2 // 2, measure_bits(row))
    c: list[int] = []
    while row:
        c.insert(0, row[-1])
        row = list(map(sub, row, row[1:]))
    require(min(c) > 0, path, "no measure with mass in (0, 1) has these moments")
    means = zip(values[r + 1 : s], pairwise(c), strict=True)
    charge_work(2 * len(c), measure_bits(c), measure_bits(v.denominator for v in values))
    is_equal = all(
        v.numerator * (left + right) == v.denominator * right for v, (left, right) in means
    )
    require(is_equal, path, "the posterior means differ from the rule")
    has_measure = all(is_positive_semidefinite(tail) for tail in (c, c[1:]))
    require(has_measure, path, "no measure on [0, 1] has these moments")
