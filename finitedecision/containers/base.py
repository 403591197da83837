"""The base classes of the immutable objects that the library returns and displays."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

lazy import pandas as pd

from finitedecision.arithmetic.formatting import escape_controls
from finitedecision.arithmetic.precision import HasPrecision
from finitedecision.containers.tables import LINE_WIDTH, Table
from finitedecision.errors import FiniteDecisionError, UnsupportedError
lazy from finitedecision.containers.markup import MATHJAX_IGNORE
lazy from finitedecision.containers.mathematics import typeset_html, typeset_latex

type Block = str | Table
"""A paragraph of plain text, or a table."""

type JsonObject = dict[str, Any]

type Evidence = tuple[JsonObject, JsonObject, JsonObject]
"""The problem, the claim and the witness of a certificate."""

CERTIFICATE_FORMAT = 1


class TruthValueError(FiniteDecisionError, TypeError):
    """`bool()` of a result that does not answer a yes/no question."""


class MissingTableError(UnsupportedError):
    """`table()` of a result that has only text."""


def render_text(blocks: Iterable[Block]) -> str:
    """Render `blocks` as plain text for a terminal."""
    return "\n\n".join(
        textwrap.fill(escape_controls(block), LINE_WIDTH, break_on_hyphens=False)
        if isinstance(block, str)
        else str(block)
        for block in blocks
    )


def render_html(blocks: Iterable[Block]) -> str:
    """Render `blocks` as HTML for a notebook, which prefers it to LaTeX."""
    return "\n".join(
        f"<p {MATHJAX_IGNORE}>{typeset_html(block)}</p>"
        if isinstance(block, str)
        else block._repr_html_()
        for block in blocks
    )


def render_latex(blocks: Iterable[Block]) -> str:
    """Render `blocks` as LaTeX paragraphs, with each table truncated."""
    return "\n\n".join(
        typeset_latex(block) if isinstance(block, str) else block._repr_latex_() for block in blocks
    )


class Displayable(HasPrecision, ABC):
    """An immutable object that is displayed as paragraphs and tables."""

    @abstractmethod
    def build_blocks(self) -> list[Block]:
        """Return the paragraphs and tables to display, in order."""

    def _set_attributes(self, **attributes: object) -> None:
        """Initialize `attributes`, bypassing the immutability check."""
        self.__dict__.update(attributes)

    if not TYPE_CHECKING:  # With these methods, a type checker would accept any attribute.

        def __setattr__(self, name: str, value: object) -> None:
            raise AttributeError(f"{type(self).__name__} is immutable")

        def __delattr__(self, name: str) -> None:
            raise AttributeError(f"{type(self).__name__} is immutable")

    def __str__(self) -> str:
        return render_text(self.build_blocks())

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return render_html(self.build_blocks())

    def _repr_latex_(self) -> str:
        return render_latex(self.build_blocks())

    def table(self) -> Table:
        """Return the main table."""
        for block in self.build_blocks():
            if isinstance(block, Table):
                return block
        raise MissingTableError(f"this {type(self).__name__} has no table: use str() for its text")

    def to_latex(self) -> str:
        """Return the main table as a LaTeX `tabular`, or the text if there is no table."""
        try:
            table = self.table()
        except MissingTableError:
            return self._repr_latex_()
        return table.to_latex()

    def to_pandas(self) -> pd.DataFrame | pd.Series:
        """Return the main table as a pandas object, with exact entries as `Fraction`s."""
        return self.table().to_pandas()


class Result(Displayable):
    """The answer to a question. Subclasses are frozen dataclasses with a field `exact`."""

    exact: bool
    expected_utility: Result | None = None
    """For the risk function of a utility problem, its negative, which is printed first."""

    @abstractmethod
    def build_explanation(self) -> list[Block]:
        """Return the blocks that state the result and its witness."""

    @property
    def tolerance(self) -> float | None:
        """The relative tolerance of a float result."""
        return None if self.exact else self.precision.tolerance

    @property
    def hangs_on_tolerance(self) -> bool:
        """Whether a float verdict depends on a tie or a zero that exact input might not have."""
        return not self.exact and (self.precision.has_underflow or self._is_tolerance_sensitive())

    def _is_tolerance_sensitive(self) -> bool:
        """Return whether a difference within the tolerance determined the verdict."""
        return False

    def format_notes(self) -> list[str]:
        """Return the notes on rounded input, the float tolerance and possible underflow."""
        if self.exact:
            pairs = self.precision.roundings
            examples = ", ".join(f"{text} as {fraction}" for text, fraction in pairs)
            return [f"Float input was rounded to fractions, such as {examples}."] if pairs else []
        note = f"Computed in floats: this rests on a relative tolerance of {self.tolerance:g}."
        if self._is_tolerance_sensitive():
            note += " The verdict depends on that tolerance: pass exact input to decide it."
        if self.precision.has_underflow:
            note += (
                " It also rests on probabilities of zero that may have underflowed: give exact "
                "input, or use a named family, which keeps them positive."
            )
        return [note]

    def build_blocks(self) -> list[Block]:
        blocks = [] if self.expected_utility is None else self.expected_utility.build_explanation()
        return [*blocks, *self.build_explanation(), *self.format_notes()]

    def certificate(self) -> JsonObject:
        """Return the problem, the claim and the witness as JSON data that `verify` checks."""
        if not self.exact:
            raise UnsupportedError(
                "a float result has no certificate: give exact input, or use exact=True"
            )
        evidence = zip(("problem", "claim", "witness"), self._build_evidence(), strict=True)
        return {"format": CERTIFICATE_FORMAT, **dict(evidence)}

    def _build_evidence(self) -> Evidence:
        raise UnsupportedError(
            "this result has no certificate: docs/certificates.md lists the exceptions"
        )

    def __bool__(self) -> bool:
        raise TruthValueError(
            f"{type(self).__name__} is not the answer to a yes/no question: test an attribute"
        )
