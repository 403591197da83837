"""The formatting of labels, rules and numbers for Matplotlib."""

import math
from functools import lru_cache

from finitedecision.arithmetic.formatting import (
    format_label_text,
    format_short_number,
    split_printable_lines,
)
from finitedecision.arithmetic.scalars import convert_to_float
from finitedecision.arithmetic.types import Real
from finitedecision.containers.markup import truncate_text, wrap_lines
from finitedecision.containers.mathematics import escape_mathtext, has_user_math
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule

_MAX_LABEL_LINES = 3


def format_label(label: object, line_length: int = 28, line_count: int = 2) -> str:
    """Truncate and wrap `label`, and escape it so that Matplotlib does not parse it as mathtext."""
    if has_user_math(text := format_label_text(label)):
        return f" {escape_mathtext(text)}" if text.startswith("_") else escape_mathtext(text)
    lines = split_printable_lines(text)
    text = ("\n" if len(lines) <= _MAX_LABEL_LINES else " ").join(lines)
    text = truncate_text(
        text, line_length * line_count - (line_length // 4 if line_count > 1 else 0)
    )
    text = "\n".join(wrap_lines(text, line_length)).replace("$", r"\$")
    # Matplotlib omits a legend entry that is empty or starts with an underscore.
    return f" {text}" if text.startswith("_") or not text else text


@lru_cache(maxsize=8)
def _abbreviate_labels(labels: tuple[str, ...], max_length: int) -> list[str]:
    """Return distinct abbreviations: truncated labels, their distinctive words, or numbers."""
    word_lists = [label.split() for label in labels]
    common_words = set(word_lists[0]).intersection(*word_lists) if len(labels) > 1 else set()
    distinctive_texts = [
        " ".join(w for w in words if w not in common_words) for words in word_lists
    ]
    for texts in (labels, distinctive_texts):
        names = [truncate_text(text, max_length) for text in texts]
        if all(names) and len(set(names)) == len(names):
            return names
    return [f"#{number}" for number in range(1, len(labels) + 1)]


def format_rule_name(rule: Rule | LinearRule, max_length: int = 48) -> str:
    """Format `rule` on one line. Each action is abbreviated separately, so names are distinct."""
    name = rule.inline()
    if len(name) <= max_length or not isinstance(rule, Rule) or len(rule) > max_length // 6:
        return name
    entry_length = max_length // len(rule) - 2
    action_names = _abbreviate_labels(tuple(map(format_label_text, rule.actions)), entry_length)
    entries = (
        truncate_text(rule.format_entry(outcome_index), entry_length)
        if rule.has_real_actions or outcome_index in rule.mixtures
        else action_names[action_index]
        for outcome_index, action_index in enumerate(rule.action_indices.tolist())
    )
    return f"({', '.join(entries)})"


def format_number(value: Real, max_length: int = 9) -> str:
    """Format `value` exactly if that fits `max_length`, and otherwise to 3 significant digits."""
    text = format_short_number(value)
    if isinstance(value, float):
        return f"{value:.3g}" if math.isfinite(value) else text
    return text if len(text) <= max_length else f"≈{convert_to_float(value):.3g}"
