"""Reports rendered by Chromium and pdfLaTeX."""

import json
import subprocess
from html import escape

import pytest

import finitedecision as fd
from finitedecision.display.report import Report
from tests.display.samples import (
    CASES,
    MARKUP_TEXT,
    ParsedHtml,
    load_example_case,
    make_markup_case,
    make_random_problem,
)

pytestmark = pytest.mark.external

# The page allows no script, so it is measured from a parent frame.
FRAME = """<!DOCTYPE html><meta charset="utf-8"><body><script>
function measurePage(page) {
  document.body.textContent = JSON.stringify({
    imageWidths: [...page.images].map(image => image.naturalWidth),
    scripts: page.scripts.length,
    heading: page.querySelector("h1").textContent,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    marked: [...page.querySelectorAll("td.marked")].map(
      cell => page.defaultView.getComputedStyle(cell).fontWeight),
  });
}
</script><iframe width="%d" srcdoc="%s" onload="measurePage(this.contentDocument)"></iframe>"""


def run_process(directory, *command):
    process = subprocess.run(command, cwd=directory, capture_output=True, timeout=120, check=False)
    output = process.stdout.decode(errors="replace")
    assert not process.returncode, output[-2000:]
    return output


@pytest.mark.parametrize("width", [400, 1200])
@pytest.mark.parametrize(
    ("make_case", "image_count", "title"),
    [
        (load_example_case, 4, "Binomial with"),
        (make_markup_case, 5, "<script>x</script> $\\frac{$ 5% &"),
    ],
)
def test_html_page_renders_in_chromium(tmp_path, make_case, image_count, title, width):
    frame = tmp_path / "frame.html"
    frame.write_text(FRAME % (width, escape(Report(make_case()).html())), encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    dom = run_process(
        tmp_path, "chromium", *options, f"--user-data-dir={tmp_path}/data", frame.as_uri()
    )
    metrics = json.loads(ParsedHtml(dom).text)
    assert len(metrics["imageWidths"]) == image_count and min(metrics["imageWidths"]) > 300
    assert metrics["heading"].startswith(title) and not metrics["scripts"]
    assert metrics["overflow"] <= 0 and metrics["marked"] == ["600", "600"]


def compile_latex(directory, source):
    (directory / "report.tex").write_text(source, encoding="ascii")
    log = run_process(
        directory, "pdflatex", "-halt-on-error", "-interaction=nonstopmode", "report.tex"
    )
    assert (directory / "report.pdf").read_bytes().startswith(b"%PDF")
    return log


@pytest.mark.parametrize(
    "make_case",
    [
        load_example_case,
        make_markup_case,
        lambda: make_markup_case(MARKUP_TEXT * 40),
        lambda: make_markup_case("x" * 300_000),
        lambda: fd.Case(make_random_problem(0, 25, 11, 11, range(10**9))[0]),
        lambda: fd.Case(make_random_problem(0, 40, 300, 30)[0]),
        lambda: fd.load(CASES / "beta-binomial.toml"),
        lambda: fd.load(CASES / "normal-shrinkage.toml"),
    ],
)
def test_latex_document_compiles_without_overfull_boxes(tmp_path, make_case):
    assert "Overfull" not in compile_latex(tmp_path, Report(make_case()).latex())


def test_exported_table_compiles_with_any_character_and_no_package(tmp_path):
    codes = [*range(0x2C00), 0x4E2D, 0xD800, 0xFB01, 0x1D400, 0x1F642]
    labels = ["".join(map(chr, codes[k : k + 16])) for k in range(0, len(codes), 16)]
    models = (fd.no_data(labels[k : k + 40]) for k in range(0, len(labels), 40))
    tables = "\n\n".join(model.to_latex() for model in models)
    compile_latex(
        tmp_path, f"\\documentclass{{article}}\\begin{{document}}\n{tables}\n\\end{{document}}"
    )


@pytest.mark.parametrize("path", sorted(CASES.glob("*.toml")), ids=lambda path: path.stem)
def test_casebook_report_compiles(tmp_path, path):
    source = Report(fd.load(path)).latex()
    assert "Overfull" not in compile_latex(tmp_path, source)
    assert "Left out (a picture)" not in source


def test_report_with_mathematics_in_labels_compiles(tmp_path, caplog):
    with fd.set_math_labels():
        source = Report(make_markup_case(r" $\hat\mu_0 \le \frac{1}{2}$")).latex()
    assert r"$\hat\mu_0" in source and "does not have a glyph" not in caplog.text
    compile_latex(tmp_path, source)
