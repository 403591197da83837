"""The exact signs of the reduced costs at a vertex."""

from fractions import Fraction
from functools import cached_property

import numpy as np

from finitedecision.arithmetic.scalars import compute_signs, divide_integers
from finitedecision.arithmetic.scaling import scale_rows_to_unit
from finitedecision.arithmetic.types import IndexArray, ObjectArray
from finitedecision.optimize.linear_systems import (
    bound_dot_product_error,
    multiply_by_vector,
    zero_cancelled_sums,
)
from finitedecision.optimize.vertex import Duals, Vertex, filter_signs


class ReducedCosts:
    """The reduced costs at an exact vertex, with a floating-point filter for their signs.

    At an infeasible vertex they belong to phase 1, which minimises the sum of the violations.
    """

    def __init__(self, vertex: Vertex) -> None:
        program = vertex.program
        self._vertex, self.is_feasible = vertex, not vertex.violations.any()
        self._costs, self._cost_denominator = program.integer_costs
        if not self.is_feasible:
            self._costs = np.zeros(program.variable_count, dtype=object)
            self._costs[vertex.variables] = vertex.violations.tolist()
        duals, factor = vertex.estimate_duals(self._costs) or self._duals
        rows, cost_weight = duals.nonzero()[0], factor * self._cost_denominator * self.is_feasible
        row = np.array([[*duals[rows] * program.augmented.denominators[rows], cost_weight]], object)
        weights = np.zeros(program.row_count + 1)
        weights[np.append(rows, -1)] = scale_rows_to_unit(row)[0][0]
        self.estimates, scales = program.compute_prices(weights[:-1], weights[-1])
        if not self.is_feasible:  # The estimates omit the phase 1 costs of these variables.
            scales[vertex.variables[vertex.violations != 0]] = np.nan
        program.subtract_key_prices(vertex.keys, self.estimates, scales)
        errors = scales * bound_dot_product_error(program.row_count) + program.underflow_error
        self.signs = filter_signs(self.estimates, errors)
        self.signs[vertex.is_basic] = 0
        self._is_uncertain = (self.signs == 0) & ~vertex.is_basic & program.is_unfixed

    @cached_property
    def _duals(self) -> Duals:
        return self._vertex.compute_duals(self._costs)

    def compute_duals(self) -> ObjectArray:
        """Return the dual value of each row, as a `Fraction`."""
        numerators, factor = self._duals
        duals, rows = np.full(len(numerators), Fraction(0)), numerators.nonzero()
        numerators = numerators[rows] * self._vertex.program.augmented.denominators[rows]
        duals[rows] = divide_integers(numerators, factor * self._cost_denominator)
        return duals

    def resolve_signs(self) -> None:
        """Compute in integers the signs that the floating-point filter left uncertain."""
        if not len(variables := np.flatnonzero(self._is_uncertain)):
            return
        vertex, program, (duals, factor) = self._vertex, self._vertex.program, self._duals
        columns, rows = variables[variables < program.column_count], duals.nonzero()[0]
        keys = vertex.keys[program.group_ids[columns[columns < program.grouped_count]]]
        costs, edges = self._costs[variables], vertex.take_edges(rows, columns).T
        costs[: len(keys)] -= self._costs[keys]
        costs *= factor
        scales = abs(costs) if vertex.is_multiprecision else None
        slack_rows = variables[len(columns) :] - program.column_count
        costs[len(columns) :] += duals[slack_rows]
        # A column that ties with its key often equals it on the support of the duals.
        indices = np.flatnonzero(edges.any(axis=1))
        costs[indices] += multiply_by_vector(edges[indices], duals[rows])
        if scales is not None:
            scales[indices] += multiply_by_vector(abs(edges[indices]), abs(duals[rows]))
            costs = zero_cancelled_sums(costs, scales)
        self.signs[variables] = compute_signs(costs, 0)
        self._is_uncertain[:] = False
        # The float estimates of these variables are rounding noise, which misleads pricing.
        costs[len(columns) :] *= program.augmented.denominators[slack_rows]
        self.estimates[variables] = scale_rows_to_unit(costs[None])[0][0]

    def find_improving_variables(self) -> IndexArray:
        """Return the variables whose reduced costs are known to have the improving sign."""
        program = self._vertex.program
        is_improving = np.where(program.is_nonnegative, self.signs < 0, self.signs != 0)
        return np.flatnonzero(is_improving & program.is_unfixed)
