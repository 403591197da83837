"""Risks and Bayes actions for finitely many parameters."""

import copy
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, compress, groupby
from operator import itemgetter, lshift, mul
from typing import NamedTuple, Self

from finitedecision.verification.arithmetic import (
    INFINITY,
    Ratio,
    Row,
    Sum,
    compare_sums,
    compute_common_denominator,
    compute_weighted_sum,
)
from finitedecision.verification.budget import (
    charge_cost,
    charge_divisions,
    charge_memory,
    charge_steps,
    charge_work,
    check_memory,
    measure_bits,
)
from finitedecision.verification.errors import CertificateError, require
from finitedecision.verification.formatting import (
    format_count,
    format_items,
    format_ratio,
    format_row,
    quote_labels,
)
from finitedecision.verification.models import FiniteModel, parse_model
from finitedecision.verification.parsing import (
    JsonObject,
    check_indices,
    parse_fields,
    parse_index,
    parse_kind,
    parse_list,
    parse_ratio,
    parse_row,
    parse_strings,
    parse_table,
)
from finitedecision.verification.problems import (
    DecisionProblem,
    EstimationLoss,
    Rule,
    parse_estimation_loss,
)


class ActionIndices(NamedTuple):
    """A set of actions of a loss table, in increasing order."""

    indices: list[int]

    def contains_action(self, action: Ratio) -> bool:
        return bisect_left(self.indices, action[0]) < bisect_right(self.indices, action[0])

    def count_actions(self) -> int:
        return len(self.indices)

    def check_equal(self, data: object, path: str) -> None:
        check_indices(data, path, self.indices)


class ActionInterval(NamedTuple):
    """A closed interval of real actions, or the real line if `endpoints` is None."""

    endpoints: tuple[Ratio, Ratio] | None  # with equal denominators

    def contains_action(self, action: Ratio) -> bool:
        if self.endpoints is None:
            return True
        (low, denominator), (high, _) = self.endpoints
        charge_work(3, measure_bits((low, high, denominator)), measure_bits(action))
        return low * action[1] <= action[0] * denominator <= high * action[1]

    def count_actions(self) -> int | None:
        """Return 1 for a single point, and None for infinitely many."""
        return 1 if self.endpoints and self.endpoints[0] == self.endpoints[1] else None

    def check_equal(self, data: object, path: str) -> None:
        if self.endpoints is None:
            require(data is None, path, "expected null, since every action is optimal")
            return
        for expected, actual in zip(self.endpoints, parse_list(data, path, 2), strict=True):
            if compare_sums([expected], [parse_ratio(actual, path)]):
                endpoints = format_items(self.endpoints, format_ratio)
                raise CertificateError(f"{path}: expected [{endpoints}]")


class BayesSolution(NamedTuple):
    optimal_actions: Sequence[ActionIndices | ActionInterval]  # by outcome
    risk: Sum


class FiniteProblem(DecisionProblem, ABC):
    """A likelihood table and a loss. Subclasses define the actions."""

    min_losses: list[Sum]  # by parameter

    def __init__(self, model: FiniteModel, loss_description: str, is_squared_error: bool) -> None:
        description = f"{model.description}, with {loss_description}"
        super().__init__(description, len(model.outcomes), is_squared_error)
        self.model, self.parameter_count = model, len(model.rows)

    @abstractmethod
    def bound_loss_bits(self, action_bits: int) -> int:
        """Bound the bit lengths that `compute_losses` returns for operands of `action_bits`."""

    @abstractmethod
    def list_candidate_actions(self) -> Row:
        """Return actions that include a Bayes action for every prior, except for squared error."""

    @abstractmethod
    def compute_losses(self, t: int, numerators: Sequence[int], denominator: int) -> Row:
        """Return L(t, a) for each a = numerator/`denominator`, with any number in place of ∞."""

    @abstractmethod
    def solve_bayes(self, prior: Row, finite_mask: Sequence[object]) -> BayesSolution:
        """Minimise the Bayes risk over the rules whose risk is finite where `finite_mask` is true.

        `finite_mask` covers the support of `prior`. A Bayes risk is a sum over outcomes of an
        average over the actions used there, so each outcome is minimised independently.
        """

    def has_finite_risk(self, t: int, rule: Rule) -> bool:
        return True

    def generate_excluded_actions(self, finite_mask: Sequence[object]) -> Iterator[set[int]]:
        """For each outcome, yield the actions that make a risk infinite within `finite_mask`."""
        return (set() for _ in range(self.outcome_count))

    def compute_column_factors(self, weights: Sequence[int], divisors: Sequence[int]) -> Row:
        """Return the factors that scale `columns[x][t]` to weights[t]·P_t(x)/divisors[t]."""
        charge_steps(5 + len(weights))
        charge_work(len(weights), self.model.bits, measure_bits(divisors))
        products = [row.denominator * q for row, q in zip(self.model.rows, divisors, strict=True)]
        lcm = compute_common_denominator(compress(products, weights), "problem", len(weights))
        quotient_bits = lcm.bit_length() - min(compress(products, weights), default=1).bit_length()
        charge_divisions(len(weights), quotient_bits, self.model.bits + measure_bits(divisors))
        charge_work(len(weights), quotient_bits, measure_bits(weights))
        check_memory(4 * len(weights), lcm.bit_length() + measure_bits(weights))
        return Row([w and w * (lcm // q) for w, q in zip(weights, products, strict=True)], lcm)

    def compute_risks(self, rule: Rule) -> list[Sum]:
        """Return R(t, `rule`) for each t. Entries with equal denominators form one term."""
        entries = [
            ((q, probabilities.denominator), (x, p, probability))
            for x, (actions, probabilities) in enumerate(rule)
            for (p, q), probability in zip(actions, probabilities.numerators, strict=True)
        ]
        charge_steps(2 * len(entries))
        entries.sort(key=itemgetter(0))
        groups = [
            (key, list(zip(*map(itemgetter(1), group), strict=True)))
            for key, group in groupby(entries, itemgetter(0))
        ]
        for (q, mixture_denominator), (_, actions, _) in groups:
            loss_bits = self.bound_loss_bits(measure_bits((q, *actions)))
            count, bits = self.parameter_count * (len(actions) + 1), self.model.bits
            charge_steps(2 * self.parameter_count)
            charge_work(count, bits, loss_bits)
            charge_work(count, bits + loss_bits, mixture_denominator.bit_length())
            bits += loss_bits + mixture_denominator.bit_length()
            charge_memory(2 * self.parameter_count, bits)

        def generate_terms(t: int, row: Row) -> Iterator[Ratio]:
            for (q, mixture_denominator), (outcomes, actions, probabilities) in groups:
                losses = self.compute_losses(t, actions, q)
                products = map(mul, map(row.numerators.__getitem__, outcomes), losses.numerators)
                denominator = row.denominator * losses.denominator * mixture_denominator
                yield sum(map(mul, products, probabilities)), denominator

        return [
            list(generate_terms(t, row)) if self.has_finite_risk(t, rule) else [INFINITY]
            for t, row in enumerate(self.model.rows)
        ]

    def replace_model(self, model: FiniteModel) -> Self:
        """Return the problem with this loss and another `model` of the same parameters."""
        problem = copy.copy(self)
        problem.model, problem.outcome_count = model, len(model.outcomes)
        return problem

    def compare_risks(self, a: Rule, b: Rule) -> list[int]:
        """Return the sign of R(t, `a`) − R(t, `b`) for each t."""
        return list(map(compare_sums, self.compute_risks(a), self.compute_risks(b)))


def parse_loss_row(entries: list[str], path: str, length: int, cell_count: int) -> Row:
    """Parse a row of losses, with 0 in place of "inf"."""
    finite_entries = ["0" if text == "inf" else text for text in entries]
    return parse_row(finite_entries, path, length, cell_count, allow_negative=True)


class TableProblem(FiniteProblem):
    """Finitely many actions, with a loss table that may contain +∞."""

    def __init__(self, model: FiniteModel, actions: list[str], table: object, path: str) -> None:
        super().__init__(
            model, f"the given losses of {format_count(len(actions), 'action')}", False
        )
        self.action_labels = quote_labels(actions)
        self.losses = parse_table(table, path, len(model.rows), len(actions), parse_loss_row)
        self.loss_bits = max(measure_bits([*numerators, q]) for numerators, q in self.losses)
        charge_work(6 * len(model.rows) * len(actions))
        self.infinite_actions = [
            {a for a, text in enumerate(parse_list(row, path)) if text == "inf"}
            for row in parse_list(table, path)
        ]
        self.min_losses = []
        for (numerators, q), infinite_set in zip(self.losses, self.infinite_actions, strict=True):
            finite_losses = [p for a, p in enumerate(numerators) if a not in infinite_set]
            self.min_losses.append([(min(finite_losses), q) if finite_losses else INFINITY])
            for a in infinite_set if finite_losses else ():
                numerators[a] = finite_losses[0]  # This placeholder preserves the row's minimum.

    def parse_action(self, data: object, path: str) -> Ratio:
        return parse_index(data, path, 0, len(self.action_labels) - 1), 1

    def format_action(self, action: Ratio) -> str:
        return self.action_labels[action[0]]

    def bound_loss_bits(self, action_bits: int) -> int:
        return self.loss_bits

    def list_candidate_actions(self) -> Row:
        return Row(list(range(len(self.action_labels))), 1)

    def compute_losses(self, t: int, numerators: Sequence[int], denominator: int) -> Row:
        row = self.losses[t]
        return Row(list(map(row.numerators.__getitem__, numerators)), row.denominator)

    def has_finite_risk(self, t: int, rule: Rule) -> bool:
        if not self.infinite_actions[t]:
            return True
        mixtures = compress(rule, self.model.rows[t].numerators)
        actions = [a for mixture in mixtures for a, _ in mixture.actions]
        charge_work(len(rule) + 3 * len(actions))
        return self.infinite_actions[t].isdisjoint(actions)

    def generate_excluded_actions(self, finite_mask: Sequence[object]) -> Iterator[set[int]]:
        sets = self.infinite_actions
        rows = [t for t in range(self.parameter_count) if finite_mask[t] and sets[t]]
        charge_work(self.outcome_count * sum(len(sets[t]) + 1 for t in rows))
        for column in self.model.columns:
            yield set[int]().union(*(sets[t] for t in rows if column[t]))

    @cached_property
    def regret_tables(self) -> tuple[list[tuple[int, ...]], list[int], list[int]]:
        """The numerators of L(t, a) − min L(t, ·) by action; rows' bit lengths; packed rows.

        Packed row t is scaled by 2^(48 − bit_lengths[t]), rounded down and stored in one integer
        at 13 bytes per action, so that a single multiplication scales the entire row.
        """
        rows, bit_lengths, packed_rows = [], [], []
        cell_count = self.parameter_count * len(self.action_labels)
        charge_work(4 * cell_count, self.loss_bits)
        charge_memory(cell_count, self.loss_bits + 200)
        for numerators, _ in self.losses:
            minimum = min(numerators)
            rows.append([p - minimum for p in numerators])
            bit_lengths.append(max(rows[-1]).bit_length())
            slots = [(p << 48 >> bit_lengths[-1]).to_bytes(13, "little") for p in rows[-1]]
            packed_rows.append(int.from_bytes(b"".join(slots), "little"))
        return list(zip(*rows, strict=True)), bit_lengths, packed_rows

    def minimize_regret(self, masses: list[int], excluded_set: set[int]) -> tuple[list[int], int]:
        """Return the minimisers a ∉ `excluded_set` of Σ masses[t]·regret(t, a), and the minimum."""
        columns, bit_lengths, packed_rows = self.regret_tables
        scaled_masses = list(map(lshift, masses, bit_lengths))
        shift = max(max(scaled_masses).bit_length() - 30, 0)
        # No slot overflows: 48 bits of loss, 30 of mass and 24 for at most MAX_CELLS terms.
        packed_sum = sum(map(mul, [mass >> shift for mass in scaled_masses], packed_rows))
        slots = packed_sum.to_bytes(13 * len(columns), "little")
        bounds = [int.from_bytes(slots[i : i + 13], "little") for i in range(0, len(slots), 13)]
        # These are lower bounds, so an action whose bound exceeds a known cost is not optimal.
        minimizers: list[int] = []
        min_cost = 0
        for a in sorted(range(len(columns)), key=bounds.__getitem__):
            if minimizers and bounds[a] << shift >> 48 > min_cost:
                break
            if a not in excluded_set:
                charge_work(len(masses) + 25, shift + 30, self.loss_bits)
                cost = sum(map(mul, masses, columns[a])) if packed_sum or any(masses) else 0
                if not minimizers or cost < min_cost:
                    minimizers, min_cost = [a], cost
                elif cost == min_cost:
                    minimizers.append(a)
        return sorted(minimizers), min_cost

    def solve_bayes(self, prior: Row, finite_mask: Sequence[object]) -> BayesSolution:
        divisors = [row.denominator for row in self.losses]
        factors, denominator = self.compute_column_factors(prior.numerators, divisors)
        cell_count, action_count = self.outcome_count * len(factors), len(self.action_labels)
        charge_cost(self.outcome_count * (8_000 + (300 + 5 * len(factors)) * action_count))
        charge_work(cell_count, measure_bits(factors), self.model.bits)
        charge_work(3 * cell_count, measure_bits(factors) + self.model.bits + self.loss_bits)
        optimal_actions, total = [], 0
        excluded_sets = self.generate_excluded_actions(finite_mask)
        for column, excluded_set in zip(self.model.columns, excluded_sets, strict=True):
            minimizers, cost = self.minimize_regret(list(map(mul, factors, column)), excluded_set)
            charge_memory(len(minimizers))
            if not minimizers:  # Every rule has infinite risk, so all rules tie.
                all_actions = ActionIndices(list(range(len(self.action_labels))))
                return BayesSolution([all_actions] * self.outcome_count, [INFINITY])
            optimal_actions.append(ActionIndices(minimizers))
            total += cost
        offset = compute_weighted_sum(prior, self.min_losses)
        return BayesSolution(optimal_actions, [(total, denominator * prior.denominator), *offset])


class EstimationProblem(FiniteProblem):
    """Real actions, under weighted squared error, absolute error or quantile loss."""

    def __init__(
        self, model: FiniteModel, loss: EstimationLoss, targets: Row, weights: Row
    ) -> None:
        super().__init__(model, loss.description, loss.is_squared)
        self.target_bits = measure_bits([*targets.numerators, targets.denominator])
        factors = [*weights.numerators, weights.denominator, loss.slopes.denominator]
        self.weight_bits = 2 * measure_bits(factors)
        self.loss, self.targets, self.weights = loss, targets, weights
        self.min_losses = [[] for _ in model.rows]

    def bound_loss_bits(self, action_bits: int) -> int:
        return (action_bits + self.target_bits) * (1 + self.is_squared_error) + self.weight_bits

    def list_candidate_actions(self) -> Row:
        distinct_targets = [p for p, _ in groupby(sorted(self.targets.numerators))]
        return Row(distinct_targets, self.targets.denominator)

    def compute_losses(self, t: int, numerators: Sequence[int], denominator: int) -> Row:
        bits = measure_bits((*numerators, denominator)) + self.target_bits
        charge_work(3 * len(numerators) + 3, bits + self.weight_bits, bits // 2)
        check_memory(3 * len(numerators), 2 * bits + self.weight_bits)
        target, scale = self.targets.numerators[t] * denominator, self.targets.denominator
        errors = [p * scale - target for p in numerators]
        losses, q = self.loss.evaluate_errors(errors, denominator * scale)
        return Row([self.weights.numerators[t] * p for p in losses], q * self.weights.denominator)

    def compute_posterior_factors(self, prior: Row) -> Row:
        """Return the factors that scale `columns[x][t]` to π(t)·w(t)·P_t(x)."""
        charge_work(self.parameter_count, prior.denominator.bit_length(), self.weight_bits)
        weights = list(map(mul, prior.numerators, self.weights.numerators))
        factors, denominator = self.compute_column_factors(weights, [1] * self.parameter_count)
        return Row(factors, denominator * prior.denominator * self.weights.denominator)

    def solve_bayes(self, prior: Row, finite_mask: Sequence[object]) -> BayesSolution:
        factors, denominator = self.compute_posterior_factors(prior)
        (targets, scale), (under_slope, over_slope) = self.targets, self.loss.slopes.numerators
        order = sorted(range(self.parameter_count), key=targets.__getitem__)
        intervals, total, mean_terms = [], 0, []
        factor_bits, cell_count = measure_bits(factors), self.outcome_count * len(factors)
        bits = factor_bits + self.model.bits + self.target_bits + self.weight_bits
        charge_steps(3 * self.outcome_count)
        charge_work(cell_count, factor_bits, self.model.bits)
        charge_work(4 * cell_count, bits, self.target_bits + self.weight_bits)
        if self.is_squared_error:
            charge_work(2 * self.outcome_count, bits, bits)
        check_memory(6 * self.outcome_count, bits)
        for column in self.model.columns:
            masses = list(map(mul, factors, column))
            if not (mass := sum(masses)):
                intervals.append(ActionInterval(None))
            elif self.is_squared_error:  # The unique minimiser is the mean: Σ m·g² − (Σ m·g)²/Σ m.
                moments = list(map(mul, masses, targets))
                mean = sum(moments), mass * scale
                intervals.append(ActionInterval((mean, mean)))
                total += sum(map(mul, moments, targets))
                mean_terms.append((-(mean[0] ** 2), mass * denominator * scale * scale))
            else:  # The cost is convex in a, with slope (under + over)·m(g ≤ a) − under·Σ m.
                partial_sums = list(
                    accumulate((under_slope + over_slope) * masses[t] for t in order)
                )
                low = targets[order[bisect_left(partial_sums, under_slope * mass)]]
                high = targets[order[bisect_right(partial_sums, under_slope * mass)]]
                intervals.append(ActionInterval(((low, scale), (high, scale))))
                losses = self.loss.evaluate_errors([low - g for g in targets], 1)
                total += sum(map(mul, masses, losses.numerators))
        denominator *= self.loss.evaluate_errors([], scale).denominator
        return BayesSolution(intervals, [(total, denominator), *mean_terms])


def parse_finite_problem(data: JsonObject) -> FiniteProblem:
    kinds = "table", "squared", "absolute", "quantile"
    kind = parse_kind(data.get("loss"), "problem.loss", *kinds)
    if kind == "table":
        _, table = parse_fields(data["loss"], "problem.loss", "kind", "table")
        model = parse_model(data, "problem", "loss", "actions")
        actions = parse_strings(data["actions"], "problem.actions")
        return TableProblem(model, actions, table, "problem.loss.table")
    loss, raw_targets, raw_weights = parse_estimation_loss(data["loss"], "targets", "weights", kind)
    model = parse_model(data, "problem", "loss")
    targets = parse_row(raw_targets, "problem.loss.targets", len(model.rows), allow_negative=True)
    weights = parse_row(raw_weights, "problem.loss.weights", len(model.rows))
    problem = EstimationProblem(model, loss, targets, weights)
    if raw_targets != model.parameters:
        problem.description += f", the targets {format_row(targets)}"
    if raw_weights != ["1"] * len(model.rows):
        problem.description += f", the weights {format_row(weights)}"
    return problem
