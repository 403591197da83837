"""Float samples of functions of a continuous θ, with their jumps."""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import FloatArray
from finitedecision.containers.piecewise import PiecewisePolynomial
from finitedecision.display.plots.canvas import convert_to_coordinates
from finitedecision.polynomials.expectations import ExpectationFunction
from finitedecision.polynomials.multivariate import evaluate_floats
from finitedecision.problem.spaces import PolytopeSpace
from finitedecision.solvers.risk.polynomial import evaluate_limit

GRID_SIZE = 257
INSET = 1e-10
"""The relative distance from the boundary of a cell at which its limit is sampled."""
_MIN_VISIBLE_JUMP = 1e-6
_MAX_CHUNK_ENTRIES = 2_000_000


class Curve(NamedTuple):
    """The points of a polyline, in which NaN marks a jump, and the ends at its jumps."""

    xs: FloatArray
    ys: FloatArray
    closed_ends: Sequence[tuple[float, float]] = ()
    open_ends: Sequence[tuple[float, float]] = ()


class _Span(NamedTuple):
    """Samples on an interval of continuity. The first and the last may be only limits."""

    xs: FloatArray
    ys: FloatArray
    includes_low: bool
    includes_high: bool


def _make_span_grid(grid: FloatArray, low: float, high: float) -> FloatArray:
    return np.concatenate([[low], grid[(grid > low) & (grid < high)], [high]])


def _join_spans(spans: list[_Span]) -> Curve:
    values = np.concatenate([span.ys for span in spans])
    is_finite = np.isfinite(values)
    magnitudes = abs(values[is_finite])
    tolerance = _MIN_VISIBLE_JUMP * float(np.quantile(magnitudes, 0.9)) if len(magnitudes) else 0
    ends = defaultdict[float, list[tuple[float, bool]]](list)
    xs, ys = [np.zeros(0)], [np.zeros(0)]
    for span in spans:
        if len(previous := ys[-1]) and not math.isclose(
            previous[-1], span.ys[0], abs_tol=tolerance
        ):
            xs.append(span.xs[:1])
            ys.append(np.array([math.nan]))
        xs.append(span.xs)
        ys.append(span.ys)
        ends[span.xs[0]].append((span.ys[0], span.includes_low))
        ends[span.xs[-1]].append((span.ys[-1], span.includes_high))
    closed_ends, open_ends = [], []
    for x, pairs in ends.items():
        value = next((y for y, is_included in pairs if is_included), math.nan)
        limits = {y for y, _ in pairs if not math.isclose(y, value, abs_tol=tolerance)}
        open_ends += [(x, y) for y in limits if math.isfinite(y)]
        if limits and math.isfinite(value):
            closed_ends.append((x, value))
    return Curve(np.concatenate(xs), np.concatenate(ys), closed_ends, open_ends)


def sample_piecewise(function: PiecewisePolynomial, grid: FloatArray) -> Curve:
    """Sample `function` at `grid` and at both sides of its breakpoints."""
    spans = []
    for piece in function.pieces:
        low, high = max(float(piece.low), grid[0]), min(float(piece.high), grid[-1])
        xs = _make_span_grid(grid, low, high)
        points = list(map(Fraction, xs.tolist()))
        for index, end in ((0, piece.low), (-1, piece.high)):
            if isinstance(end, Fraction) and float(end) == xs[index]:
                points[index] = end  # A pole is at the exact endpoint.
        ys = convert_to_coordinates([piece.evaluate_limit(point) for point in points])
        spans.append(_Span(xs, ys, piece.includes_low, piece.includes_high))
    return _join_spans(spans)


def evaluate_function(function: ExpectationFunction, points: FloatArray) -> FloatArray:
    """Evaluate `function` at each row of `points`. It is NaN outside the cells."""
    terms = [term for piece in function.pieces for term in piece.terms]
    columns = np.array([term.values for term in terms], dtype=float).T
    chunk_count = len(points) * len(columns) // _MAX_CHUNK_ENTRIES + 1
    chunks = np.array_split(points, min(chunk_count, len(points)))
    means = iter(np.vstack([function.likelihood.evaluate_floats(c) @ columns for c in chunks]).T)
    values = np.full(len(points), math.nan)
    for cell, piece_terms, denominator in function.pieces:
        total = np.zeros(len(points))
        for term in piece_terms:
            total += evaluate_floats(term.coefficient, points) * next(means)
        for coefficients, constant, is_strict in cell.half_spaces:
            slack = points @ np.array(coefficients, dtype=float) + float(constant)
            total[slack <= 0 if is_strict else slack < 0] = math.nan
        with np.errstate(divide="ignore", invalid="ignore"):
            total /= evaluate_floats(denominator, points)
        values = np.fmax(values, total)
    return values


def sample_expectation(function: ExpectationFunction, space: PolytopeSpace, sign: int = 1) -> Curve:
    """Sample `sign` times `function` on the one-dimensional `space`."""
    knots = sorted({end for piece in function.pieces for end in piece.cell.bounding_box[0]})
    grid, spans = np.linspace(float(knots[0]), float(knots[-1]), GRID_SIZE), []
    for low, high in pairwise([*knots, knots[-1]]):
        if space.cell.contains((low,)):
            ys = convert_to_coordinates([evaluate_limit(function, (low,), sign)] * 2)
            spans.append(_Span(np.full(2, float(low)), ys, True, True))
        if low < high:
            xs, inset = _make_span_grid(grid, float(low), float(high)), INSET * float(high - low)
            points = np.clip(xs, xs[0] + inset, xs[-1] - inset)[:, None]
            spans.append(_Span(xs, sign * evaluate_function(function, points), False, False))
    return _join_spans(spans)
