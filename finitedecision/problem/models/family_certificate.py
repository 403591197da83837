"""The key "model" of a certificate, from which the checker rebuilds a named family's likelihood."""

from fractions import Fraction

from finitedecision.containers.labels import Labels
from finitedecision.problem.models.base import Family

_ARGUMENTS_BY_FAMILY = {
    "binomial": ("n",),
    "multinomial": ("n",),
    "hypergeometric": ("population", "draws"),
    "discrete_uniform": (),
    "no_data": (),
}


def _is_rational(label: object) -> bool:
    if isinstance(label, tuple):
        return all(map(_is_rational, label))
    return type(label) in (int, Fraction)


def encode_family(family: Family | None, parameters: Labels) -> dict[str, object]:
    """Return {"model": …}, or {} unless the checker can rebuild `family` from `parameters`."""
    if family is None or family.name not in _ARGUMENTS_BY_FAMILY:
        return {}
    if family.name != "no_data" and not all(map(_is_rational, parameters)):
        return {}
    arguments = {key: family.arguments[key] for key in _ARGUMENTS_BY_FAMILY[family.name]}
    return {"model": {"family": family.name, **arguments}}
