"""The plain-text renderer."""

import textwrap

from finitedecision.arithmetic.formatting import escape_controls
from finitedecision.containers.base import Block, render_text
from finitedecision.containers.tables import LINE_WIDTH
from finitedecision.display.report.elements import BulletList, Outline, Plot

_BULLET_WRAPPER = textwrap.TextWrapper(LINE_WIDTH, "- ", "  ", break_on_hyphens=False)


def _render_element(element: Block | BulletList) -> str:
    if isinstance(element, BulletList):
        return "\n".join(_BULLET_WRAPPER.fill(escape_controls(item)) for item in element.items)
    return render_text([element])


def render_terminal_text(outline: Outline) -> str:
    """Return `outline` as terminal text, without its plots."""
    sections = []
    for index, (heading, elements) in enumerate(outline):
        underline = ("-" if index else "=") * min(len(heading), LINE_WIDTH)
        blocks = (_render_element(e) for e in elements if not isinstance(e, Plot))
        sections.append("\n\n".join([f"{render_text([heading])}\n{underline}", *blocks]))
    return "\n\n\n".join(sections)
