"""The public function for exact tests of a 2×2 table."""

from typing import get_args

from finitedecision.arithmetic.formatting import quote_value
from finitedecision.arithmetic.parsing import read_flag
from finitedecision.arithmetic.types import TableLike
from finitedecision.errors import InputError
from finitedecision.solvers.p_values.result import Alternative, Method, UnconditionalPValue
from finitedecision.solvers.p_values.unconditional import read_counts, solve_p_value


def compute_unconditional_p_value(
    table: TableLike,
    *,
    method: Method = "barnard",
    alternative: Alternative = "two-sided",
    pooled: bool = True,
) -> UnconditionalPValue:
    """Test whether two binomial samples have the same success probability.

    Parameters
    ----------
    table : 2×2 table of counts
        As in `scipy.stats.barnard_exact`: a column for each sample, with the successes in the
        first row and the failures in the second.
    method : {"barnard", "boschloo"}, default "barnard"
        Whether outcomes are ordered by the Wald statistic or by Fisher's one-sided p-value.
    alternative : {"two-sided", "less", "greater"}, default "two-sided"
        How the probability of the first column compares with that of the second.
    pooled : bool, default True
        Whether the Wald statistic pools the variance. Boschloo's test has no variance.

    Returns
    -------
    UnconditionalPValue
        Rational bounds `lower` and `upper` within a relative 10⁻¹⁰, and the float `pvalue`.

    Raises
    ------
    InputError
        If `table` is not 2×2, a count is not a non-negative integer, or an option is unknown.
    LimitError
        If the total of `table` exceeds ``limits.TABLE_TOTAL``.

    Examples
    --------
    >>> result = compute_unconditional_p_value([[7, 12], [8, 3]], alternative="less")
    >>> round(result.pvalue, 9)
    0.034109155
    """
    for name, value, alias in ("method", method, Method), ("alternative", alternative, Alternative):
        choices = get_args(alias.__value__)
        if not isinstance(value, str) or value not in choices:
            expected = " or ".join(f'"{choice}"' for choice in choices)
            raise InputError(f"{name} must be {expected}, not {quote_value(value)}")
    return solve_p_value(read_counts(table), method, alternative, read_flag(pooled, "pooled"))
