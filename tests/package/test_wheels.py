"""The wheels of `make wheels`: what they hold, and that they run on other systems than this one."""

import functools
import json
import platform
import re
import shutil
import sys
from pathlib import Path

import pytest
from installations import ROOT, environment, run, run_command, run_package, wheel

from debian import ARCHITECTURES, Release

pytestmark = pytest.mark.from_scratch

# Debian's releases by their Python. Debian 11, with glibc 2.31, has none that is new enough.
RELEASES = {(3, 11): "bookworm", (3, 13): "trixie"}
OLD_RELEASE = "bullseye"

BUNDLED = """bzip2 chart.js CLI11 compiler-rt date fast_float fmt glibc-startup highway libarchive
libc++ libc++abi libunwind nanobind nlohmann-json oneTBB protozero robin-map utf8proc xxHash xz zlib
zstd"""

# The suites of C++ tests that run under emulation, less the tests that would take minutes there.
NUMERICAL_CORE = """Average Ball BoxSolver Cholesky Compress DenseProduct Deviations Gram Hessian
KernelPca Kernels Losses Model NuForms Nystrom OneClass Platt Points QuantisedRows Ridge
ScalarProfiles Scans Sequences SymmetricEigen Tiles Vectors Waves"""
SLOW = """BoxSolver.ConvergedIsTrue BoxSolver.ManyRepeatedRows Losses.TheDualSolver
Nystrom.Streaming Ridge.ConjugateGradientsInFloat32"""

BESIDE_OTHERS = """
import importlib, sys
for name in sys.argv[1:]:
    importlib.import_module(name)
import mercer, sklearnex.svm
from sklearn.datasets import load_digits
X, y = load_digits(return_X_y=True)
print(mercer.__file__)
for estimator in (mercer.SVC, sklearnex.svm.SVC, mercer.SVC):
    print(estimator(C=10).fit(X[::2], y[::2]).score(X[1::2], y[1::2]))
"""

each_machine = pytest.mark.parametrize("machine", ARCHITECTURES)
each_python = pytest.mark.parametrize("python", RELEASES, ids=["cp311", "abi3"])


@pytest.fixture(scope="module")
def system(tmp_path_factory):
    """Gives the words that run a program with only a release's packages and temporary files."""
    scratch = tmp_path_factory.getbasetemp()

    @functools.cache
    def launcher(release, machine, *packages):
        folder = tmp_path_factory.mktemp(release)
        root = folder / "root"
        Release(release, machine, folder / "apt").unpack(packages, root, dependencies=True)
        for name in ("lib", "lib64"):  # The installer makes these links, and no package does.
            if not (root / name).exists():
                (root / name).symlink_to(f"usr/{name}")
        words = ["bwrap", "--bind", root, "/", "--proc", "/proc", "--dev", "/dev"]
        words += ["--bind", scratch, scratch, "--ro-bind", ROOT, ROOT]
        if machine != platform.machine():
            words += ["--ro-bind", shutil.which(f"qemu-{machine}-static"), "/qemu", "/qemu"]
        return words

    return launcher


def install(site, machine, python, *flags):
    """As pip would on that machine."""
    platforms = [f"--platform=manylinux_2_{minor}_{machine}" for minor in range(17, 29)]
    target = [*platforms, f"--python-version=3.{python[1]}", "--only-binary=:all:", "--no-compile"]
    pip = [sys.executable, "-m", "pip", "install", "--target", site]
    run(*pip, *target, *flags, wheel(machine, python))
    return site


@each_machine
@each_python
def test_a_wheel_needs_only_glibc_2_28_and_exports_one_symbol(machine, python, tmp_path):
    site = install(tmp_path / "site", machine, python, "--no-deps")
    (module,) = site.glob("mercer/_core*.so")
    for program in (module, site / "bin" / "mercer"):
        needs = run("readelf", "--dynamic", "--version-info", "--wide", program)
        for library in re.findall(r"Shared library: \[(.*)\]", needs):
            assert re.match(r"(lib(c|dl|m|pthread|rt)|ld-linux[\w-]*)\.so", library)
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= 28
        imported = re.findall(r"(\w+)@GLIBC", run("nm", "--dynamic", "--undefined-only", program))
        assert {"exp", "memcpy"} <= set(imported), "the compiler's slower ones were linked"
    assert run("nm", "--dynamic", "--defined-only", "-j", module).split() == ["PyInit__core"]


@each_machine
def test_the_stable_wheel_uses_only_the_stable_abi_of_3_12(machine):
    audit = [sys.executable, "-m", "abi3audit", "--strict", "--report"]
    (checked,) = json.loads(run(*audit, wheel(machine, (3, 12))))["specs"].values()
    (module,) = checked["wheel"]
    assert module["result"]["is_abi3"]
    assert module["result"]["is_abi3_baseline_compatible"]


@each_machine
@each_python
def test_a_wheel_has_the_licence_of_each_library_in_it(machine, python, tmp_path):
    site = install(tmp_path / "site", machine, python, "--no-deps")
    texts = {file.stem: file.read_text() for file in site.glob("mercer-*.dist-info/licenses/*")}
    assert set(texts) == {"LICENSE", *BUNDLED.split()}
    for name, text in texts.items():
        assert re.search(r"(?i)warrant", text), f"{name} names a licence, but lacks its text"


@each_machine
@each_python
def test_a_wheel_runs_on_a_system_with_only_python(machine, python, system, tmp_path):
    site = install(tmp_path / "site", machine, python)
    interpreter = f"python3.{python[1]}"
    launcher = system(RELEASES[python], machine, interpreter, "libstdc++6")  # That is for NumPy.
    run_package(f"/usr/bin/{interpreter}", site, tmp_path, {"PYTHONPATH": str(site)}, launcher)


@each_machine
def test_the_command_runs_on_a_system_with_only_an_old_glibc(machine, system, tmp_path):
    site = install(tmp_path / "site", machine, (3, 11), "--no-deps")
    run_command(site / "bin" / "mercer", tmp_path, {}, system(OLD_RELEASE, machine, "libc6"))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="scikit-learn-intelex needs x86-64")
@pytest.mark.parametrize("step", [1, -1], ids=["mercer first", "mercer last"])
def test_the_wheel_shares_a_process_with_other_native_packages(step, tmp_path):
    site = install(tmp_path / "site", "x86_64", sys.version_info[:2], "--no-deps")
    modules = ["mercer", "pyarrow", "onnxruntime", "sklearnex.svm"][::step]
    env = environment(PYTHONPATH=str(site))
    module, *scores = run(sys.executable, "-c", BESIDE_OTHERS, *modules, env=env).split()
    assert site in Path(module).parents
    assert min(map(float, scores)) > 0.97


@each_machine
def test_the_cpp_tests_pass_as_the_wheels_are_compiled(machine, system, tmp_path):
    build = ROOT / "build" / machine / "cmake"
    run("cmake", build, "-DMERCER_BUILD_TESTS=ON")
    run("cmake", "--build", build, "--target", "mercer_tests")
    command = [*system(OLD_RELEASE, machine, "libc6"), build / "tests/cpp/mercer_tests"]
    suites = NUMERICAL_CORE.split()
    if machine != platform.machine():
        chosen = ":".join(f"{suite}.*" for suite in suites)
        command.append(f"--gtest_filter={chosen}-" + ":".join(f"{name}*" for name in SLOW.split()))
    printed = run(*command, cwd=tmp_path, env={"TMPDIR": str(tmp_path)})
    assert [suite for suite in suites if f"OK ] {suite}." not in printed] == []
