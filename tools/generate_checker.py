"""Generate finitedecision/checker.py from the modules of finitedecision/verification/.

Run `python tools/generate_checker.py` after any change to those modules.
"""

import ast
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = "finitedecision.verification"
SOURCE_DIRECTORY = ROOT / "finitedecision" / "verification"
OUTPUT_PATH = ROOT / "finitedecision" / "checker.py"
LINE_LENGTH = 100

# The command recognises a copy of the checker by its first line, which must never change.
HEADER = '''"""Check a finitedecision certificate: python checker.py FILE

This file is generated from finitedecision/verification/ by tools/generate_checker.py. Do not edit.

It needs only the standard library of Python 3.11 or later and shares no code with the solvers, so
it can be copied and audited alone. All arithmetic is exact, with 0·∞ = 0. Throughout, t is the
index of a parameter, x of an outcome and a of an action, and `path` is a location in the JSON data.

Each section is one source module, and depends only on the sections above it. `verify` calls the
function that `register_claim` decorates for the certificate's kind of claim.
"""'''
EXPORTS = '__all__ = ["Verification", "escape_unsafe_characters", "read", "verify"]'
FOOTER = 'if __name__ == "__main__":\n    sys.exit(main())\n'


class SourceModule:
    """A module, split into its imports and its definitions."""

    def __init__(self, name: str, source: str) -> None:
        tree = ast.parse(source)
        self.dependencies: list[str] = []
        self.imports: set[tuple[str, str]] = set()  # (module, name); module is "" for `import name`
        self.definitions: list[str] = []
        header_line_count = 0
        for node in tree.body:
            match node:
                case ast.ImportFrom(module=str(module)) if module.startswith(f"{PACKAGE}."):
                    self.dependencies.append(module.removeprefix(f"{PACKAGE}."))
                case ast.ImportFrom(module=str(module)):
                    self.imports |= {(module, ast.unparse(alias)) for alias in node.names}
                case ast.Import():
                    self.imports |= {("", ast.unparse(alias)) for alias in node.names}
                case ast.Expr(ast.Constant()):
                    pass
                case _:
                    self.definitions += find_defined_names(node)
            if not self.definitions:
                header_line_count = node.end_lineno or node.lineno
        body = "\n".join(source.split("\n")[header_line_count:]).strip()
        title = f"{name.replace('.', '/')}.py\n{ast.get_docstring(tree)}"
        width = LINE_LENGTH - len("# ")
        lines = (row for line in title.splitlines() for row in textwrap.wrap(line, width) or [""])
        heading = "\n".join(f"# {line}".rstrip() for line in ["=" * width, *lines])
        self.section = f"{heading}\n\n\n{body}"


def find_defined_names(node: ast.stmt) -> Iterator[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        yield node.name
        return
    for child in ast.walk(node):
        if isinstance(child, ast.Name) and isinstance(child.ctx, ast.Store):
            yield child.id


def load_modules(directory: Path) -> list[SourceModule]:
    """Load the modules in dependency order, depth first from the claims."""
    modules: dict[str, SourceModule] = {}

    def load_module(name: str) -> None:
        if name not in modules:
            path = directory / f"{name.replace('.', '/')}.py"
            module = SourceModule(name, path.read_text(encoding="utf-8"))
            for dependency in module.dependencies:
                load_module(dependency)
            modules[name] = module

    for path in [*sorted(directory.glob("*/*.py")), *sorted(directory.glob("*.py"))]:
        if path.stem != "__init__":
            load_module(".".join(path.relative_to(directory).with_suffix("").parts))
    return list(modules.values())


def format_imports(imports: set[tuple[str, str]]) -> str:
    names_by_module = defaultdict(list)
    for module, name in sorted(imports):
        names_by_module[module].append(name)
    lines = [f"import {name}" for name in names_by_module.pop("")]
    for module, names in names_by_module.items():
        line = f"from {module} import {', '.join(names)}"
        if len(line) > LINE_LENGTH:
            line = "\n".join([f"from {module} import (", *(f"    {name}," for name in names), ")"])
        lines.append(line)
    return "\n".join(lines)


def generate_checker(directory: Path = SOURCE_DIRECTORY) -> str:
    """Return the text of checker.py. Raise ValueError if two modules bind the same name."""
    modules = load_modules(directory)
    imports = {entry for module in modules for entry in module.imports}
    counts = Counter(name for module in modules for name in module.definitions)
    counts.update(name.split()[-1] for _, name in imports)
    if duplicates := sorted(name for name, count in counts.items() if count > 1):
        raise ValueError(f"{directory}: top-level names bound twice: {', '.join(duplicates)}")
    preamble = "\n\n".join([HEADER, format_imports(imports), EXPORTS])
    return "\n\n\n".join([preamble, *(module.section for module in modules), FOOTER])


if __name__ == "__main__":
    OUTPUT_PATH.write_text(generate_checker(), encoding="utf-8", newline="\n")
