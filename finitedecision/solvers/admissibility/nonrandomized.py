"""Dominance among the non-randomised rules, by branch and bound on integer risk terms."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.tolerances import UNDERFLOW_ERROR
from finitedecision.arithmetic.types import BoolArray
from finitedecision.optimize.choices import ProofNode
from finitedecision.optimize.linear_systems import bound_dot_product_error
from finitedecision.optimize.options import get_solver_options
from finitedecision.problem.binary import convert_to_exact_problem, convert_to_exact_rule
from finitedecision.problem.problem import TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.perturbations import Perturbations
from finitedecision.solvers.admissibility.risk_terms import RiskTerms
from finitedecision.solvers.dominance.finite import compare_finite_risks
from finitedecision.solvers.risk.best_actions import find_undominated_actions
from finitedecision.solvers.risk.finite import compute_finite_risk_mask

_MAX_FLOAT_TERM = 1e290
_MAX_WITNESS_SEARCH_RULES = 20_000
"""Up to this many rules, a non-randomised dominating rule is preferred for readability."""


def _find_compensable_actions(terms: RiskTerms, rule: Rule) -> BoolArray:
    """Mask the actions whose excess over `rule` the other outcomes may offset at each parameter.

    Each side of that comparison is a sum of floats of one sign, so its relative error is small.
    """
    problem, rows = terms.problem, terms.parameter_mask
    likelihood, losses = (
        m if rows.all() else m.select_rows(rows)
        for m in (problem.model.matrix, problem.loss.matrix)
    )
    columns = Perturbations.from_rule(likelihood, losses, rule, terms.entry_mask, 0)
    indices, excess = np.arange(len(columns.outcomes)), columns.float_matrix
    is_in_range = abs(excess).max(initial=0) < _MAX_FLOAT_TERM
    if excess.size < get_solver_options().float_stage_min_entries or not is_in_range:
        return terms.entry_mask
    factor = 1 + 2 * bound_dot_product_error(len(rule))
    while len(indices):
        outcomes = columns.outcomes[indices]
        is_first = outcomes != np.concatenate([[-1], outcomes[:-1]])
        gains = -np.minimum(np.minimum.reduceat(excess, is_first.nonzero()[0], axis=1), 0)
        totals = gains.sum(axis=1, keepdims=True) * factor + UNDERFLOW_ERROR
        is_kept = (excess + gains.take(is_first.cumsum() - 1, axis=1) <= totals).all(axis=0)
        if is_kept.all():
            break
        indices, excess = indices[is_kept], excess.compress(is_kept, axis=1)
    mask = np.arange(losses.shape[1]) == rule.action_indices[:, None]
    mask[columns.outcomes[indices], columns.targets[indices]] = True
    return mask


class _DominanceSearch(NamedTuple):
    """The search for a rule that is no worse than `rule` on `finite_mask`, and better somewhere.

    If `terms` covers a further parameter, the rule is better because its risk is finite there.
    """

    terms: RiskTerms
    rule: Rule
    finite_mask: BoolArray

    def generate_rules(self, proof: ProofNode | None = None) -> Iterator[Rule]:
        """Yield rules of which each dominates the previous one, until that is impossible."""
        terms, problem = self.terms, self.terms.problem
        if not terms.entry_mask.any(axis=1).all():
            return
        if not self.finite_mask.any():
            indices = find_undominated_actions(problem.model.matrix, problem.loss, terms.entry_mask)
            yield Rule(self.rule.outcomes, self.rule.actions, indices)
            return
        is_strict = bool((terms.parameter_mask == self.finite_mask).all())
        if is_strict and not (proof or self.rule.randomized):
            terms = replace(terms, action_mask=_find_compensable_actions(terms, self.rule))
            if terms.group_sizes.max() == 1:
                return
        excess = terms.compute_excess(self.rule, self.finite_mask)
        upper_bounds = [0] * len(excess.factors)
        if is_strict:
            excess = excess.append_total(is_exact=bool(proof))
            upper_bounds = [*upper_bounds, -1]
        search = terms.create_search(excess, upper_bounds, proof)
        for choice in search.generate_solutions():
            yield terms.make_rule(choice)
            if not is_strict:
                return
            sums = search.compute_sums(choice)
            sums[-1] -= 1
            search.tighten_bounds(sums)


def _generate_searches(problem: TableProblem, rule: Rule) -> Iterator[_DominanceSearch]:
    """Yield a search for each parameter of infinite risk, and then one for the finite risks."""
    finite_mask = compute_finite_risk_mask(problem, rule)
    for index in np.flatnonzero(~finite_mask):
        parameter_mask = finite_mask | (np.arange(len(finite_mask)) == index)
        yield _DominanceSearch(RiskTerms(problem, parameter_mask), rule, finite_mask)
    if finite_mask.any():
        yield _DominanceSearch(RiskTerms(problem, finite_mask), rule, finite_mask)


def build_search_witness(problem: TableProblem, rule: Rule) -> dict[str, object]:
    """Repeat the searches that show that no non-randomised rule dominates `rule`, with proofs."""
    trees = []
    for search in _generate_searches(problem, rule):
        dominating_rule = next(search.generate_rules(proof := ProofNode()), None)
        assert dominating_rule is None
        trees.append(proof.encode_tree(search.terms.entry_mask))
    return {"searches": trees}


def has_few_rules(problem: TableProblem) -> bool:
    """Test whether `problem` is exact, and small enough for an optional search over its rules."""
    log_rule_count = len(problem.outcomes) * math.log(len(problem.loss.actions))
    return problem.exact and log_rule_count <= math.log(_MAX_WITNESS_SEARCH_RULES)


def decide_among_nonrandomized(problem: TableProblem, rule: Rule) -> tuple[Rule | None, bool]:
    """Return a non-randomised rule that dominates `rule` exactly, and whether floats nearly tie."""
    exact_problem = convert_to_exact_problem(problem)
    exact_rule = convert_to_exact_rule(problem, rule)
    searches = _generate_searches(exact_problem, exact_rule)
    dominating_rule = next((r for search in searches for r in search.generate_rules()), None)
    if problem.exact or not (finite_mask := compute_finite_risk_mask(problem, rule)).any():
        return dominating_rule, False
    if dominating_rule is not None:
        comparison = compare_finite_risks(problem, dominating_rule, rule)
        return dominating_rule, comparison.hangs_on_tolerance
    terms = RiskTerms(exact_problem, finite_mask)
    excess = terms.compute_excess(exact_rule, finite_mask, problem.tolerance)
    return None, terms.find_other_rule(excess, [0] * len(excess.factors), exact_rule) is not None


def find_undominated_rule(problem: TableProblem, rule: Rule) -> Rule:
    """Improve the non-randomised `rule` until no non-randomised rule dominates it."""
    problem = convert_to_exact_problem(problem)
    for search in _generate_searches(problem, rule):
        if improved_rules := deque(search.generate_rules(), maxlen=1):
            if (search.terms.parameter_mask == search.finite_mask).all():
                return improved_rules[0]
            return find_undominated_rule(problem, improved_rules[0])
    return rule
