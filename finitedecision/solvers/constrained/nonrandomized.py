"""The best non-randomised rule, by exact branch and bound with constraint generation."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from finitedecision import limits
from finitedecision.arithmetic.types import IndexArray, Number, ObjectArray
from finitedecision.errors import UnsupportedError
from finitedecision.optimize.branch_and_bound import ChoiceSearch
from finitedecision.optimize.choices import ProofNode
from finitedecision.solvers.constrained.linear_program import solve_on_sites
from finitedecision.solvers.constrained.program import Optimum, RiskProgram, Site, stack_matrices

_LATTICE_SIZE = 24


class _SiteSearch:
    """The rules that meet the constraints at `sites`, with an objective below a threshold.

    The rows are any costs and then the sites, each as integers over its least denominator.
    """

    def __init__(self, program: RiskProgram, sites: Sequence[Site]) -> None:
        self.mask, blocks = program.action_mask, [] if program.costs is None else [program.costs]
        limits.require_within_limit(
            self.mask.size * len(sites), limits.CELLS, "parameters × outcomes × actions of a search"
        )
        self.flags = [True] * len(blocks) + list(map(program.is_objective, sites))
        rows = stack_matrices([*blocks, program.build_rows(sites)] if sites else blocks)
        pairs = zip(rows.denominators, rows.numerators, strict=True)
        divisors = np.array([math.gcd(q, *row) for q, row in pairs], dtype=object)
        self.terms = rows.numerators[:, self.mask.ravel()].T // divisors
        self.denominators = rows.denominators // divisors
        self.sizes = self.mask.sum(axis=1)
        self._actions, self._starts = np.nonzero(self.mask)[1], self.sizes.cumsum() - self.sizes

    def compute_bounds(self, threshold: Number) -> list[int]:
        """Return the greatest sum of each row at which the objective is below `threshold`."""
        if threshold == math.inf:
            bounds = abs(self.terms).sum(axis=0).tolist()
        else:
            bounds = [math.ceil(threshold * q) - 1 for q in self.denominators]
        return [bound * flag for bound, flag in zip(bounds, self.flags, strict=True)]

    def create_search(self, threshold: Number, proof: ProofNode | None = None) -> ChoiceSearch:
        bounds = self.compute_bounds(threshold)
        return ChoiceSearch(self.terms, self.sizes, bounds, proof, has_objective=True)

    def make_rule(self, choice: IndexArray) -> ObjectArray:
        return np.eye(self.mask.shape[1], dtype=object)[self._actions[self._starts + choice]]


def _improve_rule(best: Optimum, sites: list[Site]) -> tuple[Optimum, list[Site]]:
    """Improve `best` until the search on `sites` ends, or lacks the sites that are returned."""
    program, terms = best.program, _SiteSearch(best.program, sites)
    search = terms.create_search(best.lower)
    for rule in map(terms.make_rule, search.generate_solutions()):
        proofs, cuts = program.separate_rule(rule)
        if cuts:
            return best, cuts
        if proofs is None:
            raise UnsupportedError(
                "cannot decide whether a non-randomised rule meets a constraint, because its risk "
                "nearly touches the bound: change that bound slightly"
            )
        lower, upper, site, objective_proofs = program.bound_objective(rule)
        if lower < best.lower:
            best = Optimum(program, rule, upper, lower, {}, proofs | objective_proofs)
        if site and site not in sites:
            return best, [site]
        search.tighten_bounds(terms.compute_bounds(best.lower))
    return best, []


def solve_nonrandomized(program: RiskProgram) -> Optimum:
    """Return the best non-randomised rule, with the multipliers of the linear relaxation."""
    pieces = program.list_active_pieces()
    sites = [site for piece in pieces for site in program.list_sites(piece, _LATTICE_SIZE)]
    if (relaxation := solve_on_sites(program, sites)).rule is None:
        return relaxation
    best, cuts = _improve_rule(Optimum(program, None, math.inf, math.inf, {}), sites)
    while cuts:
        sites = list(dict.fromkeys([*sites, *cuts]))
        best, cuts = _improve_rule(best, sites)
    return replace(best, weights=relaxation.weights, search_sites=sites)


def build_search_tree(program: RiskProgram, sites: Sequence[Site], lower: Number) -> list[object]:
    """Repeat the search for an objective below `lower`, and serialise its proof."""
    terms, proof = _SiteSearch(program, sites), ProofNode()
    choice = next(terms.create_search(lower, proof).generate_solutions(), None)
    assert choice is None
    return proof.encode_tree(terms.mask)
