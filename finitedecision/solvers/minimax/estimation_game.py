"""What the minimax games of squared, absolute and quantile loss with real actions share."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import cast

import numpy as np

from finitedecision.arithmetic.precision import suspend_precision_tracking
from finitedecision.arithmetic.scalars import convert_to_array
from finitedecision.arithmetic.types import FloatArray, Number, NumberArray, ObjectArray
from finitedecision.errors import UnsupportedError
from finitedecision.polynomials.expectations import ExpectationFunction
from finitedecision.polynomials.multivariate import Point
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.problem.losses.pieces import EstimationPiece
from finitedecision.problem.losses.polynomial import PolynomialEstimationLoss
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.vector import VectorRule
from finitedecision.solvers.exchange.pieces import FloatPiece
from finitedecision.solvers.exchange.rounding import NumberRounder
from finitedecision.solvers.minimax.polynomial_game import PolynomialGame
from finitedecision.solvers.risk.functions import build_risk_function

_NOISE_SPREAD = 1e-12
"""A smaller spread of the targets, relative to that of the rule, is rounding error."""
_PROBE_DISTANCE = Fraction(1, 2**24)
_OPEN_BOUND_OFFSET = Fraction(1, 10**18)
"""The distance of an action from an open bound, relative to the range of the target."""


class EstimationGame(PolynomialGame):
    """A game whose rule has a row of estimates for each outcome."""

    @property
    def loss(self) -> PolynomialEstimationLoss:
        """The loss of the problem."""
        assert isinstance(self.problem.loss, PolynomialEstimationLoss)
        return self.problem.loss

    @cached_property
    def _action_range(self) -> tuple[Number, Number]:
        """The closure of the actions."""
        endpoints = cast("Iterable[Number]", self.loss.action_bounds or (-math.inf, math.inf))
        low, high = (x if abs(x) == math.inf else Fraction(x) for x in endpoints)
        return low, high

    def _clip_action(self, action: Number) -> Fraction:
        if self.loss.action_bounds is None:
            return Fraction(action)
        return Fraction(min(max(action, self._action_range[0]), self._action_range[1]))

    def _generate_offsets(self) -> Iterator[tuple[EstimationPiece, RationalFunction]]:
        """Yield the pieces, each with the unweighted loss of the best action if it is a regret."""
        dimension = self.problem.parameters.dimension
        zero = RationalFunction.from_constant(0, dimension)
        bounds = [Fraction(x) for x in self._action_range if self.regret and abs(x) != math.inf]
        for piece in self.loss.pieces:
            try:
                cells = piece.split_at_thresholds(bounds) if bounds else [(piece.cell, 0)]
            except UnsupportedError:  # Then only a target within the bounds has a risk function.
                cells, bounds = [(piece.cell, 0)], []
            for cell, _ in cells:
                offset, target = zero, piece.targets[0].evaluate(cell.interior_point)
                if bounds and (best := self._clip_action(target)) != target:
                    factor = error = (
                        RationalFunction.from_constant(best, dimension) - piece.targets[0]
                    )
                    if slopes := self.loss.slopes:
                        slope = slopes[1] if best > target else -slopes[0]
                        factor = RationalFunction.from_constant(slope, dimension)
                    offset = factor * error
                yield piece._replace(cell=cell), offset

    @cached_property
    def _float_pieces(self) -> list[FloatPiece]:
        return [
            FloatPiece(cell, [(f.numerator, f.denominator) for f in (weight, offset, *targets)])
            for (cell, targets, weight), offset in self._generate_offsets()
        ]

    def list_pole_points(self) -> Iterator[tuple[int, Point]]:
        for index, piece in enumerate(self._float_pieces):
            if not piece.has_pole:
                continue
            cell = piece.cell
            faces = [[v for v in cell.vertices if not h.evaluate(v)] for h in cell.half_spaces]
            means = (
                tuple(Fraction(sum(c), len(face)) for c in zip(*face, strict=True))
                for face in faces
            )
            points = dict.fromkeys([*cell.vertices, *means])
            yield from ((index, point) for point in points if piece.is_pole(point))

    @cached_property
    def _forced_actions(self) -> dict[int, list[Fraction]]:
        """The only action of finite risk, at each outcome where w(θ)·P_θ(x) is unbounded."""
        likelihood, actions = self.problem.model.polynomial_likelihood, {}
        for index, pole in self.list_pole_points():
            piece = self._float_pieces[index]
            far, near = (piece.cell.move_inwards(pole, _PROBE_DISTANCE**k) for k in (1, 2))
            far_masses, near_masses = (
                piece.evaluate_exactly(point)[0] * likelihood.evaluate(point)
                for point in (far, near)
            )
            targets = self.loss.find_piece(near).targets
            try:
                limits = [g.evaluate_limit(pole, piece.cell.interior_point) for g in targets]
            except UnsupportedError:  # The target is 0/0 at the pole, so it forces no action.
                continue
            if math.inf not in map(abs, limits):
                for outcome in np.flatnonzero(near_masses > 1000 * far_masses).tolist():
                    actions[outcome] = list(map(self._clip_action, limits))
        return actions

    def _make_bounds(self, low: Number, high: Number) -> FloatArray:
        """Return the least and the greatest value of each entry of a rule."""
        bounds = np.empty((2, len(self.problem.model.outcomes), self.loss.action_dimension or 1))
        bounds[0], bounds[1] = low, high
        for outcome, action in self._forced_actions.items():
            bounds[:, outcome] = action
        return bounds

    def _build_float_payoff(self, rule: FloatArray) -> ExpectationFunction:
        with suspend_precision_tracking():
            float_rule = self.convert_to_rule(rule)
            return build_risk_function(self.problem, float_rule, regret=self.regret, exact=False)

    def round_rule(self, rule: FloatArray, round_number: NumberRounder) -> ObjectArray:
        targets = self.master.table.coefficients[: self.master.initial_size, 2:]
        spreads = np.median(abs(targets - np.median(targets, axis=0)), axis=0) * 4
        spreads[spreads < _NOISE_SPREAD * np.ptp(rule)] = 0
        scale = float(spreads.max() or np.ptp(rule) or abs(rule).max() or 1)
        entries = [self._round_action(a, scale, round_number) for a in rule.ravel().tolist()]
        rounded = convert_to_array(entries, True).reshape(rule.shape)
        for outcome, action in self._forced_actions.items():
            rounded[outcome] = [self._move_into_bounds(a, scale) for a in action]
        return rounded

    def _round_action(self, action: float, scale: float, round_number: NumberRounder) -> Fraction:
        endpoints = [Fraction(x) for x in self._action_range if float(x) == action]
        rounded = endpoints[0] if endpoints else self._clip_action(round_number(action, scale))
        return self._move_into_bounds(rounded, scale)

    def _move_into_bounds(self, action: Fraction, scale: float) -> Fraction:
        """Move `action` just inside the actions, if it is an open endpoint."""
        if self.loss.action_bounds is None or action in self.loss.action_bounds:
            return action
        low, high = self._action_range
        offset = _OPEN_BOUND_OFFSET * Fraction(10) ** math.floor(math.log10(min(scale, high - low)))
        return action + offset if action == low else action - offset

    def convert_to_rule(self, entries: NumberArray) -> Rule:
        if self.loss.action_dimension:
            vectors = list(map(tuple, entries.tolist()))
            return VectorRule.from_vectors(self.problem.model.outcomes, vectors)
        return Rule.from_real_actions(self.problem.model.outcomes, entries[:, 0])

    def _evaluate_loss(self, points: Sequence[Point]) -> tuple[ObjectArray, ObjectArray]:
        """Return the weight, and a row of targets, at each of `points`."""
        piece, *other_pieces = self.loss.pieces
        pairs = [
            (self.loss.find_piece(point) if other_pieces else piece, point) for point in points
        ]
        rows = [[f.evaluate(point) for f in (p.weight, *p.targets)] for p, point in pairs]
        table = np.array(rows, dtype=object)
        return table[:, 0], table[:, 1:]
