"""Lazy enumeration of all non-randomised rules, the admissible ones, and the risk set."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from finitedecision.arithmetic.types import BoolArray, IndexArray
from finitedecision.errors import UnsupportedError
from finitedecision.problem.binary import convert_to_exact_problem
from finitedecision.problem.losses.kl import KLLoss
from finitedecision.problem.losses.polynomial import PolynomialTableLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
from finitedecision.problem.problem import Problem, TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.progress import track_progress
from finitedecision.solvers.admissibility.finite_actions import solve_table_admissibility
from finitedecision.solvers.admissibility.result import RiskSet
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.registry import accepts
from finitedecision.solvers.risk.finite import compute_finite_risk_mask
lazy from finitedecision.optimize.pareto import ParetoSearch
lazy from finitedecision.optimize.point_sets import PointSets
lazy from finitedecision.optimize.supported_sums import enumerate_supported_sums
lazy from finitedecision.solvers.admissibility.term_sets import build_term_sets
lazy from finitedecision.solvers.risk.rule_lists import generate_rules

_MAX_PROMPT_WORK = 2_000_000
"""The sums of a Pareto stage times the squared dimension, up to which it takes about 0.1 s."""
_MIN_PROMPT_SIZE = 1_000
"""The number of sums up to which a stage is quicker than linear programs, in any dimension."""


@accepts(Model, TableLoss, KLLoss)
@accepts(PolynomialModel, PolynomialTableLoss)
def enumerate_all_rules(
    problem: Problem[Model | PolynomialModel, TableLoss | KLLoss | PolynomialTableLoss],
) -> Iterator[Rule]:
    """Generate every non-randomised rule, in lexicographic order."""
    return generate_rules(problem.outcomes, problem.loss.actions)


def _list_finite_risk_masks(problem: TableProblem, action_mask: BoolArray) -> list[BoolArray]:
    """List the distinct masks of finite risk of the rules within `action_mask`."""
    masks = {(True,) * len(problem.parameters)}
    if problem.loss.has_infinity:
        for is_possible, actions in zip(problem.model.matrix.support.T, action_mask, strict=True):
            term_masks = np.unique(
                ~(problem.loss.infinity_mask[:, actions].T & is_possible), axis=0
            )
            masks = {tuple((term & mask).tolist()) for mask in masks for term in term_masks}
    return list(map(np.array, sorted(masks, reverse=True)))


def _generate_supported_choices(sets: PointSets) -> Iterator[IndexArray]:
    sets = sets.select_points(sets.mask_undominated())
    return map(sets.get_labels, enumerate_supported_sums(sets))


def _generate_undominated_choices(sets: PointSets, among: RuleClass) -> Iterator[IndexArray]:
    """Generate arrays of the labels of the choices from `sets` that are undominated in `among`."""
    if among == "all":
        yield from _generate_supported_choices(sets)
        return
    search, supported_keys = ParetoSearch(sets), set[bytes]()
    max_size = max(_MAX_PROMPT_WORK // sets.points.shape[2] ** 2, _MIN_PROMPT_SIZE)
    if not search.add_stages(max_size) and search.bound_size() > 8 * max_size:
        # The front is large, so the Bayes rules come first: each is found promptly.
        for rows in _generate_supported_choices(sets):
            supported_keys.update(map(np.ndarray.tobytes, rows))
            yield rows
    for rows in search.generate_choices():
        yield rows[[r.tobytes() not in supported_keys for r in rows]] if supported_keys else rows


def _generate_rule_batches(
    problem: TableProblem, action_mask: BoolArray, among: RuleClass
) -> Iterator[Iterable[Rule]]:
    """Generate the result of `enumerate_admissible_within` in batches."""
    problem = convert_to_exact_problem(problem)
    finite_masks = _list_finite_risk_masks(problem, action_mask)
    labels = problem.outcomes, problem.loss.actions
    with track_progress("Listing admissible rules", "steps") as advance_progress:
        for finite_mask in finite_masks:
            batches: Iterable[list[Rule]] = ()
            if finite_mask.any():
                sets = build_term_sets(problem, finite_mask, action_mask)
                choices = _generate_undominated_choices(sets, among)
                batches = (Rule.build_from_rows(*labels, rows) for rows in choices)
            elif len(finite_masks) == 1:
                batches = ([rule] for rule in generate_rules(*labels, action_mask))
            if finite_mask.all():
                for rules in batches:
                    advance_progress(len(rules))
                    yield rules
                continue
            for rule in chain.from_iterable(batches):
                advance_progress(1)
                is_match = (compute_finite_risk_mask(problem, rule) == finite_mask).all()
                if is_match and solve_table_admissibility(problem, rule, among):
                    yield [rule]


def enumerate_admissible_within(
    problem: TableProblem, action_mask: BoolArray, among: RuleClass = "all"
) -> Iterator[Rule]:
    """Generate the admissible non-randomised rules within `action_mask`, by outcome and action.

    Every rule that dominates a rule within `action_mask` must also be within it.
    """
    return chain.from_iterable(_generate_rule_batches(problem, action_mask, among))


@accepts(Model, TableLoss)
def enumerate_admissible_rules(problem: TableProblem, among: RuleClass) -> Iterator[Rule]:
    """Generate the non-randomised rules that no rule of the class `among` dominates."""
    shape = len(problem.outcomes), len(problem.loss.actions)
    return enumerate_admissible_within(problem, np.ones(shape, dtype=bool), among)


@accepts(Model, TableLoss)
def make_risk_set(problem: TableProblem) -> RiskSet:
    """Create the risk set of a table of finite losses. Its vertices are computed on demand."""
    if problem.loss.has_infinity:
        raise UnsupportedError(
            "with infinite losses the risks do not form a polytope: use admissible_rules, or make "
            "the losses finite"
        )
    return RiskSet(problem, problem.exact)
