"""The case files that are distributed with the package."""

import tomllib
from difflib import get_close_matches
from pathlib import Path

from finitedecision.errors import InputError


def _find_case_paths() -> dict[str, Path]:
    package = Path(__file__).parent.parent
    # The directory is inside the package in a wheel, and beside it in a checkout.
    directory = package / "cases" if (package / "cases").is_dir() else package.parent / "cases"
    return dict(sorted((path.stem, path) for path in directory.glob("*.toml")))


def read_case_text(name: str) -> str:
    """Return the text of the case file `name`."""
    paths = _find_case_paths()
    path = paths.get(name.removesuffix(".toml"))
    if path is None:
        matches = get_close_matches(name, paths, n=1, cutoff=0.4)
        suggestion = f" The nearest is {matches[0]!r}." if matches else ""
        raise InputError(f"there is no case {name!r}.{suggestion} To list them: example --list")
    return path.read_text(encoding="utf-8")


def format_index() -> str:
    """Return one line for each case, with its name and title."""
    titles = {
        name: tomllib.loads(path.read_text(encoding="utf-8"))["title"]
        for name, path in _find_case_paths().items()
    }
    name_width = max(map(len, titles), default=0)
    return "\n".join(f"{name:{name_width}}  {title}" for name, title in titles.items())
