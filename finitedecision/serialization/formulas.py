"""The key `formula`: a likelihood, a loss or a utility as text in θ and an outcome or action."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from finitedecision.arithmetic.calls import UserFunction
from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.operands import unwrap_numbers
from finitedecision.arithmetic.parsing import is_number_text, read_number
from finitedecision.claims.codec.scalars import decode_keys, decode_label
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Interval
from finitedecision.errors import InputError
from finitedecision.polynomials.formulas import Formula
from finitedecision.problem.alignment import align_vector


@dataclass(frozen=True)
class FormulasByLabel:
    """A function of θ and one of `labels`, with a formula or a number for each label."""

    labels: Labels
    entries: Sequence[object]

    def __call__(self, theta: object, label: object) -> object:
        entry = self.entries[self.labels.get_index(unwrap_numbers(label))]
        return entry(theta, label) if isinstance(entry, Formula) else entry


def decode_formula(
    data: object, labels: object, axis_name: str, variable: str, name: str
) -> tuple[UserFunction, object]:
    """Decode one formula, or one for each of `labels`. Also return the labels, or their default.

    `variable` is the name of the label in the formula, and `name` is that of the function.
    """
    if isinstance(data, str):
        if labels is None:
            raise InputError(f"{name} is one formula, so it needs the key '{axis_name}s'")
        return Formula(data, ("theta", variable), name), labels
    if not isinstance(data, (list, Mapping)) or not data or isinstance(labels, Interval):
        raise InputError(
            f"the formula of {name} must be text, or a list or a table with an entry for each of "
            f"finitely many {axis_name}s, not {quote_value(data)}"
        )
    if labels is None and isinstance(data, list):
        labels = Labels.from_count(len(data), axis_name)
    labels = Labels.from_input(
        list(map(decode_label, data)) if labels is None else labels, axis_name
    )
    raw_entries = decode_keys(data, labels) if isinstance(data, Mapping) else data
    entries: list[object] = []
    for label, entry in zip(labels, align_vector(raw_entries, labels, name), strict=True):
        context = f"{name} at the {axis_name} {quote_value(label)}"
        if isinstance(entry, bool):
            raise InputError(f"{context} is true or false, which is not a number")
        if isinstance(entry, str) and not is_number_text(entry):
            entries.append(Formula(entry, ("theta", variable), context))
        else:
            entries.append(read_number(entry, context))
    return FormulasByLabel(labels, entries), labels
