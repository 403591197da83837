"""The section that gives the status of each claim of a case."""

from collections.abc import Mapping
from dataclasses import replace

from finitedecision.claims.case import Case
from finitedecision.claims.checking import check_case
from finitedecision.claims.result import HOLDS, CheckedClaim, format_status_summary
from finitedecision.containers.labels import join_texts
from finitedecision.containers.tables import MAX_ROWS
from finitedecision.display.budget import QuestionName, WorkBudget, is_search_feasible
from finitedecision.display.report.elements import BulletList, Section
from finitedecision.display.report.wording import format_count, pluralize_noun, quote_name
from finitedecision.errors import LimitError
from finitedecision.problem.models.finite import Model

_ADMISSIBILITY_KEYS = ("admissible", "bayes_for_some_prior", "bayes_for_full_support")
_MINIMAX_KEYS = (
    *("minimax", "minimax_value", "minimax_unique", "prior_unique", "maximin", "maximin_value"),
    *("least_favourable", "least_favorable", "blackwell", "deficiency"),
    *("power", "ump", "feasible", "constrained_risk"),
)
_RISK_KEYS = (
    "worst_risk",
    "worst_regret",
    "worst_expected_utility",
    "coverage",
    "minimum_coverage",
)


def _classify_claim_key(key: str) -> QuestionName:
    """Return the question whose cost estimates that of checking `key`."""
    if key in _ADMISSIBILITY_KEYS:
        return "admissibility"
    if key in _RISK_KEYS:
        return "risk"
    return "minimax" if key in _MINIMAX_KEYS else "bayes_rules"


def _reserve_claim_work(
    claim: Mapping[str, object], case: Case, budgets: dict[int, WorkBudget]
) -> bool:
    """Deduct the cost of `claim` from its problem's budget, and return whether that succeeded."""
    problem = case.variants.get(str(claim.get("variant")), case.problem)
    budget = budgets.setdefault(id(problem), WorkBudget(problem))
    requires_search = "admissible_count" in claim or claim.get("among") == "nonrandomized"
    is_finite = isinstance(problem.model, Model) and problem.actions
    if requires_search and is_finite and not is_search_feasible(problem):
        return False
    try:
        for question in set(map(_classify_claim_key, claim)):
            budget.reserve_work(question)
    except LimitError:
        return False
    return True


def _format_claim(claim: CheckedClaim) -> str:
    heading = claim.heading if claim.heading.endswith((".", "?", "!")) else f"{claim.heading}."
    findings = [str(f) for f in claim.findings if f.status != HOLDS or not claim.text]
    return f"{heading} ({'; '.join(findings)})" if findings else heading


def build_claims_section(case: Case) -> tuple[Section, list[CheckedClaim]]:
    """Check the claims of `case` that fit the work budget. Return the section and those claims."""
    section, budgets = Section("The claims"), dict[int, WorkBudget]()
    claim_map = {
        n: c for n, c in enumerate(case.claims, 1) if _reserve_claim_work(c, case, budgets)
    }
    omitted_numbers = [str(n) for n in range(1, len(case.claims) + 1) if n not in claim_map]
    subcase = case
    if omitted_numbers:
        subcase = Case(
            case.problem, case.priors, case.rules, claim_map.values(), variants=case.variants
        )
    claims = [
        replace(c, number=n) for n, c in zip(claim_map, check_case(subcase).claims, strict=True)
    ]
    if claims:
        summary = format_status_summary([claim.status for claim in claims])
        if omitted_numbers:
            checked_count = format_count(len(claims), "claim")
            summary = f"{checked_count} of {len(case.claims):,} tested. {summary}"
        section.summary_sentences.append(summary)
        section.add_elements(
            f"{summary} The command “finitedecision check” shows each with its witness."
        )
        listed_claims = claims if len(claims) <= MAX_ROWS else [c for c in claims if not c]
        if listed_claims:
            section.add_elements(BulletList(list(map(_format_claim, listed_claims[:MAX_ROWS]))))
    if case.variants:
        names = ", ".join(map(quote_name, case.variants))
        section.add_elements(f"Some claims are about variants of the problem: {names}.")
    if count := len(omitted_numbers):
        section.add_omission(
            f"{pluralize_noun('claim', count)} {join_texts(omitted_numbers, count)}",
            "the problem is too large for a report; run finitedecision check",
        )
    return section, claims
