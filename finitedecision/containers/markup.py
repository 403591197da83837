"""Escaping of plain text for HTML and LaTeX, and wrapping of table cells."""

import html
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest

lazy from pylatexenc.latexencode import unicode_to_latex

from finitedecision.arithmetic.formatting import escape_controls

MATHJAX_IGNORE = 'class="tex2jax_ignore mathjax_ignore"'
"""Without this attribute, a notebook typesets any text between two dollar signs."""

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_ACCENTS = {"\u0302": "hat", "\u0304": "bar"}
_ONLY_IN_T1 = '"«»‚„‹›ÐÞðþĄąĐđĘęĮįŊŋŲų'
_SUPPORTED_CHARACTERS = (
    " -~¡-¬®-·¹-ňŊ-žΆΈ-ΊΌΎΏΑ-ΡΣ-ώϑϕϖϱϵ–—‘’“”†‡•…‰′″⁰⁴-⁹⁺⁻ⁿ₀-₉₊₋€ℓ™←-↕↦⇐-⇕∀∂∃∅∇∈∉∏∑−∓∘√∝∞∧-∫∼≈≠≡≤≥≪≫"
    f"≺≻⊂⊃⊆⊇⊕⊗⊤⊥⋅⋯⌈-⌋⟨⟩{_ONLY_IN_T1}"
)
_SPACING_LATEX = {
    **dict.fromkeys("\u00a0\u2007", "~"),
    **dict.fromkeys("\u2006\u2009\u200a\u202f", r"\,"),
    **dict.fromkeys("\u2000\u2001\u2002\u2003\u2004\u2005\u2008\u205f\u3000", "{ }"),
    **dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u2060\ufe0e\ufe0f\ufeff", "{}"),
    "\u00ad": r"\-",
}
"""Spaces, zero-width characters and the soft hyphen."""
_UNSUPPORTED_CHARACTER = re.compile(
    f"[^{_SUPPORTED_CHARACTERS}{''.join(_SPACING_LATEX)}\u0302\u0304]|(?<![A-Za-z])[\u0302\u0304]"
)
_SPECIAL_TOKEN = re.compile("[A-Za-z][\u0302\u0304]|[^A-Za-z0-9 .,:;()/+=!?@-]|-(?=[-0-9])")
_MINUS = re.compile(r"(?<![^ ([{≈])-(?=[0-9∞])")
# In braces, these neither join into a ligature nor become an argument of the \\ before them.
_LATEX_OVERRIDES = {character: f"{{{character}}}" for character in "[]*'"} | {
    **_SPACING_LATEX,
    "-": "{-}",
    "−": r"\ensuremath{-}",
    "`": r"{\textasciigrave}",
    "|": r"\ensuremath{|}",
    "∅": r"\ensuremath{\emptyset}",
    "√": r"\ensuremath{\surd}",
    "×": r"\ensuremath{\times}",
    "·": r"\ensuremath{\cdot}",
}


def truncate_text(text: str, max_length: int) -> str:
    """Truncate `text` to `max_length` in the middle, since labels often differ only at an end."""
    suffix_length = max_length // 3
    if len(text) <= max_length:
        return text
    return f"{text[: max_length - suffix_length - 1]}…{text[-suffix_length:]}"


def escape_html(text: str) -> str:
    """Escape `text` as one line of HTML."""
    return html.escape(escape_controls(text))


def replace_unsupported_characters(text: str) -> str:
    """Replace each character of `text` that pdfLaTeX cannot typeset with its code point."""
    nfc_text = unicodedata.normalize("NFC", escape_controls(text))
    return _UNSUPPORTED_CHARACTER.sub(lambda match: f"[U+{ord(match[0]):04X}]", nfc_text)


@cache
def _encode_latex_token(token: str) -> str:
    if token in _LATEX_OVERRIDES:
        return _LATEX_OVERRIDES[token]
    if len(token) == 2:
        return rf"\ensuremath{{\{_ACCENTS[token[1]]}{{{token[0]}}}}}"
    if token in _SUPERSCRIPTS:
        return rf"\textsuperscript{{{'0123456789-'[_SUPERSCRIPTS.index(token)]}}}"
    code = unicode_to_latex(token, replacement_latex_protection="braces-all")
    return rf"{{\fontencoding{{T1}}\selectfont{code}}}" if token in _ONLY_IN_T1 else str(code)


def escape_latex(text: str) -> str:
    """Escape `text` as LaTeX that requires no package."""
    normalized_text = _MINUS.sub("−", replace_unsupported_characters(text))
    return _SPECIAL_TOKEN.sub(lambda match: _encode_latex_token(match[0]), normalized_text)


def join_latex_lines(lines: list[str]) -> str:
    """Join typeset `lines` as the content of one `tabular` cell."""
    if len(lines) == 1:
        return lines[0]
    return r"\begin{tabular}[t]{@{}l@{}}" + r"\\".join(lines) + r"\end{tabular}"


def join_latex_cells(cells: list[str]) -> str:
    """Join typeset `cells` as a row of a `tabular`, with a strut if it has a fraction."""
    row = " & ".join(cells)
    return row + (r"\rule[-1.2ex]{0pt}{3.8ex} \\" if r"\frac" in row else r" \\")


def split_into_panels(
    rows: list[list[str]], max_width: int, gap: int, padding: int = 0
) -> Iterator[list[list[list[str]]]]:
    """Split the table `rows` into panels of at most `max_width`, repeating the first column.

    A panel is a list of rows, and a row is a list of lines, since long cells are wrapped.
    `gap` separates two columns, and `padding` is the part of it that only a heading needs.
    """
    widths = [max(map(_measure_width, column)) for column in zip(*rows, strict=True)]
    if sum(widths) + gap * len(widths) > max_width:
        widths[0] = min(widths[0], max_width * 2 // 5)
        widths[1:] = [min(width, max_width - widths[0] - 2 * gap) for width in widths[1:]]
    outer_widths = [
        max(min(_measure_width(heading), width), width - padding) + gap
        for heading, width in zip(rows[0], widths, strict=True)
    ]
    column_groups = [[0]]
    for column, outer_width in enumerate(outer_widths[1:], 1):
        if sum(outer_widths[j] for j in column_groups[-1]) + outer_width > max_width:
            column_groups.append([0])
        column_groups[-1].append(column)
    for group in column_groups:
        wrapped_rows = ([wrap_lines(row[j], widths[j]) for j in group] for row in rows)
        yield [list(map(list, zip_longest(*cells, fillvalue=""))) for cells in wrapped_rows]


def _measure_width(text: str) -> int:
    return max(map(len, text.split("\n")))


def wrap_lines(text: str, width: int) -> list[str]:
    """Split `text` at its newlines, and wrap each line that is longer than `width`."""
    return [
        wrapped_line
        for line in text.split("\n")
        for wrapped_line in (
            textwrap.wrap(line, width, break_on_hyphens=False) if len(line) > width else [line]
        )
    ]
