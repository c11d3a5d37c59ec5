"""What `make sdist` leaves."""

import tarfile
from pathlib import Path

from installations import ROOT, distribution


def test_the_sdist_has_every_source_and_nothing_built():
    with tarfile.open(distribution("mercer-*.tar.gz")) as archive:
        held = {Path(*Path(name).parts[1:]) for name in archive.getnames()}
    folders = ["apps", "cmake", "include", "python", "src"]
    found = {path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()}
    built = {".pyc", ".so", ".o", ".a", ".whl"}
    sources = {path.relative_to(ROOT) for path in found if path.suffix not in built}
    assert sources | {Path("CMakeLists.txt"), Path("pyproject.toml"), Path("LICENSE")} <= held
    assert [path for path in held if path.suffix in built or path.parts[0] == "build"] == []
