"""Translation of the plain-text notation of numbers and formulas, such as 1/2 − √5/6, to LaTeX."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_SUPERSCRIPTS, _SUBSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "₀₁₂₃₄₅₆₇₈₉"
_SCRIPT_DIGITS = str.maketrans(_SUPERSCRIPTS + _SUBSCRIPTS, "0123456789-0123456789")
GREEK_COMMANDS = {
    letter: "\\" + (name.title() if letter.isupper() else name.lower())
    for letter in _GREEK
    for name in [unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")]
}
_COMMANDS = GREEK_COMMANDS | {
    "∞": r"\infty",
    "≈": r"{\approx}",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≪": r"\ll",
    "∪": r"\cup",
    "∈": r"\in",
    "∅": r"\emptyset",
    "×": r"\times",
    "·": r"\cdot",
    "…": r"\dots",
    "|": r"\mid",
    "~": r"\sim",
    "{": r"\{",
    "}": r"\}",
    "−": "-",
    "x̄": r"\bar{x}",
    "log ": r"\log ",
    ": ": r"\colon ",
}

_SCRIPT = f"[{_SUBSCRIPTS}{_SUPERSCRIPTS}]"
_NUMBER = r"[0-9]{1,60}(?:\.[0-9]{1,60})?(?:e[-+][0-9]{1,9})?"
# Outside brackets, a Latin letter is a variable only if it is x or n, or its context shows it.
_VARIABLE = rf"x̄|[A-Z]_[{_GREEK}]|[xn]|[A-Za-z](?=\(|{_SCRIPT}| [=~] )"
_ATOMS = [
    re.compile(
        rf"(?:(?:[0-9]{{1,60}})?√(?:[0-9]{{1,60}}|n)|(?:log )?{_NUMBER}|[{_GREEK}∞∅…]|{variable}"
        r"|(?:Beta|Gamma|Dirichlet|Normal|Bin|Multinomial|Poisson)(?=\())(?![A-Za-z])"
    )
    for variable in (_VARIABLE, f"{_VARIABLE}|[a-z·]")
]
_PREFIX = re.compile("(?:(?<=, )(?:variance|rate)=)?≈?[-−]?")
_SCRIPTS = re.compile(f"[{_SUBSCRIPTS}]*[{_SUPERSCRIPTS}]*")
_SEPARATOR = re.compile(r" [-−+=<>≤≥≠≪×·∈∪|~] |·| (?=[^0-9(\[{…-])")
_ABBREVIATION = re.compile("(?!x/n)[a-z]/[a-z]")  # Such as n/a or y/n.
_ITEM_SEPARATOR = re.compile("[,:] ")
_QUOTED_NAME_OR_START = re.compile(r"“[^”]{0,200}”|(?<![^\s(\[{=])(?=\S)")
_END = re.compile(r"[\s)\]}·]|[.,;:](?:\s|$)|$")
_TOKEN = re.compile(
    rf"√(?P<radicand>[0-9]+|n)|(?<=[0-9])e\+?(?P<exponent>-?[0-9]+)"
    rf"|(?P<superscript>[{_SUPERSCRIPTS}]+)|(?P<subscript>[{_SUBSCRIPTS}]+)"
    r"|(?P<name>[A-Z][a-z]+|variance|rate)|x̄|log |: |[^ -z]"
)
_MAX_DEPTH = 3
_MAX_GROUP_LENGTH = 48
"""LaTeX does not break a line at a comma, so a longer list is typeset one item at a time."""
_MAX_OPERANDS = 200


class _Match(NamedTuple):
    """The LaTeX of the text up to the index `end`."""

    latex: str
    end: int


def _translate_token(match: re.Match[str]) -> str:
    text = match[match.lastgroup or 0]
    match match.lastgroup:
        case "radicand":
            return rf"\sqrt{{{text}}}"
        case "exponent":
            return rf" \times 10^{{{int(text)}}}"
        case "superscript":
            return f"^{{{text.translate(_SCRIPT_DIGITS)}}}"
        case "subscript":
            return f"_{{{text.translate(_SCRIPT_DIGITS)}}}"
        case "name":
            return rf"\mathrm{{{text}}}"
    return _COMMANDS[text]


def _match_pattern(pattern: re.Pattern[str], text: str, start: int) -> _Match:
    """Translate the match of `pattern` at `start`. Without one, the result is empty."""
    match = pattern.match(text, start)
    return (
        _Match(_TOKEN.sub(_translate_token, match[0]), match.end()) if match else _Match("", start)
    )


def _match_group(text: str, start: int, depth: int) -> _Match | None:
    """Match a list of sums in brackets, which need not be a pair, as in [0, 1)."""
    if depth >= _MAX_DEPTH or not text.startswith(("(", "[", "{"), start):
        return None
    latex, end, item_count = _COMMANDS.get(text[start], text[start]), start + 1, 0
    while item := _match_sum(text, end, depth + 1):
        if item_count and item.end - start > _MAX_GROUP_LENGTH:
            return None
        if text.startswith((")", "]", "}"), item.end):
            bracket = text[item.end]
            return _Match(latex + item.latex + _COMMANDS.get(bracket, bracket), item.end + 1)
        separator, end = _match_pattern(_ITEM_SEPARATOR, text, item.end)
        if not separator:
            return None
        latex, item_count = latex + item.latex + separator, item_count + 1
    return None


def _match_factor(text: str, start: int, depth: int, is_divisor: bool = False) -> _Match | None:
    """Match an atom, a group or both, as in δ(x). The divisor of 1/2(…) would be ambiguous."""
    latex, end = _match_pattern(_ATOMS[depth > 0], text, start)
    if not (latex and is_divisor) and (group := _match_group(text, end, depth)):
        latex, end = latex + group.latex, group.end
    scripts, end = _match_pattern(_SCRIPTS, text, end)
    if scripts and re.search("[_^][^)]*$", latex):  # TeX rejects a second script on one base.
        latex = f"{{{latex}}}"
    return _Match(latex + scripts, end) if latex else None


def _strip_parentheses(latex: str) -> str:
    return latex[1:-1] if latex[0] + latex[-1] == "()" and "," not in latex else latex


def _match_operand(text: str, start: int, depth: int) -> _Match | None:
    """Match a factor or a quotient of two, with its sign."""
    prefix, start = _match_pattern(_PREFIX, text, start)
    if (factor := _match_factor(text, start, depth)) is None:
        return None
    has_slash = text.startswith("/", factor.end) and not _ABBREVIATION.match(text, start)
    if has_slash and (divisor := _match_factor(text, factor.end + 1, depth, True)):
        numerator, denominator = map(_strip_parentheses, (factor.latex, divisor.latex))
        factor = _Match(rf"\frac{{{numerator}}}{{{denominator}}}", divisor.end)
    return _Match(prefix + factor.latex, factor.end) if _END.match(text, factor.end) else None


def _match_sum(text: str, start: int, depth: int) -> _Match | None:
    """Match operands that are joined by operators or by spaces."""
    if (total := _match_operand(text, start, depth)) is None:
        return None
    for _ in range(_MAX_OPERANDS):
        separator, end = _match_pattern(_SEPARATOR, text, total.end)
        if not (separator and (operand := _match_operand(text, end, depth))):
            break
        latex = f"{total.latex.rstrip()} {separator.strip()} {operand.latex}".replace("  ", " ")
        total = _Match(latex.replace(r" {\approx}", r" \approx "), operand.end)
    return total


def split_formulas(text: str) -> Iterator[tuple[str, bool]]:
    r"""Yield the text between formulas, and the LaTeX of each formula, with whether it is one.

    A “quoted name” and a plain decimal are text.

    >>> print(*(part for part, _ in split_formulas("1/2 − √5/6 + 3 θ²")))
    \frac{1}{2} - \frac{\sqrt{5}}{6} + 3 \theta^{2}
    """
    end = 0
    for start in _QUOTED_NAME_OR_START.finditer(text):
        formula = None if start[0] or start.start() < end else _match_sum(text, start.start(), 0)
        if formula and not re.fullmatch(r"[(\[]?[0-9.…]+[)\]]?|\\dots|\([a-z]\)", formula.latex):
            yield from ((text[end : start.start()], False), (formula.latex, True))
            end = formula.end
    yield text[end:], False


def is_formula(text: str) -> bool:
    """Return whether all of `text` is one formula."""
    formula = _match_sum(text, 0, 0)
    return formula is not None and formula.end == len(text)


class InlineMath:
    """The base of a value whose text is one formula, which a notebook typesets."""

    def _format_notation(self) -> str:
        return str(self)

    def to_latex(self) -> str:
        """Return the value as inline LaTeX mathematics, between dollar signs."""
        parts = (
            part if is_math else _TOKEN.sub(_translate_token, part).replace(" ", r"\ ")
            for part, is_math in split_formulas(self._format_notation())
        )
        return f"${' '.join(filter(None, parts))}$"

    def _repr_latex_(self) -> str:
        return self.to_latex()
