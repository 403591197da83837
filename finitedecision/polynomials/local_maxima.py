"""Float candidates for the maxima of an `ExpectationFunction`, without proof."""

import math
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import FloatArray, IndexArray
from finitedecision.polynomials.ascent import choose_grid_shape, polish_maxima, scan_grid
from finitedecision.polynomials.bernstein import contract_rows
from finitedecision.polynomials.charts import compute_charts
from finitedecision.polynomials.expectations import ExpectationFunction
from finitedecision.polynomials.multivariate import evaluate_monomials

_MAX_PEAKS = 64  # For each chart.
_MERGE_DISTANCE = 1e-6  # Relative to the width of the parameter space.
_POLE_DISTANCE = 1e-6  # A pole takes the value at this distance, in the unit box.
_BATCH_ENTRIES = 4_000_000
_LOWEST_VALUE = -1e150  # In place of NaN and −∞.


class LocalMaxima(NamedTuple):
    """Local maxima of the pieces on the closures of their cells, in decreasing order of value."""

    points: FloatArray
    piece_indices: IndexArray
    values: FloatArray


class _FloatFunction:
    """All pieces of a function as padded float arrays, with a region for each of their charts."""

    def __init__(self, function: ExpectationFunction) -> None:
        self.likelihood, pieces = function.likelihood, function.pieces
        dimension = self.likelihood.dimension
        charts = [(i, chart) for i, p in enumerate(pieces) for chart in compute_charts(p.cell)]
        self.piece_indices = np.array([index for index, _ in charts])
        # sides[region, axis, 0 or 1] is the affine form of the lower bound or of the width.
        self.sides = np.array([chart.float_sides for _, chart in charts])
        term_count = max(1, *(len(piece.terms) for piece in pieces))
        self.values = np.zeros((self.likelihood.outcome_count, len(pieces), term_count))
        entries, columns = [], {(0,) * dimension: 0}
        for i, piece in enumerate(pieces):
            for j, term in enumerate(piece.terms):
                self.values[:, i, j] = term.values
            for j, p in enumerate([piece.denominator, *(term.coefficient for term in piece.terms)]):
                entries += [((i, j, columns.setdefault(e, len(columns))), c) for e, c in p.terms()]
        self.exponents = np.array(list(columns), dtype=int)
        # coefficients[piece, 0] is the denominator, and the other rows belong to the terms.
        self.coefficients = np.zeros((len(pieces), term_count + 1, len(columns)))
        for index, coefficient in entries:
            self.coefficients[index] = float(coefficient)

    def map_points(self, unit_points: FloatArray, regions: IndexArray) -> FloatArray:
        """Return the image of each of `unit_points` under the chart of its region."""
        points = np.ones((len(unit_points), unit_points.shape[1] + 1))
        for axis, column in enumerate(unit_points.T):
            lows, widths = np.einsum("ijk,ik->ji", self.sides[regions, axis], points)
            points[:, axis + 1] = lows + widths * column
        return points[:, 1:]

    def invert_charts(self, points: FloatArray, regions: IndexArray) -> FloatArray:
        """Return a point of the unit box whose image is near each of `points`."""
        padded_points = np.column_stack([np.ones(len(points)), points])
        lows, widths = np.einsum("iajk,ik->jia", self.sides[regions], padded_points)
        offsets: FloatArray = points - lows
        unit_points: FloatArray = np.zeros(points.shape)
        np.divide(offsets, widths, out=unit_points, where=widths > 0)
        return unit_points.clip(0, 1)

    def _evaluate_batch(self, unit_points: FloatArray, regions: IndexArray) -> FloatArray:
        points, pieces = self.map_points(unit_points, regions), self.piece_indices[regions]
        monomials = evaluate_monomials(self.exponents, points)
        factors = np.einsum("ijk,ik->ij", self.coefficients[pieces], monomials)
        pairs = self.likelihood.generate_factor_axes()
        rows = [factor.evaluate_floats(points[:, axes]) for factor, axes in pairs]
        first, last = pieces.min(), pieces.max()
        sums = contract_rows(rows, self.values[:, first : last + 1])
        means = sums.reshape(len(points), last + 1 - first, -1)[
            np.arange(len(points)), pieces - first
        ]
        values: FloatArray = np.einsum("ij,ij->i", factors[:, 1:], means) / factors[:, 0]
        return values

    def evaluate(self, unit_points: FloatArray, regions: IndexArray) -> FloatArray:
        """Return the value of the piece of each of `regions` at each of `unit_points`."""
        size = _BATCH_ENTRIES // max(self.values.size // self.likelihood.shape[0], 4000) + 1
        batches = (slice(start, start + size) for start in range(0, len(regions), size))
        with np.errstate(all="ignore"):
            values = np.hstack([self._evaluate_batch(unit_points[b], regions[b]) for b in batches])
            if (is_pole := ~np.isfinite(values)).any():
                nearby_points = unit_points[is_pole].clip(_POLE_DISTANCE, 1 - _POLE_DISTANCE)
                values[is_pole] = self._evaluate_batch(nearby_points, regions[is_pole])
                values[~np.isfinite(values)] = _LOWEST_VALUE
        return values

    def choose_grid_shape(self) -> tuple[int, ...]:
        """Return a grid that resolves the function on each chart."""
        degrees = self.exponents.max(axis=0)
        for factor, axes in self.likelihood.generate_factor_axes():
            degrees[axes] += factor.degrees
        if self.sides[:, :, :, 1:].any():
            degrees = np.cumsum(degrees[::-1])[::-1]
        has_width = self.sides[:, :, 1].any(axis=(0, 2))
        is_binomial_interval = self.likelihood.is_binomial and len(degrees) == 1
        width = self.sides[:, 0, 1, 0].max() if is_binomial_interval else 1
        return choose_grid_shape((degrees * has_width).tolist(), width)


def find_local_maxima(
    function: ExpectationFunction,
    starts: tuple[FloatArray, IndexArray] | None = None,
    *,
    floor: float = -math.inf,
    tolerance: float = 0,
) -> LocalMaxima:
    """Search each piece of `function`, whose terms may have float values, for local maxima.

    `starts` has further initial points for the ascent, and the index of the piece of each.
    Maxima far below `floor` are inaccurate, and values may be too low by about `tolerance`.
    """
    floats = _FloatFunction(function)
    shape = floats.choose_grid_shape()
    points, regions = scan_grid(floats.evaluate, len(floats.sides), shape, _MAX_PEAKS)
    if starts is not None:
        rows, start_regions = np.nonzero(np.asarray(starts[1])[:, None] == floats.piece_indices)
        points = np.vstack([points, floats.invert_charts(starts[0][rows], start_regions)])
        regions = np.concatenate([regions, start_regions])
    points, values = polish_maxima(
        floats.evaluate, points, regions, 0.5 / max(shape), floor, tolerance
    )
    order = np.argsort(-values, kind="stable")
    points, pieces = floats.map_points(points, regions)[order], floats.piece_indices[regions[order]]
    tolerances = _MERGE_DISTANCE * np.abs(floats.sides[:, :, 1]).max(axis=(0, 2))
    is_distinct = np.ones(len(points), dtype=bool)
    for piece in np.flatnonzero(np.bincount(pieces) > 1):
        rows = np.flatnonzero(pieces == piece)
        distances: FloatArray = abs(points[rows, None] - points[rows])
        is_distinct[rows] = (distances <= tolerances).all(axis=2).argmax(axis=1) == range(len(rows))
    return LocalMaxima(points[is_distinct], pieces[is_distinct], values[order][is_distinct])
