"""Minimax rules in closed form, for the binomial (Hodges and Lehmann, 1950) and the multinomial.

The Bayes rule of Beta(a, a) has the risk (a²(1 − 2θ)² + nθ(1 − θ))/(n + 2a)², which is constant at
a = √n/2. If that is irrational, a rational approximation gives tight upper and lower bounds.

With the weight 1/(θ(1 − θ)), the Bayes rule of the uniform prior is x/n, whose risk is 1/n.

For a multinomial with k categories, the Bayes rule of Dirichlet(s/k, …, s/k) has the risk
(s²(‖θ‖² − 1/k) + n(1 − ‖θ‖²))/(n + s)², which is constant at s = √n.
"""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.approximation import find_simplest_fraction
from finitedecision.arithmetic.scalars import convert_to_array, round_to_mode
from finitedecision.arithmetic.types import Real
from finitedecision.polynomials.likelihood import BinomialFactor
from finitedecision.polynomials.multivariate import get_ring
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss
from finitedecision.problem.models.families.binomial import Binomial
from finitedecision.problem.models.families.multinomial import Multinomial
from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import PolynomialProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.minimax.result import Minimax
lazy from finitedecision.polynomials.rational import RationalFunction
lazy from finitedecision.polynomials.signs import decide_upper_bound
lazy from finitedecision.solvers.minimax.exact_optimum import ProvedRule
lazy from finitedecision.solvers.minimax.polynomial_game import PolynomialGame
lazy from finitedecision.solvers.risk.curves import compute_risk_curve
lazy from finitedecision.solvers.risk.signed_rules import SignedRule

_SQRT_SCALE = 10**22
"""√n is approximated to within the reciprocal of this, or more closely for a tighter gap."""


@dataclass(frozen=True, eq=False)
class _BinomialAnalysis:
    problem: PolynomialProblem

    def evaluate_rule(self, rule: Rule) -> Real:
        exact = self.problem.exact and rule.exact
        return compute_risk_curve(
            self.problem.loss, SignedRule.from_rule(rule), exact, "risk"
        ).maximum()

    def is_rule_unique(self) -> bool:
        return True  # The least favourable prior has one Bayes rule.

    def is_prior_unique(self) -> bool:
        # With data, every prior with the same first n + 1 moments is least favourable.
        return len(self.problem.model.outcomes) == 1

    def is_tolerance_sensitive(self) -> bool:
        return False


def has_hodges_lehmann_rule(problem: PolynomialProblem) -> bool:
    """Return whether `problem` is to estimate a binomial θ in [0, 1] under squared error."""
    loss = problem.loss
    is_squared_error = isinstance(loss, PolynomialEstimationLoss) and not loss.slopes
    return isinstance(problem.model, Binomial) and is_squared_error and loss.is_standard


def _approximate_root(n: int, relative_gap: Fraction | None) -> Fraction:
    """Return √`n` if it is an integer, and otherwise a simple fraction just above it."""
    scale = max(_SQRT_SCALE, math.ceil(10 / (relative_gap or 1)))
    root = math.isqrt(n * scale**2 - 1) + 1
    return find_simplest_fraction(Fraction(root, scale), Fraction(root + 1, scale))


def solve_hodges_lehmann(
    problem: PolynomialProblem, among: RuleClass, regret: bool, relative_gap: Fraction | None
) -> Minimax:
    """Return the Hodges–Lehmann rule. The minimum loss is always 0, so `regret` has no effect."""
    n, exact, half = len(problem.model.outcomes) - 1, problem.exact, Fraction(1, 2)
    prior: Prior
    if n:
        a = _approximate_root(n, relative_gap) / 2
        denominator, prior = n + 2 * a, Beta.from_rationals(a, a).copy_with_mode(exact)
        if exact and 4 * a * a != n:
            prior = Beta.from_approximate_shape(a, f"√{n}/2")
        actions = [(x + a) / denominator for x in range(n + 1)]
        bounds = max(a * a, Fraction(n, 4)) / denominator**2, a / (2 * (2 * a + 1) * denominator)
    else:
        actions, bounds = [half], (half**2, half**2)
        prior = problem.model.read_prior({0: half, 1: half})
    rule = Rule.from_real_actions(
        problem.model.outcomes, [round_to_mode(v, exact) for v in actions]
    )
    value, lower_bound = (round_to_mode(bound, exact) for bound in bounds)
    analysis = _BinomialAnalysis(problem)
    return Minimax(problem, among, regret, rule, value, prior, lower_bound, exact, analysis)


def find_equalizer(
    game: PolynomialGame, relative_gap: Fraction
) -> tuple[ProvedRule, Prior, Fraction] | None:
    """Return a rule of constant risk in closed form, its prior, and the Bayes risk of that."""
    model, loss = game.problem.model, game.problem.loss
    if not isinstance(model, Multinomial):
        rule = _find_weighted_equalizer(game)
        return rule and (rule, model.read_prior("uniform"), rule.upper)
    n, k = model.n, model.categories
    if not (n and k > 2 and isinstance(loss, PolynomialEstimationLoss) and loss.is_standard):
        return None
    size = _approximate_root(n, relative_gap)
    actions = convert_to_array(((x + size / k) / (n + size) for x in range(n + 1)), True)
    entries, variance = actions[np.array(model.outcomes)], Fraction(k - 1, k) * size / (n + size)
    value = variance * size / (n + size)
    proof = decide_upper_bound(game.build_payoff(entries), value)
    prior = Dirichlet.from_rationals(*[size / k] * k).copy_with_mode(game.problem.exact)
    rule = ProvedRule(entries, value, proof.witness)
    return (rule, prior, variance / (size + 1)) if proof.holds else None


def _find_weighted_equalizer(game: PolynomialGame) -> ProvedRule | None:
    """Return x/n, if the loss of a binomial on [0, 1] is a multiple of (a − θ)²/(θ(1 − θ))."""
    loss = game.problem.loss
    factor, *other_factors = game.problem.model.polynomial_likelihood.factors
    if other_factors or not isinstance(factor, BinomialFactor) or not factor.n:
        return None
    if not isinstance(loss, PolynomialEstimationLoss) or loss.slopes or loss.action_dimension:
        return None
    (cell, targets, weight), theta = loss.pieces[0], get_ring(1).gen(0)
    multiple = weight * RationalFunction.from_polynomial(theta * (1 - theta))
    if not (
        cell.bounding_box == ((Fraction(0), Fraction(1)),)
        and len(loss.pieces) == 1
        and targets == (RationalFunction.from_polynomial(theta),)
        and multiple.is_constant
        and all(action in (loss.action_bounds or (0, 1)) for action in (0, 1))
    ):
        return None
    entries = convert_to_array((Fraction(x, factor.n) for x in range(factor.n + 1)), True)[:, None]
    value = multiple.evaluate(cell.interior_point) / factor.n
    proof = decide_upper_bound(game.build_payoff(entries), value)
    return ProvedRule(entries, value, proof.witness) if proof.holds else None
