"""Imports a module of ours as soon as the program has imported another package, and no sooner."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType


def follow(package: str, follower: str) -> None:
    """Imports `follower` now if `package` is loaded, or else when it is."""
    if sys.modules.get(package):
        import_module(follower)
    else:
        sys.meta_path.insert(0, _Watcher(package, follower))


class _Watcher:
    """It finds nothing itself: the package is found and loaded as it would have been."""

    def __init__(self, package: str, follower: str) -> None:
        self._package, self._follower = package, follower

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._package:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        others = [other for other in later if hasattr(other, "find_spec")]
        spec = next(filter(None, (other.find_spec(name, path, target) for other in others)), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_follow(module: ModuleType) -> None:
            execute(module)
            if module.__name__ == name:
                import_module(self._follower)

        spec.loader.exec_module = execute_and_follow  # type: ignore[method-assign]
        return spec
