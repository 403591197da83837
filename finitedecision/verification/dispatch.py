"""`verify`, which passes a certificate to the function registered for its kind of claim."""

from collections.abc import Callable
from contextvars import Context
from dataclasses import dataclass

from finitedecision.verification.budget import BUDGET, Budget, check_memory
from finitedecision.verification.continuous import ContinuousProblem
from finitedecision.verification.documents import compute_digest, format_sections, measure_document
from finitedecision.verification.errors import (
    MAX_WORK,
    WORK_PER_CHARACTER,
    CertificateError,
    SizeLimitError,
)
from finitedecision.verification.finite import FiniteProblem, parse_finite_problem
from finitedecision.verification.formatting import IS_FULL_TEXT
from finitedecision.verification.parsing import (
    JsonObject,
    parse_choice,
    parse_fields,
    parse_kind,
    parse_object,
)

# Takes the problem, the claim and the witness. Returns the proved statement, or raises.
ClaimChecker = Callable[[JsonObject, JsonObject, JsonObject], str]
CLAIM_CHECKERS: dict[str, ClaimChecker] = {}
POLYNOMIAL_CLAIM_CHECKERS: dict[str, ClaimChecker] = {}  # for problems with the key "space"


def register_claim(kind: str) -> Callable[[ClaimChecker], ClaimChecker]:
    """Return a decorator that registers the checker of the claims with this `kind`."""
    return lambda checker: CLAIM_CHECKERS.setdefault(kind, checker)


def register_polynomial_claim(kind: str) -> Callable[[ClaimChecker], ClaimChecker]:
    """Like `register_claim`, for the problems that have the key "space"."""
    return lambda checker: POLYNOMIAL_CLAIM_CHECKERS.setdefault(kind, checker)


def parse_problem(data: JsonObject) -> FiniteProblem | ContinuousProblem:
    return ContinuousProblem(data) if "family" in data else parse_finite_problem(data)


@dataclass(frozen=True)
class Verification:
    """The result of `verify`. It is truthy exactly when the certificate proves its claim."""

    valid: bool
    claim: str | None = None
    """The statement that was proved."""
    reason: str | None = None
    """The JSON path at which the check failed, and the cause."""
    past_limit: bool = False
    """Whether the certificate exceeded a size limit, so that its validity is unknown."""

    def __bool__(self) -> bool:
        return self.valid

    def __str__(self) -> str:
        return f"Proved: {self.claim}" if self.valid else f"Not proved: {self.reason}"


def check_certificate(certificate: object, full: bool) -> str:
    """Return the proved statement, or raise `CertificateError`."""
    BUDGET.set(budget := Budget(MAX_WORK))
    IS_FULL_TEXT.set(full)
    if isinstance(certificate, dict) and "format" in certificate:
        parse_choice(certificate["format"], "format", 1)
    keys = "problem", "claim", "witness"
    _, *raw_sections = parse_fields(certificate, "certificate", "format", *keys)
    problem, claim, witness = map(parse_object, raw_sections, keys)
    checkers = POLYNOMIAL_CLAIM_CHECKERS if "space" in problem else CLAIM_CHECKERS
    check_claim = checkers[parse_kind(claim, "claim", *sorted(checkers))]
    value_count, character_count = measure_document(certificate, "certificate")
    budget.max_work = MAX_WORK + WORK_PER_CHARACTER * (value_count + character_count)
    budget.memory_bytes = 60 * value_count + character_count
    statement, sections = check_claim(problem, claim, witness), {"problem": problem, "claim": claim}
    lines = [f"{statement} Digest: {compute_digest(sections)}."]
    if full:
        check_memory(value_count, 28 * character_count // value_count)
        lines += format_sections(sections)
    return "\n".join(lines)


def verify(certificate: object, *, full: bool = False) -> Verification:
    """Check a certificate in exact arithmetic, independently of the solvers.

    Parameters
    ----------
    certificate : object
        JSON data of format 1, as returned by `result.certificate()` or `checker.read`.
    full : bool, default False
        Whether the statement is unabridged, and is followed by the whole problem and claim.

    Returns
    -------
    Verification
        Truthy, with the proved statement in `claim`, if the witness proves the claim. Otherwise
        `reason` names the JSON path and the cause; the claim itself may still be true.

    Raises
    ------
    KeyboardInterrupt
        If the check is interrupted. No `Exception` is raised: a malformed, false or oversized
        certificate gives a falsy result.

    Examples
    --------
    >>> coin = {"outcomes": ["tails", "heads"], "likelihood": [["1", "0"], ["1/2", "1/2"]]}
    >>> no_data = {"outcomes": ["nothing"], "likelihood": [["1"], ["1"]]}
    >>> certificate = {
    ...     "format": 1,
    ...     "problem": {"parameters": ["fake", "fair"], "a": coin, "b": no_data},
    ...     "claim": {"kind": "blackwell", "at_least_as_informative": True},
    ...     "witness": {"kernel": [["1"], ["1"]]},
    ... }
    >>> print(verify(certificate))
    Proved: On Θ = {"fake", "fair"}, ... a is at least as informative as experiment b: ...
    >>> verify({**certificate, "witness": {"kernel": [["1"], ["1/2"]]}}).reason
    'witness.kernel[1]: the probabilities sum to 1/2, not 1'
    """
    try:  # The new context holds the budget, so that concurrent calls are independent.
        return Verification(True, Context().run(check_certificate, certificate, full))
    except CertificateError as error:
        return Verification(False, None, str(error), isinstance(error, SizeLimitError))
    except Exception as error:  # After any other failure, nothing has been proved.
        reason = f"certificate: checking stopped with {type(error).__name__}"
        return Verification(False, None, reason, isinstance(error, MemoryError))
