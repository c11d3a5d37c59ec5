"""What one fit leaves for the next, where the core cannot tell whether it still applies.

The core sees a change in the numbers or in a built-in kernel. It cannot see into a function, or
behind an id.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mercer import _core, _kernels, _objects
from mercer._kernels import Custom
from mercer._objects import Pool


class Memo(NamedTuple):
    entries: _core.KernelMemo
    source: Any
    """What the entries came from, as `source_of` gives it."""


def source_of(kernel: Custom | None, pools: Sequence[Pool]) -> Any:
    return kernel and (_kernels.signature(kernel), _objects.fingerprints(pools))


def entries(memo: Memo | None, kernel: Custom | None, pools: Sequence[Pool]) -> _core.KernelMemo:
    """The memo's entries if they are of this kernel and the first of these objects."""
    source = source_of(kernel, pools)
    if memo is not None and source and memo.source:
        source = source[0], source[1][: len(memo.source[1])]
    if memo is not None and memo.source == source:
        return memo.entries
    return _core.KernelMemo()


def means_the_same(
    earlier: Custom | None, kept: Pool | None, kernel: Custom | None, pools: Sequence[Pool]
) -> bool:
    """Whether a model of the earlier kernel and the kept objects is one of these too."""
    if earlier is None or kernel is None:
        return earlier is kernel
    if _kernels.signature(earlier) != _kernels.signature(kernel):
        return False
    return not pools if kept is None else bool(pools and _objects.matches(kept, pools).all())
