"""The claims that are saved with a counterexample.

The refuted claim is a Python function, which a case file cannot hold. These claims state the
verdicts that conjectures about a problem and a prior are usually made of.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from finitedecision.api.admissibility import admissibility
from finitedecision.api.bayes import bayes_rules
from finitedecision.api.minimax import minimax
from finitedecision.api.posterior import absolute_continuity
from finitedecision.claims.case import Case
from finitedecision.claims.checking import check_case
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.models.finite import Model
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem

type _Claim = dict[str, object]

PRIOR_NAME = "prior"
_MAX_TESTED_RULES = 100


def _generate_bayes_claims(problem: Problem, prior: Prior) -> Iterator[_Claim]:
    bayes = bayes_rules(problem, prior)
    yield {
        "text": "The minimum Bayes risk, and the number of Bayes rules",
        "prior": PRIOR_NAME,
        "risk": bayes.risk,
        "count": bayes.count,
        "unique": bayes.unique,
        "unique_predictive": bayes.unique_predictive,
    }


def _generate_continuity_claims(problem: Problem, prior: Prior) -> Iterator[_Claim]:
    is_continuous = bool(absolute_continuity(problem, prior))
    text = f"P_θ ≪ P_π {'holds for every' if is_continuous else 'fails for some'} θ"
    yield {"text": text, "prior": PRIOR_NAME, "absolute_continuity": is_continuous}


def _generate_rule_claims(problem: Problem, prior: Prior) -> Iterator[_Claim]:
    """Yield the first admissible and the first inadmissible Bayes rule."""
    bayes, verdicts = bayes_rules(problem, prior), set[bool]()
    for rule in [bayes.rule] if problem.actions is None else islice(bayes, _MAX_TESTED_RULES):
        if (verdict := bool(admissibility(problem, rule))) not in verdicts:
            verdicts.add(verdict)
            text = f"This Bayes rule is {'admissible' if verdict else 'inadmissible'}"
            subjects = {"prior": PRIOR_NAME, "rule": rule}
            yield {"text": text, **subjects, "bayes": True, "admissible": verdict}


def _generate_minimax_claims(problem: Problem) -> Iterator[_Claim]:
    if isinstance(problem.model, Model) and problem.actions is not None:
        result = minimax(problem)
        text = "This rule is minimax"
        yield {"text": text, "rule": result.rule, "minimax": True, "minimax_value": result.value}


def list_checked_claims(problem: Problem, prior: Prior | None) -> list[_Claim]:
    """List the claims about the pair that the library can decide, write as data and check."""
    priors = {} if prior is None else {PRIOR_NAME: prior}
    generators: list[Callable[[], Iterator[_Claim]]] = []
    if prior is not None:
        functions = _generate_bayes_claims, _generate_continuity_claims, _generate_rule_claims
        generators += [partial(function, problem, prior) for function in functions]
    generators.append(partial(_generate_minimax_claims, problem))
    claims = []
    for generate_claims in generators:
        with suppress(InputError, UnsupportedError):
            for claim in generate_claims():
                if check_case(Case(problem, priors, claims=[claim])):
                    claims.append(claim)
    return claims
