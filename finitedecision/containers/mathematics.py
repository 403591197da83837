"""Typesetting of the formulas in plain text, and the option for users' own mathematics."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from itertools import accumulate

from finitedecision.arithmetic.notation import GREEK_COMMANDS, split_formulas
from finitedecision.arithmetic.parsing import read_flag
from finitedecision.containers.markup import escape_html, escape_latex

_options = {"math_labels": False}

# LaTeX without packages, MathJax and Matplotlib all have these, and none reads or defines anything.
_ALLOWED_COMMANDS = {
    *GREEK_COMMANDS.values(),
    *r"""\varepsilon \vartheta \varphi \ell \infty \partial \emptyset \prime \ldots \cdots \dots
    \frac \sqrt \hat \widehat \bar \overline \tilde \widetilde \vec \dot \left \right \sum \prod
    \int \mathrm \mathbf \mathit \mathsf \mathcal \log \ln \exp \min \max \sup \inf \lim \arg \sin
    \cos \Pr \le \leq \ge \geq \ne \neq \ll \gg \approx \sim \equiv \propto \in \notin \subset
    \subseteq \cup \cap \times \cdot \pm \mp \to \mid \ast \star \circ \perp \neg \wedge \vee
    \langle \rangle \lfloor \rfloor \lceil \rceil \quad \, \; \! \{ \} \| \%""".split(),  # noqa: SIM905
}
_COMMAND = re.compile(r"\\(?:[A-Za-z]+|.|$)")
# As in Pandoc, "$5 or $10" is text: no space follows the first sign or precedes the second.
_USER_MATH = re.compile(r"\$(?! )([ -#%-~]{1,200})(?<! )\$(?![0-9])")
_INVALID_SYNTAX = re.compile(r'[#%&~"`]|[_^] *(?:[_^}]|$)')


def set_math_labels(enabled: bool = True) -> AbstractContextManager[object]:
    r"""Choose whether `$…$` in labels, names and titles is typeset in LaTeX, notebooks and plots.

    Parameters
    ----------
    enabled : bool, default True
        Until this is set, all such text is printed as it is.

    Returns
    -------
    context manager
        In a `with` statement, it restores the previous setting on exit.

    Examples
    --------
    >>> import finitedecision as fd
    >>> with set_math_labels():
    ...     r"$\mu_0$ &" in fd.no_data([r"$\mu_0$", "other"]).to_latex()
    True
    """
    is_enabled, stack = read_flag(enabled, "enabled"), ExitStack()
    stack.callback(_options.update, dict(_options))
    _options["math_labels"] = is_enabled
    return stack


def are_math_labels_enabled() -> bool:
    """Return the setting of `set_math_labels`."""
    return _options["math_labels"]


def _is_allowed_math(source: str) -> bool:
    """Return whether `source` has only allowed commands and characters, and balanced braces."""
    skeleton = _COMMAND.sub("c", source)
    depths = list(accumulate((c == "{") - (c == "}") for c in skeleton))
    is_well_formed = min(depths) >= 0 == depths[-1] and not _INVALID_SYNTAX.search(skeleton)
    return is_well_formed and _ALLOWED_COMMANDS.issuperset(_COMMAND.findall(source))


def split_user_math(text: str) -> Iterator[tuple[str, bool]]:
    """Yield the parts of `text`, each with whether it is the user's mathematics, without `$`."""
    start = 0
    for match in _USER_MATH.finditer(text) if are_math_labels_enabled() else ():
        if _is_allowed_math(match[1]):
            yield from ((text[start : match.start()], False), (match[1], True))
            start = match.end()
    yield text[start:], False


def has_user_math(text: str) -> bool:
    """Return whether `text` has mathematics of the user that is to be typeset."""
    return any(is_math for _, is_math in split_user_math(text))


def _typeset_text(
    text: str, escape_text: Callable[[str], str], wrap_math: Callable[[str], str], is_label: bool
) -> str:
    parts = []
    for part, is_user_math in split_user_math(text):
        if is_user_math or is_label:
            parts.append(wrap_math(part) if is_user_math else escape_text(part))
        else:
            parts += (
                wrap_math(token) if is_formula else escape_text(token)
                for token, is_formula in split_formulas(part)
            )
    return "".join(parts)


def typeset_latex(
    text: str, *, is_label: bool = False, escape_text: Callable[[str], str] = escape_latex
) -> str:
    """Convert one line to LaTeX that requires no package. A label has no library formulas."""
    return _typeset_text(text, escape_text, "${}$".format, is_label)


def _wrap_mathjax(source: str) -> str:
    return rf'<span class="tex2jax_process mathjax_process">\({escape_html(source)}\)</span>'


def typeset_html(text: str, *, is_label: bool = False) -> str:
    """Convert one line to HTML for a notebook, in which MathJax typesets only the formulas."""
    return _typeset_text(text, escape_html, _wrap_mathjax, is_label)


def escape_mathtext(text: str) -> str:
    """Escape each `$` of `text` for Matplotlib, except around the user's mathematics."""

    def wrap_math(source: str) -> str:
        return f"${re.sub(r'\\([lg]e|ne)(?![A-Za-z])', r'\\\1q', source)}$"

    return _typeset_text(text, lambda part: part.replace("$", r"\$"), wrap_math, True)
