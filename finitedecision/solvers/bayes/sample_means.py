"""Bayes risks of absolute, quantile and KL loss for the normal and Poisson means."""

import math
from fractions import Fraction
from functools import lru_cache
from itertools import count
from typing import NamedTuple, cast

from flint import arb, ctx

from finitedecision import limits
from finitedecision.arithmetic.closed_forms import Exact, convert_to_exact, is_infinite
from finitedecision.arithmetic.polynomials import THETA, Polynomial
from finitedecision.arithmetic.reals import Certified, convert_to_ball
from finitedecision.arithmetic.types import Real
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.losses.kl import KLDivergence
from finitedecision.problem.priors.conjugate_priors import Gamma, Normal
from finitedecision.problem.priors.densities import Density
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.problem.rules.posterior import PosteriorRule
from finitedecision.progress import track_progress
from finitedecision.solvers.bayes.conjugate_actions import compute_action_risk
from finitedecision.solvers.risk.linear import SampleMeanProblem

type SampleMeanRule = LinearRule | PosteriorRule

_MAX_SERIES_BITS = 512
_MAX_SERIES_TERMS = 50_000
_MAX_QUANTILE_TERMS = 5_000
"""The limit when each term needs incomplete gamma functions."""


def _compute_action(rule: SampleMeanRule, x: Fraction) -> Exact:
    if isinstance(rule, PosteriorRule):
        return convert_to_exact(rule.compute_action(x))
    return rule.line.evaluate_rational(x)


def _compute_mean_line(rule: PosteriorRule) -> Polynomial:
    """Return the posterior mean under the prior of `rule`, as a polynomial in x̄."""
    return rule.model.compute_posterior_mean(rule.prior, THETA * rule.model.n, rule.model.n)


def _compute_normal_risk(problem: SampleMeanProblem, prior: Normal, rule: SampleMeanRule) -> Real:
    """The loss depends on θ − δ, and θ − slope·x̄ is normal. So the intercept is one action."""
    line = _compute_mean_line(rule) if isinstance(rule, PosteriorRule) else rule.line
    model, slope = problem.model, line.derivative().evaluate_rational(Fraction(0))
    (mean, variance), noise = prior.hyperparameters, model.draw_variance.exact_coefficients[0]
    residual = Normal.from_rationals(
        (1 - slope) * mean, (1 - slope) ** 2 * variance + slope**2 * noise / model.n
    )
    return compute_action_risk(problem, residual, (_compute_action(rule, Fraction(0)),))


class _PoissonSeries(NamedTuple):
    """Σ_k P_π(k)·(the posterior risk of `rule`), over the total count k."""

    problem: SampleMeanProblem
    prior: Gamma
    rule: SampleMeanRule

    def compute_risk(self, total: int) -> Real:
        """Return the posterior risk at the count `total`."""
        x = Fraction(total, self.problem.model.n)
        posterior = self.problem.model.update_prior(self.prior, x)
        return compute_action_risk(self.problem, posterior, (_compute_action(self.rule, x),))

    def bound_growth(self) -> arb:
        """Return a C such that each posterior risk is at most C·(k + 1)²."""
        (shape, rate), rule, n = self.prior.hyperparameters, self.rule, self.problem.model.n
        if isinstance(rule, PosteriorRule):  # Markov's inequality bounds a quantile.
            line = _compute_mean_line(rule) / (1 - rule.level)
        else:
            line = rule.line
        action = convert_to_ball(sum(map(abs, line.exact_coefficients), Fraction(0)))
        root_mean_square = convert_to_ball((shape + 2) / (rate + n))
        if not isinstance(self.problem.loss.definition, KLDivergence):
            return 2 * (action**2 + root_mean_square**2) + 1
        # The divergence is at most n·(θ − a)²/a, and the least action is at k = 0.
        least_action = convert_to_ball(_compute_action(rule, Fraction(0)))
        return n * (root_mean_square**2 / least_action + action)


@lru_cache(maxsize=16)
def _sum_series(series: _PoissonSeries, bits: int) -> arb:
    if bits > _MAX_SERIES_BITS:
        raise UnsupportedError(
            f"this Bayes risk is a series, and {_MAX_SERIES_BITS} bits do not decide the question: "
            "compare its .bounds()"
        )
    (exact_shape, rate), n = series.prior.hyperparameters, series.problem.model.n
    accuracy = bits // 2 + 16
    term_count = (exact_shape + 4 * math.isqrt(int(exact_shape) * accuracy) + accuracy) * n / rate
    remedy = "Use posterior_risk() at one outcome, or a prior with a larger rate."
    is_closed_form = isinstance(series.rule, LinearRule) and not series.problem.loss.slopes
    limit = _MAX_SERIES_TERMS if is_closed_form else _MAX_QUANTILE_TERMS
    limits.require_within_limit(term_count, limit, "terms of the Bayes risk", remedy)
    shape = convert_to_ball(exact_shape)
    p = convert_to_ball(n / (rate + n))
    growth = series.bound_growth()
    mass = convert_to_ball(rate / (rate + n)) ** shape
    total = arb(0)
    tolerance = arb(2) ** -accuracy
    with track_progress("Summing", "outcomes") as advance:
        for k in count():
            # From k on, `ratio` bounds the quotient of consecutive values of P_π(k)·(k + 1)².
            ratio = p * ((shape + k) / (k + 1)).max(arb(1)) * (arb(k + 2) / (k + 1)) ** 2
            tail = growth * (k + 1) ** 2 * mass / (1 - ratio)
            if ratio < 1 and tail < tolerance:
                break
            total += mass * convert_to_ball(series.compute_risk(k))
            mass *= p * (shape + k) / (k + 1)
            advance(1)
    return total.union(total + tail)


def _enclose_series(series: _PoissonSeries) -> arb:
    return _sum_series(series, ctx.prec)


def compute_sample_mean_risk(
    problem: SampleMeanProblem, prior: Density, rule: SampleMeanRule
) -> Real:
    """Return the Bayes risk of `rule` under a proper conjugate `prior`, without rounding."""
    problem.model.require_known_variance()
    if isinstance(rule, PosteriorRule) and rule.model.to_dict() != problem.model.to_dict():
        raise InputError(f"the rule is for another model, in which {rule.model.inline()}")
    if isinstance(prior, Normal):
        return _compute_normal_risk(problem, prior, rule)
    is_decreasing = isinstance(rule, LinearRule) and rule.slope < 0
    if is_decreasing and isinstance(problem.loss.definition, KLDivergence):
        raise InputError(f"the rule {rule.inline()} takes negative actions, which KL loss excludes")
    series = _PoissonSeries(problem, cast(Gamma, prior), rule)
    return math.inf if is_infinite(series.compute_risk(0)) else Certified(_enclose_series, series)
