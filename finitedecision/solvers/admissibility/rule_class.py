"""The class of rules that a rule is compared with: the `among` argument."""

from typing import Literal

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.errors import InputError

type RuleClass = Literal["all", "nonrandomized"]

RULE_CLASS_DESCRIPTIONS: dict[RuleClass, str] = {
    "all": "all rules, randomised ones included",
    "nonrandomized": "the non-randomised rules",
}


def read_rule_class(among: object) -> RuleClass:
    """Validate the `among` argument of a public function."""
    if among not in tuple(RULE_CLASS_DESCRIPTIONS):
        raise InputError(f'among must be "all" or "nonrandomized", not {quote_value(among)}')
    return "all" if among == "all" else "nonrandomized"
