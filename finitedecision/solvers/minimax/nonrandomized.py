"""Minimax among the non-randomised rules, by exact branch and bound with constraint generation."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.formatting import format_exact_numbers
from finitedecision.arithmetic.linear_algebra import multiply_matrices
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.types import Number
from finitedecision.optimize.branch_and_bound import ChoiceSearch
from finitedecision.optimize.choices import ProofNode
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.prior_classes import AllPriors, PriorHull
from finitedecision.problem.problem import has_finite_loss
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.nonrandomized import find_undominated_rule
from finitedecision.solvers.admissibility.risk_terms import Constraints, RiskTerms
from finitedecision.solvers.minimax import linear_program
from finitedecision.solvers.minimax.game import Game, GameSolution
from finitedecision.solvers.risk.finite import round_to_modal_actions

_MAX_INITIAL_VERTICES = 100
"""The vertices of a larger hull become constraints only when a rule violates them."""


class _RuleSearch:
    """Branch and bound with a constraint for each parameter, or for some vertices of Γ."""

    def __init__(self, game: Game) -> None:
        assert has_finite_loss(game.problem, TableLoss)
        self.game, self.terms = game, RiskTerms(game.problem, game.priors.support_mask)
        self.offsets: dict[tuple[Fraction, ...], Number] = {}
        """The offset of each vertex that is a constraint."""
        if isinstance(hull := game.priors, PriorHull) and len(hull.priors) <= _MAX_INITIAL_VERTICES:
            self.offsets = dict(zip(map(tuple, hull.priors), hull.offsets, strict=True))

    def evaluate_rule(self, rule: Rule) -> Number:
        """Return the maximum payoff of `rule`, and make a vertex that attains it a constraint."""
        priors, risks = self.game.priors, self.game.compute_risks(rule)
        mask, payoff = priors.support_mask, priors.compute_max_risk(risks)
        if not isinstance(priors, AllPriors):
            weights = priors.find_worst_prior(np.where(mask, risks, min(risks)))
            self.offsets[tuple(weights)] = weights[mask] @ risks[mask] - payoff
        return payoff

    def _build_constraints(self) -> tuple[Constraints, list[int]]:
        """Return the constraints, and the factor by which each is scaled."""
        products, factors = self.terms.products, self.terms.factors
        if not self.offsets:
            return Constraints(products, factors), [1] * len(factors)
        vertices = Matrix.from_rows(
            np.array(list(self.offsets), dtype=object)[:, self.terms.parameter_mask]
        )
        terms = multiply_matrices(products.astype(object), (vertices.numerators * factors).T)
        scales = vertices.denominators.tolist()
        return Constraints(terms, np.ones(len(scales), dtype=object)), scales

    def _compute_bounds(self, value: Number, scales: list[int], *, strict: bool) -> list[int]:
        if not self.offsets:
            return [self.terms.compute_max_numerator(value, 1, strict=strict)] * len(scales)
        return [
            self.terms.compute_max_numerator(value + offset, scale, strict=strict)
            for offset, scale in zip(self.offsets.values(), scales, strict=False)
        ]

    def minimize_max_risk(self, rule: Rule, relaxation: GameSolution) -> Rule:
        """Improve `rule` to an undominated optimum, if Γ has all priors."""
        terms, (actions, starts) = self.terms, self.terms.row_layout
        choice = np.flatnonzero(actions == rule.action_indices.repeat(terms.group_sizes)) - starts
        risks = terms.products[starts + choice].sum(axis=0) * terms.factors
        if risks.max() <= terms.compute_max_numerator(relaxation.value, 1, strict=False):
            return find_undominated_rule(terms.problem, rule)
        bounds, prior = [risks.max() - 1] * len(risks), relaxation.finite_bound.prior.astype(float)
        sizes, factors = terms.group_sizes, terms.factors
        search = ChoiceSearch(
            terms.products, sizes, bounds, factors=factors, weights=prior, includes_ties=True
        )
        for candidate in search.generate_solutions():
            sums = search.compute_sums(candidate)
            if sums.max() < risks.max():
                search.tighten_bounds([sums.max() - 1] * len(sums))
            if (sums.max(), sums.sum()) < (risks.max(), risks.sum()):
                choice, risks = candidate, sums
        rule = terms.make_rule(choice)
        # Of all optimal rules, one with the least total risk is undominated.
        return rule if search.includes_ties else find_undominated_rule(terms.problem, rule)

    def minimize_payoff(self, rule: Rule) -> Rule:
        """Improve `rule` to an optimum. The search restarts when it lacks a violated vertex."""
        value, is_complete = self.evaluate_rule(rule), False
        while not is_complete:
            terms, scales = self._build_constraints()
            search = self.terms.create_search(
                terms, self._compute_bounds(value, scales, strict=True)
            )
            is_complete = True
            for candidate in map(self.terms.make_rule, search.generate_solutions()):
                if not (is_complete := (payoff := self.evaluate_rule(candidate)) < value):
                    break
                rule, value = candidate, payoff
                search.tighten_bounds(self._compute_bounds(value, scales, strict=True))
        return find_undominated_rule(self.terms.problem, rule)

    def has_other_optimum(self, rule: Rule) -> bool:
        """Test whether a rule that differs from the optimal `rule` has the same payoff."""
        value = self.evaluate_rule(rule)
        while True:
            terms, scales = self._build_constraints()
            bounds = self._compute_bounds(value, scales, strict=False)
            if (other_rule := self.terms.find_other_rule(terms, bounds, rule)) is None:
                return False
            if self.evaluate_rule(other_rule) <= value:
                return True

    def build_witness(self, value: Number) -> dict[str, object]:
        """Repeat the search for a payoff below the optimum `value`, and serialise its proof."""
        (terms, scales), proof = self._build_constraints(), ProofNode()
        bounds = self._compute_bounds(value, scales, strict=True)
        choice = next(self.terms.create_search(terms, bounds, proof).generate_solutions(), None)
        assert choice is None
        witness: dict[str, object] = {"search": proof.encode_tree(self.terms.entry_mask, scales)}
        vertices = [format_exact_numbers(vertex) for vertex in self.offsets]
        return witness | {"vertices": vertices} if vertices else witness


@dataclass(frozen=True, eq=False)
class NonrandomizedSolution(GameSolution):
    """A non-randomised optimal rule. The prior is least favourable among all rules."""

    relaxation: GameSolution
    offsets: dict[tuple[Fraction, ...], Number]
    """The vertices of Γ that the search needed, with their offsets."""

    def _create_search(self) -> _RuleSearch:
        search = _RuleSearch(self.game)
        search.offsets |= self.offsets
        return search

    def build_search_witness(self) -> dict[str, object]:
        """Return the branch-and-bound tree which proves that no payoff is below `value`."""
        return self._create_search().build_witness(self.value)

    def is_rule_unique(self) -> bool:
        return not self._create_search().has_other_optimum(self.rule)

    def is_prior_unique(self) -> bool:
        return self.relaxation.is_prior_unique()


def solve_exact_game(game: Game) -> GameSolution:
    """Round the solution of the linear relaxation, and improve it until no better rule exists."""
    relaxation = linear_program.solve_exact_game(game)
    if relaxation.value == math.inf:
        return relaxation
    rule, search = relaxation.rule, _RuleSearch(game)
    if rule.randomized:
        rule = round_to_modal_actions(rule)
        if isinstance(game.priors, AllPriors):
            rule = search.minimize_max_risk(rule, relaxation)
        else:
            rule = search.minimize_payoff(rule)
    value, bounds = game.evaluate_rule(rule), (relaxation.bound, relaxation.finite_bound)
    return NonrandomizedSolution(game, rule, value, *bounds, relaxation, search.offsets)
