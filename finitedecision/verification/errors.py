"""Size limits, and the exceptions that reject a certificate."""

MAX_CELLS = 10_000_000  # entries of one table
MAX_TABLE_DIGITS = 500_000_000  # digits of one table, as written and over common denominators
MAX_DIGITS = 1_000_000  # characters of one number, and digits of the denominator of a sum
MAX_DIGIT_GROWTH = 100_000  # digits by which a common denominator may exceed its longest operand
MAX_DEGREE = 1_000  # degree of a polynomial in θ
MAX_BISECTION_DEPTH = 1_000  # nested bisections of an interval
MAX_WORK = 8 * 10**9  # units of work for one certificate, each about a nanosecond
WORK_PER_CHARACTER = 1_000  # further units for each value and each character of the certificate
MAX_MEMORY_BYTES = 1_500_000_000  # estimated size of the certificate and the stored numbers
MAX_PRIOR_VERTICES = 10_000  # vertices of a set of priors given by bounds
MAX_NESTING = 20  # depth of a JSON document
MAX_FILE_BYTES = 250_000_000


class CertificateError(ValueError):
    """The certificate does not prove its claim."""


class SizeLimitError(CertificateError):
    """The certificate is too large to check."""


def require(condition: object, path: str, message: str) -> None:
    """Reject the certificate unless `condition` is true. `path` is the invalid JSON path."""
    if not condition:
        raise CertificateError(f"{path}: {message}")


def check_limit(size: int, limit: int, path: str, unit: str) -> None:
    if size > limit:
        raise SizeLimitError(f"{path}: past the limit of {limit:,} {unit}")
