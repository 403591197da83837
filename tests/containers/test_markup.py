import pytest

import finitedecision as fd
from finitedecision.containers.markup import escape_latex, split_into_panels


def test_panels_fit_width_and_preserve_every_cell():
    lines = [[f"{i}-{j}" + "x" * (7 * j) for j in range(9)] for i in range(3)]
    actual = [[line[0]] for line in lines]
    for panel in split_into_panels(lines, 40, 2):
        assert all(sum(len(cell) + 2 for cell in line) <= 40 for row in panel for line in row)
        for cells, row in zip(actual, panel, strict=True):
            cells.extend(["".join(cell) for cell in zip(*row, strict=True)][1:])
    assert actual == lines


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("5% & $", r"5{\%} {\&} {\$}"),
        (r"\end", r"{\textbackslash}end"),
        ("[1]*--", "{[}1{]}{*}{-}-"),
        ("中", "{[}U+4E2D{]}"),
        ("x̄", r"\ensuremath{\bar{x}}"),
    ],
)
def test_escape_latex_encodes_special_characters(text, latex):
    assert escape_latex(text) == latex


def test_latex_distinguishes_minus_signs_from_hyphens():
    problem = fd.Problem(fd.no_data(["covid-19"]), [[-3]])
    assert r"covid{-}19 & $-3$" in fd.risk(problem, [0]).to_latex()
