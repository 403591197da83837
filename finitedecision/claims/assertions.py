"""The assertions that a claim can make, and the query that evaluates each."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from finitedecision.claims import derived, hypotheses, optima
from finitedecision.claims.comparison import (
    BOOLEAN,
    COUNT,
    NUMBER,
    RELATION,
    VALUES,
    ZERO,
    ValueType,
)
from finitedecision.claims.sets import PARTITION, SET, WitnessedSet
from finitedecision.claims.subjects import Subjects
from finitedecision.containers.labels import Labels
from finitedecision.containers.regions import Region
from finitedecision.errors import UnsupportedError
lazy from finitedecision.api.admissibility import admissibility
lazy from finitedecision.api.bayes import (
    bayes_path,
    bayes_risk,
    bayes_rules,
    posterior_risk,
    supporting_priors,
)
lazy from finitedecision.api.constrained import minimize_risk
lazy from finitedecision.api.coverage import compute_coverage
lazy from finitedecision.api.dominance import compare, dominates
lazy from finitedecision.api.estimation import is_complete, unbiased_estimators
lazy from finitedecision.api.experiments import (
    blackwell,
    deficiency,
    is_sufficient,
    minimal_sufficient,
    rao_blackwell,
    value_of_information,
)
lazy from finitedecision.api.minimax import minimax
lazy from finitedecision.api.p_values import compute_unconditional_p_value
lazy from finitedecision.api.posterior import (
    absolute_continuity,
    equal_almost_surely,
    posterior,
    posterior_predictive,
    predictive,
)
lazy from finitedecision.api.risk import risk, variance
lazy from finitedecision.api.worst_risk import compute_worst_risk


class Query(NamedTuple):
    """A computation on the subjects of a claim. Assertions of one claim share its result."""

    run: Callable[[Subjects], object]
    required_keys: tuple[str, ...] = ()
    optional_keys: tuple[str, ...] = ()


class Assertion(NamedTuple):
    """A key of a claim: its query, its value type, and how the query's result gives the value."""

    query: Query
    value_type: ValueType
    extract_value: Callable[[Any, Subjects], object] = lambda result, _: result
    extraction_keys: tuple[str, ...] = ()
    """The subjects that `extract_value` requires."""

    @property
    def required_keys(self) -> tuple[str, ...]:
        """The subjects that the claim must state."""
        return self.query.required_keys + self.extraction_keys


def _make_query(
    load_function: Callable[[], Callable[..., object]],
    *keys: str,
    optional_keys: tuple[str, ...] = (),
) -> Query:
    """Return the query `function(problem, *keys, **optional_keys)`.

    `load_function` defers the lazy import, so that a case imports only the solvers that it uses.
    """

    def run_query(subjects: Subjects) -> object:
        values = subjects.values
        options = {key: values[key] for key in optional_keys if key in values}
        return load_function()(subjects.problem, *(values[key] for key in keys), **options)

    return Query(run_query, keys, optional_keys)


def _make_bool_assertion(query: Query) -> Assertion:
    return Assertion(query, BOOLEAN, lambda result, _: bool(result))


def _make_field_assertion(query: Query, name: str, value_type: ValueType) -> Assertion:
    return Assertion(query, value_type, lambda result, _: getattr(result, name))


def _make_method_assertion(query: Query, name: str, value_type: ValueType, *keys: str) -> Assertion:
    def call_method(result: Any, subjects: Subjects) -> object:
        if not hasattr(result, name):
            raise UnsupportedError(f"there is no closed form for the {name} of {result.inline()}")
        return getattr(result, name)(*(subjects.values[key] for key in keys))

    return Assertion(query, value_type, call_method, keys)


def _make_subset_assertion(query: Query, name: str) -> Assertion:
    def get_subset(result: object, _: Subjects) -> object:
        subset = getattr(result, name)
        if isinstance(subset, (Labels, Region)):
            return subset
        return list(subset) if isinstance(subset, Mapping) else WitnessedSet(subset)

    return Assertion(query, SET, get_subset)


def _compute_p_value(subjects: Subjects) -> object:
    options = {key: subjects.values[key] for key in _P_VALUE_KEYS if key in subjects.values}
    return compute_unconditional_p_value(subjects.values["table"], **options)


_P_VALUE_KEYS = ("method", "alternative", "pooled")
_PRIOR = Query(lambda s: s.prior, ("prior",))
_POSTERIOR = _make_query(lambda: posterior, "prior", "x")
_POSTERIOR_PREDICTIVE = _make_query(lambda: posterior_predictive, "prior", "x")
_POSTERIOR_RISK = _make_query(lambda: posterior_risk, "prior", "x", "action")
_CONTINUITY = _make_query(lambda: absolute_continuity, "prior")
_BAYES = _make_query(lambda: bayes_rules, "prior")
_BAYES_PATH = _make_query(lambda: bayes_path, "prior", "towards")
_BIAS = Query(derived.compute_bias, ("rule",), ("target",))
_EXPECTED_UTILITY = Query(derived.compute_expected_utility, ("rule",), ("prior",))
_SUPPORT = _make_query(lambda: supporting_priors, "rule")
_COMPARISON = _make_query(lambda: compare, "rule", "other")
_EQUALITY = _make_query(lambda: equal_almost_surely, "rule", "other", optional_keys=("prior",))
_ADMISSIBLE_COUNT = Query(derived.count_admissible_rules, (), ("prior", "among"))
_MINIMAX = _make_query(lambda: minimax, optional_keys=("among", "regret", "priors"))
_WORST_RISK = _make_query(lambda: compute_worst_risk, "rule", optional_keys=("regret",))
_WORST_REGRET = Query(lambda s: compute_worst_risk(s.problem, s.rule, regret=True), ("rule",))
_TEST = Query(
    hypotheses.find_best_test, ("null", "alternative", "alpha"), ("among", "unbiased_test")
)
_CONSTRAINED = _make_query(
    lambda: minimize_risk, optional_keys=("prior", "constraints", "among")
)._replace(required_keys=("constraints",))
_COVERAGE = _make_query(lambda: compute_coverage, "intervals")
_PARTITION = _make_query(lambda: minimal_sufficient)
_ESTIMATORS = _make_query(lambda: unbiased_estimators, optional_keys=("target",))
_INFORMATION = _make_query(lambda: value_of_information, "prior")

ASSERTIONS = {
    # Priors and posteriors
    "predictive": Assertion(_make_query(lambda: predictive, "prior"), VALUES),
    "posterior": Assertion(_POSTERIOR, VALUES),
    "prior_mean": _make_method_assertion(_PRIOR, "mean", VALUES),
    "prior_variance": _make_method_assertion(_PRIOR, "variance", VALUES),
    "posterior_mean": _make_method_assertion(_POSTERIOR, "mean", VALUES),
    "posterior_variance": _make_method_assertion(_POSTERIOR, "variance", VALUES),
    "posterior_median": _make_method_assertion(_POSTERIOR, "medians", SET),
    "posterior_mode": _make_method_assertion(_POSTERIOR, "modes", SET),
    "credible_set": _make_method_assertion(_POSTERIOR, "credible_set", SET, "mass"),
    "posterior_predictive": Assertion(_POSTERIOR_PREDICTIVE, VALUES),
    "absolute_continuity": _make_bool_assertion(_CONTINUITY),
    "violations": _make_subset_assertion(_CONTINUITY, "violations"),
    "proper": _make_bool_assertion(Query(derived.check_properness, ("n0", "t0"))),
    # Risks
    "risk": Assertion(_make_query(lambda: risk, "rule"), VALUES),
    "bias": Assertion(_BIAS, VALUES),
    "variance": Assertion(_make_query(lambda: variance, "rule"), VALUES),
    "unbiased": Assertion(_BIAS, BOOLEAN, lambda b, s: VALUES.is_match(ZERO, b, s.tolerance)),
    "posterior_risk": Assertion(_POSTERIOR_RISK, NUMBER),
    "bayes_risk": Assertion(_make_query(lambda: bayes_risk, "prior", "rule"), NUMBER),
    "expected_utility": Assertion(_EXPECTED_UTILITY, VALUES),
    "posterior_expected_utility": Assertion(_POSTERIOR_RISK, NUMBER, lambda value, _: 0 - value),
    "worst_risk": Assertion(_WORST_RISK, NUMBER, optima.get_worst_risk),
    "worst_regret": Assertion(_WORST_REGRET, NUMBER, optima.get_worst_risk),
    "worst_expected_utility": Assertion(_WORST_RISK, NUMBER, optima.compute_worst_utility),
    # Bayes rules
    "bayes_exists": _make_field_assertion(_BAYES, "exists", BOOLEAN),
    "bayes": Assertion(_BAYES, BOOLEAN, derived.is_bayes_rule, ("rule",)),
    "generalized_bayes": _make_method_assertion(_BAYES, "__contains__", BOOLEAN, "rule"),
    "optimal_actions": _make_method_assertion(_BAYES, "optimal_actions", SET, "x"),
    "count": _make_field_assertion(_BAYES, "count", COUNT),
    "null_outcomes": _make_field_assertion(_BAYES, "null_outcomes", SET),
    "unique": _make_field_assertion(_BAYES, "unique", BOOLEAN),
    "unique_predictive": _make_field_assertion(_BAYES, "unique_predictive", BOOLEAN),
    "equal_almost_surely": _make_bool_assertion(_EQUALITY),
    "bayes_for_some_prior": _make_bool_assertion(_SUPPORT),
    "bayes_for_full_support": Assertion(_SUPPORT, BOOLEAN, lambda r, _: r.full_support is not None),
    "prior_support": _make_field_assertion(_SUPPORT, "support", SET),
    "breakpoints": _make_field_assertion(_BAYES_PATH, "breakpoints", SET),
    # Dominance, admissibility and minimax
    "dominates": _make_bool_assertion(_make_query(lambda: dominates, "rule", "other")),
    "dominated_by": _make_bool_assertion(_make_query(lambda: dominates, "other", "rule")),
    "relation": _make_field_assertion(_COMPARISON, "relation", RELATION),
    "better_at": _make_subset_assertion(_COMPARISON, "better_at"),
    "worse_at": _make_subset_assertion(_COMPARISON, "worse_at"),
    "admissible": _make_bool_assertion(
        _make_query(lambda: admissibility, "rule", optional_keys=("among",))
    ),
    "admissible_count": Assertion(_ADMISSIBLE_COUNT, COUNT),
    "minimax": Assertion(_MINIMAX, BOOLEAN, optima.check_minimax_rule, ("rule",)),
    "minimax_value": Assertion(_MINIMAX, NUMBER, optima.get_minimax_value),
    "maximin_value": Assertion(_MINIMAX, NUMBER, optima.compute_maximin_value),
    "minimax_unique": _make_field_assertion(_MINIMAX, "unique", BOOLEAN),
    "least_favourable": Assertion(_MINIMAX, BOOLEAN, optima.check_least_favourable, ("prior",)),
    "prior_unique": _make_field_assertion(_MINIMAX, "prior_unique", BOOLEAN),
    # Tests, constraints and coverage
    "power": Assertion(_TEST, NUMBER, hypotheses.get_best_power),
    "ump": Assertion(_TEST, BOOLEAN, hypotheses.check_ump),
    "size": Assertion(Query(hypotheses.compute_size, ("rule", "null")), NUMBER),
    "power_function": Assertion(Query(hypotheses.compute_power_function, ("rule",)), VALUES),
    "feasible": _make_field_assertion(_CONSTRAINED, "feasible", BOOLEAN),
    "constrained_risk": Assertion(_CONSTRAINED, NUMBER, optima.get_constrained_risk),
    "p_value": Assertion(
        Query(_compute_p_value, ("table",), _P_VALUE_KEYS),
        NUMBER,
        lambda result, s: optima.make_enclosure(result.lower, result.upper, s),
    ),
    "coverage": _make_field_assertion(_COVERAGE, "function", VALUES),
    "minimum_coverage": _make_method_assertion(_COVERAGE, "minimum", NUMBER),
    # Experiments
    "blackwell": _make_bool_assertion(_make_query(lambda: blackwell, "versus")),
    "deficiency": _make_field_assertion(_make_query(lambda: deficiency, "versus"), "value", NUMBER),
    "sufficient": _make_bool_assertion(_make_query(lambda: is_sufficient, "statistic")),
    "minimal_sufficient": _make_field_assertion(_PARTITION, "blocks", PARTITION),
    "complete": _make_bool_assertion(
        _make_query(lambda: is_complete, optional_keys=("statistic",))
    ),
    "rao_blackwell": Assertion(
        _make_query(lambda: rao_blackwell, "rule", optional_keys=("statistic",)),
        BOOLEAN,
        lambda rule, s: bool(equal_almost_surely(s.problem, rule, s.other)),
        ("other",),
    ),
    "estimable": _make_bool_assertion(_ESTIMATORS),
    "umvu": Assertion(_ESTIMATORS, BOOLEAN, derived.has_umvu_estimator),
    "value_of_information": _make_field_assertion(_INFORMATION, "sample", NUMBER),
    "value_of_perfect_information": _make_field_assertion(_INFORMATION, "perfect", NUMBER),
}

PRIOR_ONLY_ASSERTIONS = {
    **dict.fromkeys(("risk", "bayes_risk"), _make_field_assertion(_BAYES, "risk", NUMBER)),
    "expected_utility": Assertion(_BAYES, NUMBER, lambda bayes, _: 0 - bayes.risk),
}
"""The meaning of these keys in a claim that has a prior and no rule."""

ALIASES = {
    "posterior_medians": "posterior_median",
    "posterior_modes": "posterior_mode",
    "least_favorable": "least_favourable",
    "absolutely_continuous": "absolute_continuity",
    "generalised_bayes": "generalized_bayes",
    "maximin": "minimax",
    "outcome": "x",
}

SHORTHANDS = {
    **dict.fromkeys(("dominates", "dominated_by", "equal_almost_surely", "rao_blackwell"), "other"),
    "least_favourable": "prior",
    "blackwell": "versus",
}
"""Keys that may name a subject in place of `true`, as in `dominates = "zigzag"`."""
