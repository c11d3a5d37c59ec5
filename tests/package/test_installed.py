"""What users install works away from the checkout: the CMake package, the wheel and the demo."""

import os
import sys
import sysconfig
from importlib import metadata, resources
from pathlib import Path

import pytest
from installations import ROOT, run, run_outside_project

import mercer


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that was then moved, as a packager would move it."""
    folder = tmp_path_factory.mktemp("installation")
    build = os.environ.get("MERCER_BUILD_DIR", ROOT / "build" / "wheel")
    run("cmake", "--install", build, "--prefix", folder / "staged")
    return (folder / "staged").rename(folder / "moved")


def test_an_outside_project_trains_a_model_that_the_other_front_ends_read(prefix, tmp_path):
    model, rows = run_outside_project(prefix, tmp_path), tmp_path / "rows.libsvm"
    loaded = mercer.load(model)
    assert (loaded.C, loaded.gamma) == (10, 0.5)
    assert loaded.predict([[1, 0], [0, 2]]).tolist() == [1, 2]
    rows.write_text("1 1:1\n2 2:2\n")
    assert run(prefix / "bin" / "mercer", "predict", model, rows).split() == ["1", "2"]


def test_installed_headers_need_only_each_other_and_the_standard_library(prefix):
    # The adapter for MPI is for programs that use it, and no other header may include it.
    headers = [path for path in prefix.glob("include/mercer/*.h") if path.name != "mpi.h"]
    lines = [line for header in headers for line in header.read_text().splitlines()]
    included = {line.split()[1].strip('<>"') for line in lines if line.startswith("#include")}
    libraries = {name for name in included if "/" in name or "." in name}
    assert libraries
    assert libraries <= {f"mercer/{header.name}" for header in headers}


def test_the_wheel_has_the_command_and_the_types_and_one_version():
    assert ROOT / "python" not in Path(mercer.__file__).parents
    assert resources.files("mercer").joinpath("py.typed").is_file()
    assert resources.files("mercer").joinpath("_core.pyi").is_file()
    assert metadata.version("mercer") == mercer.__version__
    assert mercer.__version__ in run(Path(sysconfig.get_path("scripts")) / "mercer", "--version")


def test_the_demo_shows_a_score_and_a_gap():
    lines = run(sys.executable, ROOT / "examples" / "demo.py", "--rows", "2000").splitlines()
    budgeted, exact, certified, optimum = (
        line.split() for line in lines if line.startswith(("1%", "5%", "none"))
    )
    assert float(exact[4].rstrip("%")) < min(20, float(budgeted[4].rstrip("%")))
    assert 0 < float(certified[4]) <= float(optimum[3]) <= float(certified[3])
    assert 0 <= float(optimum[5]) < 0.01 * float(optimum[3])
