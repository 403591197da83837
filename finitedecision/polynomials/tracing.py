"""The pieces of a user's function, found by calling it on symbolic arguments once per branch."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from finitedecision import limits
from finitedecision.arithmetic.calls import UserFunction, call_function, flatten_value, is_sequence
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.literals import convert_literals
from finitedecision.arithmetic.parsing import parse_number
from finitedecision.arithmetic.types import RawFloats
from finitedecision.errors import InputError, LimitError, UnsupportedError
from finitedecision.polynomials.branches import Branch, Split, TracingError, restrict_to_affine_hull
from finitedecision.polynomials.cells import Cell
from finitedecision.polynomials.multivariate import Point, get_ring
from finitedecision.polynomials.rational import RationalFunction
from finitedecision.polynomials.symbols import Symbol, read_symbolic_value

type TracedValue = RationalFunction | tuple[RationalFunction, ...]
"""A number or a `bool` is a constant function, and a sequence is flattened to one tuple."""

TRACING_REMEDY = (
    "write it with + - * /, integer powers, abs, min, max and conditions that are affine in θ"
)
_PROBE_TOLERANCE = Fraction(1, 10**6)
_MAX_PROBED_VERTICES = 8


class TracedPiece(NamedTuple):
    """The `value` of a function on `cell`. A denominator is positive on its relative interior."""

    cell: Cell
    value: TracedValue

    @property
    def components(self) -> tuple[RationalFunction, ...]:
        """The coordinates of `value`, of which a scalar has one."""
        return self.value if isinstance(self.value, tuple) else (self.value,)

    def get_scalar(self, context: str) -> RationalFunction:
        """Return `value`, or raise `InputError` for the function `context` if it is a tuple."""
        if isinstance(self.value, tuple):
            raise InputError(f"{context} must return one number, not a sequence")
        return self.value

    @property
    def exact(self) -> bool:
        """Whether the piece contains no computed float."""
        return all(component.exact for component in self.components)


def _merge_siblings(parent: Cell, *pieces: TracedPiece) -> TracedPiece | None:
    """Return one piece on `parent` that equals both of its two `pieces`, if either one does."""
    face, body = sorted(pieces, key=lambda piece: piece.cell.affine_dimension)
    if type(face.value) is not type(body.value) or len(face.components) != len(body.components):
        return None
    for left, right in zip(face.components, body.components, strict=True):
        if left.exact != right.exact or not (
            left == right
            or (
                right.is_polynomial
                and restrict_to_affine_hull((left - right).numerator, face.cell).is_zero()
            )
        ):
            return None
    return TracedPiece(parent, body.value)


class _Tracer(NamedTuple):
    evaluate: Callable[[Sequence[object]], object]
    """The function, of the coordinates."""
    describe_point: Callable[[Point], str]
    context: str

    def run_branch(self, branch: Branch) -> TracedPiece:
        """Call the function once, and return its value on the cell to which `branch` narrows."""
        variables = get_ring(branch.cell.dimension).gens()
        try:
            output = self.evaluate(
                tuple(Symbol(RationalFunction.from_polynomial(x), branch) for x in variables)
            )
            values = [read_symbolic_value(x, branch) for x in flatten_value(output)]
        except LimitError:
            raise
        except Exception as error:
            if branch.error is None and not branch.splits:
                self._probe(branch.cell.interior_point, InputError)
            cause = TracingError(f"raised {type(error).__name__}: {error}")
            raise branch.error or cause from error
        if branch.error:
            raise branch.error
        for value in values:
            if not value.is_polynomial:
                branch.require_nonzero(value.denominator)
        point = branch.cell.interior_point
        components = tuple(replace(value.orient(point), exact=branch.exact) for value in values)
        piece = TracedPiece(branch.cell, components if is_sequence(output) else components[0])
        self._verify_piece(piece)
        return piece

    def _probe(self, point: Point, error_class: type[Exception]) -> list[Fraction] | None:
        """Return the coordinates of the value at `point`, or None after a division by zero."""
        try:
            return [Fraction(parse_number(x)) for x in flatten_value(self.evaluate(point))]
        except ZeroDivisionError:
            return None
        except Exception as error:
            subject = f"{self.context} " if error_class is InputError else ""
            raise error_class(
                f"{subject}raised an error at θ = {self.describe_point(point)}: "
                f"{type(error).__name__}: {error}"
            ) from error

    def _verify_piece(self, piece: TracedPiece) -> None:
        """Compare `piece` with plain calls, which detects a branch on the type of θ."""
        # With a computed float, a plain call may round to the other side of a boundary.
        vertices = piece.cell.included_vertices[:_MAX_PROBED_VERTICES] if piece.exact else ()
        for point in (piece.cell.interior_point, *vertices):
            if (expected := self._probe(point, TracingError)) is None:
                continue
            try:
                actual = [component.evaluate(point) for component in piece.components]
            except ZeroDivisionError:
                actual = []
            if len(actual) != len(expected) or any(
                a != e and abs(a - e) > _PROBE_TOLERANCE * (abs(e) + _PROBE_TOLERANCE)
                for a, e in zip(actual, expected, strict=True)
            ):
                raise TracingError(
                    f"has another value for a number than for a symbol, at θ = "
                    f"{self.describe_point(point)}"
                )

    def find_pieces(self, cell: Cell) -> list[TracedPiece]:
        """Visit the branches depth first, and merge sibling leaves that agree."""
        prefixes: list[list[Split]] = [[]]
        leaves: list[tuple[list[Split], TracedPiece]] = []
        branch_count = 1
        while prefixes:
            branch = Branch(cell, prefixes.pop())
            piece, path = self.run_branch(branch), branch.splits
            prefixes += branch.alternatives
            branch_count += len(branch.alternatives)
            limits.require_within_limit(
                branch_count, limits.BRANCHES, f"branches of {self.context}"
            )
            while leaves and path and leaves[-1][0][-1].parent is path[-1].parent:
                if not (merged_piece := _merge_siblings(path[-1].parent, leaves[-1][1], piece)):
                    break
                piece, path = merged_piece, leaves.pop()[0][:-1]
            leaves.append((path, piece))
        return sorted((piece for _, piece in leaves), key=lambda piece: piece.cell.interior_point)


def trace_function(
    function: UserFunction,
    cell: Cell,
    make_argument: Callable[[Any], object],
    context: str,
    arguments: Sequence[object] = (),
    raw_floats: Sequence[RawFloats] = (),
) -> list[TracedPiece]:
    """Return the pieces of θ ↦ `function`(θ, *`arguments`), whose cells partition `cell`.

    `make_argument` converts coordinates to θ. Floats are read as in `call_function`, and
    `raw_floats` is empty or has an entry for each of `arguments`. A pole may lie only on the
    boundary of `cell`. A function that is not piecewise rational raises `UnsupportedError`.
    """
    exact_function = convert_literals(function)
    all_raw_floats = ({}, *raw_floats) if raw_floats else ()
    tracer = _Tracer(
        lambda coordinates: call_function(
            exact_function, make_argument(coordinates), *arguments, raw_floats=all_raw_floats
        ),
        lambda point: quote_value(make_argument(point)),
        context,
    )
    try:
        return tracer.find_pieces(cell)
    except TracingError as error:
        raise UnsupportedError(f"{context} {error}: {TRACING_REMEDY}") from error
