"""The sections on the tests, constrained rules, p-values and coverages that claims compute."""

from collections.abc import Iterator, Mapping, Sequence

from finitedecision.claims.result import CheckedClaim
from finitedecision.containers.base import Result
from finitedecision.display.predicates import is_plottable_space
from finitedecision.display.report.elements import Plot, ResultSection
from finitedecision.display.report.facts import select_attributes
from finitedecision.display.report.wording import MIXTURE_NOTATION
lazy from finitedecision.display.plots import plot_coverage, plot_power
lazy from finitedecision.solvers.constrained.result import ConstrainedRule
lazy from finitedecision.solvers.coverage.result import Coverage
lazy from finitedecision.solvers.p_values.result import UnconditionalPValue
lazy from finitedecision.solvers.testing.result import MostPowerfulTest

_MAX_SECTIONS = 20
_TITLES = {
    **dict.fromkeys(("power", "ump"), "The most powerful test"),
    **dict.fromkeys(("feasible", "constrained_risk"), "The best rule under constraints"),
    **dict.fromkeys(("coverage", "minimum_coverage"), "The coverage of the intervals"),
    "p_value": "The exact p-value",
}
"""By the key of an assertion, the title of the section on its witness."""


def _collect_facts(result: Result) -> Mapping[str, object]:
    names: tuple[str, ...]
    match result:
        case MostPowerfulTest():
            names = ("alpha", "size", "power", "power_bound", "is_ump", "rejection")
            return {"kind": "test"} | select_attributes(result, *names)
        case ConstrainedRule():
            names = ("feasible", "value", "lower", "rule") if result.feasible else ("feasible",)
            return {"kind": "constrained_rule"} | select_attributes(result, *names)
        case UnconditionalPValue():
            names = ("method", "alternative", "lower", "upper", "pvalue")
            return {"kind": "p_value"} | select_attributes(result, *names)
        case Coverage():
            return {"kind": "coverage", "minimum": result.minimum(), "function": result.function}
    return {}


def _generate_notes(result: Result) -> Iterator[Plot | str]:
    match result:
        case MostPowerfulTest() if is_plottable_space(result.model.parameters):
            yield Plot("The power function of the test.", lambda ax: plot_power(result, ax))
        case ConstrainedRule(rule=rule) if rule is not None and rule.randomized:
            yield MIXTURE_NOTATION
        case Coverage():
            yield Plot("The coverage at each θ.", lambda ax: plot_coverage(result, ax))


def build_witness_sections(claims: Sequence[CheckedClaim]) -> list[ResultSection[Result]]:
    """Build one section for each of the first witnesses of `claims` that have a title."""
    sections: list[ResultSection[Result]] = []
    for claim in claims:
        for key, result in claim.witnesses.items():
            if key not in _TITLES or len(sections) == _MAX_SECTIONS:
                continue
            section = ResultSection[Result](f"{_TITLES[key]} in claim {claim.number}")
            section.facts["claim"] = claim.number
            with section.omit_on_error(f"the result of claim {claim.number}"):
                section.facts |= _collect_facts(result)
                section.add_elements(result, *_generate_notes(result))
                section.result = result
            sections.append(section)
    return sections
