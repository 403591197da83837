"""Loading a case file."""

from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.claims.case import METADATA_KEYS, Case
from finitedecision.claims.validation import Section, prefix_errors, require_keys
from finitedecision.containers.labels import Labels
from finitedecision.errors import FiniteDecisionError, InputError
from finitedecision.problem.losses.table import TableLoss
from finitedecision.problem.models.base import BaseModel
from finitedecision.problem.problem import Problem
from finitedecision.serialization.file_errors import prefix_file_errors
from finitedecision.serialization.losses import (
    decode_problem,
    encode_loss_rows,
    require_loss_within_limit,
)
from finitedecision.serialization.models import decode_model
from finitedecision.serialization.table_loader import ObjectiveRole, TableLoader
from finitedecision.serialization.toml import parse_toml, suggest_decimal_key_fix
from finitedecision.tables.delimited import FilePath, read_text

FORMAT_VERSION = 1
PROBLEM_INPUT_PATHS: WeakKeyDictionary[Problem, tuple[Path, ...]] = WeakKeyDictionary()
"""The files that each loaded problem came from, which `save` must not replace."""

_PROBLEM_KEYS = ("model", "loss", "utility")


def _get_section(data: Section, key: str) -> Section:
    section = data.get(key, {})
    if not isinstance(section, dict):
        raise InputError(f"[{key}] must be a table of {key} by name, not {quote_value(section)}")
    return section


def _get_role(data: Section, context: str) -> ObjectiveRole | None:
    if "loss" in data and "utility" in data:
        raise InputError(f"{context} has both 'loss' and 'utility': give only one")
    return "utility" if "utility" in data else "loss" if "loss" in data else None


def _inherit_objective(data: Section, main_problem: Problem, model: BaseModel) -> object:
    """Return the case's loss or utility for a model that may order the parameters differently."""
    parameters = model.parameters
    section = {key: value for key, value in data.items() if key != "parameters"}
    if not (isinstance(main_problem.parameters, Labels) and isinstance(parameters, Labels)):
        return section
    if parameters != set(main_problem.parameters) or parameters == main_problem.parameters:
        return section
    if isinstance(section.get("table"), str) and isinstance(main_problem.loss, TableLoss):
        # An unlabelled file has the parameter order of the main problem.
        section = {"table": encode_loss_rows(main_problem.loss), "actions": main_problem.actions}
    for key in ("table", "target", "weight"):
        if isinstance(values := section.get(key), list):
            section[key] = dict(zip(main_problem.parameters, values, strict=True))
    return section


def _decode_variant(
    name: str, raw_variant: object, data: Section, main_problem: Problem, loader: TableLoader
) -> Problem:
    context = f"[variants.{quote_value(name)[1:-1]}]"
    variant = require_keys(raw_variant, context, (), _PROBLEM_KEYS)
    role = _get_role(variant, context)
    with prefix_errors(context, FiniteDecisionError):
        model = decode_model(variant["model"], loader) if "model" in variant else main_problem.model
        if role is not None:
            return decode_problem(model, variant[role], loader, role)
        role = "utility" if main_problem.objective.maximizes else "loss"
        section = _inherit_objective(_get_section(data, role), main_problem, model)
        return decode_problem(model, section, loader, role)


def _decode_main_problem(data: Section, loader: TableLoader) -> Problem:
    role = _get_role(data, "the case")
    if role is None:
        raise InputError("the case needs the key 'loss' or the key 'utility'")
    section = data[role]
    if "model" not in data:
        return decode_problem(None, section, loader, role)
    require_loss_within_limit(data["model"], section)
    if isinstance(section, dict) and isinstance(section.get("table"), str):
        loader.preview_loss(section["table"], role, section)
    return decode_problem(decode_model(data["model"], loader), section, loader, role)


def decode_case(data: Section, directory: Path, case_path: Path | None = None) -> Case:
    """Build a case from parsed TOML. The names of table files are relative to `directory`."""
    version = data.get("format", FORMAT_VERSION)
    if version is True or version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        version_note = f"this release reads format {FORMAT_VERSION}"
        raise InputError(f"the format is {quote_value(version)}, but {version_note}")
    other_keys = ("format", *METADATA_KEYS, "priors", "rules", "variants", "claims")
    require_keys(data, "the case", (), (*_PROBLEM_KEYS, *other_keys))
    loader = TableLoader(directory)
    problem = _decode_main_problem(data, loader)
    priors = loader.priors | {
        name: loader.read_prior(prior) for name, prior in _get_section(data, "priors").items()
    }
    if loader.priors and "model" in data and "priors" not in data:
        priors.setdefault("uniform", "uniform")  # A table's prior does not replace the default.
    variants = {
        name: _decode_variant(name, variant, data, problem, loader)
        for name, variant in _get_section(data, "variants").items()
    }
    loader.require_known_exclusions()
    # The constructor validates the types of these values.
    raw_values: dict[str, Any] = {k: data[k] for k in ("claims", *METADATA_KEYS) if k in data}
    return Case(
        problem,
        priors,
        _get_section(data, "rules"),
        **raw_values,
        variants=variants,
        input_paths=[*([case_path.absolute()] if case_path else []), *loader.input_paths],
        table_readings=loader.readings,
    )


def load(path: FilePath) -> Case:
    """Load a case file.

    Parameters
    ----------
    path : str or path-like
        A TOML file. The names of table files in it are relative to its directory.

    Returns
    -------
    Case
        The problem, with its priors, rules, variants and claims. The claims are not evaluated.

    Raises
    ------
    InputError
        If the file or one of its tables is missing or invalid. The message names the location.
    LimitError
        If the file exceeds a limit.

    Examples
    --------
    >>> import finitedecision as fd, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "coin.toml")
    ...     _ = path.write_text('''
    ...         model = { family = "binomial", n = 1, parameters = [0, "1/2"] }
    ...         loss = { kind = "zero_one" }
    ...         rules.trust = [0, "1/2"]
    ...     ''')
    ...     case = fd.load(path)
    >>> fd.risk(case.problem, case.rules["trust"])
    Vector({0: 0, 1/2: 1/2})
    """
    with prefix_file_errors(path):
        text = read_text(path)
        try:
            case = decode_case(parse_toml(text), Path(path).parent, Path(path))
        except InputError as error:
            raise type(error)(f"{error}{suggest_decimal_key_fix(text)}") from None
    PROBLEM_INPUT_PATHS[case.problem] = case.input_paths
    return case
