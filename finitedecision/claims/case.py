"""A case: a problem with named priors and rules, and claims about them."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from finitedecision.arithmetic.formatting import escape_controls, quote_value
from finitedecision.claims.codec.case_encoder import encode_case_data
from finitedecision.claims.codec.decoding import decode_prior, decode_rule
from finitedecision.claims.statements import format_claim_context, parse_claim
from finitedecision.claims.subjects import MAIN_VARIANT, Scope
from finitedecision.claims.validation import describe_value, prefix_errors
from finitedecision.containers.base import Block, Displayable
from finitedecision.containers.labels import join_texts
from finitedecision.errors import InputError
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.problem import Problem
from finitedecision.problem.rules.finite import Rule
from finitedecision.problem.rules.linear import LinearRule
from finitedecision.tables.reading import TableReading

METADATA_KEYS = ("title", "description", "source")


def _require_problem(value: object, context: str) -> Problem:
    if not isinstance(value, Problem):
        raise InputError(f"{context} must be a Problem(model, loss), not {describe_value(value)}")
    return value


def _parse_named_items[T](
    items: object, category: str, parse: Callable[[object, str], T]
) -> dict[str, T]:
    if items is None:
        return {}
    if not isinstance(items, Mapping) or not all(isinstance(name, str) for name in items):
        raise InputError(f"the {category}s must be a mapping from names (str) to {category}s")
    return {k: parse(value, f"the {category} {quote_value(k)}") for k, value in items.items()}


class Case(Displayable):
    """A problem, named priors and rules, and claims: the content of a case file.

    Parameters
    ----------
    problem : Problem
        The problem that the claims are about by default.
    priors, rules : mapping, optional
        Priors and rules by name, in any form that the library or a case file accepts.
    claims : iterable of mappings
        Each has the keys of a claim in a case file.
    title, description, source : str
        Metadata.
    variants : mapping, optional
        Further problems by name, which claims can refer to.
    input_paths : iterable of Path
        The files that the case was loaded from. `save` does not overwrite them.
    table_readings : iterable of TableReading
        How each table file was interpreted.

    Raises
    ------
    InputError
        If a prior, a rule or a claim is invalid. Claims are validated here, but not evaluated.

    Examples
    --------
    >>> import finitedecision as fd
    >>> problem = fd.Problem(fd.binomial(1, [0, "1/2"]), fd.zero_one())
    >>> claim = {"prior": "flat", "rule": "trust", "bayes": True}
    >>> case = fd.Case(problem, {"flat": "uniform"}, {"trust": [0, 0.5]}, [claim])
    >>> case.rules["trust"], bool(fd.check(case))
    (Rule(0, 1/2), True)
    """

    problem: Problem
    priors: dict[str, Prior]
    rules: dict[str, Rule | LinearRule]
    claims: tuple[dict[str, object], ...]
    title: str
    description: str
    source: str
    variants: dict[str, Problem]
    input_paths: tuple[Path, ...]
    table_readings: tuple[TableReading, ...]

    def __init__(
        self,
        problem: Problem,
        priors: Mapping[str, object] | None = None,
        rules: Mapping[str, object] | None = None,
        claims: Iterable[Mapping[str, object]] = (),
        title: str = "",
        description: str = "",
        source: str = "",
        *,
        variants: Mapping[str, Problem] | None = None,
        input_paths: Iterable[Path] = (),
        table_readings: Iterable[TableReading] = (),
    ) -> None:
        for key, text in zip(METADATA_KEYS, (title, description, source), strict=True):
            if not isinstance(text, str):
                raise InputError(f"the {key} must be text, not {quote_value(text)}")
            self._set_attributes(**{key: text})
        self._set_attributes(
            problem=_require_problem(problem, "the problem of a case"),
            priors=_parse_named_items(priors, "prior", lambda x, c: decode_prior(x, problem, c)),
            rules=_parse_named_items(rules, "rule", lambda x, c: decode_rule(x, problem, c)),
            variants=_parse_named_items(variants, "variant", _require_problem),
            input_paths=tuple(input_paths),
            table_readings=tuple(table_readings),
        )
        if MAIN_VARIANT in self.variants:
            raise InputError(f"a variant cannot be named {MAIN_VARIANT!r}, which is reserved")
        if isinstance(claims, (Mapping, str)) or not isinstance(claims, Iterable):
            raise InputError("the claims must be a list: in a file, start each one with [[claims]]")
        encoded_claims = []
        for number, claim in enumerate(claims, 1):
            with prefix_errors(format_claim_context(number, claim)):
                encoded_claims.append(encode_case_data(claim))
            parse_claim(encoded_claims[-1], number, self.scope)
        self._set_attributes(claims=tuple(encoded_claims))

    @cached_property
    def scope(self) -> Scope:
        """The problems, priors and rules that the claims can refer to by name."""
        return Scope({MAIN_VARIANT: self.problem, **self.variants}, self.priors, self.rules, {})

    def build_blocks(self) -> list[Block]:
        sections = {"Priors": [*self.priors], "Rules": [*self.rules], "Variants": [*self.variants]}
        name_lists = (f"{k}: {join_texts(v, len(v))}." for k, v in sections.items() if v)
        contents = escape_controls(" ".join([*name_lists, f"Claims: {len(self.claims):,}."]))
        metadata = (" ".join(text.split()) for text in (self.title, self.description) if text)
        return [*map(escape_controls, metadata), *self.problem.build_blocks(), contents]
