"""Loads the newer of two oneTBBs: the system's, and that of PyPI's `tbb` package.

The two have one name, so a process keeps whichever it loads first. A later release serves code
that was built for an earlier one, but scikit-learn-intelex cannot start on an earlier one than its
own. Import this module before `_core`, which would load the system's.
"""

import ctypes
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def _load_newer() -> None:
    # The build leaves this file only if `_core` uses the system's oneTBB.
    built_with = Path(__file__).with_name("tbb_release.txt").read_text()
    package = metadata.distribution("tbb")
    if _release(package.version) < _release(built_with):
        return
    for file in package.files or ():
        if file.name == "libtbb.so.12":
            ctypes.CDLL(str(file.locate()))


with suppress(OSError, metadata.PackageNotFoundError):
    _load_newer()
