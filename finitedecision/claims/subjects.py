"""The subjects of a claim: its problem, rules, prior, outcome and other arguments."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import read_number
from finitedecision.arithmetic.precision import merge_precision
from finitedecision.claims.codec.decoding import (
    bind_prior,
    decode_parameter_function,
    decode_prior,
    decode_rule,
)
from finitedecision.claims.codec.scalars import decode_entries, decode_keys, decode_label
from finitedecision.claims.codec.subsets import decode_confidence_sets, decode_subset
from finitedecision.claims.validation import (
    Section,
    get_named_item,
    parse_boolean,
    parse_choice,
    require_keys,
)
from finitedecision.containers.labels import Labels
from finitedecision.errors import InputError
from finitedecision.problem.prior_classes import prior_bounds
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
lazy from finitedecision.solvers.constrained.constraints import RiskConstraint

MAIN_VARIANT = "main"
"""The variant name of the case's own problem."""


class Scope(NamedTuple):
    """The problems, priors and rules that a claim can refer to by name."""

    problems: Mapping[str, Problem]
    priors: Mapping[str, Prior]
    rules: Mapping[str, Rule | LinearRule]
    rule_cache: dict[tuple[object, ...], Rule | LinearRule]
    """The rules that claims give as formulas, by variant and text. They are slow to tabulate."""


class Subjects:
    """The parsed subjects of one claim.

    `values` has those that the claim states. Each is also an attribute, which is absent if the
    claim does not state it and there is no default.
    """

    rule: Rule | LinearRule
    other: Rule | LinearRule
    prior: Prior
    among: Literal["all", "nonrandomized"] = "all"
    regret: bool = False

    def __init__(self, data: Section, scope: Scope) -> None:
        self.scope, self._has_table = scope, "table" in data
        self._variant_name = data.get("variant", MAIN_VARIANT)
        self.problem = self._get_problem(self._variant_name, "variant")
        keys = (key for key in SUBJECT_PARSERS if key in data)
        self.values: dict[str, Any] = {k: SUBJECT_PARSERS[k](self, data[k], k) for k in keys}
        vars(self).update(self.values)

    @property
    def tolerance(self) -> float:
        """The largest relative float tolerance among the problem and the other subjects."""
        return merge_precision(self.problem.precision, *self.values.values()).tolerance

    def _get_problem(self, name: object, _key: str) -> Problem:
        return get_named_item(name, self.scope.problems, "variant")

    def _parse_rule(self, data: object, key: str) -> Rule | LinearRule:
        if isinstance(data, Mapping) and [type(value) for value in data.values()] == [str]:
            cache_key = (self._variant_name, *data.items())
            if cache_key not in self.scope.rule_cache:
                self.scope.rule_cache[cache_key] = decode_rule(data, self.problem, key)
            return self.scope.rule_cache[cache_key]
        if not isinstance(data, str):
            return decode_rule(data, self.problem, key)
        rule = get_named_item(data, self.scope.rules, "rule")
        return self.problem.rule(rule, f"the rule {quote_value(data)}")

    def _parse_prior(self, data: object, key: str) -> Prior:
        if not isinstance(data, str):
            return decode_prior(data, self.problem, key)
        prior = get_named_item(
            data, {"uniform": "uniform", "jeffreys": "jeffreys", **self.scope.priors}, "prior"
        )
        return bind_prior(prior, self.problem.model, f"the prior {quote_value(data)}")

    def _parse_prior_class(self, data: object, key: str) -> object:
        if isinstance(data, list) and data:
            return [self._parse_prior(prior, key) for prior in data]
        bounds = require_keys(data, f"{key}, unless it is a list of priors,", ("lower", "upper"))
        decode: Callable[..., Any] = partial(decode_entries, labels=self.problem.parameters)
        return prior_bounds(decode(bounds["lower"]), decode(bounds["upper"]))

    def _parse_hypothesis(self, data: object, key: str) -> object:
        if key == "alternative" and self._has_table:
            return parse_choice(("two-sided", "less", "greater"), data, key)
        return decode_subset(data, self.problem.model, key)

    def _parse_constraints(self, data: object, key: str) -> list[RiskConstraint]:
        if not isinstance(data, list):
            raise InputError(f"{key} must be a list, such as [{{ variant = …, upper = … }}]")
        constraints = []
        for index, entry in enumerate(data):
            context = f"{key}[{index}]"
            fields = require_keys(entry, context, ("upper",), ("variant", "parameters"))
            problem = (
                self._get_problem(fields["variant"], key) if "variant" in fields else self.problem
            )
            subset = fields.get("parameters")
            if subset is not None:
                subset = decode_subset(subset, problem.model, f"{context}.parameters")
            upper = read_number(fields["upper"], f"{context}.upper")
            constraints.append(RiskConstraint(problem, upper, subset))
        return constraints

    def _parse_statistic(self, data: object, key: str) -> object:
        if isinstance(data, Mapping):
            return {x: decode_label(t) for x, t in decode_keys(data, self.problem.outcomes).items()}
        if not isinstance(data, list):
            raise InputError(f"{key} must have a value for each outcome, not {quote_value(data)}")
        return list(map(decode_label, data))

    def _parse_rule_class(self, data: object, key: str) -> str:
        name = data.replace("-", "").replace("ised", "ized") if isinstance(data, str) else data
        return parse_choice(("all", "nonrandomized"), name, key)


def _parse_label(data: object, labels: object, key: str) -> object:
    label = decode_label(data)
    return labels[labels.get_index(label, key)] if isinstance(labels, Labels) else label


SUBJECT_PARSERS: dict[str, Callable[[Subjects, object, str], object]] = {
    **dict.fromkeys(("variant", "versus"), Subjects._get_problem),
    **dict.fromkeys(("rule", "other"), Subjects._parse_rule),
    **dict.fromkeys(("prior", "towards"), Subjects._parse_prior),
    "priors": Subjects._parse_prior_class,
    "x": lambda s, data, key: _parse_label(data, s.problem.outcomes, key),
    "action": lambda s, data, key: _parse_label(data, s.problem.actions, key),
    "among": Subjects._parse_rule_class,
    **dict.fromkeys(("regret", "unbiased_test", "pooled"), lambda _, x, key: parse_boolean(x, key)),
    "constraints": Subjects._parse_constraints,
    "intervals": lambda s, data, key: decode_confidence_sets(data, s.problem.model, key),
    "table": lambda _, data, _key: data,
    "method": lambda _, data, key: parse_choice(("barnard", "boschloo"), data, key),
    **dict.fromkeys(("mass", "alpha", "n0"), lambda _, data, key: read_number(data, key)),
    **dict.fromkeys(("null", "alternative"), Subjects._parse_hypothesis),
    "t0": lambda _, data, key: data if isinstance(data, list) else read_number(data, key),
    "statistic": Subjects._parse_statistic,
    "target": lambda s, data, key: decode_parameter_function(data, s.problem.model, key),
}
