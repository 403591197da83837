"""The `Report` class, which builds the sections of a case and passes them to a renderer."""

from contextlib import suppress
from itertools import islice
from typing import Any

from finitedecision.arithmetic.formatting import collapse_whitespace
from finitedecision.claims.case import Case
from finitedecision.containers.markup import truncate_text
from finitedecision.containers.tables import MAX_CELL_LENGTH
from finitedecision.display.budget import WorkBudget
from finitedecision.display.predicates import (
    has_distinct_regret,
    is_action_choice,
    is_finite_problem,
)
from finitedecision.display.report.elements import BulletList, Element, Outline, Section
from finitedecision.display.report.figures import make_minimax_plots
from finitedecision.display.report.json_encoder import ReportEncoder
from finitedecision.display.report.no_data_sections import build_worst_case_section
from finitedecision.display.report.optimal_rule_sections import (
    build_admissible_section,
    build_minimax_section,
)
from finitedecision.display.report.prior_section import build_prior_section
from finitedecision.display.report.problem_section import build_problem_section, is_exact_case
from finitedecision.display.report.rule_sections import (
    add_bayes_membership,
    build_risks_section,
    build_rule_section,
)
from finitedecision.display.report.text import render_terminal_text
from finitedecision.display.report.wording import UNIFORM, find_uniform_prior
from finitedecision.errors import LimitError, UnsupportedError
from finitedecision.problem.priors.types import is_improper
lazy from finitedecision.display.report.claims_section import build_claims_section
lazy from finitedecision.display.report.html import render_html_page
lazy from finitedecision.display.report.latex import render_latex_document
lazy from finitedecision.display.report.witness_sections import build_witness_sections

REPORT_FORMAT = 1
_MAX_PARAGRAPH_LENGTH = 10_000
_MAX_NAMED_SECTIONS = 20
"""The maximum number of priors, and of rules, that have a section each."""


def _split_paragraphs(text: str) -> list[Element]:
    paragraphs = "\n".join(line.strip() for line in text.splitlines()).split("\n\n")
    return [collapse_whitespace(paragraph) for paragraph in paragraphs if paragraph.strip()]


def _truncate_paragraph(text: str) -> str:
    """Limit the length of `text` and of each of its words, which may be user-defined labels."""
    words = (truncate_text(word, MAX_CELL_LENGTH) for word in text.split(" "))
    return truncate_text(" ".join(words), _MAX_PARAGRAPH_LENGTH)


def _truncate_element(element: Element) -> Element:
    if isinstance(element, BulletList):
        return BulletList(list(map(_truncate_paragraph, element.items)))
    return _truncate_paragraph(element) if isinstance(element, str) else element


class Report:
    """The analysis of a case, computed once and rendered in any format.

    Parameters
    ----------
    case : Case
        The problem, with the priors, rules and claims to analyse.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.Model([[0.8, 0.2], [0.2, 0.8]]), fd.zero_one())
    >>> report = Report(fd.Case(problem, priors={"skewed": ["9/10", "1/10"]}))
    >>> report.data()["priors"]["skewed"]["bayes"]["risk"], report.data()["minimax"]["value"]
    ('1/10', '1/5')
    """

    def __init__(self, case: Case) -> None:
        self.case, problem = case, case.problem
        self.title = collapse_whitespace(case.title) or "A decision problem"
        self._table_readings = list(dict.fromkeys(r.format_summary() for r in case.table_readings))
        rules = dict(islice(case.rules.items(), _MAX_NAMED_SECTIONS))
        priors = named_priors = dict(islice(case.priors.items(), _MAX_NAMED_SECTIONS))
        if not priors and (uniform_prior := find_uniform_prior(problem)) is not None:
            priors = {UNIFORM: uniform_prior}

        problem_section = build_problem_section(case)
        for category, count in (("priors", len(case.priors)), ("rules", len(case.rules))):
            if count > _MAX_NAMED_SECTIONS:
                question = f"the {category} after the first {_MAX_NAMED_SECTIONS}"
                problem_section.add_omission(question, "split the case")

        budget = WorkBudget(problem)
        rule_sections = {
            name: build_rule_section(problem, name, rule, budget) for name, rule in rules.items()
        }
        verdicts = {name: s.result for name, s in rule_sections.items() if s.result is not None}
        budget = WorkBudget(problem)
        prior_sections = {
            name: build_prior_section(case, name, prior, verdicts, budget)
            for name, prior in priors.items()
        }
        bayes_by_prior = {
            name: section.result
            for name, section in prior_sections.items()
            if name in named_priors
            and section.result is not None
            and not section.result.is_generalized
        }
        for name, section in rule_sections.items():
            add_bayes_membership(section, name, rules[name], bayes_by_prior)

        budget = WorkBudget(problem)
        rule_facts = {name: section.facts for name, section in rule_sections.items()}
        risks_section = regret_section = admissible_section = None
        if rules:
            proper_priors = {n: p for n, p in named_priors.items() if not is_improper(p)}
            risks_section = build_risks_section(problem, rules, proper_priors, rule_facts, budget)
        if is_action_choice(problem):
            minimax_section = build_worst_case_section(problem, budget, regret=False)
            regret_section = build_worst_case_section(problem, budget, regret=True)
        else:
            minimax_section = build_minimax_section(problem, budget)
            if has_distinct_regret(problem):
                regret_section = build_minimax_section(problem, WorkBudget(problem), regret=True)
        minimax_plots = make_minimax_plots(problem, priors, rules, minimax_section.result)
        minimax_section.add_elements(*minimax_plots)
        if is_finite_problem(problem) and problem.actions:
            admissible_section = build_admissible_section(problem)
        claims_section, self._claims = build_claims_section(case) if case.claims else (None, [])
        witness_sections = build_witness_sections(self._claims) if self._claims else []

        results = {
            **{f"prior-{n}": s.result for n, s in enumerate(prior_sections.values(), 1)},
            **{f"rule-{n}": s.result for n, s in enumerate(rule_sections.values(), 1)},
            "minimax": minimax_section.result,
            "minimax-regret": regret_section.result if regret_section else None,
            **{f"result-{n}": s.result for n, s in enumerate(witness_sections, 1)},
        }
        self._exact_results = {n: r for n, r in results.items() if r is not None and r.exact}
        # Every exact result has the same note on rounded input.
        notes = list(islice((n for r in self._exact_results.values() for n in r.format_notes()), 1))
        problem_section.add_elements(*notes)

        sections: tuple[Section | None, ...] = (
            *(problem_section, *prior_sections.values(), risks_section, *rule_sections.values()),
            *(
                minimax_section,
                regret_section,
                admissible_section,
                *witness_sections,
                claims_section,
            ),
        )
        self._sections = [section for section in sections if section is not None]
        self._omissions = [entry for section in self._sections for entry in section.omissions]
        self._summary = [
            " ".join(s.summary_sentences) for s in self._sections if s.summary_sentences
        ]
        if self._omissions:
            questions = "; ".join(dict.fromkeys(entry["question"] for entry in self._omissions))
            self._summary.append(f"Left out, for the reasons given below: {questions}.")
        self._facts = {
            "title": case.title,
            "description": case.description,
            "source": case.source,
            "tables": self._table_readings,
            "objective": problem.objective.loss_name,
            "exact": is_exact_case(case),
            "notes": notes,
            "summary": self._summary,
            "problem": problem_section.facts,
            "priors": {name: section.facts for name, section in prior_sections.items()},
            "rules": rule_facts,
            "comparisons": risks_section.facts["comparisons"] if risks_section else [],
            "minimax": minimax_section.facts or None,
            "minimax_regret": (regret_section and regret_section.facts) or None,
            "admissible_rules": (admissible_section and admissible_section.facts) or None,
            "results": [section.facts for section in witness_sections],
            "omitted": self._omissions,
        }

    def _build_outline(self) -> Outline:
        introduction = _split_paragraphs(self.case.description)
        if self._table_readings:
            introduction.insert(0, BulletList(self._table_readings))
        if self.case.source:
            introduction += _split_paragraphs(f"Source: {self.case.source}")
        outline = [(self.title, introduction)]
        if self._summary:
            outline.append(("Summary", [BulletList(self._summary)]))
        outline += [(f"{n}. {s.title}", s.elements) for n, s in enumerate(self._sections, 1)]
        return [
            (_truncate_paragraph(heading), list(map(_truncate_element, elements)))
            for heading, elements in outline
        ]

    def text(self) -> str:
        """Return the report as terminal text."""
        return render_terminal_text(self._build_outline())

    __str__ = text

    def html(self) -> str:
        """Return the report as one HTML page, with its plots embedded."""
        return render_html_page(self._build_outline())

    def latex(self, *, include_figures: bool = True) -> str:
        """Return the report as a complete LaTeX document, which holds its own figures."""
        return render_latex_document(self._build_outline(), include_figures)

    def certificates(self) -> dict[str, dict[str, Any]]:
        """Return the certificate of each result that has one, keyed by a file name stem.

        "prior-1" is for the Bayes rules of the first prior, "rule-1" for the admissibility of the
        first rule, and "minimax" for the minimax rule. There may also be "minimax-regret", and
        "result-1" for the first test, constrained rule, p-value or coverage of the claims.
        """
        certificates = {}
        for name, result in self._exact_results.items():
            with suppress(UnsupportedError, LimitError):
                certificates[name] = result.certificate()
        return certificates

    def data(self) -> dict[str, Any]:
        """Return the report as JSON-serialisable data. Exact numbers are strings such as "3/4"."""
        facts = {key: ReportEncoder().encode(value) for key, value in self._facts.items()}
        return {
            "format": REPORT_FORMAT,
            **facts,
            "claims": [c.encode_json_data() for c in self._claims],
        }
