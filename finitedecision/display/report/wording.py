"""The phrases that several sections share."""

from contextlib import suppress

from finitedecision.arithmetic.formatting import escape_controls
from finitedecision.containers.markup import truncate_text
from finitedecision.errors import InputError, UnsupportedError
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem

MAX_NAME_LENGTH = 60
MIXTURE_NOTATION = "Where δ(x) is {a: p, …}, the rule takes the action a with probability p."
UNIFORM = "uniform"


def quote_name(name: str) -> str:
    """Return the `name` of a prior, a rule or a variant, escaped, truncated and quoted."""
    return f"“{truncate_text(escape_controls(name), MAX_NAME_LENGTH)}”"


def find_uniform_prior(problem: Problem) -> Prior | None:
    """Return the uniform prior of `problem`, or None if Θ is unbounded."""
    with suppress(InputError, UnsupportedError):
        return problem.model.read_prior(UNIFORM)
    return None


def describe_prior(problem: Problem, name: str, prior: Prior) -> str:
    """Return the noun phrase for `prior`, which has `name` in the case."""
    is_uniform = name == UNIFORM and prior == find_uniform_prior(problem)
    return "the uniform prior" if is_uniform else f"the prior {quote_name(name)}"


def pluralize_noun(noun: str, count: int) -> str:
    """Return `noun` in the grammatical number of `count`."""
    return noun if count == 1 else f"{noun}s"


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun`."""
    return f"{count:,} {pluralize_noun(noun, count)}"
