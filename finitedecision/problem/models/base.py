"""The base classes of models and of named families."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

from finitedecision.containers.base import Displayable
from finitedecision.containers.labels import Labels
from finitedecision.problem.priors.finite import Distribution
from finitedecision.problem.priors.types import Prior
from finitedecision.problem.spaces import ParameterSpace


class HasMode(Protocol):
    """An object that is in exact mode or in float mode."""

    @property
    def exact(self) -> bool: ...


@dataclass(frozen=True, repr=False)
class Family:
    """A named family of distributions, without a choice of parameters.

    A subclass that sets `name` is registered. Its module, in the package `families`, defines the
    public factory function of that name, and its positional fields are arguments of the factory.
    """

    registry: ClassVar[dict[str, type[Family]]] = {}
    name: ClassVar[str]
    """The name of the factory function, which is also the name in a case file."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" in vars(cls):
            Family.registry[cls.name] = cls

    @property
    def arguments(self) -> dict[str, object]:
        """The keyword arguments of the factory, other than the parameters and `exact`."""
        return {item.name: getattr(self, item.name) for item in fields(self) if not item.kw_only}

    def to_dict(self) -> dict[str, object]:
        """Return `arguments`, preceded by `name` under the key "family"."""
        return {"family": self.name, **self.arguments}


class BaseModel(Displayable):
    """A statistical model: the distribution P_θ of the data for each θ in `parameters`."""

    exact: bool
    force_exact: bool
    """Whether computed floats are read at their binary value, as `exact=True` requests."""

    if TYPE_CHECKING:  # Read-only, so that a subclass may define an attribute or a property.

        @property
        def parameters(self) -> ParameterSpace:
            """The parameter space Θ."""

        @property
        def outcomes(self) -> Labels | None:
            """The sample space, or None if it is infinite."""

    @property
    @abstractmethod
    def family(self) -> Family | None:
        """The named family of the model, if it has one."""

    @property
    def tolerance(self) -> float:
        """The relative tolerance of float mode."""
        return self.precision.tolerance

    @abstractmethod
    def distribution(self, parameter: object) -> Distribution:
        """Return P_θ, by outcome, for θ = `parameter`."""

    @abstractmethod
    def read_prior(self, prior: object, context: str = "the prior") -> Prior:
        """Parse `prior` as a prior on `parameters`. `context` names it in an error message."""

    def read_generalized_prior(self, prior: object, context: str = "the prior") -> Prior:
        """Parse `prior` as `read_prior` does, but accept an improper one too."""
        return self.read_prior(prior, context)

    @abstractmethod
    def match_mode(self, *inputs: HasMode) -> Self:
        """Return this model with the precision of `inputs`, in float mode if any of them is."""

    @abstractmethod
    def encode_certificate_data(self) -> dict[str, object]:
        """Return the model in the format of a certificate."""
