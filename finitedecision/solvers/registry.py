"""Dispatch of a question to the solver that accepts its model and loss."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple, cast

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.precision import track_precision
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.losses.base import FiniteLoss, Loss
from finitedecision.problem.losses.estimation import EstimationLoss
from finitedecision.problem.losses.interval import IntervalActionLoss
from finitedecision.problem.losses.kl import KLLoss
from finitedecision.problem.losses.polynomial import PolynomialFunctionLoss, PolynomialTableLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.losses.vector import VectorSquaredLoss
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.models.continuous import ContinuousModel
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.densities import ContinuousPrior
from finitedecision.problem.problem import Problem, get_model
lazy from finitedecision.problem.priors.polytope import PolytopePrior

type ModelClasses = type[BaseModel] | tuple[type[BaseModel], ...]


type RemedyFinder = Callable[..., str | None]
"""A function from an unsupported call's arguments to another change the finite solver requires."""


class _Domain(NamedTuple):
    models: ModelClasses
    losses: tuple[type[Loss], ...]
    find_remedy: RemedyFinder | None


_DOMAINS: dict[object, list[_Domain]] = {}


def accepts[F](
    models: ModelClasses, *losses: type[Loss], find_remedy: RemedyFinder | None = None
) -> Callable[[F], F]:
    """Declare that a solver accepts `models` with `losses`, by default any. It may be stacked."""

    def register_domain(solver: F) -> F:
        _DOMAINS.setdefault(solver, []).append(_Domain(models, losses or (Loss,), find_remedy))
        return solver

    return register_domain


def _has_continuous_prior(argument: object) -> bool:
    """Return whether `argument` is a continuous prior, or a collection that contains one."""
    items = list(argument.values()) if isinstance(argument, Mapping) else argument
    items = items if isinstance(items, (list, tuple)) else [items]
    return any(isinstance(item, (ContinuousPrior, PolytopePrior)) for item in items)


def _get_finite_class(loss: Loss) -> type[Loss] | None:
    """Return the class that `loss` has on a finite Θ, or None if its actions are refused there."""
    if isinstance(loss, FiniteLoss):
        return type(loss)
    has_actions = loss.actions is not None
    finite_class = loss.definition.get_bound_class(has_actions) if loss.definition else None
    if has_actions or not isinstance(loss.definition, EstimationLoss):
        return None if loss.action_bounds else finite_class or TableLoss
    if finite_class and loss.action_bounds:
        return None if getattr(loss, "function", None) else IntervalActionLoss
    return VectorSquaredLoss if loss.action_dimension else finite_class


class Question[R]:
    """A public question, with its solvers in order of preference."""

    registry: ClassVar[dict[str, Question[object]]] = {}
    """Every question, by the name of its public function."""

    def __init__(self, name: str, *solvers: Callable[..., R]) -> None:
        self.name = name
        self._solvers = [(domain, solver) for solver in solvers for domain in _DOMAINS[solver]]
        self._finite_solvers: dict[type[Loss], Callable[..., R]] = {}  # A cache, by loss class.
        Question.registry[name] = cast("Question[object]", self)

    def find_solver(
        self, model_class: type[BaseModel], loss_class: type[Loss] = Loss
    ) -> Callable[..., R] | None:
        """Return the first solver that accepts these classes, if there is one."""
        for domain, solver in self._solvers:
            if issubclass(model_class, domain.models) and issubclass(loss_class, domain.losses):
                return solver
        return None

    @track_precision
    def solve(self, problem: object, *arguments: object, **options: object) -> R:
        """Call the solver for `problem`."""
        if not isinstance(problem, Problem):
            actual_text = (
                type(problem).__name__ if isinstance(problem, BaseModel) else quote_value(problem)
            )
            raise InputError(f"{self.name} needs a Problem(model, loss), not {actual_text}")
        if solver := self._finite_solvers.get(type(problem.loss)):
            return solver(problem, *arguments, **options)
        return self._call_solver(problem, arguments, options)

    @track_precision
    def solve_for_model(self, subject: object, *arguments: object, **options: object) -> R:
        """Call the solver for `subject`, which is a model or a problem."""
        return self._call_solver(get_model(subject), arguments, options)

    def _call_solver(
        self, subject: BaseModel | Problem, arguments: Sequence[object], options: dict[str, object]
    ) -> R:
        """Call the solver for `subject`. An `UnsupportedError` lists every required change."""
        model, loss = get_model(subject), subject.loss if isinstance(subject, Problem) else None
        remedies = self._generate_remedies(subject, arguments, options)
        finite_remedies = [model.finite_remedy] if isinstance(model, ContinuousModel) else []
        if (solver := self.find_solver(type(model), type(loss) if loss else Loss)) is None:
            category = loss.category if loss else f"Θ = {model.parameters}"
            if self._needs_only_finite_actions(loss):
                raise UnsupportedError(
                    f"{self.name} cannot decide a problem of this kind ({category}), since its "
                    "loss was not recognised as squared, absolute or quantile loss: use "
                    "squared_error(), absolute_error() or quantile_loss(), or give the problem "
                    "finitely many actions"
                )
            raise UnsupportedError(
                f"{self.name} cannot decide a problem of this kind ({category}): "
                + ", and ".join([*finite_remedies, *remedies])
            )
        if loss and not finite_remedies:
            self._finite_solvers[type(loss)] = solver
        try:
            return solver(subject, *arguments, **options)
        except UnsupportedError as error:
            if str(error).endswith(tuple(finite_remedies)):
                error.args = (", and ".join([str(error), *remedies]),)
            raise

    def _needs_only_finite_actions(self, loss: Loss | None) -> bool:
        """Return whether a solver accepts `loss` on its continuous Θ with finitely many actions."""
        if not (isinstance(loss, PolynomialFunctionLoss) and loss.function):
            return False
        if not (loss.action_bounds and self.find_solver(type(loss.model), PolynomialTableLoss)):
            return False
        return not loss.restrict_to_one_action().refusal

    def _generate_remedies(
        self, subject: BaseModel | Problem, arguments: Sequence[object], options: dict[str, object]
    ) -> Iterator[str]:
        """Yield the changes, other than a finite Θ, after which a solver accepts `subject`."""
        if isinstance(subject, Problem):
            yield from self._generate_loss_remedies(subject.loss)
        if any(map(_has_continuous_prior, [*arguments, *options.values()])):
            yield "give each prior as weights on those parameters"
        for domain, _ in self._solvers:
            if domain.find_remedy and (
                remedy := domain.find_remedy(subject, *arguments, **options)
            ):
                yield remedy

    def _generate_loss_remedies(self, loss: Loss) -> Iterator[str]:
        """Yield the changes after which a solver accepts `loss` on a finite Θ."""
        finite_class = _get_finite_class(loss)
        if finite_class is KLLoss and not self.find_solver(Model, KLLoss):
            yield "give the model exact=False"
        elif not (finite_class and self.find_solver(Model, finite_class)):
            yield "give the problem finitely many actions"
