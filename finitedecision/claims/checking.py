"""Checking the claims of a case."""

from finitedecision.arithmetic.parsing import is_computed_float
from finitedecision.claims.case import Case
from finitedecision.claims.formatting import ExplainedVerdict
from finitedecision.claims.result import (
    FAILS,
    HOLDS,
    UNDECIDED,
    CheckedCase,
    CheckedClaim,
    Finding,
    Status,
)
from finitedecision.claims.statements import Statement, format_claim_context, parse_claim
from finitedecision.claims.validation import Section, prefix_errors
from finitedecision.containers.base import Result
from finitedecision.errors import LimitError, UnsupportedError
from finitedecision.progress import track_progress


def _has_computed_float(data: object) -> bool:
    entries = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return is_computed_float(data) or any(map(_has_computed_float, entries))


def _check_statement(statement: Statement, result_cache: dict[object, object]) -> Finding:
    key, raw_value, expected, assertion, subjects, shorthand_subject = statement
    query, value_type = assertion.query, assertion.value_type
    actual, witness, remarks = None, None, []
    try:
        if (query, subjects) not in result_cache:
            result_cache[query, subjects] = query.run(subjects)
        result = result_cache[query, subjects]
        actual = assertion.extract_value(result, subjects)
        if isinstance(actual, ExplainedVerdict):
            remarks, actual = [actual.remark], actual.verdict
        witness = result if isinstance(result, Result) and result is not actual else None
        is_sensitive = any(getattr(x, "hangs_on_tolerance", False) for x in (witness, actual))
        if value_type.is_discrete and is_sensitive:
            raise UnsupportedError("the verdict depends on the float tolerance: use exact input")
        is_match = value_type.is_match(expected, actual, subjects.tolerance)
    except (UnsupportedError, LimitError) as error:
        return Finding(key, raw_value, actual, UNDECIDED, witness, str(error), shorthand_subject)
    inputs = (subjects.problem, result, *subjects.values.values())
    exact = all(getattr(x, "exact", True) for x in inputs) and not _has_computed_float(raw_value)
    if not exact:
        remarks.append("compared in floats, within their tolerance")
    status: Status = HOLDS if is_match else FAILS
    remark = "; ".join(remarks)
    return Finding(key, raw_value, actual, status, witness, remark, shorthand_subject, exact)


def _check_claim(data: Section, number: int, case: Case) -> CheckedClaim:
    findings = []
    result_cache: dict[object, object] = {}
    for statement in parse_claim(data, number, case.scope):
        with prefix_errors(f"{format_claim_context(number, data)}: {statement.key}"):
            findings.append(_check_statement(statement, result_cache))
    return CheckedClaim(number, str(data.get("text", "")), tuple(findings))


def check_case(case: Case) -> CheckedCase:
    """Check every claim of `case`."""
    claims = []
    with track_progress("Checking claims", "claims") as advance_progress:
        for number, data in enumerate(case.claims, 1):
            claims.append(_check_claim(data, number, case))
            advance_progress(1)
    return CheckedCase(case.title, tuple(claims))
