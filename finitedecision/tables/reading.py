"""The options and context for reading a table, and the record of how it was read."""

from dataclasses import dataclass, field
from typing import Literal

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.containers.labels import Labels

type Role = Literal["likelihood", "loss", "utility", "prior"]
type Axis = Literal["rows", "columns"]

_ROLE_DESCRIPTIONS: dict[Role, str] = {
    "likelihood": "the likelihood",
    "loss": "a loss to minimise",
    "utility": "a utility to maximise",
    "prior": "a prior",
}


@dataclass(frozen=True)
class LikelihoodEvidence:
    """The conventions of the likelihood file, which also apply to the loss table."""

    assumed_outcomes: Labels | None = None
    """The outcomes of a likelihood whose orientation is only the default."""
    parameter_name: str = ""
    """The name of the parameter axis in the likelihood."""
    decimal_mark: str | None = None
    is_unlabelled: bool = False

    def is_parameter_name(self, heading: object) -> bool:
        """Return whether `heading` equals `parameter_name`, ignoring case."""
        return bool(heading) and str(heading).casefold() == self.parameter_name.casefold()


@dataclass(frozen=True)
class TableRequest:
    """The role of a table, the user's options, and the labels from other tables."""

    role: Role
    parameters: Labels | None = None
    columns: Labels | None = None
    """The outcomes or the actions, if the user lists them."""
    parameters_in: Axis | None = None
    exclude: tuple[object, ...] = ()
    header: bool | None = None
    sheet: str | None = None
    is_frame: bool = False
    related_labels: tuple[Labels, ...] = ()
    """For a likelihood, the row labels and the column labels of the loss table."""
    likelihood: LikelihoodEvidence = field(default_factory=LikelihoodEvidence)

    @property
    def column_axis_name(self) -> str:
        """The name of the non-parameter axis."""
        return "outcome" if self.role == "likelihood" else "action"

    def is_listed(self, label: object) -> bool:
        """Return whether the problem has this label as a parameter, an outcome or an action."""
        return any(labels and label in labels for labels in (self.parameters, self.columns))

    def suggest_orientation(self) -> str:
        """Return a remedy with the options that specify the parameter axis."""
        if self.is_frame:
            return (
                "Name the parameter axis with df.rename_axis(index='θ', columns=None), after "
                "df.T or df.pivot(…) if the parameters are not in the index"
            )
        option = "likelihood" if self.role == "likelihood" else "loss"
        return (
            f'Pass --{option}-parameters rows or columns (in a case file, parameters_in = "rows" '
            'or "columns")'
        )

    def suggest_exclusion(self, label: object, axis: Axis) -> str:
        """Return a remedy with the option that excludes `label` from `axis`."""
        text = quote_value(label)
        if self.is_frame:
            return f"Omit it with df.drop({'index' if axis == 'rows' else 'columns'}={text})"
        return f"Omit it with --exclude {text} (in a case file, exclude = [{text}])"

    def suggest_header(self) -> str:
        """Return a remedy with the options that specify whether the first row is a header."""
        keys = "header = true or false"
        if self.role == "likelihood":
            return f"Pass --header or --no-header (in a case file, {keys})"
        return f"Add a header with an empty corner cell, or set {keys} in a case file"


@dataclass(frozen=True)
class TableReading:
    """The role and the orientation of a table, and the parts of it that are not entries."""

    source: str
    role: Role
    parameter_location: str
    """Where the parameter labels are, such as "the rows"."""
    remarks: tuple[str, ...] = ()

    def format_summary(self) -> str:
        """Describe the reading in one sentence."""
        summary = f"{self.source} is read as {_ROLE_DESCRIPTIONS[self.role]}"
        return "; ".join([f"{summary}, with Θ in {self.parameter_location}", *self.remarks]) + "."
