"""The exception classes."""


class FiniteDecisionError(Exception):
    """The base of every error that the library raises."""


class InputError(FiniteDecisionError, ValueError):
    """Invalid input. The message names the location and the cause."""


class UnknownLabelError(InputError, KeyError):
    """A label that matches no parameter, outcome or action."""

    def __str__(self) -> str:
        # KeyError would print the message in quotes.
        return str(self.args[0])


class LimitError(InputError):
    """Input or a result that exceeds a limit in `finitedecision.limits`."""


class UnsupportedError(FiniteDecisionError):
    """A question that the library cannot decide. The message names a remedy."""
