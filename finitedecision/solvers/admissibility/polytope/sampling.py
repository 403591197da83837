"""Float samples of h on a subspace, and the exact atoms that they stand for."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from finitedecision.arithmetic.types import FloatArray
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import Point
from finitedecision.solvers.admissibility.polytope.charts import (
    BernsteinTensor,
    Chart,
    divide_affine_factors,
    generate_charts,
    generate_rational_zeros,
    generate_zero_cells,
    list_curved_factors,
    make_grid,
)
from finitedecision.solvers.admissibility.polytope.curves import Curve, generate_approaches
from finitedecision.solvers.admissibility.polytope.linearization import Atom, Linearization, Samples
from finitedecision.solvers.admissibility.polytope.subspace import Subspace

_PATTERN_STEPS = np.outer(10.0 ** -np.arange(2, 9), [5, 2, 1]).ravel()
"""The step lengths of the pattern search. They are decimals, so that its nodes stay short."""


class Patch(NamedTuple):
    """A chart of a part of a piece, on which the common affine factors have been divided out."""

    piece_index: int
    cell: Cell
    chart: Chart
    tensor: BernsteinTensor


class Site(NamedTuple):
    """A point of the unit cube, in a patch."""

    patch: Patch
    node: FloatArray


type Source = Site | Atom | int
"""The origin of a sample. An integer stands for the sign constraint on that variable."""


class SamplePool:
    """A growing set of samples. A dominating perturbation has a nonpositive product with each."""

    def __init__(
        self, linearization: Linearization, subspace: Subspace, seeds: Iterable[Point]
    ) -> None:
        """Sample a grid on each patch, and the limits at `seeds` and vertices where h vanishes."""
        self.linearization, self.subspace = linearization, subspace
        self.patches = [patch for patch in self._generate_patches() if not patch.tensor.is_zero]
        self.sources: list[Source] = []
        self._blocks: list[Samples] = []
        for patch in self.patches:
            self.add_nodes(patch, make_grid(patch.chart.dimension))
        cells = dict.fromkeys((patch.piece_index, patch.cell) for patch in self.patches)
        seeds = list(dict.fromkeys(seeds))
        for piece_index, cell in cells:
            self._add_limits(piece_index, cell, seeds)
        if self.patches:
            variables = np.flatnonzero(linearization.is_nonnegative & subspace.is_active)
            rows, template = -subspace.float_basis[variables], self._blocks[0]
            zero_blocks = (np.zeros((len(rows), array.shape[1])) for array in template[1:])
            self._append(
                variables.tolist(),
                Samples(rows / np.linalg.norm(rows, axis=1, keepdims=True), *zero_blocks),
            )

    def _generate_patches(self) -> Iterator[Patch]:
        linearization = self.linearization
        for index, piece_cell in enumerate(linearization.cells if self.subspace.dimension else ()):
            polynomials = linearization.list_polynomials(self.subspace, index)
            if all(polynomial.is_zero() for polynomial in polynomials):
                continue
            kinks = linearization.list_kinks(self.subspace, index)
            for cell, quotients in divide_affine_factors(polynomials, piece_cell):
                for part in (cell, *(c for kink in kinks for c in generate_zero_cells(kink, cell))):
                    for chart in generate_charts(part):
                        yield Patch(index, cell, chart, BernsteinTensor(quotients, chart))

    def _add_limits(self, piece_index: int, cell: Cell, seeds: Sequence[Point]) -> None:
        """Add the limits at each point where the ratios of the polynomials depend on the curve."""
        polynomials = self.linearization.list_polynomials(self.subspace, piece_index)
        quotients = next(divide_affine_factors(polynomials, cell))[1]
        curved_zeros = (
            point
            for factor, _ in list_curved_factors(quotients)
            for point in generate_rational_zeros(factor, cell)
        )
        for point in dict.fromkeys([*cell.vertices, *seeds, *curved_zeros]):
            if cell.closure.contains(point) and not any(Curve((point,)).expand(quotients)):
                for curve in generate_approaches(point, cell):
                    self.add_atom(self.make_atom(piece_index, cell, curve))

    def _append(self, sources: Sequence[Source], samples: Samples) -> None:
        indices = np.flatnonzero(np.isfinite(samples.vectors).all(axis=1))
        self.sources += [sources[index] for index in indices.tolist()]
        self._blocks.append(Samples(*(array[indices] for array in samples)))

    @property
    def samples(self) -> Samples:
        """The sample of each of `sources`."""
        if len(self._blocks) > 1:
            self._blocks = [Samples(*map(np.concatenate, zip(*self._blocks, strict=True)))]
        return self._blocks[0]

    def remove_sample(self, index: int) -> None:
        """Remove the sample at `index`."""
        self._blocks = [Samples(*(np.delete(array, index, axis=0) for array in self.samples))]
        del self.sources[index]

    def evaluate(self, patch: Patch, nodes: FloatArray) -> Samples:
        """Return the samples at `nodes`."""
        values, points = patch.tensor.evaluate(nodes), patch.chart.map_floats(nodes)
        return self.linearization.make_samples(self.subspace, patch.piece_index, values, points)

    def make_atom(self, piece_index: int, cell: Cell, curve: Curve) -> Atom | None:
        """Return the atom along `curve`, or else with a term towards the interior of `cell`."""
        for candidate in (curve, curve.add_term(cell.interior_point, len(curve.coefficients))):
            if candidate.is_in_cell(self.linearization.cells[piece_index]) and (
                atom := self.linearization.make_atom(self.subspace, piece_index, candidate)
            ):
                return atom
        return None

    def resolve_source(self, source: Source) -> Atom | int | None:
        """Replace a site with its exact atom."""
        if not isinstance(source, Site):
            return source
        patch, node = source
        return self.make_atom(
            patch.piece_index, patch.cell, Curve((patch.chart.map_exactly(node),))
        )

    def add_nodes(self, patch: Patch, nodes: FloatArray) -> None:
        """Add the samples at `nodes`."""
        self._append([Site(patch, node) for node in nodes], self.evaluate(patch, nodes))

    def add_atom(self, atom: Atom | None) -> None:
        """Add the sample of `atom`, if it is given."""
        if atom is not None:
            self._append([atom], self.linearization.convert_atom(self.subspace, atom)[0])

    def add_point(self, point: Point) -> None:
        """Add the sample at `point`, which is in Θ."""
        for index, cell in enumerate(self.linearization.cells):
            if cell.contains(point):
                self.add_atom(self.make_atom(index, cell, Curve((point,))))

    def add_local_maxima(
        self, sources: Iterable[Source], direction: FloatArray, threshold: float
    ) -> bool:
        """Maximise the product with `direction` from each site, and add those above `threshold`."""
        sites = [source for source in sources if isinstance(source, Site)]
        old_count = len(self.sources)
        for patch in self.patches:
            nodes = np.array([site.node for site in sites if site.patch is patch])
            if not (len(nodes) and patch.chart.dimension):
                continue
            offsets = np.array(list(product((0, -1, 1), repeat=nodes.shape[1])))
            rows = np.arange(len(nodes))
            for step in _PATTERN_STEPS:
                trials = np.clip(nodes[:, None] + step * offsets, 0, 1).round(10)
                products = (
                    self.evaluate(patch, trials.reshape(-1, nodes.shape[1])).vectors @ direction
                )
                products = np.nan_to_num(products, nan=-np.inf).reshape(len(nodes), -1)
                nodes, maxima = trials[rows, products.argmax(axis=1)], products.max(axis=1)
                if step < 0.01 * abs(threshold) ** 0.5:
                    break
            if maxima.max() > threshold:
                self.add_nodes(patch, np.unique(nodes[maxima > threshold], axis=0))
        return len(self.sources) > old_count
