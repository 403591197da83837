"""Models with finitely many parameters and outcomes."""

from functools import cached_property

from finitedecision.verification.arithmetic import Row
from finitedecision.verification.budget import charge_work, measure_mean_bits
from finitedecision.verification.errors import require
from finitedecision.verification.families import are_rows_equal, parse_family
from finitedecision.verification.formatting import format_count, format_parameter_space
from finitedecision.verification.parsing import (
    parse_fields,
    parse_object,
    parse_strings,
    parse_table,
)


class FiniteModel:
    """A likelihood table. `name` is that of its family, if the table was checked against one."""

    def __init__(
        self, parameters: list[str], outcomes: list[str], rows: list[Row], name: str = ""
    ) -> None:
        self.parameters, self.outcomes, self.rows = parameters, outcomes, rows
        self.name = name or f"the given likelihood of {format_count(len(outcomes), 'outcome')}"
        self.bits = measure_mean_bits([row.denominator for row in rows])

    @cached_property
    def description(self) -> str:
        return f"On {format_parameter_space(self.parameters)}, for {self.name}"

    @cached_property
    def support(self) -> list[int]:
        """The outcomes that are possible under some parameter."""
        return [x for x, column in enumerate(self.columns) if any(column)]

    @cached_property
    def columns(self) -> list[tuple[int, ...]]:
        """The numerators by outcome."""
        charge_work(len(self.outcomes) * (len(self.rows) + 2))
        return list(zip(*(row.numerators for row in self.rows), strict=True))


def parse_model(
    data: object, path: str, *other_keys: str, parameters: list[str] | None = None
) -> FiniteModel:
    """Parse a model. Its object has the key "parameters" unless `parameters` is given."""
    fields = parse_object(data, path)
    keys = ["parameters"] if parameters is None else []
    family_keys = ["model"] if "model" in fields else []
    parse_fields(fields, path, *keys, "outcomes", "likelihood", *other_keys, *family_keys)
    labels = parameters or parse_strings(fields["parameters"], "problem.parameters")
    outcomes = parse_strings(fields["outcomes"], f"{path}.outcomes")
    rows = parse_table(fields["likelihood"], f"{path}.likelihood", len(labels), len(outcomes))
    if not family_keys:
        return FiniteModel(labels, outcomes, rows)
    family = parse_family(fields["model"], outcomes, path)
    for t, (label, row) in enumerate(zip(labels, rows, strict=True)):
        expected = family.compute_distribution(label, f"problem.parameters[{t}]")
        message = f"expected the probabilities of {family.description}"
        require(are_rows_equal(row, expected), f"{path}.likelihood[{t}]", message)
    return FiniteModel(labels, outcomes, rows, family.description)
