"""The public `check`, which takes a case or the path of a case file."""

import os

from finitedecision.arithmetic.formatting import escape_controls
from finitedecision.claims.case import Case
from finitedecision.claims.checking import check_case
from finitedecision.claims.result import CheckedCase
from finitedecision.claims.validation import prefix_errors
from finitedecision.serialization.reading import load


def check(case: Case | str | os.PathLike[str]) -> CheckedCase:
    """Check the claims of a case, or of a case file.

    Parameters
    ----------
    case : Case, str or path-like
        The case, or the path of its file.

    Returns
    -------
    CheckedCase
        Truthy if there are claims and all of them hold; an undecided claim does not hold.
        `.claims` has the values and the witnesses of each claim.

    Raises
    ------
    InputError
        If the file cannot be read, or a claim is malformed.
    LimitError
        If the file exceeds a limit. A claim that exceeds a limit is undecided instead.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(1, [0, "1/2"]), fd.zero_one())
    >>> print(fd.check(fd.Case(problem, claims=[{"rule": [0, "1/2"], "risk": [0, "1/4"]}])))
    Claims that hold: 0 of 1; that fail: 1; that cannot be decided: 0.
    <BLANKLINE>
    Claim 1 FAILS.
        risk: claimed [0, 1/4], found {0: 0, 1/2: 1/2} (fails)
    """
    if isinstance(case, Case):
        return check_case(case)
    loaded_case = load(case)
    with prefix_errors(escape_controls(os.fspath(case))):
        return check_case(loaded_case)
