"""Builds manylinux wheels that need no shared library but glibc's. It runs on Debian.

The compiler is the Clang in Zig's package, which links to an old glibc for any machine and has a
static C++ runtime. Every other library is Debian 12's, linked statically. A machine's wheels share
one CMake folder, so Mercer's library is compiled once for them.
"""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

from debian import ARCHITECTURES, Release

ROOT = Path(__file__).resolve().parents[1]
GLIBC = "2.28"
# Each ABI's tag, and its module's target in python/CMakeLists.txt.
ABIS = {"cp311": ("cp311-cp311", "_core"), "abi3": ("cp312-abi3", "_core_abi3")}

# Headers and static libraries of C, which serve as Debian built them.
BINARIES = {
    "chart.js": "libjs-chart.js",
    "CLI11": "libcli11-dev",
    "compiler-rt": "libclang-rt-14-dev",
    "date": "libhowardhinnant-date-dev",
    "fast_float": "libfast-float-dev",
    "libarchive": "libarchive-dev",
    "nlohmann-json": "nlohmann-json3-dev",
    "protozero": "libprotozero-dev",
    "utf8proc": "libutf8proc-dev",
    "xxHash": "libxxhash-dev",
    "xz": "liblzma-dev",
    "zlib": "zlib1g-dev",
    "zstd": "libzstd-dev",
}
# Debian's builds of these need GCC's C++ runtime, or for bzip2 cannot go in a shared library.
SOURCES = {"bzip2": "bzip2", "fmt": "fmtlib", "highway": "highway", "oneTBB": "onetbb"}
# The licences of the compiler's runtime, in Zig's package.
RUNTIME = {
    "glibc-startup": "lib/libc/glibc/LICENSES",
    "libc++": "lib/libcxx/LICENSE.TXT",
    "libc++abi": "lib/libcxxabi/LICENSE.TXT",
    "libunwind": "lib/libunwind/LICENSE.TXT",
}

# Zig takes -O3 and -O1 for -O2, and -Og for a debug build, so the level goes straight to Clang.
COMPILER = """\
#!/bin/sh
level=-O2
for word; do
  case $word in -O*) level=$word ;; esac
done
exec "{zig}" {driver} -target {machine}-linux-gnu.{glibc} "$@" \\
  -O2 -Xclang "$level" -g0 -s -fomit-frame-pointer
"""


def installed_file(package: str, name: str) -> Path:
    return Path(str(metadata.distribution(package).locate_file(name)))


def write_compilers(machine: str, kit: Path) -> None:
    zig = installed_file("ziglang", "ziglang/zig")
    for driver in ("cc", "c++"):
        script = COMPILER.format(zig=zig, driver=driver, machine=machine, glibc=GLIBC)
        (kit / driver).write_text(script)
        (kit / driver).chmod(0o755)


def unpack_libraries(machine: str, kit: Path) -> None:
    with tempfile.TemporaryDirectory() as state:
        debian = Release("bookworm", machine, Path(state, "12"), sources=True)
        debian.unpack([*BINARIES.values(), "googletest", "libpython3.11-dev"], kit)
        for name, package in SOURCES.items():
            debian.unpack_source(package, kit / "usr" / "src" / name)
        # Debian 12 has no Python new enough for the stable ABI.
        Release("trixie", machine, Path(state, "13")).unpack(["libpython3.13-dev"], kit)
    for link in list(kit.glob("usr/lib/*/*.so")):
        link.unlink()
    bzip2 = ["make", "--silent", "libbz2.a", f"CC={kit / 'cc'}", "CFLAGS=-O2 -fPIC -w"]
    subprocess.run(bzip2, cwd=kit / "usr" / "src" / "bzip2", check=True)


def debian_notice(file: Path) -> str:
    """A package's copyright file, followed by the common licences that it cites."""
    notice = file.read_text()
    cited = sorted(set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice)))
    return "\n\n".join([notice, *(f"{name}:\n\n{Path(name).read_text()}" for name in cited)])


def licences(kit: Path) -> dict[str, str]:
    """Of everything that is compiled or linked into a wheel."""
    texts = {}
    for name, package in BINARIES.items():
        texts[name] = debian_notice(kit / "usr/share/doc" / package / "copyright")
    for name in SOURCES:
        texts[name] = debian_notice(kit / "usr/src" / name / "debian/copyright")
    for name, file in RUNTIME.items():
        texts[name] = installed_file("ziglang", f"ziglang/{file}").read_text()
    nanobind = f"nanobind-{metadata.version('nanobind')}.dist-info/licenses/LICENSE"
    texts["nanobind"] = installed_file("nanobind", nanobind).read_text()
    robin_map = installed_file("nanobind", "nanobind/ext/robin_map/include/tsl/robin_map.h")
    texts["robin-map"] = robin_map.read_text().partition("#ifndef")[0]
    # Its banners credit a colour library too, which Debian's notice leaves out.
    chart_js = (kit / "usr/share/javascript/chart.js/chart.min.js").read_text()
    texts["chart.js"] = "\n".join([*re.findall(r"(?s)/\*!.*?\*/", chart_js), texts["chart.js"]])
    return texts


def prepare_kit(machine: str, kit: Path) -> None:
    """Lays out the compilers, libraries and licences that cmake/Portable.cmake builds with."""
    contents = repr([BINARIES, SOURCES, COMPILER, GLIBC, metadata.version("ziglang")])
    stamp = kit / "contents.txt"
    if not (stamp.exists() and stamp.read_text() == contents):
        shutil.rmtree(kit.parent, ignore_errors=True)  # With all that was built from it.
        kit.mkdir(parents=True)
        write_compilers(machine, kit)
        unpack_libraries(machine, kit)
        stamp.write_text(contents)
    (kit / "licenses").mkdir(exist_ok=True)
    for name, text in licences(kit).items():
        (kit / "licenses" / f"{name}.txt").write_text(text)


def build_wheel(machine: str, abi: str, kit: Path, destination: Path) -> None:
    tag, module = ABIS[abi]
    settings = {
        "build-dir": kit.parent / "cmake",
        "build.targets": f"{module};mercer_cli",
        "cmake.toolchain-file": ROOT / "cmake" / "Portable.cmake",
        "cmake.define.nanobind_DIR": installed_file("nanobind", "nanobind/cmake"),
        "install.components": f"{module};command;licences",
        "install.strip": "false",
        "wheel.tags": f"{tag}-manylinux_{GLIBC.replace('.', '_')}_{machine}",
    }
    command = [sys.executable, "-m", "build", "--no-isolation", "--wheel", "--outdir"]
    flags = [f"--config-setting={name}={value}" for name, value in settings.items()]
    variables = os.environ | {"CMAKE_ARGS": f"-DMERCER_MACHINE={machine} -DMERCER_KIT={kit}"}
    subprocess.run([*command, destination, *flags, ROOT], env=variables, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("destination", type=Path)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--machines", nargs="+", choices=ARCHITECTURES, default=ARCHITECTURES)
    choice.add_argument("--native", action="store_true", help="only the wheel for this Python")
    arguments = parser.parse_args()
    own_abi = "abi3" if sys.version_info >= (3, 12) else "cp311"
    for machine in [platform.machine()] if arguments.native else arguments.machines:
        kit = ROOT / "build" / machine / "kit"
        prepare_kit(machine, kit)
        for abi in [own_abi] if arguments.native else ABIS:
            build_wheel(machine, abi, kit, arguments.destination)


if __name__ == "__main__":
    main()
