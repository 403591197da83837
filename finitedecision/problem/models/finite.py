"""Models with finitely many parameters and outcomes."""

from abc import abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING, Self, overload

import numpy as np

from finitedecision.arithmetic.calls import UserFunction
from finitedecision.arithmetic.formatting import format_exact_number, format_label_text
from finitedecision.arithmetic.matrix import Matrix
from finitedecision.arithmetic.parsing import read_flag, read_mode
from finitedecision.arithmetic.precision import track_precision
from finitedecision.arithmetic.types import BoolArray, LabelsLike, TableLike
from finitedecision.containers.base import Block
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval
from finitedecision.containers.tables import Table
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.alignment import align_table, describe_row, is_labelled
from finitedecision.problem.functions import evaluate_function
from finitedecision.problem.models.base import BaseModel, Family, HasMode
from finitedecision.problem.priors.finite import Distribution, read_finite_prior
from finitedecision.problem.probabilities import read_probabilities
from finitedecision.problem.spaces import (
    FiniteSpace,
    PolytopeSpace,
    is_continuous_space,
    read_space,
)
lazy from finitedecision.problem.models.family_certificate import encode_family
lazy from finitedecision.problem.models.likelihoods import check_likelihood_size

# This import closes a cycle. With `from`, mypy would order the modules of the cycle arbitrarily,
# and then infer every generic dataclass to be invariant.
lazy import finitedecision.problem.models.functions as function_models  # isort: skip

if TYPE_CHECKING:
    from finitedecision.problem.models.polynomial import PolynomialModel

_MAX_STR_BITS = 2000
"""`str` converts shorter integers under any setting of `sys.set_int_max_str_digits`."""


class TabulableFamily(Family):
    """A family that has a likelihood on finitely many outcomes at any valid parameter."""

    @abstractmethod
    def tabulate_likelihood(self, thetas: object, exact: bool | None) -> Model:
        """Return the finite model with the parameters `thetas`, in the mode `exact`."""


class Model(BaseModel):
    """A model with finitely many outcomes.

    Parameters
    ----------
    likelihood : table or function
        P_θ(x): a table with a row for each parameter and a column for each outcome, or
        ``likelihood(theta, x)``. On a continuous Θ it is a function that is a polynomial in θ or a
        ratio of polynomials, and the result is a `ContinuousModel`.
    parameters : sequence, Interval, Box or Simplex, optional
        Θ. The default for a table is its row labels, or 0, 1, … if it has none.
    outcomes : sequence, optional
        The sample space. The default for a table is its column labels, or 0, 1, …
    exact : bool, optional
        False selects float mode, and True reads computed floats at their binary value. By default
        the model is exact unless `likelihood` contains a computed float.
    normalize : bool, default False
        Whether to divide each row by its sum.

    Raises
    ------
    InputError
        If a row is not a probability vector, or the shape does not match the labels.
    UnsupportedError
        If Θ is continuous and `likelihood` is not a ratio of polynomials in θ.
    LimitError
        If `likelihood` has too many entries or digits.

    Examples
    --------
    >>> import finitedecision as fd
    >>> model = fd.Model([[0.9, 0.1], ["1/4", "3/4"]], ["well", "ill"], ["-", "+"])
    >>> model.distribution("ill")["+"]
    Fraction(3, 4)
    >>> fd.Model(lambda p, x: [p**2, 2 * p * (1 - p), (1 - p) ** 2][x], fd.Interval(0, 1), range(3))
    X ~ P_θ on the outcomes {0, 1, 2}, for every θ in Θ = [0, 1].
    """

    parameters: FiniteSpace
    outcomes: Labels
    matrix: Matrix
    family: Family | None = None

    @overload
    def __new__(  # type: ignore[misc, overload-overlap]
        cls,
        likelihood: UserFunction,
        parameters: Interval | PolytopeSpace,
        outcomes: LabelsLike,
        *,
        exact: bool | None = None,
        normalize: bool = False,
    ) -> PolynomialModel: ...
    @overload
    def __new__(
        cls,
        likelihood: TableLike | UserFunction,
        parameters: LabelsLike | None = None,
        outcomes: LabelsLike | None = None,
        *,
        exact: bool | None = None,
        normalize: bool = False,
    ) -> Self: ...
    @track_precision
    def __new__(  # type: ignore[misc]
        cls,
        likelihood: TableLike | UserFunction,
        parameters: LabelsLike | PolytopeSpace | None = None,
        outcomes: LabelsLike | None = None,
        *,
        exact: bool | None = None,
        normalize: bool = False,
    ) -> "Self | PolynomialModel":  # noqa: UP037 (inspect.signature evaluates other annotations)
        exact, normalize = read_mode(exact), read_flag(normalize, "normalize")
        columns = None if outcomes is None else Labels.from_input(outcomes, "outcome")
        if callable(likelihood) and not is_labelled(likelihood):
            if parameters is None or columns is None:
                raise InputError("a likelihood function needs both parameters and outcomes")
            if is_continuous_space(parameters):
                space = read_space(parameters, bool(exact))
                return function_models.build_function_model(
                    likelihood, space, columns, exact, normalize
                )
            parameters = Labels.from_input(parameters, "parameter")
            check_likelihood_size(len(parameters), len(columns), 1)
            likelihood = evaluate_function(likelihood, "the likelihood", parameters, columns)
        if is_continuous_space(parameters):
            raise UnsupportedError(
                f"a table has no row for each point of an interval, box or simplex: give the "
                f"likelihood on Θ = {parameters} as a function of θ and x"
            )
        rows, columns, cells = align_table(
            likelihood,
            "the likelihood",
            None if parameters is None else Labels.from_input(parameters, "parameter"),
            columns,
            ("parameter", "outcome"),
            fill_value=0,
        )
        matrix = read_probabilities(
            cells, lambda i: describe_row("the likelihood", rows[i]), columns, exact, normalize
        )
        return cls.from_matrix(matrix, rows, columns, bool(exact))

    def __reduce__(self) -> tuple[object, ...]:
        return object.__new__, (type(self),), vars(self)

    def __setstate__(self, state: dict[str, object]) -> None:
        self._set_attributes(**state)
        self.matrix.set_read_only()

    @classmethod
    def from_matrix(
        cls,
        matrix: Matrix,
        parameters: Labels,
        outcomes: Labels,
        force_exact: bool = False,
        family: Family | None = None,
    ) -> Self:
        """Return the model whose likelihood is `matrix`, without validation."""
        if force_exact:
            parameters = parameters.copy_with_force_exact()
            outcomes = outcomes.copy_with_force_exact()
        model, space = object.__new__(cls), FiniteSpace.from_labels(parameters)
        model.__setstate__({"matrix": matrix, "parameters": space, "outcomes": outcomes})
        force_exact = force_exact and matrix.exact
        model._set_attributes(exact=matrix.exact, force_exact=force_exact, family=family)
        return model

    def distribution(self, parameter: object) -> Distribution:
        row = self.matrix.get_row(self.parameters.get_index(parameter))
        return Distribution.from_array(self.outcomes, row).attach_precision(self)

    @track_precision
    def read_prior(self, prior: object, context: str = "the prior") -> Distribution:
        return read_finite_prior(prior, self.parameters, self.force_exact, context)

    def tabulate_family(self, parameters: Labels) -> Model | None:
        """Return the model of `family` at other `parameters`, or None if it cannot be tabulated."""
        if not isinstance(self.family, TabulableFamily):
            return None
        return self.family.tabulate_likelihood(parameters, self.force_exact or None)

    @cached_property
    def support_mask(self) -> BoolArray:
        """For each outcome, whether it has positive probability under some parameter."""
        return np.asarray(self.matrix.support.any(axis=0))

    @cached_property
    def _float_model(self) -> Self:
        return self.from_matrix(self.matrix.convert_to_float_mode(), self.parameters, self.outcomes)

    def match_mode(self, *inputs: HasMode) -> Self:
        model = self._float_model if self.exact and not all(i.exact for i in inputs) else self
        return model.attach_precision(self, *inputs)

    def build_blocks(self) -> list[Block]:
        caption = "Likelihood P_θ(x)" if self.exact else "Likelihood P_θ(x), in floats"
        return [
            Table("θ \\ x", self.parameters, self.outcomes, self.matrix.get_entry, caption=caption)
        ]

    def encode_certificate_data(self) -> dict[str, object]:
        return {
            "parameters": list(map(format_label_text, self.parameters)),
            "outcomes": list(map(format_label_text, self.outcomes)),
            **encode_family(self.family, self.parameters),
            "likelihood": format_matrix_entries(self.matrix),
        }


def format_matrix_entries(matrix: Matrix) -> list[list[str]]:
    """Format each entry of the exact `matrix` as "p/q" in lowest terms, or "p" for an integer."""
    divisors = np.gcd(matrix.numerators, matrix.denominators[:, None])
    numerators = matrix.numerators // divisors
    denominators = matrix.denominators[:, None] // divisors
    max_bits = max(numerators.max(), -numerators.min(), denominators.max()).bit_length()
    to_text = str if max_bits < _MAX_STR_BITS else format_exact_number
    return [
        [to_text(p) if q == 1 else f"{to_text(p)}/{to_text(q)}" for p, q in zip(*row, strict=True)]
        for row in zip(numerators.tolist(), denominators.tolist(), strict=True)
    ]
