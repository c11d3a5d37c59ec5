"""Each way to install that docs/install.md gives, starting from an empty folder."""

import platform
import sys

import pytest
from installations import (
    ROOT,
    distribution,
    environment,
    run,
    run_command,
    run_outside_project,
    run_package,
    wheel,
)

pytestmark = pytest.mark.from_scratch

REQUIREMENTS = {
    "wheel": lambda: wheel(platform.machine(), sys.version_info[:2]),
    "sdist": lambda: distribution("mercer-*.tar.gz"),
    "git": lambda: f"git+{ROOT.as_uri()}",  # The last commit, not the files as they stand.
}


@pytest.fixture
def env(tmp_path):
    """With one name for the compiler, and relative paths, ccache can serve the later builds."""
    cache = {"CXX": "g++", "CCACHE_BASEDIR": str(tmp_path), "CCACHE_NOHASHDIR": "1"}
    return environment(TMPDIR=str(tmp_path), **cache)


@pytest.mark.parametrize("source", REQUIREMENTS)
def test_pip_installs_into_a_new_environment(source, tmp_path, env):
    prefix = tmp_path / "environment"
    python = prefix / "bin" / "python"
    run(sys.executable, "-m", "venv", prefix)
    flags = ["--no-compile", "--config-settings=build-dir=build/install"]
    run(python, "-m", "pip", "install", *flags, REQUIREMENTS[source](), cwd=tmp_path, env=env)
    run_package(python, prefix, tmp_path, env)


def test_cmake_installs_the_sdist_and_needs_it_no_longer(tmp_path, env):
    run("tar", "-xf", distribution("mercer-*.tar.gz"), cwd=tmp_path)
    (source,) = tmp_path.iterdir()
    prefix = tmp_path / "prefix"
    run("cmake", "-B", "build/install", "-G", "Ninja", cwd=source, env=env)
    run("cmake", "--build", "build/install", cwd=source, env=env)
    run("cmake", "--install", "build/install", "--prefix", prefix, cwd=source)
    source.rename(tmp_path / "gone")
    run_outside_project(prefix, tmp_path)
    run_command(prefix / "bin" / "mercer", tmp_path, env)
