"""Unpacks Debian's packages into a folder, for any release and architecture, without root."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def _run(*command: str | Path, cwd: Path | None = None) -> str:
    """Shows its warnings only if it fails."""
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


def _mirror() -> str:
    """The one that this machine's apt uses."""
    mirrors = _run("apt-get", "indextargets", "--format=$(REPO_URI)", "Label: Debian").split()
    if not mirrors:
        raise RuntimeError("apt has no list of Debian's packages. Run `apt-get update` on Debian.")
    return mirrors[0]


class Release:
    """An apt of its own, which keeps its lists in `state` and ignores what is installed."""

    def __init__(self, name: str, machine: str, state: Path, *, sources: bool = False) -> None:
        self._state = state
        (state / "lists" / "partial").mkdir(parents=True)
        kinds = ["deb", "deb-src"] if sources else ["deb"]
        (state / "sources.list").write_text(
            "".join(f"{k} {_mirror()} {name} main\n" for k in kinds)
        )
        self._options = {
            "APT::Architecture": ARCHITECTURES[machine],
            "APT::Architectures": ARCHITECTURES[machine],
            "APT::Install-Recommends": "false",
            "Dir::Cache": state,
            "Dir::Cache::archives": state,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Dir::Etc::sourcelist": state / "sources.list",
            "Dir::Etc::sourceparts": "-",
            "Dir::State": state,
            "Dir::State::status": "/dev/null",
        }
        self._apt("update", "--error-on=any")

    def unpack(self, packages: Iterable[str], root: Path, *, dependencies: bool = False) -> None:
        self._apt(*(["install", "--download-only"] if dependencies else ["download"]), *packages)
        root.mkdir(parents=True, exist_ok=True)
        for package in self._state.glob("*.deb"):
            _run("dpkg-deb", "--extract", package, root)
            package.unlink()

    def unpack_source(self, package: str, folder: Path) -> None:
        """With Debian's patches applied."""
        self._apt("source", "--download-only", package)
        (description,) = self._state.glob(f"{package}_*.dsc")
        _run("dpkg-source", "--no-copy", "--extract", description, folder)

    def _apt(self, *words: str) -> None:
        options = [f"--option={name}={value}" for name, value in self._options.items()]
        _run("apt-get", "-qq", *options, *words, cwd=self._state)
