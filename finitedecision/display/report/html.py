"""The HTML renderer, which produces one self-contained page."""

import base64
import io
import warnings

lazy from matplotlib import style
lazy from matplotlib.figure import Figure

from finitedecision.containers.markup import escape_html
from finitedecision.containers.tables import Table
from finitedecision.display.plots.canvas import MissingMatplotlibError, require_matplotlib
from finitedecision.display.report.elements import (
    SUBSCRIPT_PATTERN,
    BulletList,
    Element,
    Outline,
    Plot,
)
from finitedecision.errors import InputError, UnsupportedError

_CONTENT_SECURITY_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
body { font: 17px/1.5 Georgia, "DejaVu Serif", serif; color: #1b1b1b; background: #fff;
       max-width: 52rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word; }
h1, h2, table, nav, figcaption { font-family: system-ui, sans-serif; }
h1 { line-height: 1.2; }
h2 { font-size: 1.25rem; margin-top: 2.4rem; border-bottom: 1px solid #ccc; }
nav { font-size: .85rem; }
nav a { color: #0072b2; margin-right: 1rem; display: inline-block; max-width: 100%; }
.table { overflow-x: auto; margin: 1rem 0; }
.table p, figcaption { font: .85rem/1.4 system-ui, sans-serif; color: #444; margin: .3rem 0; }
table { border-collapse: collapse; font-size: .88rem; font-variant-numeric: tabular-nums;
        border-top: 2px solid #333; border-bottom: 2px solid #333; }
th, td { padding: .15rem .7rem; text-align: right; max-width: 24rem; }
th:first-child { text-align: left; }
thead th { border-bottom: 1px solid #333; }
td.marked { background: #dcedf8; font-weight: 600; }
td.null { color: #6b6b6b; font-style: italic; }
figure { margin: 1.5rem 0; }
img { max-width: 100%; height: auto; }
@media print { nav { display: none; } figure, table { break-inside: avoid; } }
"""


def _add_subscripts(markup: str) -> str:
    return SUBSCRIPT_PATTERN.sub(r"P<sub>\1</sub>", markup)


def _render_paragraph(text: str) -> str:
    return _add_subscripts(escape_html(text))


def _render_svg(plot: Plot) -> bytes:
    # Keep text as SVG text, so that the browser renders glyphs missing from Matplotlib's font.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "finitedecision"}
    with style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure, output = Figure(figsize=(8, 4.4), layout="constrained"), io.BytesIO()
        plot.draw(figure.add_subplot())
        figure.savefig(output, format="svg", metadata={"Date": None}, bbox_inches="tight")
    return output.getvalue()


def _render_figure(plot: Plot) -> str:
    try:
        require_matplotlib()
        payload = base64.b64encode(_render_svg(plot)).decode()
    except MissingMatplotlibError as error:
        return f"<p><em>{_render_paragraph(f'A picture belongs here, but {error}')}</em></p>"
    except (UnsupportedError, InputError) as error:
        return f"<p>{_render_paragraph(f'Left out (a picture): {error}.')}</p>"
    return (
        f'<figure><img alt="{escape_html(plot.caption)}" src="data:image/svg+xml;base64,{payload}">'
        f"<figcaption>{_render_paragraph(plot.caption)}</figcaption></figure>"
    )


def _render_element(element: Element) -> str:
    match element:
        case BulletList(items):
            return f"<ul>{''.join(f'<li>{_render_paragraph(item)}</li>' for item in items)}</ul>"
        case Plot():
            return _render_figure(element)
        case Table():
            # A <caption> would be wrapped to the width of a narrow table.
            heading = f"<p>{_render_paragraph(element.heading)}</p>" if element.heading else ""
            table = _add_subscripts(element.to_html(include_caption=False))
            return f'<div class="table">{heading}{table}</div>'
    return f"<p>{_render_paragraph(element)}</p>"


def render_html_page(outline: Outline) -> str:
    """Return `outline` as an HTML page, with its plots embedded as SVG."""
    (title, introduction), *sections = outline
    links = (f'<a href="#part-{n}">{escape_html(name)}</a>' for n, (name, _) in enumerate(sections))
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">',
        f"<title>{escape_html(title)}</title>\n<style>{_STYLE}</style>\n</head>\n<body>",
        f"<h1>{_render_paragraph(title)}</h1>",
        *map(_render_element, introduction),
        f"<nav>{' '.join(links)}</nav>",
    ]
    for number, (heading, elements) in enumerate(sections):
        lines += [
            f'<h2 id="part-{number}">{_render_paragraph(heading)}</h2>',
            *map(_render_element, elements),
        ]
    return "\n".join([*lines, "</body>\n</html>\n"])
