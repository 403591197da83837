"""Rewrite the support matrix in docs/api.md from the domains that the solvers declare."""

import re
from pathlib import Path

import finitedecision as fd
from finitedecision.solvers.registry import Question

PAGE = Path(__file__).parent.parent / "docs/api.md"
_MATRIX = re.compile(r"^\| Question \|.*\n(?:\|.*\n)+", re.MULTILINE)


def build_sample_problems() -> dict[str, fd.Problem]:
    """Build one problem of each kind, by the heading of its column."""
    model = fd.binomial(1, ["1/4", "3/4"])
    return {
        "Table": fd.Problem(model, fd.squared_error(), actions=model.parameters),
        "Squared": fd.Problem(model, fd.squared_error()),
        "Piecewise": fd.Problem(model, fd.absolute_error()),
        "KL": fd.Problem(model, fd.kl_loss()),
        "Polynomial": fd.Problem(fd.binomial(1), fd.squared_error()),
        "Conjugate": fd.Problem(fd.poisson(), fd.squared_error()),
    }


def select_sample_problem(question: str, kind: str) -> fd.Problem:
    """Return the problem of `kind`, with finitely many actions where `question` lists rules."""
    if kind == "Polynomial" and question in ("all_rules", "minimize_risk"):
        return fd.Problem(fd.binomial(1), fd.squared_error(), ["1/4", "3/4"])
    return build_sample_problems()[kind]


def generate_page() -> str:
    """Return the text of the page with a current matrix."""
    public_names = [name for name in fd.__all__ if callable(getattr(fd, name))]  # Loads solvers.
    problems = build_sample_problems()
    rows = [["Question", *problems], ["---"] * (len(problems) + 1)]
    for name in filter(Question.registry.__contains__, public_names):
        find_solver = Question.registry[name].find_solver
        samples = (select_sample_problem(name, kind) for kind in problems)
        solvers = (find_solver(type(p.model), type(p.loss)) for p in samples)
        rows.append([f"`{name}`", *("yes" if solver else "no" for solver in solvers)])
    matrix = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    return _MATRIX.sub(matrix, PAGE.read_text(encoding="utf-8"))


if __name__ == "__main__":
    PAGE.write_text(generate_page(), encoding="utf-8")
