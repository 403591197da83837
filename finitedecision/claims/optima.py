"""Claims about worst risks and optima, which may be known only within proved bounds."""

from fractions import Fraction

from finitedecision.arithmetic.scalars import compare_numbers
from finitedecision.arithmetic.types import Real
from finitedecision.claims.formatting import Enclosure, ExplainedVerdict, format_value
from finitedecision.claims.subjects import Subjects
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.models.finite import Model
from finitedecision.problem.problem import is_polynomial
lazy from finitedecision.api.bayes import bayes_rules
lazy from finitedecision.api.risk import risk
lazy from finitedecision.api.worst_risk import compute_worst_risk
lazy from finitedecision.polynomials.signs import decide_upper_bound
lazy from finitedecision.solvers.constrained.result import ConstrainedRule
lazy from finitedecision.solvers.minimax.result import Minimax
lazy from finitedecision.solvers.risk.functions import build_risk_function
lazy from finitedecision.solvers.worst_risk.result import WorstRisk

type Optimum = Real | Enclosure

_MAX_SHORT_DENOMINATOR = 2**32


def make_enclosure(low: Real, high: Real, subjects: Subjects) -> Optimum:
    """Return the enclosure from `low` to `high`, or one number if they are equal."""
    return Enclosure(low, high) if compare_numbers(low, high, subjects.tolerance) else high


def _get_bounds(value: Optimum) -> Enclosure:
    return value if isinstance(value, Enclosure) else Enclosure(value, value)


def _negate_optimum(value: Optimum) -> Optimum:
    return Enclosure(0 - value.high, 0 - value.low) if isinstance(value, Enclosure) else 0 - value


def is_at_most(left: Optimum, right: Optimum, subjects: Subjects) -> bool:
    """Return whether `left` ≤ `right`. Raise `UnsupportedError` if their bounds overlap."""
    a, b = _get_bounds(left), _get_bounds(right)
    if compare_numbers(a.high, b.low, subjects.tolerance) <= 0:
        return True
    if compare_numbers(a.low, b.high, subjects.tolerance) > 0:
        return False
    raise UnsupportedError(
        f"the bounds do not separate {format_value(left)} and {format_value(right)}: the optimum "
        "may be irrational, so claim it as { above = …, below = … }"
    )


def get_worst_risk(result: WorstRisk, subjects: Subjects) -> Optimum:
    """Return the supremum of the risk or the regret, or its enclosure."""
    value = make_enclosure(result.lower, result.upper, subjects)
    # A short upper bound may be a supremum that is not attained, which the exact curve decides.
    is_short = isinstance(upper := result.upper, Fraction) and (
        upper.denominator <= _MAX_SHORT_DENOMINATOR
    )
    if isinstance(value, Enclosure) and is_short and not result.regret:
        curve = risk(result.problem, result.rule)
        return curve.maximum() if isinstance(curve, PiecewisePolynomial) else value
    return value


def compute_worst_utility(result: WorstRisk, subjects: Subjects) -> Optimum:
    """Return the infimum of the expected utility, which is the negated worst risk."""
    if subjects.regret:
        raise InputError("regret is minimised: claim worst_regret instead")
    return _negate_optimum(get_worst_risk(result, subjects))


def get_minimax_value(result: Minimax, subjects: Subjects) -> Optimum:
    """Return the minimax value, or its enclosure unless it is that of a finite game."""
    is_finite_game = isinstance(subjects.problem.model, Model) and subjects.problem.actions
    return result.value if is_finite_game else make_enclosure(result.lower, result.value, subjects)


def compute_maximin_value(result: Minimax, subjects: Subjects) -> Optimum:
    """Return the greatest worst-case expected utility, which is the negated minimax value."""
    if subjects.regret:
        raise InputError("regret is minimised: claim minimax_value instead")
    return _negate_optimum(get_minimax_value(result, subjects))


def _explain_comparison(
    verdict: bool, quantity_name: str, value: Optimum, optimum: Optimum, subjects: Subjects
) -> ExplainedVerdict:
    criterion = "minimax"
    if subjects.problem.objective.maximizes and not subjects.regret:
        value, optimum, criterion = _negate_optimum(value), _negate_optimum(optimum), "maximin"
    remark = f"its {quantity_name} is {format_value(value)}, and the {criterion} value is"
    return ExplainedVerdict(verdict, f"{remark} {format_value(optimum)}")


def check_minimax_rule(result: Minimax, subjects: Subjects) -> ExplainedVerdict:
    """Return whether the rule is in the class `among`, and its worst risk is the minimax value."""
    problem, rule, optimum = subjects.problem, subjects.rule, get_minimax_value(result, subjects)
    if subjects.among == "nonrandomized" and rule.randomized:
        return ExplainedVerdict(False, "the rule randomises")
    if not is_polynomial(problem):
        value: Optimum = result.worst_risk(rule)
    else:
        worst_risk = compute_worst_risk(problem, rule, regret=subjects.regret)
        value = get_worst_risk(worst_risk, subjects)
        if isinstance(value, Enclosure) and isinstance(optimum, Fraction) and value.low <= optimum:
            function = build_risk_function(problem, problem.rule(rule), regret=subjects.regret)
            if not decide_upper_bound(function, optimum).holds:
                return ExplainedVerdict(False, "at some θ, it is worse than the optimal value")
            value = optimum
    name = "worst regret" if subjects.regret else f"worst {problem.objective.risk_name}"
    verdict = is_at_most(value, optimum, subjects)
    return _explain_comparison(verdict, name, value, optimum, subjects)


def check_least_favourable(result: Minimax, subjects: Subjects) -> ExplainedVerdict:
    """Return whether the Bayes risk of the prior is the minimax value."""
    if subjects.regret or "priors" in subjects.values or subjects.among != "all":
        raise UnsupportedError("least_favourable does not support among, regret or priors")
    name = "greatest expected utility" if subjects.problem.objective.maximizes else "Bayes risk"
    prior_risk = bayes_rules(subjects.problem, subjects.prior).risk
    optimum = get_minimax_value(result, subjects)
    verdict = is_at_most(optimum, prior_risk, subjects)
    return _explain_comparison(verdict, name, prior_risk, optimum, subjects)


def get_constrained_risk(result: ConstrainedRule, subjects: Subjects) -> Optimum:
    """Return the least risk under the constraints, or its enclosure. It is ∞ if none is met."""
    return make_enclosure(result.lower, result.value, subjects)
