"""The choice of plots for a report. A plot is included if it is legible and cheap to draw."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice

from finitedecision.arithmetic.formatting import format_label_text
from finitedecision.containers.markup import truncate_text
from finitedecision.display.predicates import (
    has_distinct_regret,
    is_finite_problem,
    is_plottable_space,
)
from finitedecision.display.report.elements import Plot
from finitedecision.display.report.wording import MAX_NAME_LENGTH, describe_prior, quote_name
from finitedecision.display.terminology import get_risk_set_name
from finitedecision.problem.priors.conjugate_priors import Beta, Dirichlet
from finitedecision.problem.priors.densities import Density
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.polytope import PolytopePrior
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem, is_polynomial
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.solvers.minimax.result import Minimax
lazy from finitedecision.api.dominance import dominance_graph
lazy from finitedecision.display.plots import (
    plot_dominance,
    plot_minimax,
    plot_posterior,
    plot_risks,
)
lazy from finitedecision.display.plots.bayes_risk import draw_bayes_risk
lazy from finitedecision.display.plots.risk_set import draw_risk_set

_MAX_CONTINUOUS_OUTCOMES = 200
_MAX_HEAT_MAP_OUTCOMES = 25_000
_MAX_HEAT_MAPS = 4


def _has_few_outcomes(problem: Problem) -> bool:
    is_planar = is_polynomial(problem) and problem.parameters.dimension == 2
    max_count = _MAX_HEAT_MAP_OUTCOMES if is_planar else _MAX_CONTINUOUS_OUTCOMES
    return is_plottable_space(problem.parameters) and len(problem.outcomes or ()) <= max_count


def make_posterior_plots(problem: Problem, prior: Prior, marginal: object) -> Iterator[Plot]:
    """Yield a plot of `prior` and the posterior at one outcome in the support of `marginal`."""
    has_density = isinstance(prior, (Density, Dirichlet, PolytopePrior))
    if isinstance(prior, PolytopePrior) and not _has_few_outcomes(problem):
        return
    if isinstance(marginal, Distribution) and (has_density or isinstance(prior, Distribution)):
        outcome = marginal.support[len(marginal.support) * 3 // 4]
    elif has_density:
        outcome = 1
    else:
        return
    outcome_text = truncate_text(format_label_text(outcome), MAX_NAME_LENGTH)
    caption = f"The prior, and the posterior after x = {outcome_text}."
    yield Plot(caption, lambda ax: plot_posterior(problem, prior, outcome, ax))


def make_risk_plots(
    problem: Problem, rules: Mapping[str, Rule | LinearRule], *, has_dominance: bool
) -> Iterator[Plot]:
    """Yield plots of the risks of `rules`, and of the dominance order among three or more."""
    is_finite = is_finite_problem(problem)
    if is_polynomial(problem) and problem.parameters.dimension > 1:
        regret = has_distinct_regret(problem)
        measure = "regret" if regret else problem.objective.risk_name
        for name in islice(rules, _MAX_HEAT_MAPS if _has_few_outcomes(problem) else 0):
            draw = partial(plot_risks, problem, {name: rules[name]}, regret=regret)
            yield Plot(f"The {measure} of {quote_name(name)}.", draw)
    elif is_finite or _has_few_outcomes(problem):
        caption = f"The {problem.objective.risk_name} of each rule."
        yield Plot(caption, lambda ax: plot_risks(problem, rules, ax))
    if is_finite and len(rules) > 2 and has_dominance:
        caption = "Dominance among these rules."
        yield Plot(caption, lambda ax: plot_dominance(dominance_graph(problem, rules), ax))


def make_solution_plots(solution: Minimax) -> Iterator[Plot]:
    """Yield the plot of a minimax rule on a continuous Θ, if its prior has finitely many points."""
    problem, is_discrete = solution.problem, isinstance(solution.prior, Distribution)
    if is_polynomial(problem) and is_discrete and _has_few_outcomes(problem):
        measure = "regret" if solution.regret else problem.objective.risk_name
        caption = f"The {measure} of this rule, and the points of the least favourable prior."
        yield Plot(caption, lambda ax: plot_minimax(solution, ax))


def make_minimax_plots(
    problem: Problem,
    priors: Mapping[str, Prior],
    rules: Mapping[str, Rule | LinearRule],
    solution: Minimax | None,
) -> Iterator[Plot]:
    """Yield plots of the risk set, and of the Bayes risk through the least favourable prior."""
    if is_finite_problem(problem):
        parameter_count = len(problem.parameters)
        if parameter_count == 1:
            return
        index = parameter_count // 3 if parameter_count > 3 else 0
        parameters = [problem.parameters[index], problem.parameters[-1 - index]]
        prior, detail = None, f"seen on two of its {parameter_count:,} axes"
        if parameter_count == 2:
            name, prior = next(iter(priors.items()))
            detail = f"with the Bayes line of {describe_prior(problem, name, prior)}"
        yield Plot(
            f"The {get_risk_set_name(problem.objective)}, {detail}.",
            lambda ax: draw_risk_set(problem, prior, ax, parameters, rules or None, solution),
        )
    if solution is not None and (
        is_finite_problem(problem) or isinstance(solution.prior, Beta | Dirichlet)
    ):
        caption = (
            "The greatest expected utility against the prior. It is never below the maximin value."
            if problem.objective.maximizes
            else "The least Bayes risk against the prior. It never exceeds the minimax value."
        )
        yield Plot(caption, lambda ax: draw_bayes_risk(solution, ax))
