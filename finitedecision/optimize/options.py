"""The thresholds that select among the solvers' methods. They affect speed, never correctness."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class SolverOptions:
    """Thresholds for selecting a method. A minimum of `math.inf` disables its method."""

    float_stage_min_entries: float = 40
    """The matrix size from which a linear program gets its initial basis from a float solver."""
    row_generation_min_rows: float = 100
    """The number of rows from which the float stage first tries to solve with a few of them."""
    aggregation_min_groups: float = 100
    """The number of groups above which the float stage merges those that are proportional."""
    smoothing_min_work: float = 20_000
    """The value of rows² × columns from which Newton's method precedes the float simplex method."""
    multiprecision_min_bits: float = 8_000
    """The bit length of a basic solution from which the simplex method pivots in multiprecision."""
    singleton_elimination_min_size: float = 30
    """The order from which an exact linear system has its singleton rows and columns eliminated."""
    lifting_min_size: float = 30
    """The order from which an exact linear system is solved by refinement in floats."""
    dual_estimate_min_bits: float = 2_000
    """The bit length of a basic solution from which estimates of its duals price the columns."""
    max_degenerate_pivots: int = 100
    """The number of consecutive degenerate pivots after which Bland's rule applies."""
    min_batch_size: int = 200
    """The minimum number of columns that one round of column generation adds."""
    tries_small_weights: bool = True
    """Whether Stiemke's alternative first tests a fixed list of small integer weights."""
    interior_point_min_entries: float = 150
    """The matrix size from which Stiemke's alternative tries a rounded interior point."""
    optimal_face_min_entries: float = 1200
    """The size of the program of a deficiency from which its solution need not be a vertex."""
    enumeration_max_choices: float = 2000
    """The size of a subproblem below which branch and bound enumerates it."""
    double_description_max_dimension: int = 7
    """The largest dimension in which a cone of weights is represented by its extreme rays."""
    max_ray_minors: float = 1_500_000
    """The number of minors up to which a normal fan is built from a list of all its rays."""
    float_filter_min_products: float = 1000
    """The number of products from which an exact argmin is preceded by a floating-point filter."""
    null_space_min_parameters: float = 9
    """The parameter count from which a null vector is tried before a linear program."""
    constraint_generation_min_surplus: float = 20
    """How far a game's rows must exceed twice its parameter count for constraint generation."""


_DEFAULT_OPTIONS = SolverOptions()
_OPTIONS = ContextVar("solver_options", default=_DEFAULT_OPTIONS)


def get_solver_options() -> SolverOptions:
    """Return the options of the current context."""
    return _OPTIONS.get()


@contextmanager
def override_solver_options(**changes: float) -> Iterator[None]:
    """Replace the fields of `SolverOptions` named in `changes` within a `with` block."""
    with _OPTIONS.set(replace(get_solver_options(), **changes)):  # type: ignore[arg-type]
        yield
