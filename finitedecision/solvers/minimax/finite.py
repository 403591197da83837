"""Minimax on a finite Θ: the choice of the game solvers for each loss and class of rules."""

from collections.abc import Callable
from fractions import Fraction

from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.problem.binary import convert_to_float_rule
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearLoss
from finitedecision.problem.losses.squared import SquaredLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.prior_classes import read_prior_class
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.problem import FiniteProblem
from finitedecision.solvers.admissibility.rule_class import RuleClass
from finitedecision.solvers.minimax import linear_program, nonrandomized, squared_error
from finitedecision.solvers.minimax.criterion import Criterion, FiniteAnalysis
from finitedecision.solvers.minimax.game import FloatGameSolver, Game, GameSolution, GameSolver
from finitedecision.solvers.minimax.result import Minimax
from finitedecision.solvers.registry import accepts
lazy from finitedecision.solvers.minimax.active_parameters import solve_on_active_parameters


def _select_solvers(criterion: Criterion) -> tuple[GameSolver, FloatGameSolver | None]:
    """Return the exact solver, and the float solver if there is one."""
    if isinstance(criterion.problem.loss, SquaredLoss):
        return squared_error.solve_exact_game, squared_error.solve_float_game
    # With real actions the loss is convex, so a non-randomised rule attains the value.
    if criterion.among == "nonrandomized" and criterion.problem.actions:
        return nonrandomized.solve_exact_game, None
    return linear_program.solve_exact_game, linear_program.solve_float_game


def _run_solver[S: GameSolution | None](
    game: Game, solver: Callable[[Game], S]
) -> GameSolution | S:
    """Run `solver`, on few parameters if the loss is piecewise linear and they suffice."""
    if isinstance(game.problem.loss, PiecewiseLinearLoss):
        return solve_on_active_parameters(game, solver) or solver(game)
    return solver(game)


@accepts(Model, TableLoss, PiecewiseLinearLoss, SquaredLoss)
def solve_finite_minimax(
    problem: FiniteProblem,
    among: RuleClass,
    regret: bool,
    priors: object,
    relative_gap: Fraction | None = None,
) -> Minimax:
    """Solve the game. If a float solver gives no solution, solve it on the binary values."""
    prior_class = read_prior_class(priors, problem.model)
    problem = problem.match_mode(prior_class)
    criterion, exact = Criterion(problem, prior_class, regret, among, relative_gap), problem.exact
    (exact_solver, float_solver), approximation = _select_solvers(criterion), None
    if float_solver and not criterion.game.problem.exact:
        approximation = _run_solver(criterion.game, float_solver)
    solution = approximation or _run_solver(criterion.exact_game, exact_solver)
    rule = solution.rule if exact else convert_to_float_rule(solution.rule)
    value, lower_bound = convert_to_array([solution.value, solution.bound.value], exact).tolist()
    weights = convert_to_array(solution.bound.prior, exact)
    prior = Distribution.from_array(problem.parameters, weights, "prior").attach_precision(problem)
    analysis = FiniteAnalysis(criterion, solution, exact_solver if approximation else None)
    return Minimax(problem, among, regret, rule, value, prior, lower_bound, exact, analysis)
