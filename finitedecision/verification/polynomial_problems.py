"""A polynomial likelihood on a polytope, with a piecewise rational loss."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import product
from operator import mul
from typing import NamedTuple

from finitedecision.verification.arithmetic import (
    Ratio,
    Row,
    Sum,
    compute_weighted_sum,
    convert_to_row,
    reduce_ratio,
)
from finitedecision.verification.budget import (
    charge_steps,
    charge_work,
    measure_bits,
)
from finitedecision.verification.cells import Cell, charge_fractions
from finitedecision.verification.errors import CertificateError, require
from finitedecision.verification.expectations import (
    ExpectationFunction,
    ExpectationPiece,
    restrict_to_segment,
)
from finitedecision.verification.finite import (
    ActionIndices,
    ActionInterval,
    EstimationProblem,
    TableProblem,
)
from finitedecision.verification.formatting import (
    format_items,
    quote_labels,
)
from finitedecision.verification.multivariate import (
    Point,
    parse_point,
)
from finitedecision.verification.parsing import (
    JsonObject,
    parse_fields,
    parse_index,
    parse_kind,
    parse_list,
    parse_object,
    parse_strings,
)
from finitedecision.verification.polynomial_formatting import (
    format_cell,
    format_point,
    format_quotient,
)
from finitedecision.verification.polynomial_losses import (
    ActionBounds,
    LossPiece,
    SignedRule,
    generate_squared_pieces,
    generate_table_pieces,
    generate_threshold_pieces,
    parse_action_bounds,
    parse_loss_pieces,
)
from finitedecision.verification.polynomial_models import PolynomialModel
from finitedecision.verification.polynomial_signs import SignProofs
from finitedecision.verification.problems import (
    POINT_MASS,
    DecisionProblem,
    EstimationLoss,
    Mixture,
    Rule,
    parse_estimation_loss,
)


def write_fraction(value: Fraction) -> str:
    """Return `value` as in a certificate. Unlike `str`, Decimal has no limit on the digits."""
    charge_fractions(2, [value])
    return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}"


class BayesActions(NamedTuple):
    """The optimal actions at one outcome: indices, or a closed interval for each coordinate."""

    sets: Sequence[ActionIndices | ActionInterval]

    @property
    def is_unique(self) -> bool:
        return all(action_set.count_actions() == 1 for action_set in self.sets)


class PolynomialProblem(DecisionProblem):
    """The action (i, 1) has the label `action_labels[i]`, or the coordinates `estimates[i]`."""

    def __init__(self, data: JsonObject) -> None:
        self.model = model = PolynomialModel(data, "loss", *({"actions"} & data.keys()))
        self.likelihood, self.space, self.outcomes = model.likelihood, model.space, model.outcomes
        self.dimension, outcome_count = self.space.dimension, len(self.outcomes)
        self.action_labels: list[str] = []  # empty for real actions
        if "actions" in data:
            self.action_labels = quote_labels(parse_strings(data["actions"], "problem.actions"))
        self.loss: EstimationLoss | None = None  # None for a table
        self.estimates: list[Point] = []
        self.estimate_indices: dict[tuple[str, ...], int] = {}
        self.action_bounds = ActionBounds()
        self.parse_loss(parse_object(data["loss"], "problem.loss"), model.signs)
        model.signs.require_all_used()
        is_squared_error = bool(self.loss and self.loss.is_squared and not self.action_labels)
        super().__init__(
            f"{model.description}, with {self.format_loss()}", outcome_count, is_squared_error
        )

    def parse_loss(self, data: JsonObject, signs: SignProofs) -> None:
        path, action_count = "problem.loss", len(self.action_labels)
        if parse_kind(data, path, "table", "squared", "absolute", "quantile") == "table":
            _, pieces = parse_fields(data, path, "kind", "pieces")
            self.pieces = parse_loss_pieces(pieces, self.space, signs, True)
            is_complete = len(self.pieces[0].numerators) == action_count
            require(is_complete, path, "expected a numerator for each action")
            return
        key = "action_values" if action_count else "action_bounds"
        fields = data if action_count else {key: [None, None, "both"], **data}
        kinds = "squared", "absolute", "quantile"
        self.loss, pieces, actions = parse_estimation_loss(fields, "pieces", key, *kinds)
        self.pieces = parse_loss_pieces(pieces, self.space, signs, False)
        size, key_path = len(self.pieces[0].numerators), f"{path}.{key}"
        if action_count:
            entries = parse_list(actions, key_path, action_count)
            self.estimates = [parse_point(entry, key_path, size) for entry in entries]
        else:
            self.action_bounds = parse_action_bounds(actions, key_path)
        is_unconstrained = self.loss.is_squared and self.action_bounds[:2] == (None, None)
        require(size == 1 or is_unconstrained, path, "expected a target with one coordinate")

    def format_loss(self) -> str:
        def format_piece(piece: LossPiece) -> str:
            text = format_items(piece.numerators, lambda p: format_quotient(p, piece.denominator))
            if len(piece.numerators) > 1 or not self.loss:
                text = f"({text})"
            if piece.weight != piece.weight_denominator:
                text += f" weighted by {format_quotient(piece.weight, piece.weight_denominator)}"
            return text if len(self.pieces) == 1 else f"{text} on {format_cell(piece.cell)}"

        pieces = format_items(self.pieces, format_piece)
        if not self.loss:
            return f"the actions {format_items(self.action_labels)} and their losses {pieces}"
        actions = "real actions"
        if self.action_labels:
            actions = f"the actions {format_items(self.estimates, format_point)}"
        elif self.action_bounds[:2] != (None, None):
            actions = f"the actions {self.action_bounds.format_interval()}"
        name = self.loss.description.removesuffix(" and real actions")
        return f"{name} for the target {pieces} and {actions}"

    def add_estimate(self, estimate: Point) -> Ratio:
        """Return the real action with the coordinates `estimate`. Equal ones are one action."""
        charge_fractions(2, estimate)
        key = tuple(hex(n) for x in estimate for n in x.as_integer_ratio())
        if key not in self.estimate_indices:
            self.estimate_indices[key] = len(self.estimates)
            self.estimates.append(estimate)
        return self.estimate_indices[key], 1

    def parse_action(self, data: object, path: str) -> Ratio:
        if self.action_labels:
            return parse_index(data, path, 0, len(self.action_labels) - 1), 1
        entries = data if isinstance(data, list) else [data]
        estimate = parse_point(entries, path, len(self.pieces[0].numerators))
        require(self.action_bounds.contains_action(estimate[0]), path, "expected an allowed action")
        return self.add_estimate(estimate)

    def parse_mixture(self, data: object, path: str, among: str) -> Mixture:
        if isinstance(data, list) and data and isinstance(data[0], str):  # a tuple of estimates
            return Mixture([self.parse_action(data, path)], POINT_MASS)
        return super().parse_mixture(data, path, among)

    def format_action(self, action: Ratio) -> str:
        return (
            format_point(self.estimates[action[0]]) if self.loss else self.action_labels[action[0]]
        )

    def parse_parameter(self, data: object, path: str) -> Point:
        return self.model.parse_parameter(data, path)

    def make_constant_rule(self, action: Ratio) -> Rule:
        return [Mixture([action], POINT_MASS)] * self.outcome_count

    def combine_rules(self, *rules: Rule, omit_ties: bool = False) -> SignedRule:
        """Return the first of `rules`, minus the second if there is one."""
        combination = SignedRule(self.outcome_count)
        for outcome, mixtures in enumerate(zip(*rules, strict=True)):
            distributions: list[dict[int, Fraction]] = [{} for _ in mixtures]
            for masses, (actions, row) in zip(distributions, mixtures, strict=True):
                for (a, _), p in zip(actions, row.numerators, strict=True):
                    mass = reduce_ratio((p, row.denominator))
                    masses[a] = masses[a] + mass if a in masses else mass
            if not (omit_ties and distributions[0] == distributions[1]):
                for i, masses in enumerate(distributions):
                    charge_steps(2 * len(masses))
                    for a, mass in masses.items():
                        combination.masses[a].append((outcome, -mass if i else mass))
        return combination

    def generate_pieces(
        self, pieces: list[LossPiece], rule: SignedRule, is_disjoint: bool
    ) -> Iterator[ExpectationPiece]:
        if not self.loss:
            return generate_table_pieces(pieces, rule)
        if self.loss.is_squared:
            return generate_squared_pieces(pieces, rule, self.estimates)
        slopes = self.loss.slopes
        return generate_threshold_pieces(pieces, rule, self.estimates, slopes, is_disjoint)

    def generate_regret_pieces(self, rule: Rule) -> Iterator[ExpectationPiece]:
        for action in range(len(self.action_labels)):
            difference = self.combine_rules(rule, self.make_constant_rule((action, 1)))
            yield from self.generate_pieces(self.pieces, difference, True)
        bounds = [bound for bound in self.action_bounds[:2] if isinstance(bound, Fraction)]
        for piece in () if self.action_labels else self.pieces:
            for cell in self.split_at_bounds(piece, bounds):
                target = piece.evaluate(cell.interior_point, "problem.loss")[0][0]
                best_action, rules = self.action_bounds.clip_action(target), [rule]
                if best_action != target:
                    require(piece.has_affine_levels, "problem.loss", "expected an affine target")
                    rules.append(self.make_constant_rule(self.add_estimate((best_action,))))
                subpieces, difference = [piece._replace(cell=cell)], self.combine_rules(*rules)
                yield from self.generate_pieces(subpieces, difference, len(rules) > 1)

    def split_at_bounds(self, piece: LossPiece, bounds: list[Fraction]) -> list[Cell]:
        """Partition the cell where an affine target crosses one of `bounds`."""
        if not (bounds and piece.has_affine_levels):
            return [piece.cell]
        cells = [cell for cell, _ in piece.split_at_thresholds(bounds)]
        targets = (piece.evaluate(cell.interior_point, "problem.loss")[0][0] for cell in cells)
        is_within = all(self.action_bounds.clip_action(target) == target for target in targets)
        return [piece.cell] if is_within else cells

    def build_risk_function(self, rule: Rule, regret: bool = False) -> ExpectationFunction:
        """Return R(θ, `rule`), minus inf L(θ, ·) if `regret`.

        Where a curved target leaves `action_bounds`, the result is an upper bound on the regret.
        """
        if regret:
            return ExpectationFunction(self.likelihood, list(self.generate_regret_pieces(rule)))
        pieces = self.generate_pieces(self.pieces, self.combine_rules(rule), False)
        return ExpectationFunction(self.likelihood, list(pieces))

    def require_exact_regret(self, point: Point, path: str) -> None:
        """Require that the regret function is exact at `point`, and not only an upper bound.

        So a curved target must be within `action_bounds` as θ tends to `point` from inside a cell.
        """
        for piece, (sign, bound) in product(
            self.pieces, zip((1, -1), self.action_bounds[:2], strict=True)
        ):
            if (
                bound is not None
                and not piece.has_affine_levels
                and piece.cell.is_limit_point(point)
            ):
                slack = (piece.numerators[0] - piece.denominator * bound) * sign
                terms = restrict_to_segment(slack, point, piece.cell.interior_point).terms
                require(not terms or terms[min(terms)] > 0, path, "the target leaves the actions")

    def build_risk_difference(self, a: Rule, b: Rule) -> ExpectationFunction:
        """Return R(θ, `a`) − R(θ, `b`), on disjoint cells."""
        pieces = self.generate_pieces(self.pieces, self.combine_rules(a, b, omit_ties=True), True)
        return ExpectationFunction(self.likelihood, list(pieces))

    def evaluate_loss_piece(self, point: Point) -> tuple[list[Fraction], Fraction]:
        """Return the losses or the coordinates of the target at `point`, and the weight."""
        piece = next((piece for piece in self.pieces if piece.cell.contains(point)), None)
        if piece is None:
            raise CertificateError("a point is not in the parameter space")
        return piece.evaluate(point, "a point")

    def compute_losses(self, point: Point, actions: Sequence[int]) -> list[Fraction]:
        """Return the loss at `point` of each of `actions`, which are indices."""
        values, weight = self.evaluate_loss_piece(point)
        if not self.loss:
            return [values[action] for action in actions]
        losses = []
        for estimate in map(self.estimates.__getitem__, actions):
            charge_fractions(4, [weight, *values, *estimate])
            errors = convert_to_row(
                [a - g for a, g in zip(estimate, values, strict=True)], "a loss"
            )
            numerators, denominator = self.loss.evaluate_errors(*errors)
            losses.append(weight * reduce_ratio((sum(numerators), denominator)))
        return losses

    def compute_min_loss(self, point: Point) -> Fraction:
        """Return inf L(`point`, ·)."""
        if self.action_labels:
            return min(self.compute_losses(point, range(len(self.action_labels))))
        best_estimate = map(self.action_bounds.clip_action, self.evaluate_loss_piece(point)[0])
        return self.compute_losses(point, [self.add_estimate(tuple(best_estimate))[0]])[0]

    def compute_risk(self, point: Point, rule: Rule) -> Fraction:
        """Return R(`point`, `rule`). The loss must have no pole there."""
        entries = self.combine_rules(rule)
        losses = self.compute_losses(point, list(entries.masses))
        row = entries.compute_mean(dict(zip(entries.masses, losses, strict=True)))
        probabilities = self.likelihood.evaluate(point)
        bits = measure_bits(row.numerators), probabilities.denominator.bit_length()
        charge_work(self.outcome_count, *bits)
        total = sum(map(mul, row.numerators, probabilities.numerators))
        return reduce_ratio((total, row.denominator * probabilities.denominator))

    def solve_bayes(self, points: Sequence[Point], prior: Row) -> tuple[list[BayesActions], Sum]:
        """Return the Bayes actions by outcome, and the infimum of the Bayes risk over all rules.

        `prior` has a probability for each of `points`, at which the loss must have no pole. At an
        open end of `action_bounds`, the optimal action may be an endpoint that no rule can take.
        """
        model, mask = self.model.restrict_to_points(points), [True] * len(points)
        if self.action_labels:
            actions = range(len(self.action_labels))
            losses = [list(map(write_fraction, self.compute_losses(p, actions))) for p in points]
            table = TableProblem(model, self.action_labels, losses, "problem.loss")
            sets, risk = table.solve_bayes(prior, mask)
            return [BayesActions([action_set]) for action_set in sets], risk
        assert self.loss
        targets, weights = zip(*map(self.evaluate_loss_piece, points), strict=True)
        weight_row, risk, columns = convert_to_row(weights, "a weight"), [], []
        for column in zip(*targets, strict=True):
            finite = EstimationProblem(
                model, self.loss, convert_to_row(column, "a target"), weight_row
            )
            sets, coordinate_risk = finite.solve_bayes(prior, mask)
            if self.action_bounds[:2] != (None, None):  # Each posterior risk is convex.
                sets = intervals = list(map(self.clip_interval, sets))
                best_actions = (s.endpoints[0] if s.endpoints else (0, 1) for s in intervals)
                rule = [Mixture([action], POINT_MASS) for action in best_actions]
                coordinate_risk = compute_weighted_sum(prior, finite.compute_risks(rule))
            columns.append(sets)
            risk += coordinate_risk
        return list(map(BayesActions, zip(*columns, strict=True))), risk

    def clip_interval(self, interval: ActionIndices | ActionInterval) -> ActionInterval:
        assert isinstance(interval, ActionInterval)
        if interval.endpoints is None:
            return interval
        endpoints = [self.action_bounds.clip_action(reduce_ratio(x)) for x in interval.endpoints]
        (low, high), denominator = convert_to_row(endpoints, "an action")
        return ActionInterval(((low, denominator), (high, denominator)))

    def is_bayes_action(self, optimal_actions: BayesActions, action: Ratio) -> bool:
        if self.action_labels:
            return optimal_actions.sets[0].contains_action(action)
        pairs = zip(optimal_actions.sets, self.estimates[action[0]], strict=True)
        return all(interval.contains_action(x.as_integer_ratio()) for interval, x in pairs)
