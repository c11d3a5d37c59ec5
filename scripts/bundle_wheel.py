"""Makes a wheel that runs without the libraries that it was built against. For Linux.

Usage: bundle_wheel.py WHEEL FOLDER

auditwheel copies those libraries into the wheel. This then adds their licences, and replaces the
launcher that auditwheel leaves in the command's place.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# auditwheel's own finds the program only in the interpreter's main site-packages, so not after
# `pip install --user`, and hands on Python's disregard of SIGPIPE.
LAUNCHER = """\
#!python
import os
import signal
import sys

signal.signal(signal.SIGPIPE, signal.SIG_DFL)
for folder in sys.path:
    program = os.path.join(folder, "mercer.scripts", "mercer")
    if os.path.isfile(program):
        os.execv(program, sys.argv)
sys.exit("mercer: the package is not on this Python's path; install it again")
"""


def run_module(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *words], check=True)


def debian_package(library: Path) -> str:
    """The one that installed the original of `library`, to whose name auditwheel added a hash."""
    original = re.sub(r"-[0-9a-f]{8}\.", ".", library.name)
    owners = subprocess.check_output(["dpkg-query", "--search", f"*/{original}"], text=True)
    return owners.partition(":")[0]


def licence_files(package: str) -> list[Path]:
    """Its copyright file, and the common texts that this cites."""
    notice = Path("/usr/share/doc", package, "copyright")
    cited = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text(errors="replace"))
    return [notice, *(Path(name) for name in set(cited) if Path(name).is_file())]


def add_licences(contents: Path) -> None:
    if not shutil.which("dpkg-query"):
        print("No dpkg here: the wheel lacks the licences of mercer.libs.", file=sys.stderr)
        return
    (dist_info,) = contents.glob("*.dist-info")
    for package in {debian_package(library) for library in contents.glob("mercer.libs/*")}:
        folder = dist_info / "licenses" / package
        folder.mkdir(parents=True)
        for file in licence_files(package):
            shutil.copy(file, folder)


def bundle(wheel: Path, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run_module("auditwheel", "repair", wheel, "--wheel-dir", scratch, "-z", "1")
        run_module("wheel", "unpack", *scratch.glob("*.whl"), "--dest", scratch / "unpacked")
        (contents,) = (scratch / "unpacked").iterdir()
        add_licences(contents)
        # The wheel's oneTBB has a name of its own, so _tbb.py need not load another.
        (contents / "mercer" / "tbb_release.txt").unlink(missing_ok=True)
        if (contents / "mercer.scripts").is_dir():  # A command that needs no library stays put.
            (launcher,) = contents.glob("*.data/scripts/mercer")
            launcher.write_text(LAUNCHER)
        destination.mkdir(parents=True, exist_ok=True)
        run_module("wheel", "pack", contents, "--dest-dir", destination)


if __name__ == "__main__":
    bundle(Path(sys.argv[1]), Path(sys.argv[2]))
