"""Rules that are linear in the sample mean."""

from dataclasses import dataclass
from typing import cast, overload

lazy import sympy

from finitedecision.arithmetic.formatting import format_exact_number, quote_value
from finitedecision.arithmetic.parsing import read_number
from finitedecision.arithmetic.polynomials import Polynomial, read_polynomial
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.symbolic import Expression, build_power_sum, is_symbolic
from finitedecision.arithmetic.types import Number, NumberLike
from finitedecision.containers.base import Block, Displayable
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.priors.finite import Distribution
lazy from finitedecision.problem.rules.symbolic import SymbolicLinearRule, read_expression


@dataclass(frozen=True, repr=False)
class LinearRule(Displayable):
    """The rule slope·x̄ + intercept. Create one with `linear_rule`."""

    line: Polynomial

    randomized = False

    @property
    def exact(self) -> bool:
        """Whether the rule contains no computed float."""
        return self.line.exact

    @property
    def slope(self) -> Number:
        """The coefficient of the sample mean."""
        return self.line.coefficients[1] if self.line.degree > 0 else 0 * self.intercept

    @property
    def intercept(self) -> Number:
        """The estimate at a sample mean of zero."""
        return self.line.coefficients[0]

    @overload
    def __call__(self, x: Polynomial) -> Polynomial: ...

    @overload
    def __call__(self, x: NumberLike) -> Number: ...

    def __call__(self, x: object) -> Polynomial | Number:
        if isinstance(x, Polynomial):
            return self.line(x)
        return self.line(read_number(x, "the sample mean"))

    def distribution(self, x: NumberLike) -> Distribution:
        """Return the point mass on the action at the outcome `x`."""
        return Distribution({self(x): 1})

    def inline(self) -> str:
        """Format the rule as a formula."""
        return self.line.format_formula("x̄")

    def _sympy_(self) -> Expression:
        return build_power_sum(self.line.coefficients, sympy.Symbol("xbar"))

    def encode_certificate_data(self) -> dict[str, str]:
        """Serialise the rule for a certificate."""
        return {
            "slope": format_exact_number(self.slope),
            "intercept": format_exact_number(self.intercept),
        }

    def __repr__(self) -> str:
        return f"LinearRule({self.inline()})"

    def build_blocks(self) -> list[Block]:
        return [f"δ(x̄) = {self.inline()}"]


@track_precision
def linear_rule(slope: NumberLike, intercept: NumberLike = 0) -> LinearRule:
    """Create the rule slope·x̄ + intercept, for `normal_mean` and `poisson`, whose outcome is x̄.

    Parameters
    ----------
    slope, intercept : number
        The coefficients. With a SymPy symbol or radical, the rule serves only `risk`, `bias`,
        `variance` and `bayes_risk`.

    Returns
    -------
    LinearRule
        A callable rule.

    Raises
    ------
    InputError
        If a coefficient is not a finite number.

    Examples
    --------
    >>> linear_rule("1/2", 1)(3)
    Fraction(5, 2)
    """
    if is_symbolic(slope) or is_symbolic(intercept):
        terms = read_expression(slope, "the slope"), read_expression(intercept, "the intercept")
        return cast(LinearRule, SymbolicLinearRule(*terms))
    coefficients = read_number(intercept, "the intercept"), read_number(slope, "the slope")
    return LinearRule(Polynomial(coefficients))


def read_linear_rule(rule: object, context: str, force_exact: bool) -> LinearRule:
    """Read a `LinearRule`, or a function that is linear in the sample mean."""
    if not callable(rule):
        raise InputError(
            f"{context} must be linear_rule(slope, intercept), not {quote_value(rule)}"
        )
    if isinstance(rule, SymbolicLinearRule):
        raise UnsupportedError(
            f"{context} has SymPy expressions, which only risk, bias, variance and bayes_risk "
            "accept: substitute rational numbers"
        )
    nonlinear_error = UnsupportedError(
        f"{context} is not linear in the sample mean: only linear_rule(slope, intercept) is "
        "supported in this model"
    )
    try:
        line = read_polynomial(
            rule.line if isinstance(rule, LinearRule) else rule, context, force_exact
        )
    except UnsupportedError:
        raise nonlinear_error from None
    if line.degree > 1:
        raise nonlinear_error
    return LinearRule(line)
