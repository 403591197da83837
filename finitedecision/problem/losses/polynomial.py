"""Losses that are piecewise rational in θ, on an interval, a box or a simplex."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from finitedecision.arithmetic.formatting import format_exact_numbers, quote_value
from finitedecision.arithmetic.reals import reject_irrational_actions
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import Number
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import encode_interval
from finitedecision.errors import FiniteDecisionError, InputError, LimitError, UnsupportedError
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import MultiPolynomial, Point, encode_polynomial
from finitedecision.problem.losses.base import FiniteLoss
from finitedecision.problem.losses.continuous import ContinuousLoss
from finitedecision.problem.losses.estimation import EstimationLoss, serialize_definition
from finitedecision.problem.losses.objective import MINIMIZE_LOSS
from finitedecision.problem.losses.pieces import EstimationPiece, LossPiece
from finitedecision.problem.losses.table import read_table_loss
from finitedecision.problem.models.finite import Model
from finitedecision.problem.models.polynomial import PolynomialModel
lazy from finitedecision.arithmetic.algebraic import find_rational_between
lazy from finitedecision.polynomials.partitions import refine_partitions
lazy from finitedecision.polynomials.rational import find_common_denominator
lazy from finitedecision.polynomials.tracing import trace_function


@dataclass(frozen=True, eq=False)
class PolynomialLoss(ContinuousLoss):
    """A loss on the parameter space of a `PolynomialModel`."""

    model: PolynomialModel = field()
    refusal: FiniteDecisionError | None = None
    """Why the loss has no pieces. It then serves only finitely many points."""

    @property
    def category(self) -> str:
        return f"{'finite' if self.actions else 'real'} actions on Θ = {self.model.parameters}"

    @property
    def estimation(self) -> PolynomialEstimationLoss | None:
        """The same loss with real actions, if it is squared error, absolute or quantile loss."""
        return None

    def convert_to_class[K: PolynomialLoss](self, loss_class: type[K], **changes: object) -> K:
        """Return a `loss_class` with the fields that every `PolynomialLoss` has, and `changes`."""
        state: dict[str, Any] = {f.name: getattr(self, f.name) for f in fields(PolynomialLoss)}
        state.update(changes)
        return loss_class(**state)

    def tabulate(self, actions: Labels) -> PolynomialLoss:
        """Return the loss, traced at `actions` if it is a general function of real ones."""
        return self

    def list_denominators(self) -> list[tuple[Cell, MultiPolynomial]]:
        """Return each denominator of the pieces, with its cell."""
        pieces = self.estimation.pieces if self.estimation else ()
        return [(p.cell, f.denominator) for p in pieces for f in (*p.targets, p.weight)]

    def add_finite_remedy(self, error: FiniteDecisionError) -> FiniteDecisionError:
        """Return a copy of `error` that also recommends finitely many parameters."""
        return type(error)(f"{str(error).removesuffix('.')}, or {self.model.finite_remedy}")

    def require_pieces(self) -> None:
        """Raise the reason why the loss is not piecewise rational, if it is not."""
        if self.refusal:
            raise type(self.refusal)(*self.refusal.args)

    def encode_polynomial_data(self) -> dict[str, object]:
        """Serialise the loss for the certificate of a polynomial problem."""
        raise UnsupportedError(
            f"{self.title} with real actions has no certificate: give finitely many actions=[…]"
        )

    def restrict_to_points(self, model: Model, points: Sequence[Point]) -> FiniteLoss:
        """Return the loss on `model`, whose parameters have the coordinates `points`."""
        raise UnsupportedError(
            f"with real actions, this question is not supported for {self.title}: give the problem "
            "finitely many actions=[…]"
        )


@dataclass(frozen=True, eq=False)
class PolynomialTableLoss(PolynomialLoss):
    """A loss with finitely many actions."""

    actions: Labels = field()
    traced_pieces: tuple[LossPiece, ...] = ()
    real_action_loss: PolynomialEstimationLoss | None = None

    @property
    def estimation(self) -> PolynomialEstimationLoss | None:
        return self.real_action_loss

    @cached_property
    def pieces(self) -> tuple[LossPiece, ...]:
        """The pieces, whose cells partition Θ."""
        if self.real_action_loss:
            return self.real_action_loss.tabulate_pieces(self.action_values)
        self.require_pieces()
        return self.traced_pieces

    @cached_property
    def action_values(self) -> list[tuple[Fraction, ...]]:
        """The coordinates of each action of an estimation loss."""
        keys = self.actions.keys
        return [tuple(map(Fraction, key if isinstance(key, tuple) else [key])) for key in keys]

    def list_denominators(self) -> list[tuple[Cell, MultiPolynomial]]:
        return super().list_denominators() or [(p.cell, p.denominator) for p in self.pieces]

    def bound_magnitudes(self) -> PolynomialTableLoss:
        """Return a nonnegative loss that bounds the magnitudes of the terms of this one."""
        return replace(self, traced_pieces=tuple(p.bound_magnitudes() for p in self.traced_pieces))

    def evaluate(self, point: Point) -> list[Number]:
        """Return the exact loss of each action at `point`."""
        return next(piece for piece in self.pieces if piece.cell.contains(point)).evaluate(point)

    def restrict_to_points(self, model: Model, points: Sequence[Point]) -> FiniteLoss:
        if self.real_action_loss:
            return self.real_action_loss.restrict_to_points(model, points, self.actions)
        if self.refusal and self.definition:
            return self.definition.bind(model, self.actions)
        table = self.function if self.refusal else list(map(self.evaluate, points))
        loss = read_table_loss(model, table, self.actions, MINIMIZE_LOSS)
        return replace(loss, objective=self.objective)  # `table` is already a loss.

    def encode_polynomial_data(self) -> dict[str, object]:
        if self.real_action_loss:
            values = [format_exact_numbers(value) for value in self.action_values]
            return self.real_action_loss.encode_polynomial_data() | {"action_values": values}
        pieces = [
            {
                "cell": cell.encode(),
                "numerators": list(map(encode_polynomial, numerators)),
                "denominator": encode_polynomial(denominator),
            }
            for cell, numerators, denominator in self.pieces
        ]
        return {"kind": "table", "pieces": pieces}


@dataclass(frozen=True, eq=False)
class PolynomialFunctionLoss(PolynomialLoss):
    """Any other loss with real actions. It is traced at the actions that a rule takes."""

    def tabulate(self, actions: Labels) -> PolynomialLoss:
        return self.restrict_actions(actions)

    def restrict_to_one_action(self) -> PolynomialTableLoss:
        """Trace one action, which shows a computed float, an error or an untraceable function."""
        bounds = self.action_bounds
        assert bounds
        action = bounds.low if bounds.low == bounds.high else find_rational_between(*bounds)
        return self.restrict_actions(Labels([action], "action"))

    def restrict_actions(self, actions: Labels) -> PolynomialTableLoss:
        """Return the loss with finitely many `actions`."""
        reject_irrational_actions(actions)
        pieces: list[LossPiece] = []
        refusal, has_floats = self.refusal, self.has_floats
        if self.function:
            space, context = self.model.parameters, f"the {self.objective.loss_name}"
            try:
                traces = [
                    trace_function(
                        self.function,
                        space.cell,
                        space.convert_coordinates,
                        context,
                        [action],
                        [actions.raw_floats],
                    )
                    for action in actions.arguments
                ]
                partitions = [[(p.cell, p.get_scalar(context)) for p in trace] for trace in traces]
                cells = refine_partitions(space.cell, partitions, context)
            except (UnsupportedError, LimitError) as error:
                refusal = self.add_finite_remedy(error)
            else:
                has_floats |= not all(piece.exact for trace in traces for piece in trace)
                pieces = [LossPiece.from_functions(cell, values) for cell, values in cells]
        return self.convert_to_class(
            PolynomialTableLoss,
            actions=actions,
            action_bounds=None,
            refusal=refusal,
            has_floats=has_floats,
            traced_pieces=tuple(pieces),
        )


@dataclass(frozen=True, eq=False)
class PolynomialEstimationLoss(PolynomialLoss):
    """w(θ)·ρ(a − g(θ)) with real actions. Squared error is summed over the coordinates of g."""

    definition: EstimationLoss = field(kw_only=True)
    traced_pieces: tuple[EstimationPiece, ...] = ()

    @property
    def estimation(self) -> PolynomialEstimationLoss:
        return self

    @property
    def pieces(self) -> tuple[EstimationPiece, ...]:
        """The pieces, whose cells partition Θ."""
        self.require_pieces()
        return self.traced_pieces

    def find_piece(self, point: Point) -> EstimationPiece:
        """Return the piece that contains `point`."""
        return next(piece for piece in self.pieces if piece.cell.contains(point))

    def tabulate_pieces(self, actions: Sequence[tuple[Fraction, ...]]) -> tuple[LossPiece, ...]:
        """Return the loss of finitely many `actions`, each given by its coordinates."""
        pieces, thresholds = [], sorted({action[0] for action in actions})
        for piece in self.pieces:
            targets, denominator = find_common_denominator(piece.targets, piece.cell.interior_point)
            weight, weight_denominator = piece.weight.numerator, piece.weight.denominator
            errors = [
                [
                    g - denominator * convert_to_flint(a)
                    for g, a in zip(targets, action, strict=True)
                ]
                for action in actions
            ]
            if not self.slopes:
                numerators = tuple(weight * sum(e * e for e in error) for error in errors)
                pieces.append(
                    LossPiece(piece.cell, numerators, weight_denominator * denominator**2)
                )
                continue
            below, above = map(convert_to_flint, self.slopes)
            for cell, count in piece.split_at_thresholds(thresholds):
                numerators = tuple(
                    weight
                    * error
                    * (below if count and action <= thresholds[count - 1] else -above)
                    for (action,), (error,) in zip(actions, errors, strict=True)
                )
                pieces.append(LossPiece(cell, numerators, weight_denominator * denominator))
        return tuple(pieces)

    def restrict_to_points(
        self, model: Model, points: Sequence[Point], actions: Labels | None = None
    ) -> FiniteLoss:
        """Return the loss on `model`, with `actions`, or with real ones and no `action_bounds`."""
        if self.refusal:
            return self.definition.bind(model, actions)
        targets, weights = [], []
        for label, point in zip(model.parameters, points, strict=True):
            piece = self.find_piece(point)
            try:
                target = tuple(coordinate.evaluate(point) for coordinate in piece.targets)
                weights.append(piece.weight.evaluate(point))
            except ZeroDivisionError:
                raise InputError(
                    f"the loss has a pole at θ = {quote_value(label)}: omit that point"
                ) from None
            targets.append(target if self.action_dimension else target[0])
        return replace(self.definition, target=targets, weight=weights).bind(model, actions)

    def encode_polynomial_data(self) -> dict[str, object]:
        pieces = [piece.encode() for piece in self.pieces]
        data = serialize_definition(self.definition) | {"pieces": pieces}
        if bounds := self.action_bounds:
            data["action_bounds"] = encode_interval(bounds)
        return data
