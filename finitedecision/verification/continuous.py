"""Problems whose parameter space is an interval."""

from fractions import Fraction

from finitedecision.verification.arithmetic import ONE, ZERO, reduce_ratio
from finitedecision.verification.errors import require
from finitedecision.verification.formatting import format_fractions
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_count,
    parse_fields,
    parse_fraction,
    parse_fractions,
)
from finitedecision.verification.polynomials import Interval
from finitedecision.verification.problems import (
    POINT_MASS,
    DecisionProblem,
    Mixture,
    Rule,
    parse_estimation_loss,
)


class ContinuousProblem(DecisionProblem):
    """The binomial on [0, 1]; or the mean of n normal or Poisson draws, with linear rules.

    A linear rule is stored as a `Rule` of two point masses: its intercept and its slope.
    """

    interval: Interval  # Θ
    variance: list[Fraction]  # of one draw, as a polynomial in θ

    def __init__(self, data: JsonObject) -> None:
        families = "binomial", "normal_mean", "poisson"
        family = parse_choice(data["family"], "problem.family", *families)
        self.family, self.has_linear_rules = family, family != "binomial"
        extra_keys = ["variance"] if family == "normal_mean" else []
        _, raw_n, raw_loss, *_ = parse_fields(data, "problem", "family", "n", "loss", *extra_keys)
        n = parse_count(raw_n, "problem.n", 1 if self.has_linear_rules else 0)
        kinds = ["squared"]
        if family == "binomial":
            self.interval, self.variance = (ZERO, ONE), [ZERO, ONE, -ONE]
            model = f"[0, 1], for Bin({n}, θ)"
            kinds += ["absolute", "quantile"]
        elif family == "poisson":
            self.interval, self.variance = (ZERO, None), [ZERO, ONE]
            model = f"[0, ∞), for the mean of {n} draws from Poisson(θ)"
        else:
            variance = parse_fraction(data["variance"], "problem.variance")
            require(variance > 0, "problem.variance", "expected a positive number")
            self.interval, self.variance = (None, None), [variance]
            model = (
                f"ℝ, for the mean of {n} draws from N(θ, variance = {format_fractions(variance)})"
            )
        self.loss, target, weight = parse_estimation_loss(raw_loss, "target", "weight", *kinds)
        self.target = parse_fractions(target, "problem.loss.target")
        self.weight = parse_fractions(weight, "problem.loss.weight")
        description = f"On Θ = {model}, with {self.loss.description}"
        for name, f, default in ("target", self.target, [0, 1]), ("weight", self.weight, [1]):
            if f != default:
                description += f", the {name} with coefficients ({format_fractions(*f)}) of 1, θ, …"
        super().__init__(description, n + 1, self.loss.is_squared)
        self.n = n

    def contains_point(self, point: Fraction) -> bool:
        low, high = self.interval
        return (low is None or low <= point) and (high is None or point <= high)

    def require_unweighted_squared_error(self) -> None:
        is_standard = self.is_squared_error and self.target == [0, 1] and self.weight == [1]
        require(is_standard, "problem.loss", "this claim requires the loss (a − θ)²")

    def parse_rule(self, data: object, path: str, among: str = "all") -> Rule:
        if not self.has_linear_rules:
            return super().parse_rule(data, path, among)
        coefficients = parse_fractions(parse_fields(data, path, "intercept", "slope"), path)
        return [Mixture([c.as_integer_ratio()], POINT_MASS) for c in coefficients]

    def format_rule(self, rule: Rule) -> str:
        if not self.has_linear_rules:
            return super().format_rule(rule)
        intercept, slope = map(self.format_mixture, rule)
        return f"{slope}·x̄ + {intercept}"


def get_rule_values(rule: Rule) -> list[Fraction]:
    """Return the actions of a non-randomised rule, or the intercept and slope of a linear rule."""
    is_nonrandomized = all(len(mixture.actions) == 1 for mixture in rule)
    require(is_nonrandomized, "claim.rule", "expected a non-randomised rule")
    return [reduce_ratio(mixture.actions[0]) for mixture in rule]
