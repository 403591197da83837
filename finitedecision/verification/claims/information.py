"""Claims "information" and "bayes_path": minimum Bayes risks, as the data or the prior vary."""

from fractions import Fraction
from itertools import pairwise
from operator import mul, or_

from finitedecision.verification.arithmetic import (
    Row,
    compare_sums,
    compute_weighted_sum,
    is_infinite,
    reduce_ratio,
)
from finitedecision.verification.budget import (
    charge_memory,
    charge_steps,
    charge_work,
    measure_bits,
)
from finitedecision.verification.dispatch import register_claim
from finitedecision.verification.errors import require
from finitedecision.verification.finite import FiniteProblem, parse_finite_problem
from finitedecision.verification.formatting import format_items, format_ratio, format_row
from finitedecision.verification.linear_algebra import multiply_vectors
from finitedecision.verification.models import FiniteModel
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_distribution,
    parse_fields,
    parse_list,
    parse_ratio,
)


@register_claim("information")
def check_information(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    keys = "prior_risk", "bayes_risk", "perfect_risk"
    parse_fields(claim, "claim", "kind", "prior", *keys, "sample", "perfect")
    parse_fields(witness, "witness")
    risks = [parse_ratio(claim[key], f"claim.{key}", allow_infinity=True) for key in keys]
    problem = parse_finite_problem(data)
    prior = parse_distribution(claim["prior"], "claim.prior", problem.parameter_count)
    no_data = FiniteModel(problem.model.parameters, [""], [Row([1], 1)] * problem.parameter_count)
    actual_risks = (
        problem.replace_model(no_data).solve_bayes(prior, prior.numerators).risk,
        problem.solve_bayes(prior, prior.numerators).risk,
        compute_weighted_sum(prior, problem.min_losses),
    )
    for key, risk, actual in zip(keys, risks, actual_risks, strict=True):
        message = f"the minimum Bayes risk is not {format_ratio(risk)}"
        require(compare_sums(actual, [risk]) == 0, f"claim.{key}", message)
    gain_texts = []
    for key, risk in ("sample", risks[1]), ("perfect", risks[2]):
        if is_infinite([risk]):
            parse_choice(claim[key], f"claim.{key}", None)
            gain_texts.append("undefined")
        else:
            gain = parse_ratio(claim[key], f"claim.{key}", allow_infinity=True)
            is_equal = compare_sums([risks[0]], [risk, gain]) == 0
            require(is_equal, f"claim.{key}", "expected the difference of the Bayes risks")
            gain_texts.append(format_ratio(gain))
    prior_risk, bayes_risk, perfect_risk = map(format_ratio, risks)
    return (
        f"{problem.description}, the prior {format_row(prior)} has minimum Bayes risk {prior_risk} "
        f"without data, {bayes_risk} with the data, and {perfect_risk} knowing θ. The value of the "
        f"sample is {gain_texts[0]}, and that of perfect information is {gain_texts[1]}."
    )


@register_claim("bayes_path")
def check_bayes_path(data: JsonObject, claim: JsonObject, witness: JsonObject) -> str:
    parse_fields(claim, "claim", "kind", "start", "end", "breakpoints")
    parse_fields(witness, "witness")
    path = "claim.breakpoints"
    points = [
        parse_ratio(t, f"{path}[{i}]") for i, t in enumerate(parse_list(claim["breakpoints"], path))
    ]
    problem = parse_finite_problem(data)
    require(
        not problem.is_squared_error, "problem.loss", "expected a table or a piecewise linear loss"
    )
    start = parse_distribution(claim["start"], "claim.start", problem.parameter_count)
    end = parse_distribution(claim["end"], "claim.end", problem.parameter_count)
    for (p, q), (r, s) in pairwise(points):
        charge_work(2, measure_bits((p, q)), measure_bits((r, s)))
        require(p * s < r * q, path, "expected increasing numbers")
    expected = set(map(format_fraction_key, find_breakpoints(problem, start, end)))
    actual = {format_fraction_key(reduce_ratio(t)) for t in points}
    require(actual == expected, path, f"expected {len(expected):,} other breakpoints")
    changes = (
        f"changes exactly at t = {format_items(points, format_ratio)}" if points else "is constant"
    )
    return (
        f"{problem.description}, for 0 < t < 1 the set of Bayes rules of the prior "
        f"(1 − t)·{format_row(start)} + t·{format_row(end)} {changes}."
    )


def format_fraction_key(value: Fraction) -> str:
    """Return a key whose hash, unlike that of a number, cannot be predicted."""
    return f"{value.numerator:x}/{value.denominator:x}"


def find_breakpoints(problem: FiniteProblem, start: Row, end: Row) -> list[Fraction]:
    """At each outcome, an action's term of the Bayes risk is linear in t: find the envelopes."""
    model, (actions, action_denominator) = problem.model, problem.list_candidate_actions()
    loss_bits = problem.bound_loss_bits(measure_bits((*actions, action_denominator)))
    charge_memory(len(actions) * len(model.rows), loss_bits)
    losses = [
        problem.compute_losses(t, actions, action_denominator) for t in range(len(model.rows))
    ]
    loss_columns = list(zip(*(row.numerators for row in losses), strict=True))
    divisors = [row.denominator for row in losses]
    factor_rows = [
        problem.compute_column_factors(prior.numerators, divisors) for prior in (start, end)
    ]
    factor_bits = max(measure_bits([*row.numerators, row.denominator]) for row in factor_rows)
    scale_bits = factor_bits + measure_bits((start.denominator, end.denominator))
    charge_work(2 * len(model.rows) * (len(model.outcomes) + 1), scale_bits, model.bits)
    charge_work(2, scale_bits, scale_bits)
    start_scale = start.denominator * factor_rows[0].denominator
    end_scale = end.denominator * factor_rows[1].denominator
    bits, breakpoints = factor_bits + model.bits + loss_bits, []
    excluded_sets = problem.generate_excluded_actions(
        list(map(or_, start.numerators, end.numerators))
    )
    for column, excluded_set in zip(model.columns, excluded_sets, strict=True):
        charge_steps(5 + len(actions))
        starts, ends = (
            multiply_vectors(loss_columns, list(map(mul, factors, column)), loss_bits)
            for factors, _ in factor_rows
        )
        lines = sorted((starts[a], ends[a]) for a in range(len(actions)) if a not in excluded_set)
        if not lines:  # Every rule has infinite Bayes risk, so all rules tie.
            return []
        for (s, e), (next_s, next_e) in pairwise(find_lower_envelope(lines, bits)):
            charge_work(2, bits, scale_bits)
            charge_memory(8, bits + scale_bits)
            rise, fall = (next_s - s) * end_scale, (e - next_e) * start_scale
            breakpoints.append(reduce_ratio((rise, rise + fall)))
    return breakpoints


def find_lower_envelope(lines: list[tuple[int, int]], bits: int) -> list[tuple[int, int]]:
    """Of sorted `lines`, given by their values at 0 and 1, keep those least on a subinterval."""
    envelope = lines[:1]
    for s, e in lines:
        if e < envelope[-1][1]:
            charge_work(4, bits, bits)
            while len(envelope) > 1:
                (s0, e0), (s1, e1) = envelope[-2:]
                if (s1 - s0) * (e - e0) > (e1 - e0) * (s - s0):
                    break
                envelope.pop()
            envelope.append((s, e))
    return envelope
