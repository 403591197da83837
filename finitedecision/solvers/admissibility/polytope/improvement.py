"""Rules that maximise the minimum gain over an inadmissible rule, and so are Bayes rules."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from flint import fmpq

from finitedecision.arithmetic.approximation import round_to_integers
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.scalars import convert_to_flint
from finitedecision.arithmetic.types import ObjectArray
from finitedecision.optimize.engine import solve_program
from finitedecision.optimize.program import DenseColumns, LinearProgram, make_integer_columns
from finitedecision.problem.rules.finite import Rule
from finitedecision.solvers.admissibility.polytope.estimation_loss import EstimationLinearization
from finitedecision.solvers.admissibility.polytope.gains import GainFunction
from finitedecision.solvers.admissibility.polytope.linearization import Atom, Step
from finitedecision.solvers.admissibility.polytope.sampling import SamplePool
from finitedecision.solvers.admissibility.polytope.search import Descent, DominanceTest
from finitedecision.solvers.admissibility.polytope.steps import project_origin
from finitedecision.solvers.admissibility.polytope.table_loss import TableLinearization

_WEIGHT_DIGITS = (1, 2, 3, 5, 8)
_INITIAL_ATOMS = 12
_MAX_ROUNDS = 40
_ATOMS_PER_ROUND = 20
_GAIN_TOLERANCE = 1e-12

_convert_to_fractions = np.vectorize(
    lambda value: Fraction(int(value.numerator), int(value.denominator)), otypes=[object]
)


def _resolve_atoms(pool: SamplePool, indices: Sequence[int]) -> list[Atom]:
    members = (pool.resolve_source(pool.sources[index]) for index in indices)
    return [member for member in members if isinstance(member, Atom)]


def _generate_posterior_means(
    linearization: EstimationLinearization, descent: Descent
) -> Iterator[Rule]:
    """Yield the Bayes rules of roundings of the least favourable prior, under squared error."""
    pool = descent.pool
    gains = GainFunction(linearization, pool)
    direction = linearization.compute_displacements(pool.subspace.float_basis @ descent.direction)
    step = gains.maximize_min_gain(gains.search_line(direction[gains.outcomes]))
    members = [
        (pool.resolve_source(pool.sources[i]), w)
        for i, w in zip(step.source_indices, step.weights, strict=True)
        if w > 0
    ]
    atoms = [member for member, _ in members if isinstance(member, Atom)]
    totals = [atom.masses.sum() for atom in atoms]
    floats = np.array([w for member, w in members if isinstance(member, Atom)]) / np.array(
        totals, dtype=float
    )
    for digits in _WEIGHT_DIGITS if atoms else ():
        joint = round_to_integers(floats, digits)[:, None] * np.array(
            [atom.masses[gains.outcomes] for atom in atoms]
        )
        masses, moments = joint.sum(axis=0), joint.T @ np.array([atom.targets for atom in atoms])
        # An outcome of marginal probability 0 keeps its float optimum, for a later round.
        scale = 10 ** (digits + 1)
        actions = np.rint((gains.actions + step.displacements) * scale).astype(int).astype(
            object
        ) / fmpq(scale)
        has_mass = masses.astype(bool)
        actions[has_mass] = moments[has_mass] / masses[has_mass, None]
        yield linearization.replace_actions(gains.outcomes, _convert_to_fractions(actions))


def _solve_game(losses: ObjectArray, offsets: ObjectArray, equation_count: int) -> ObjectArray:
    """Return the probabilities, by outcome and action, that minimise max(risks − `offsets`).

    `losses` has a table for each row. The first `equation_count` rows must equal their offsets.
    """
    row_count, outcome_count, action_count = losses.shape
    columns = DenseColumns(Matrix.from_rows(_convert_to_fractions(losses.reshape(row_count, -1))))
    value_column = make_integer_columns(
        -(np.arange(row_count)[:, None] >= equation_count).astype(int)
    )
    column_count = outcome_count * action_count
    program = LinearProgram.from_blocks(
        [columns, value_column],
        _convert_to_fractions(offsets),
        {column_count: 1},
        group_sizes=np.full(outcome_count, action_count),
        free_count=1,
        fixed=column_count + 1 + np.arange(equation_count),
    )
    values = solve_program(program).values
    return np.array([values.get(j, Fraction(0)) for j in range(column_count)]).reshape(
        losses.shape[1:]
    )


def _solve_table_game(
    linearization: TableLinearization,
    pool: SamplePool,
    atoms: Sequence[Atom],
    steps: Sequence[Step],
) -> Rule:
    """Maximise the minimum gain at `atoms`, subject to the equations that `steps` prove."""
    units = np.eye(len(linearization.variables), dtype=int).astype(object)
    rows = [units[j] for step in steps for j in step.multipliers]
    rows += [atom.gradient / abs(atom.gradient).max() for step in steps for atom in step.atoms]
    equation_count = len(rows)
    rows += [atom.gradient / abs(pool.subspace.project(atom.gradient)).max() for atom in atoms]
    losses = np.zeros((len(rows), *linearization.probabilities.shape), dtype=object)
    losses[:, linearization.variable_outcomes, [v.index for v in linearization.variables]] = rows
    offsets = (
        losses * np.vectorize(convert_to_flint, otypes=[object])(linearization.probabilities)
    ).sum(axis=(1, 2))
    return linearization.replace_probabilities(_solve_game(losses, offsets, equation_count))


def _solve_knot_game(
    linearization: EstimationLinearization, pool: SamplePool, atoms: Sequence[Atom]
) -> Rule:
    """Maximise the minimum gain at `atoms` over mixtures of their targets, and take the mean."""
    assert linearization.slopes is not None
    outcomes = linearization.list_pending_outcomes(pool.subspace)
    under, over = linearization.slopes
    masses = _convert_to_fractions([atom.masses[outcomes] / atom.masses.sum() for atom in atoms])
    targets = _convert_to_fractions([atom.targets for atom in atoms])
    knots = np.unique(linearization.clip_actions(targets))

    def compute_losses(actions: ObjectArray) -> ObjectArray:
        errors: ObjectArray = actions - targets
        branches = errors * over, errors * -under
        losses: ObjectArray = np.maximum(branches[0], branches[1])
        return losses

    offsets = (masses * compute_losses(linearization.actions[outcomes, 0])).sum(axis=1)
    probabilities = _solve_game(masses[:, :, None] * compute_losses(knots)[:, None], offsets, 0)
    return linearization.replace_actions(outcomes, probabilities @ knots[:, None])


def maximize_gain(
    descent: Descent, steps: Sequence[Step], test_dominance: DominanceTest
) -> Rule | None:
    """Return a dominating rule that is Bayes for a prior on the subspace of `descent`, if found."""
    pool, linearization = descent.pool, descent.pool.linearization
    if isinstance(linearization, EstimationLinearization) and linearization.slopes is None:
        rules = _generate_posterior_means(linearization, descent)
        return next((rule for rule in rules if test_dominance(rule) is True), None)
    initial_indices = np.linspace(0, len(pool.sources) - 1, _INITIAL_ATOMS, dtype=np.intp)
    indices = np.union1d(project_origin(pool.samples.vectors).support, initial_indices).tolist()
    atoms = []
    for _ in range(_MAX_ROUNDS):
        atoms += _resolve_atoms(pool, indices)
        if isinstance(linearization, TableLinearization):
            rule = _solve_table_game(linearization, pool, atoms, steps)
            perturbation = linearization.compute_perturbation(rule)
            gains = (
                -pool.samples.vectors @ np.linalg.lstsq(pool.subspace.float_basis, perturbation)[0]
            )
            candidates = np.arange(len(gains))
        else:
            assert isinstance(linearization, EstimationLinearization)
            rule = _solve_knot_game(linearization, pool, atoms)
            function = GainFunction(linearization, pool)
            gains = function.compute_gains(
                np.array(list(rule), dtype=float)[function.outcomes, None] - function.actions
            )
            candidates = function.source_indices
        if violated := candidates[gains < -_GAIN_TOLERANCE].tolist():
            indices = [
                *violated[:: len(violated) // _ATOMS_PER_ROUND + 1],
                candidates[gains.argmin()],
            ]
        elif isinstance(outcome := test_dominance(rule), tuple):
            pool.add_point(outcome)
            indices = [len(pool.sources) - 1]
        else:
            return rule if outcome else None
    return None
