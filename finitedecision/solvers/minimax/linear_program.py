"""Minimax among all rules, as a linear program whose dual is a least favourable prior."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from finitedecision.arithmetic.denominators import sum_numbers
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import compare_numbers, convert_to_array, make_constant_array
from finitedecision.arithmetic.types import FloatArray, IndexArray, Number, NumberArray
from finitedecision.optimize.engine import Solution, build_game_program, solve_program
from finitedecision.optimize.faces import (
    are_constant_on_face,
    has_unique_dual,
    is_isolated_vertex,
    is_unique_optimum,
)
from finitedecision.optimize.program import DenseColumns, LinearProgram, make_integer_columns
from finitedecision.problem.losses.estimation import RealActionLoss
from finitedecision.problem.prior_classes import AllPriors, BoundedPriors, PriorClass, PriorHull
from finitedecision.problem.problem import TableProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.minimax.criterion import (
    compute_min_bayes_risk,
    convert_to_table_problem,
)
from finitedecision.solvers.minimax.game import Game, GameSolution, LowerBound, run_game_solver
from finitedecision.solvers.risk.best_actions import (
    compute_infinite_risk_mask,
    find_undominated_actions,
)
from finitedecision.solvers.risk.columns import RiskColumns, maximize_total_slack
lazy from finitedecision.solvers.admissibility.dominating_rules import compute_mean_actions
lazy from finitedecision.solvers.admissibility.finite_actions import (
    decide_among_all_rules,
    improve_rule,
)
lazy from finitedecision.solvers.admissibility.least_favourable import build_prior_chart
lazy from finitedecision.solvers.risk.many_priors import average_rows

_PERTURBATION = Fraction(1, 10**20)
"""The weight of Γ's interior prior in a prior that must exclude the rules of infinite risk."""

_FLOAT_PERTURBATION = 1e-12

_MAX_RELIABLE_DUAL = 1e6
"""Larger float duals indicate that rounding has shrunk an optimal face to one point."""


@dataclass(frozen=True, eq=False)
class _InfiniteSolution(GameSolution):
    """The solution when every rule has an infinite payoff, so that every rule is optimal."""

    def is_rule_unique(self) -> bool:
        return len(self.rule.actions) == 1

    def is_prior_unique(self) -> bool:
        return self.game.priors.is_singleton


@dataclass(frozen=True, eq=False)
class _LinearSolution(GameSolution):
    """A solution of the linear program."""

    columns: RiskColumns
    optimum: Solution

    def is_tolerance_sensitive(self) -> bool:
        optimum = self.optimum
        is_basic = optimum.vertex.is_basic & optimum.program.is_nonnegative
        return not (is_isolated_vertex(optimum) and optimum.is_positive[is_basic].all())

    def _generate_rule_coordinates(self, uses_means: bool) -> Iterator[dict[int, Number]]:
        """Generate linear functions of the variables that determine the rule, or its means."""
        outcomes, actions = self.columns.column_indices
        tied_columns = np.flatnonzero(self.optimum.has_zero_reduced_cost[: len(outcomes)])
        tied_columns = tied_columns[np.bincount(outcomes[tied_columns])[outcomes[tied_columns]] > 1]
        if not uses_means:
            return ({column: 1} for column in tied_columns.tolist())
        knots = self.columns.problem.loss.actions
        groups = np.split(tied_columns, np.flatnonzero(np.diff(outcomes[tied_columns])) + 1)
        unit = max(map(abs, knots)) or 1
        return ({int(j): knots[actions[j]] / unit for j in group} for group in groups)

    def is_rule_unique(self) -> bool:
        game, optimum, parameter_mask = self.game, self.optimum, self.columns.parameter_mask
        model, loss = game.problem.model, game.problem.loss
        uses_means = not loss.actions and game.among == "nonrandomized"
        if isinstance(loss, RealActionLoss):
            parameter_mask = parameter_mask & loss.weights.astype(bool)
            # An action between two knots has the same risk as a mixture of them.
            if not uses_means and self.columns.extract_rule(optimum).randomized:
                return False
        is_unconstrained = model.support_mask & ~model.matrix.support[parameter_mask].any(axis=0)
        if is_unconstrained.any() and (not loss.actions or len(loss.actions) > 1):
            return False
        # The program omits repeated actions, to which the probability of an original can move.
        originals = _find_original_actions(game, self.columns.problem)
        actions = self.columns.column_indices[1]
        if (np.bincount(originals)[actions[optimum.is_positive[: len(actions)]]] > 1).any():
            return False
        if not (uses_means or isinstance(game.priors, BoundedPriors)):
            # The rule then determines every variable of the program.
            is_different = loss.actions and self.rule != self.columns.extract_rule(optimum)
            return not is_different and is_unique_optimum(optimum)
        coordinates = self._generate_rule_coordinates(uses_means)
        return are_constant_on_face(optimum, coordinates)

    def is_prior_unique(self) -> bool:
        if isinstance(priors := self.game.priors, PriorHull):
            return has_unique_dual(self.optimum, priors.priors[:, priors.support_mask])
        if isinstance(priors, AllPriors):
            # The mass of a parameter can move to one that repeats it.
            originals = _find_original_parameters(self.columns.problem)
            if self.finite_bound.prior[originals[~self.columns.parameter_mask]].any():
                return False
        return has_unique_dual(self.optimum)


def _find_original_rows(floats: FloatArray, *exact_arrays: NumberArray) -> IndexArray:
    """For each row, return an earlier one that equals it in all `exact_arrays`, or its own index.

    Only rows that are equal in `floats` are compared.
    """
    # Unlike a matrix product, einsum rounds equal rows identically.
    keys = np.einsum("ij,j->i", floats, np.cos(np.arange(floats.shape[1])))
    indices, sorted_keys = np.arange(len(keys)), np.sort(keys)
    if (sorted_keys[1:] != sorted_keys[:-1]).all():
        return indices
    _, first_indices, inverse_indices = np.unique(keys, return_index=True, return_inverse=True)
    originals = first_indices[inverse_indices]
    for array in exact_arrays:
        rows = np.flatnonzero(originals != indices)
        rows = rows[(array[rows] != array[originals[rows]]).any(axis=1)]
        originals[rows] = rows
    return np.asarray(originals, dtype=np.intp)


def _find_original_parameters(table: TableProblem) -> IndexArray:
    """For each parameter of an exact problem, return the first with the same rows, or itself."""
    matrices = table.loss.matrix, table.model.matrix
    if not table.exact or table.loss.has_infinity:
        return np.arange(len(table.parameters))
    floats = np.hstack([DenseColumns(matrix).float_matrix for matrix in matrices])
    denominators = np.column_stack([matrix.denominators for matrix in matrices])
    return _find_original_rows(floats, denominators, *(m.compact_numerators for m in matrices))


def _find_original_actions(game: Game, table: TableProblem) -> IndexArray:
    """For each listed action of an exact game, return the first with the same losses, or itself."""
    losses = table.loss.matrix
    if not (table.exact and game.problem.actions) or table.loss.has_infinity:
        return np.arange(losses.shape[1])
    floats = DenseColumns(losses).float_matrix.T.copy()
    return _find_original_rows(floats, losses.compact_numerators.T)


def _build_vertex_matrix(hull: PriorHull, exact: bool) -> Matrix:
    """Return the priors of `hull` as rows, restricted to its support."""
    vertices = hull.matrix.select_columns(hull.support_mask)
    return vertices if exact else Matrix(vertices.floats)


def _build_program(priors: PriorClass, columns: RiskColumns) -> LinearProgram:
    exact, sizes = columns.problem.exact, columns.group_sizes
    row_count, column_count = columns.shape
    if isinstance(priors, PriorHull):
        terms = (
            columns.take_columns(np.arange(column_count)) if exact else Matrix(columns.float_matrix)
        )
        payoffs = DenseColumns(average_rows(_build_vertex_matrix(priors, exact), terms))
        return build_game_program(
            payoffs, sizes, convert_to_array(priors.offsets, exact) / columns.unit
        )
    rhs = make_constant_array(row_count, 0, exact)
    if isinstance(priors, BoundedPriors):
        # The dual of the maximisation over priors has a variable for each bound.
        identity, mask = np.eye(row_count, dtype=int), columns.parameter_mask
        duals = make_integer_columns(np.column_stack([-identity, identity, np.full(row_count, -1)]))
        costs = dict(enumerate([*priors.upper[mask], *-priors.lower[mask], 1], start=column_count))
        blocks = [columns, duals]
        return LinearProgram.from_blocks(blocks, rhs, costs, group_sizes=sizes, free_count=1)
    return build_game_program(columns, sizes, rhs)


def _make_interior_bound(priors: PriorClass) -> LowerBound:
    """Return the interior prior of `priors`, for a game in which its payoff is infinite."""
    mixture = build_prior_chart(priors).start if isinstance(priors, PriorHull) else None
    return LowerBound(priors.interior_prior, mixture, math.inf)


def _extend_bound(priors: PriorClass, table: TableProblem, bound: LowerBound) -> LowerBound:
    """Extend a bound on the rules of finite payoff to all rules, by perturbing its prior."""
    exact, tolerance, centre = table.exact, table.tolerance, _make_interior_bound(priors)

    def evaluate_prior(prior: NumberArray, mixture: NumberArray | None) -> Number:
        risk = compute_min_bayes_risk(table, prior)
        if mixture is not None and isinstance(priors, PriorHull):
            risk -= sum_numbers(mixture * convert_to_array(priors.offsets, exact))
        return risk

    if not compare_numbers(evaluate_prior(bound.prior, bound.mixture), bound.value, tolerance):
        return bound
    weight = _PERTURBATION if exact else _FLOAT_PERTURBATION
    prior = convert_to_array(bound.prior * (1 - weight) + centre.prior * weight, exact)
    mixture = None
    if bound.mixture is not None and centre.mixture is not None:
        mixture = convert_to_array(bound.mixture * (1 - weight) + centre.mixture * weight, exact)
    return LowerBound(prior, mixture, evaluate_prior(prior, mixture))


def _is_reliably_undominated(optimum: Solution, face_optimum: Solution) -> bool:
    """Test whether the float solution `face_optimum`, on the face of `optimum`, is undominated."""
    if face_optimum is optimum:
        return is_isolated_vertex(optimum)
    duals = face_optimum.proof
    return isinstance(duals, np.ndarray) and bool(abs(duals).max() < _MAX_RELIABLE_DUAL)


def _solve_linear_game(game: Game) -> GameSolution:
    """Solve among all rules. With real actions, take the mean of an optimal mixture of knots."""
    table, priors = convert_to_table_problem(game.problem), game.priors
    likelihood, loss, exact = table.model.matrix, table.loss, table.exact
    action_mask = ~compute_infinite_risk_mask(likelihood, loss, priors.support_mask)
    if not action_mask.any(axis=1).all():
        indices = find_undominated_actions(likelihood, loss, np.ones_like(action_mask))
        rule, bound = Rule(table.outcomes, loss.actions, indices), _make_interior_bound(priors)
        return _InfiniteSolution(game, rule, math.inf, bound, bound)
    row_mask = priors.support_mask
    if isinstance(priors, AllPriors):
        row_mask = _find_original_parameters(table) == np.arange(len(row_mask))
    originals = _find_original_actions(game, table)
    columns = RiskColumns(table, row_mask, action_mask & (originals == np.arange(len(originals))))
    optimum = solve_program(_build_program(priors, columns))
    weights, mixture = optimum.duals, optimum.duals if isinstance(priors, PriorHull) else None
    if isinstance(priors, PriorHull):
        weights = _build_vertex_matrix(priors, exact).combine_rows(weights).get_row(0)
    prior = columns.expand_prior(weights)
    refined_optimum = optimum
    if isinstance(priors, AllPriors):
        refined_optimum = maximize_total_slack(optimum)
        is_undominated = (
            exact or prior[row_mask].all() or _is_reliably_undominated(optimum, refined_optimum)
        )
    else:
        is_undominated = bool(prior.all())
    rule = columns.extract_rule(refined_optimum)
    if not (is_undominated or exact) and rule.randomized:
        # Rounding can shrink the optimal face to a mixture that is dominated within the tolerance.
        rule = decide_among_all_rules(table, rule).dominating_rule or rule
    # Float admissibility of a non-randomised rule is decided on the binary values.
    if not (is_undominated and (exact or rule.randomized)):
        rule = improve_rule(table, rule)
    if exact and not isinstance(priors, BoundedPriors):
        value = optimum.game_value * columns.unit
    else:
        value = replace(game, problem=table).evaluate_rule(rule)
    finite_bound = LowerBound(prior, mixture, value)
    bound = _extend_bound(priors, table, finite_bound) if loss.has_infinity else finite_bound
    if not game.problem.actions:
        rule = Rule.from_real_actions(table.outcomes, compute_mean_actions(rule, exact))
    return _LinearSolution(game, rule, value, bound, finite_bound, columns, optimum)


def solve_exact_game(game: Game) -> GameSolution:
    """Solve an exact game among all rules, for a table or for absolute or quantile loss."""
    return run_game_solver(game, _solve_linear_game)


def solve_float_game(game: Game) -> GameSolution | None:
    """Solve a float game among all rules. Return None if the duality gap exceeds the tolerance."""
    solution = _solve_linear_game(game)
    if not isinstance(solution, _LinearSolution):
        return None
    table, action_mask = solution.columns.problem, solution.columns.action_mask
    lower_bound = compute_min_bayes_risk(table, solution.finite_bound.prior, action_mask)
    return None if compare_numbers(lower_bound, solution.value, table.tolerance / 2) else solution
