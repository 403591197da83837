"""The format-independent elements of a report."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

lazy from matplotlib.axes import Axes

from finitedecision.containers.base import Block, Result
from finitedecision.containers.tables import Table
from finitedecision.errors import LimitError, UnsupportedError

# A dataclass evaluates its annotations, which would import Matplotlib. An alias stays lazy.
type _DrawFunction = Callable[[Axes], object]


@dataclass(frozen=True)
class BulletList:
    """An unordered list of sentences."""

    items: list[str]


@dataclass(frozen=True)
class Plot:
    """A deferred plot. Only the HTML renderer calls `draw`."""

    caption: str
    draw: _DrawFunction


type Element = Block | BulletList | Plot
type Outline = list[tuple[str, list[Element]]]
"""Each heading with its elements. The first heading is the title."""

SUBSCRIPT_PATTERN = re.compile("P_([πθΘ])")
"""The symbol of a distribution, whose subscript the HTML and LaTeX renderers typeset."""


@dataclass
class Section:
    """One numbered section of a report."""

    title: str
    elements: list[Element] = field(default_factory=list)
    facts: dict[str, object] = field(default_factory=dict)
    """The values for the JSON output, which are encoded only on demand."""
    summary_sentences: list[str] = field(default_factory=list)
    omissions: list[dict[str, str]] = field(default_factory=list)

    def add_elements(self, *elements: Element | Result) -> None:
        """Append `elements`. A result adds its notes only if its verdict is tolerance-sensitive."""
        for element in elements:
            if isinstance(element, Result):
                if element.hangs_on_tolerance:
                    self.add_elements(*element.build_blocks())
                else:
                    self.add_elements(*element.build_explanation())
            elif isinstance(element, Table):
                # Evaluate the cells now, so that `omit_on_error` catches any LimitError.
                self.elements.append(element.cache_cells())
            else:
                self.elements.append(element)

    def add_omission(self, question: str, reason: object) -> None:
        """Record that `question` is omitted because of `reason`."""
        self.omissions.append({"section": self.title, "question": question, "reason": str(reason)})
        self.add_elements(f"Left out ({question}): {str(reason).rstrip('.')}.")

    @contextmanager
    def omit_on_error(self, question: str) -> Iterator[None]:
        """Replace the body's elements with an omission if it is unsupported or exceeds a limit."""
        element_count = len(self.elements)
        try:
            yield
        except (UnsupportedError, LimitError) as error:
            del self.elements[element_count:]
            self.add_omission(question, error)


@dataclass
class ResultSection[R: Result](Section):
    """A section with one main `result`, which is None if it was omitted."""

    result: R | None = None
