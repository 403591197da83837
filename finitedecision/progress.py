"""A progress counter for long searches, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from tqdm import tqdm


@contextmanager
def track_progress(description: str, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a callback that advances the counter. Clear the line on exit, even after Ctrl-C."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda _: None
        return

    with tqdm(desc=description, unit=f" {unit}", unit_scale=True, delay=1, leave=False) as bar:
        yield bar.update
