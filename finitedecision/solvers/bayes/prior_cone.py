"""The cone of prior weights under which no perturbation of a rule lowers its Bayes risk."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from operator import mul, sub

import numpy as np

from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_array, make_constant_array
from finitedecision.arithmetic.tolerances import LOG_SPACE_THRESHOLD
from finitedecision.arithmetic.types import BoolArray, FloatArray, IndexArray, ObjectArray
from finitedecision.errors import LimitError
from finitedecision.optimize.double_description import get_filter_margin, multiply_rows
from finitedecision.optimize.engine import Solution, build_game_program, solve_program
from finitedecision.optimize.orthant_cone import MAX_CHUNK_PAIRS, OrthantCone
from finitedecision.optimize.program import NO_INDICES, ColumnSubset
from finitedecision.optimize.stiemke import solve_alternative
from finitedecision.problem.losses.estimation import RealActionLoss
from finitedecision.problem.losses.piecewise_linear import PiecewiseLinearLoss
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.problem import FiniteProblem
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.perturbations import Perturbations

_PRODUCT_UNDERFLOW_ERROR = 1e-280
"""A bound on the underflow in the product of a unit ray and a constraint, per unit of its size."""

_SAMPLE_SIZE = 64
_MIN_VIOLATION = 1e-6
"""A smaller violation may be rounding error. This affects only the order of the cuts."""

_MAX_UNCHECKED_DIMENSION = 12
"""In a higher dimension, a linear program is the faster proof that a cone is {0}."""


def _build_real_perturbations(
    likelihood: Matrix, loss: RealActionLoss, rule: Rule
) -> Perturbations:
    """Perturb each action of `rule` to every knot, or along the gradient of squared error."""
    outcomes, indices, _ = rule.list_entries(exact=False)
    actions = convert_to_array(rule.actions, loss.exact)
    if isinstance(loss, PiecewiseLinearLoss):
        knots = convert_to_array(loss.knot_table.actions, loss.exact)
        losses = loss.tabulate_losses(np.concatenate([actions, knots]))
        targets = np.tile(len(actions) + np.arange(len(knots)), len(indices))
        outcomes, sources = outcomes.repeat(len(knots)), indices.repeat(len(knots))
    else:  # The gradient, w·(a − g), is the difference of two columns. Both signs are needed.
        points = np.column_stack([np.tile(actions, (len(loss.targets), 1)), loss.targets])
        losses = Matrix.from_rows(points * loss.weights[:, None])
        g_column, outcomes = np.full(len(indices), len(actions)), np.tile(outcomes, 2)
        sources, targets = np.r_[indices, g_column], np.r_[g_column, indices]
    return Perturbations(likelihood, losses, outcomes, sources, targets)


def build_constraints(problem: FiniteProblem, rule: Rule) -> Perturbations:
    """Build the constraints on the priors of `rule`. Float mode relaxes them by the tolerance."""
    likelihood, loss, tolerance = problem.model.matrix, problem.loss, problem.tolerance
    if isinstance(loss, TableLoss):
        mask = np.ones((len(problem.outcomes), len(loss.actions)), dtype=bool)
        perturbations = Perturbations.from_rule(likelihood, loss.matrix, rule, mask, tolerance)
    else:
        assert isinstance(loss, RealActionLoss)
        perturbations = _build_real_perturbations(likelihood, loss, rule)
    return replace(perturbations, tolerance=tolerance, rounds_ties_to_zero=False)


def solve_improvement_game(constraints: Perturbations) -> tuple[IndexArray, Solution]:
    """Return the columns with a negative entry, and the solution of their game against Θ."""
    indices = np.flatnonzero((constraints.float_matrix < 0).any(axis=0))
    columns, sizes = ColumnSubset(constraints, indices), np.array([len(indices)])
    offsets = make_constant_array(len(constraints.float_matrix), 0, True)
    return indices, solve_program(build_game_program(columns, sizes, offsets))


def _score_violations(rays: FloatArray, normals: FloatArray) -> FloatArray:
    """Sum each column's negative products with `rays`, relative to the magnitudes of them all."""
    step, totals = MAX_CHUNK_PAIRS // normals.shape[1] + 8, np.zeros(normals.shape[1])
    for start in range(0, len(rays), step):
        products: FloatArray = rays[start : start + step] @ normals
        totals += np.add.reduce(np.minimum(products, 0, out=products))
    magnitudes: FloatArray = np.add.reduce(rays) @ normals - 2 * totals
    return totals / (magnitudes + _MIN_VIOLATION)


@dataclass(frozen=True, eq=False)
class PriorCone:
    """The weights π ≥ 0 with π·D ≥ 0, for the matrix D = `constraints`. All results are exact."""

    constraints: Perturbations

    @cached_property
    def positive_point(self) -> ObjectArray | None:
        """Weights that are all positive, from Stiemke's alternative, or None."""
        return solve_alternative(self.constraints).weights

    @cached_property
    def nonzero_point(self) -> ObjectArray | None:
        """Weights that are not all zero, or None."""
        if self.positive_point is not None:
            return self.positive_point
        _, solution = solve_improvement_game(self.constraints)
        return None if solution.game_value < 0 else solution.duals

    @cached_property
    def _denominators(self) -> list[int]:
        likelihood, losses = self.constraints.likelihood, self.constraints.losses
        if losses.exact:
            return list(likelihood.denominators * losses.denominators)
        return list(self.constraints.take_columns(NO_INDICES).denominators)

    @cached_property
    def _powers(self) -> list[int]:
        """Powers of two that nearly equalise the row denominators."""
        bit_count = max(self._denominators).bit_length()
        return [1 << bit_count - d.bit_length() for d in self._denominators]

    @cached_property
    def scales(self) -> list[int]:
        """Integers within a factor of 2. In the coordinates π / `scales` the rays are short."""
        gcd = math.gcd(*(products := list(map(mul, self._denominators, self._powers))))
        return [product // gcd for product in products]

    def _cut(self, cone: OrthantCone, index: int) -> OrthantCone | None:
        """Intersect `cone` with the constraint at `index`. None means that the result is {0}."""
        constraints, powers, scales = self.constraints, self._powers, self.scales
        remedy = "Test priors one at a time with `prior in region`."
        if not constraints.losses.exact:
            normal, margin = (
                v * np.array(scales, object) for v in constraints.compute_normal(index)
            )
            return cone.intersect_halfspace(normal, remedy, margin)
        losses, likelihood = constraints.losses.numerators, constraints.likelihood
        targets = losses[:, constraints.targets.item(index)].tolist()
        sources = losses[:, constraints.sources.item(index)].tolist()
        probabilities = likelihood.compact_numerators[:, constraints.outcomes.item(index)].tolist()
        entries = list(map(mul, map(sub, targets, sources), map(mul, probabilities, powers)))
        gcd = math.gcd(*entries)
        return cone.intersect_halfspace(np.array([x // gcd for x in entries], object), remedy)

    def _bound_normals(self) -> tuple[IndexArray, FloatArray]:
        """Return the constraints with a negative entry, and their columns in scaled coordinates.

        A column is scaled to magnitude 1 and lowered by its error bound, so that a nonnegative
        float product with a ray proves the constraint. One beyond the float range proves nothing.
        """
        matrix, scales = self.constraints.float_matrix, self.scales
        indices, max_scale = (matrix.min(axis=0) < 0).nonzero()[0], max(scales)
        normals: FloatArray = matrix.take(indices, axis=1)
        normals *= [[scale / max_scale] for scale in scales]
        maxima: FloatArray = abs(normals).max(axis=0)
        is_unreliable: BoolArray = (maxima < LOG_SPACE_THRESHOLD) | (maxima == np.inf)
        normals[:, is_unreliable], maxima[is_unreliable] = 0, 1
        normals /= maxima
        errors: FloatArray = abs(normals) * get_filter_margin(len(matrix))
        normals -= errors + _PRODUCT_UNDERFLOW_ERROR * (1 + 1 / maxima)
        return indices, normals

    def _mask_violated(
        self, cone: OrthantCone, indices: IndexArray, normals: FloatArray, applied: list[int]
    ) -> BoolArray:
        """Test exactly which constraints at `indices` cut `cone`, and equal no earlier one."""
        is_negative: BoolArray = self.constraints.float_matrix.take(indices, axis=1).T < 0
        is_undecided: BoolArray = normals.T @ cone.floats.T < 0
        is_undecided &= is_negative.astype(float) @ cone.rays.T.astype(bool) > 0
        is_violated = np.zeros(len(indices), dtype=bool)
        if len(rows := is_undecided.any(axis=1).nonzero()[0]):
            integers = self.constraints.take_columns(np.append(indices[rows], applied)).numerators.T
            # The last position of each column is kept, and is past `rows` if it has been applied.
            positions = dict(zip(map(tuple, integers.tolist()), count()))
            distinct = [i for i in positions.values() if i < len(rows)]
            pairs, ray_ids = is_undecided[rows := rows[distinct]].nonzero()
            integers = integers[distinct] * np.array(self._powers, dtype=object)
            is_violated[rows[pairs[multiply_rows(integers[pairs], cone.rays[ray_ids]) < 0]]] = True
        return is_violated

    def _apply_cuts(self) -> OrthantCone | None:
        """Cut the orthant, by the largest relative violation first, which keeps the cones small."""
        (indices, normals), applied = self._bound_normals(), list[int]()
        cone = OrthantCone.make_orthant(len(normals))
        while len(indices):
            step = len(cone.floats) // _SAMPLE_SIZE + 1
            scores = _score_violations(cone.floats[::step], normals)
            if step > 1 and scores.min() > -_MIN_VIOLATION:
                step, scores = 1, _score_violations(cone.floats, normals)
            if not scores[best := scores.argmin()]:
                break
            applied.append(indices.item(best))
            if (intersection := self._cut(cone, applied[-1])) is None:
                return None
            normals[:, best] = scores[best] = 0
            if step == 1 and (intersection is cone or len(indices) > _SAMPLE_SIZE):
                pending = scores.nonzero()[0]
                indices, normals = indices[pending], normals.take(pending, axis=1)
                if intersection is cone:  # Constraints that only touch it are dropped together.
                    is_violated = self._mask_violated(cone, indices, normals, applied)
                    indices, normals = indices[is_violated], normals[:, is_violated]
            cone = intersection
        return cone

    def enumerate_rays(self) -> OrthantCone | None:
        """Return the cone in the coordinates π / `scales`, or None if it is {0}."""
        if len(self.scales) > _MAX_UNCHECKED_DIMENSION and self.nonzero_point is None:
            return None
        try:
            return self._apply_cuts()
        except LimitError:
            if self.nonzero_point is None:
                return None
            raise
