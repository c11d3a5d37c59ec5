"""A progress bar on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CELLS = 24
_PATIENCE = 1.0  # Seconds before a bar that nobody asked for appears.


def _is_watched() -> bool:
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


@contextmanager
def bar(verbose: bool | None) -> Iterator[Callable[[str, float], None] | None]:
    """What draws a stage and its fraction, if anything should. The bar is gone at the end."""
    started = time.perf_counter()
    shown = ""

    def draw(stage: str, fraction: float) -> None:
        nonlocal shown
        seconds = time.perf_counter() - started
        if verbose or seconds > _PATIENCE:
            done = "#" * round(_CELLS * min(fraction, 1)) if fraction > 0 else ""
            shown = f"{stage:<20} [{done:<{_CELLS}}] {seconds:6.1f} s".ljust(len(shown))
            print("\r" + shown, end="", file=sys.stderr, flush=True)

    try:
        yield draw if verbose or (verbose is None and _is_watched()) else None
    finally:
        if shown:
            print("\r" + " " * len(shown), end="\r", file=sys.stderr, flush=True)
