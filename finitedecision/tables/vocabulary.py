"""The words of headings that identify an axis, an objective or a line that holds no entries.

Structural tests take precedence. These words only distinguish tables of equal structure.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Literal

from finitedecision.arithmetic.formatting import format_label_text

type AxisKind = Literal["parameter", "other"]


def split_words(heading: object) -> list[str]:
    """Return the lower-case words of a heading, without accents, digits or punctuation."""
    if not isinstance(heading, str):
        return []
    text = unicodedata.normalize("NFKD", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:500]))
    unaccented_text = "".join(c for c in text if not unicodedata.combining(c))
    return re.findall(r"[^\W\d_]+", unaccented_text.casefold())


def _make_word_set(words: str) -> frozenset[str]:
    return frozenset(split_words(words))


PARAMETER_NAMES = _make_word_set(
    "θ theta param parameter parameters state states nature hypothesis hypotheses scenario "
    "scenarios truth zustand état estado"
)
_PARAMETER_AXIS = PARAMETER_NAMES | _make_word_set(
    "actual actually true reference ref gold target condition disease demand market economy "
    "weather event events tatsächlich wahr wahrheit referenz réel réelle réalité real verdadero "
    "reale werkelijk 实际 真实 biopsy pathology histology"
)
_OTHER_AXIS = _make_word_set(
    "predicted prediction predictions pred predict classified forecast test result signal action "
    "actions act acts decision decisions option options alternative alternatives strategy "
    "strategies choice vorhersage vorhergesagt prognose aktion entscheidung prédit prédite "
    "predicho predicción previsto predetto voorspeld alternativa 预测 hat yhat"
)
_OUTCOME_AXIS = _make_word_set("x outcome outcomes observation")
_TEST_RESULT = re.compile(r"pos|neg|(?:posi|n[eé]ga)ti(?:f|v[eo]?)|[-+−]", re.IGNORECASE)
_DIAGNOSES = _make_word_set(
    "ill sick healthy disease diseased infected cancer malade krank enfermo"
)
_MARKET_STATES = _make_word_set("boom recession bull bear")
_SYMBOL_KINDS: dict[str, AxisKind] = {"s": "parameter", "a": "other", "d": "other"}
_PARAMETER_SYMBOLS = _make_word_set("p n l λ μ mu lambda bias")
_QUANTITIES = _make_word_set("count counts")

_UTILITIES = _make_word_set(
    "profit profits payoff payoffs utility utilities revenue revenues npv gewinn gewinne nutzen "
    "auszahlung bénéfice bénéfices utilité beneficio beneficios ganancia ganancias utilidad lucro "
    "profitto winst rendement rendite rendimiento прибыль 利润 收益"
)
_WEAK_UTILITIES = _make_word_set(
    "gain gains return returns benefit benefits reward rewards income earnings winnings qaly qalys"
)
_QUALIFIERS = _make_word_set(
    "net gross expected table of annual yearly monthly total monetary financial investment"
)
_UTILITY_PHRASE = re.compile(
    r"pay[- ]off|\bp ?& ?l\b|(?:profit|gain)s? ?(?:and|or|[/&(]) ?\(?loss(?:es)?", re.IGNORECASE
)
_LOSSES = _make_word_set(
    "loss losses lost cost costs regret regrets penalty penalties negative negated forgone kosten "
    "expense expenses verlust coût coûts perte pertes coste costes costo costos pérdida pérdidas "
    "custo 成本 损失"
)

TOTALS = _make_word_set(
    "total totals totaal totale totales totalt totaux sum sums summe summa somme somma soma suma "
    "gesamt insgesamt gesamtergebnis gesamtsumme ensemble razem celkem összesen yhteensä toplam "
    "итого всего сумма σ 合计 总计 合計 総計 計 합계 overall margin marginal support all"
)
STATISTICS = _make_word_set(
    "min minimum max maximum mean average avg worst best mittelwert durchschnitt moyenne media "
    "promedio gemiddelde среднее 平均"
)
CRITERIA = _make_word_set(
    "emv ev eu eol expected expectation erwartungswert espérance esperado maximax maximin minimax "
    "minimin laplace hurwicz"
)
RATES = _make_word_set(
    "recall precision accuracy sensitivity specificity rate percent percentage ppv npv"
)
IDENTIFIERS = _make_word_set("id index year rank row code count counts difference")
PRIORS = _make_word_set(
    "prior priors priori prob probs probability probabilities prevalence π wahrscheinlichkeit "
    "probabilité probabilités probabilidad probabilidade probabilità prävalenz вероятность 概率 "
    "eintrittswahrscheinlichkeit"
)
WEIGHTS = _make_word_set("weight weights chance likelihood frequency belief")
PRIOR_SYMBOLS = _make_word_set("p pr pi")


def contains_word(heading: object, words: frozenset[str]) -> bool:
    """Return whether a heading contains one of `words`."""
    return not words.isdisjoint(split_words(heading))


def equals_word(heading: object, words: frozenset[str]) -> bool:
    """Return whether a heading is exactly one of `words`."""
    return isinstance(heading, str) and " ".join(split_words(heading)) in words


def find_common_words(labels: Iterable[object]) -> str:
    """Return the words that all labels share, such as "actual" in "Actual A" and "Actual B"."""
    word_list: list[str] | None = None
    for label in labels:
        words = split_words(label)
        word_list = words if word_list is None else [word for word in word_list if word in words]
        if not word_list:
            break
    return " ".join(word_list or ())


def classify_axis(name: str, is_likelihood: bool = False) -> AxisKind | None:
    """Return what an axis name denotes. In a payoff table, "outcome" may denote either axis."""
    is_parameter = contains_word(name, _PARAMETER_AXIS)
    is_other = contains_word(name, _OTHER_AXIS) or (
        is_likelihood and equals_word(name, _OUTCOME_AXIS)
    )
    if is_parameter == is_other:
        return None
    return "parameter" if is_parameter else "other"


def classify_labels(labels: Sequence[object], is_likelihood: bool) -> AxisKind | None:
    """Return what the labels of an axis denote, as in "Actual A", s1 or "positive"."""
    words = find_common_words(labels) if len(labels) > 1 else ""
    texts = map(format_label_text, labels)
    if is_likelihood and len(labels) > 1 and all(map(_TEST_RESULT.fullmatch, texts)):
        return "other"
    return classify_axis(words) or (None if is_likelihood else _SYMBOL_KINDS.get(words))


def has_state_label(labels: Iterable[object], is_likelihood: bool) -> bool:
    """Return whether a label is a conventional state. In a loss, a diagnosis may be an action."""
    words = _DIAGNOSES if is_likelihood else _MARKET_STATES
    return any(equals_word(label, words) for label in labels)


def classify_objective(heading: str) -> Literal["loss", "utility"] | None:
    """Return the objective that a heading names; None if it names both, as in "lost profit"."""
    words = split_words(_UTILITY_PHRASE.sub("payoff", heading))
    leading_words = [word for word in words if word not in _QUALIFIERS][:1]
    is_utility = not (_UTILITIES.isdisjoint(words) and _WEAK_UTILITIES.isdisjoint(leading_words))
    if _LOSSES.isdisjoint(words):
        return "utility" if is_utility else None
    return None if is_utility else "loss"


def is_corner_name(heading: object) -> bool:
    """Return whether a heading describes an axis or the whole table, and so is not a label."""
    return isinstance(heading, str) and (
        "\\" in heading
        or heading.lower().replace(" ", "").startswith(("l(", "u("))
        or contains_word(heading, PARAMETER_NAMES)
        or heading.lower().startswith("true ")
        or equals_word(heading, _PARAMETER_SYMBOLS | _QUANTITIES | _PARAMETER_AXIS | _UTILITIES)
        or equals_word(heading, _LOSSES)
        or equals_word(heading, _OTHER_AXIS - {"test", "act", "predict"})
    )
