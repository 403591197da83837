"""The explanation of `Minimax`."""

import math
from typing import TYPE_CHECKING

from finitedecision.arithmetic.formatting import format_short_number
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.containers.base import Block
from finitedecision.containers.vectors import tabulate_vectors
from finitedecision.problem.losses.objective import MINIMIZE_LOSS, Objective
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.prior_classes import AllPriors
from finitedecision.problem.priors.finite import Distribution
from finitedecision.solvers.admissibility.rule_class import RULE_CLASS_DESCRIPTIONS
from finitedecision.solvers.minimax.criterion import FiniteAnalysis
from finitedecision.solvers.minimax.polynomial_analysis import PolynomialAnalysis
from finitedecision.solvers.risk.finite import compute_risk_vector
lazy from finitedecision.problem.models.families.multinomial import Multinomial
lazy from finitedecision.solvers.worst_risk.wording import format_enclosure

if TYPE_CHECKING:
    from finitedecision.solvers.minimax.result import Minimax


def _get_criterion_terms(minimax: Minimax) -> tuple[str, str, Objective]:
    """Return the name of the criterion, that of its payoff, and the payoff's sign convention."""
    if minimax.regret:  # Regret is minimised whether the problem has a loss or a utility.
        return "minimax regret", "regret", MINIMIZE_LOSS
    objective = minimax.problem.objective
    return "maximin" if objective.maximizes else "minimax", objective.risk_name, objective


def explain_minimax(minimax: Minimax) -> list[Block]:
    """State the minimax value of `minimax`, with its rule and its least favourable prior."""
    if isinstance(analysis := minimax.analysis, PolynomialAnalysis):
        return _explain_polynomial_minimax(minimax, analysis)
    if not isinstance(analysis, FiniteAnalysis):
        return _explain_hodges_lehmann(minimax)
    assert isinstance(minimax.prior, Distribution)
    criterion, objective = analysis.criterion, minimax.problem.objective
    name, measure, value_objective = _get_criterion_terms(minimax)
    payoff = measure
    if not isinstance(criterion.priors, AllPriors):
        name, payoff = f"Γ-{name}", f"average {measure} over the priors of Γ"
    if criterion.is_gamma_regret:
        payoff = (
            f"difference, over the priors of Γ, between the {objective.best} possible "
            f"{objective.bayes_risk_name} and that"
        )
    risks = objective.orient_vector(compute_risk_vector(criterion.problem, minimax.rule))
    columns = {"least favourable prior": minimax.prior, f"{objective.risk_symbol}(θ, δ)": risks}
    return [
        f"On Θ = {minimax.problem.parameters}, among {RULE_CLASS_DESCRIPTIONS[minimax.among]}, the "
        f"{name} value is {value_objective.format_value(minimax.value)}: that is the worst "
        f"{payoff} of the rule below, which no rule of that class dominates. "
        f"{_describe_lower_bound(minimax, analysis, value_objective, measure)}",
        *minimax.rule.build_blocks(),
        tabulate_vectors(columns),
    ]


def _describe_lower_bound(
    minimax: Minimax, analysis: FiniteAnalysis, objective: Objective, measure: str
) -> str:
    value, lower_bound = minimax.value, minimax.lower
    if value == math.inf:
        return f"Every rule's worst {measure} is {'-∞' if objective.maximizes else 'infinite'}."
    limit = convert_to_array([analysis.solution.finite_bound.value], minimax.exact).item()
    side = "above" if objective.maximizes else "below"
    bound = f"no rule has an average {measure} {side} {objective.format_value(lower_bound)}"
    if limit != lower_bound:
        bound += f", and this tends to {objective.format_value(limit)} as its tiny weights do to 0"
    elif minimax.exact and lower_bound != value and isinstance(minimax.problem.loss, SquaredLoss):
        bound += f", which is {format_short_number(value - lower_bound)} from that value"
    text = f"Under the least favourable prior, {bound}."
    if analysis.criterion.is_gamma_regret:
        text = "The least favourable prior is a mixture of priors of Γ. "
        text += f"Over that mixture, {bound}."
    if minimax.among == "nonrandomized" and minimax.problem.actions and limit < value:
        text += " Only a randomised rule does so well; a search has ruled out the others."
    return text


def _explain_polynomial_minimax(minimax: Minimax, analysis: PolynomialAnalysis) -> list[Block]:
    name, measure, objective = _get_criterion_terms(minimax)
    value, first_bound, second_bound = objective.format_value(minimax.value), "that", "it"
    if minimax.exact and analysis.lower != analysis.upper:
        bounds = sorted(map(objective.apply_sign, (analysis.lower, analysis.upper)))
        value, sides = format_enclosure(*bounds), ["the upper bound", "the lower bound"]
        first_bound, second_bound = sides[::-1] if objective.maximizes else sides
    rule_side, prior_side = ("least", "above") if objective.maximizes else ("most", "below")
    prior_name, prior_blocks = f"the prior {minimax.prior.inline()}", list[Block]()
    if isinstance(minimax.prior, Distribution):
        prior_name = "the prior below"
        prior_blocks = [tabulate_vectors({"least favourable prior": minimax.prior})]
    elif analysis.lower != analysis.upper:
        model = minimax.problem.model
        assert isinstance(model, Multinomial)
        n, k = model.n, model.categories
        prior_blocks = [
            f"In closed form, the value is {k - 1}/({k}(1 + √{n})²), for the rule "
            f"(x + √{n}/{k})/({n} + √{n}) and the Dirichlet prior with every alpha √{n}/{k}."
        ]
    return [
        f"On Θ = {minimax.problem.parameters}, among {RULE_CLASS_DESCRIPTIONS[minimax.among]}, the "
        f"{name} value is {value}. At every θ, the {measure} of the rule below is at {rule_side} "
        f"{first_bound}. Under {prior_name}, no rule has an average {measure} {prior_side} "
        f"{second_bound}.",
        *minimax.rule.build_blocks(),
        *prior_blocks,
    ]


def _explain_hodges_lehmann(minimax: Minimax) -> list[Block]:
    name, location = "The Hodges–Lehmann rule (x + √n/2)/(n + √n)", "every θ"
    if len(minimax.rule) == 1:
        name, location = "Without data, the estimate 1/2", "worst"
    blocks: list[Block] = [
        f"{name} is minimax on Θ = [0, 1], among {RULE_CLASS_DESCRIPTIONS[minimax.among]}. Its "
        f"risk is {format_short_number(minimax.value)} at {location}, and it is Bayes for the "
        f"least favourable prior {minimax.prior.inline()}."
    ]
    if minimax.exact and minimax.value != minimax.lower:
        n = len(minimax.rule) - 1
        blocks.append(
            f"In closed form, the minimax value is 1/(4(1 + √{n})²), for the rule "
            f"(x + √{n}/2)/({n} + √{n}) and the prior Beta(√{n}/2, √{n}/2). The rule and the prior "
            "here are rational approximations, whose two bounds differ by less than 10⁻²⁰."
        )
    return [*blocks, *minimax.rule.build_blocks()]
