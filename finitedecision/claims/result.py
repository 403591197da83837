"""The results of checking one assertion, one claim, and a whole case."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Final, Literal

from finitedecision.arithmetic.formatting import collapse_whitespace, escape_controls
from finitedecision.claims.formatting import FindingEncoder, format_value
from finitedecision.containers.base import Block, Result, render_text
from finitedecision.errors import LimitError, UnsupportedError

type Status = Literal["holds", "undecided", "fails"]

HOLDS: Final = "holds"
UNDECIDED: Final = "undecided"
FAILS: Final = "fails"


def format_status_summary(statuses: Sequence[str]) -> str:
    """Return a sentence with the number of claims that have each status."""
    counts, claim_count = Counter(statuses), len(statuses)
    if not claim_count:
        return "There is no claim to check."
    if counts[HOLDS] == claim_count:
        return "The claim holds." if claim_count == 1 else f"All {claim_count:,} claims hold."
    return (
        f"Claims that hold: {counts[HOLDS]:,} of {claim_count:,}; that fail: {counts[FAILS]:,}; "
        f"that cannot be decided: {counts[UNDECIDED]:,}."
    )


@dataclass(frozen=True)
class Finding:
    """The claimed and the actual value of one assertion."""

    key: str
    claimed: object
    found: object
    status: Status
    witness: Any = None
    """The result that `found` was extracted from, or None. Its class depends on `key`."""
    remark: str = ""
    about: object = None
    """The rule, prior or variant that the key named, as in `dominates = "zigzag"`."""
    exact: bool = True

    def __str__(self) -> str:
        actual_text = "" if self.found is None else f", found {format_value(self.found)}"
        status = "" if self.status == HOLDS else f" ({self.status})"
        remark = f": {self.remark}" if self.remark else ""
        subject = "" if self.about is None else f" {format_value(self.about)}"
        comparison = f"claimed {format_value(self.claimed)}{actual_text}"
        return escape_controls(f"{self.key}{subject}: {comparison}{status}{remark}")

    def encode_json_data(self) -> dict[str, object]:
        """Return the finding as JSON data, with numbers as text."""
        encode = FindingEncoder().encode
        return {
            "key": self.key,
            "about": encode(self.about),
            "status": self.status,
            "claimed": encode(self.claimed),
            "found": encode(self.found),
            "exact": self.exact,
            "witness": None if self.witness is None else str(self.witness),
            "remark": self.remark,
        }


@dataclass(frozen=True, eq=False, repr=False)
class CheckedClaim(Result):
    """The result for one claim. It is truthy when all of its assertions hold."""

    number: int
    text: str
    findings: tuple[Finding, ...]

    def __post_init__(self) -> None:
        self._set_attributes(exact=all(finding.exact for finding in self.findings))

    @property
    def status(self) -> Status:
        """The most severe status among the findings."""
        return max((f.status for f in self.findings), key=(HOLDS, UNDECIDED, FAILS).index)

    def __bool__(self) -> bool:
        return self.status == HOLDS

    @property
    def heading(self) -> str:
        """The number, the status and the text of the claim."""
        status = {HOLDS: "holds", FAILS: "FAILS", UNDECIDED: "is UNDECIDED"}[self.status]
        text = collapse_whitespace(self.text)
        return f"Claim {self.number} {status}{': ' if text else '.'}{text}"

    @property
    def witnesses(self) -> dict[str, Result]:
        """Each distinct witness, by the key of the first finding that has it."""
        first_findings: dict[int, Finding] = {}
        for finding in self.findings:
            first_findings.setdefault(id(finding.witness), finding)
        return {f.key: f.witness for f in first_findings.values() if f.witness is not None}

    def build_explanation(self) -> list[Block]:
        blocks = (block for witness in self.witnesses.values() for block in witness.build_blocks())
        return [self.heading, *map(str, self.findings), *blocks]

    def __str__(self) -> str:
        lines = [render_text([str(finding)]) for finding in self.findings]
        details = "\n\n".join(["\n".join(lines), *map(str, self.witnesses.values())])
        return f"{render_text([self.heading])}\n{textwrap.indent(details, '    ')}"

    def encode_json_data(self) -> dict[str, object]:
        """Return the claim and its findings as JSON data."""
        return {
            "number": self.number,
            "text": self.text,
            "holds": bool(self),
            "status": self.status,
            "findings": [finding.encode_json_data() for finding in self.findings],
        }


@dataclass(frozen=True, eq=False, repr=False)
class CheckedCase(Result):
    """The result of `check`. It is truthy when the case has claims and all of them hold."""

    title: str
    claims: tuple[CheckedClaim, ...]

    def __post_init__(self) -> None:
        self._set_attributes(exact=all(claim.exact for claim in self.claims))

    def __bool__(self) -> bool:
        return bool(self.claims) and all(self.claims)

    @property
    def failures(self) -> tuple[CheckedClaim, ...]:
        """The claims that fail, or cannot be decided."""
        return tuple(claim for claim in self.claims if not claim)

    def format_claims(self, *, failures_only: bool = False) -> str:
        """Format each claim with its actual values and its witnesses."""
        return "\n\n".join(map(str, self.failures if failures_only else self.claims))

    @property
    def _summary(self) -> str:
        return format_status_summary([claim.status for claim in self.claims])

    def build_explanation(self) -> list[Block]:
        return [self._summary, *(block for c in self.failures for block in c.build_explanation())]

    def __str__(self) -> str:
        return f"{self._summary}\n\n{self.format_claims(failures_only=True)}".rstrip()

    def encode_json_data(self) -> dict[str, object]:
        """Return all claims as JSON data."""
        claims = [claim.encode_json_data() for claim in self.claims]
        return {"title": self.title, "holds": bool(self), "claims": claims}

    def certificates(self) -> dict[str, dict[str, Any]]:
        """Return the certificate of each witness that has one, by a name such as "2-admissible"."""
        certificates = {}
        for claim in self.claims:
            for key, witness in claim.witnesses.items():
                with suppress(UnsupportedError, LimitError):
                    certificates[f"{claim.number}-{key}"] = witness.certificate()
        return certificates
