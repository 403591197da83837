"""The options of `report` that define a problem by tables instead of a case file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import click

type Axis = Literal["rows", "columns"]

_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOK_SUFFIXES)


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The table paths and the options for reading them. Each default means "not passed"."""

    likelihood: Path | None = None
    loss: Path | None = None
    utility: Path | None = None
    normalize: bool = False
    likelihood_parameters: Axis | None = None
    loss_parameters: Axis | None = None
    excluded_labels: tuple[str, ...] = ()
    header: bool | None = None
    sheet_names: tuple[str, ...] = ()

    def validate_combination(self, case_path: Path | None) -> None:
        """Raise `click.UsageError` if the options conflict with each other or with `case_path`."""
        if case_path and case_path.suffix.lower() in _TABLE_SUFFIXES:
            raise click.UsageError(
                "a table is not a case file: pass it to --loss, --utility or --likelihood"
            )
        if case_path and self != TableOptions():
            raise click.UsageError(
                "pass either a case FILE, or tables and their options; "
                "a case file sets those options in [model], [loss] or [utility]"
            )
        if not (case_path or self.loss or self.utility):
            raise click.UsageError("pass either a case FILE, or a table to --loss or --utility")
        if self.loss and self.utility:
            raise click.UsageError("pass only one of --loss and --utility")
        if not self.likelihood and (self.normalize or self.likelihood_parameters):
            raise click.UsageError("--normalize and --likelihood-parameters require --likelihood")
        if len(self.sheet_names) > len(self._list_workbooks()):
            raise click.UsageError("pass --sheet at most once for each table in an .xlsx file")

    def _list_workbooks(self) -> list[str]:
        """Return the case-file section of each table that is in a workbook."""
        paths = {"model": self.likelihood, "loss": self.loss, "utility": self.utility}
        return [
            section
            for section, path in paths.items()
            if path and path.suffix.lower() in _WORKBOOK_SUFFIXES
        ]

    def build_case_data(self) -> dict[str, dict[str, object]]:
        """Return the data of the equivalent case file."""
        sections: dict[str, dict[str, object]] = {}
        if self.likelihood:
            sections["model"] = {
                "likelihood": str(self.likelihood),
                "normalize": self.normalize or None,
                "parameters_in": self.likelihood_parameters,
                "header": self.header,
            }
        sections["utility" if self.utility else "loss"] = {
            "table": str(self.utility or self.loss),
            "parameters_in": self.loss_parameters,
            "header": None if self.likelihood else self.header,
        }
        if self.sheet_names:
            for index, section in enumerate(self._list_workbooks()):
                sections[section]["sheet"] = self.sheet_names[index % len(self.sheet_names)]
        defaults = {"exclude": list(self.excluded_labels)} if self.excluded_labels else {}
        return {
            section: defaults | {key: value for key, value in fields.items() if value is not None}
            for section, fields in sections.items()
        }
