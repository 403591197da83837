"""Saving a case file that `load` restores."""

from pathlib import Path
from typing import Protocol

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.claims.case import METADATA_KEYS, Case
from finitedecision.claims.codec.case_encoder import encode_case_data, encode_distribution
from finitedecision.claims.codec.scalars import encode_probabilities
from finitedecision.errors import InputError, LimitError
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem
from finitedecision.serialization.file_errors import prefix_file_errors
from finitedecision.serialization.losses import encode_loss
from finitedecision.serialization.models import encode_model
from finitedecision.serialization.output import (
    FileType,
    encode_text,
    has_content,
    require_replaceable,
    write_files,
)
from finitedecision.serialization.reading import FORMAT_VERSION, PROBLEM_INPUT_PATHS
from finitedecision.serialization.toml import format_toml, parse_toml
from finitedecision.tables.delimited import FilePath, read_text


class _HasCase(Protocol):
    @property
    def case(self) -> Case | None: ...


def _encode_problem(problem: Problem) -> dict[str, object]:
    return {"model": encode_model(problem.model), problem.objective.loss_name: encode_loss(problem)}


def _encode_prior(prior: Prior, problem: Problem) -> object:
    if isinstance(problem.model, Model) and isinstance(prior, Distribution) and prior.exact:
        return encode_probabilities(prior)
    return encode_distribution(prior)


def _encode_case(case: Case) -> dict[str, object]:
    data = {
        "format": FORMAT_VERSION,
        **{key: getattr(case, key) for key in METADATA_KEYS},
        **_encode_problem(case.problem),
        "priors": {name: _encode_prior(prior, case.problem) for name, prior in case.priors.items()},
        "rules": {name: encode_case_data(rule) for name, rule in case.rules.items()},
        "variants": {name: _encode_problem(problem) for name, problem in case.variants.items()},
        "claims": list(case.claims),
    }
    return {key: value for key, value in data.items() if value}


def _is_case_file(path: Path) -> bool:
    """Recognise a case file by its tables or, if it cannot be parsed, by its suffix."""
    try:
        data = parse_toml(read_text(path))
    except InputError, LimitError:
        return path.suffix.lower() == ".toml"
    tables = (data.get(key) for key in ("loss", "utility"))
    return any(
        isinstance(table, dict) and table.keys() & {"table", "kind", "formula"} for table in tables
    )


_CASE_FILE = FileType("a case file", _is_case_file)


def save(case: Case | Problem | _HasCase, path: FilePath) -> None:
    """Write a case file, atomically.

    Parameters
    ----------
    case : Case, Problem or CounterexampleSearch
        What to save. A search must have found a counterexample.
    path : str or path-like
        An existing file is replaced only if it is a case file, and not an input of `case`.

    Raises
    ------
    InputError
        If `load` could not restore a label or a loss, or `path` cannot be written.
    LimitError
        If the file would exceed a limit of `load`.
    UnsupportedError
        If a function of a continuous θ is not piecewise rational.

    Examples
    --------
    >>> import finitedecision as fd, pathlib, tempfile
    >>> problem = fd.Problem(fd.binomial(1, [0, "1/2"]), fd.zero_one())
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "coin.toml")
    ...     fd.save(fd.Case(problem, {"flat": "uniform"}), path)
    ...     fd.load(path).priors["flat"]
    Distribution({0: 1/2, 1/2: 1/2})
    """
    saved_case = Case(case) if isinstance(case, Problem) else getattr(case, "case", case)
    if not isinstance(saved_case, Case):
        raise InputError(
            "save needs a Case, a Problem or a counterexample that was found, "
            f"not {quote_value(saved_case)}"
        )
    content = encode_text(format_toml(_encode_case(saved_case)))
    with prefix_file_errors(path):
        if has_content(Path(path), content):
            return
    input_paths = saved_case.input_paths + PROBLEM_INPUT_PATHS.get(saved_case.problem, ())
    require_replaceable(path, _CASE_FILE, input_paths)
    write_files({Path(path): content})
