"""Build the case that the arguments of `report` define."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.claims.case import Case
from finitedecision.cli.table_options import TableOptions
from finitedecision.errors import InputError
from finitedecision.serialization.reading import decode_case, load
from finitedecision.serialization.table_loader import TableLoader


def _parse_entries(text: str) -> list[str] | dict[str, str]:
    """Parse "a,b" as a list and "x=a,y=b" as a mapping. A quoted entry is a CSV field."""
    rows = csv.reader(io.StringIO(text, newline=""), skipinitialspace=True)
    entries = [entry.strip() for row in rows for entry in row]
    if not all("=" in entry for entry in entries):
        return entries
    pairs = (entry.rpartition("=") for entry in entries)
    mapping = {key.strip(): value.strip() for key, _, value in pairs}
    if len(mapping) < len(entries):
        raise InputError(f"{quote_value(text)} names a label twice")
    return mapping


def _read_prior(text: str, loader: TableLoader) -> object:
    """Read the value of --prior: the name of a prior, a table path, or a list of weights."""
    prior = loader.read_prior(text)
    return _parse_entries(text) if prior == text not in ("uniform", "jeffreys") else prior


def build_case(
    case_path: Path | None, tables: TableOptions, priors: Sequence[str], rules: Sequence[str]
) -> Case:
    """Load `case_path` or `tables`, and add `priors` and `rules`, each named by its own text."""
    case = load(case_path) if case_path else decode_case(tables.build_case_data(), Path())
    if not priors and not rules:
        return case
    loader = TableLoader(Path())
    added_priors = {text: _read_prior(text, loader) for text in priors if text not in case.priors}
    added_rules = {text: _parse_entries(text) for text in rules if text not in case.rules}
    return Case(
        case.problem,
        added_priors | case.priors,
        added_rules | case.rules,
        case.claims,
        case.title,
        case.description,
        case.source,
        variants=case.variants,
        input_paths=[*case.input_paths, *loader.input_paths],
        table_readings=[*case.table_readings, *loader.readings],
    )
