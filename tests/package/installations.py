"""The jobs that every installation must do, in a folder away from the checkout."""

import bz2
import gzip
import lzma
import math
import os
import random
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

FIT_DIGITS = """
import mercer
from sklearn.datasets import load_digits
X, y = load_digits(return_X_y=True)
mercer.SVC(C=10).fit(X[::2], y[::2]).save("digits.mercer")
try:  # An exception must find its way from C++.
    mercer.load(mercer.__file__)
except ValueError:
    print(mercer.__file__)
print(mercer.load("digits.mercer").score(X[1::2], y[1::2]))
"""


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def environment(**variables):
    """This process's, without the paths that could lead to another Mercer or to its libraries."""
    hidden = {"PYTHONPATH", "LD_LIBRARY_PATH"}
    return {name: os.environ[name] for name in os.environ.keys() - hidden} | variables


def distribution(pattern):
    found = list((ROOT / "dist").glob(pattern))
    assert len(found) == 1, f"make should leave one {pattern} in dist"
    return found[0]


def wheel(machine, python_version):
    abi = "cp311-cp311" if python_version == (3, 11) else "cp312-abi3"
    return distribution(f"wheels/mercer-*-{abi}-manylinux_2_28_{machine}.whl")


def zstd(data):
    return subprocess.check_output(["zstd", "--stdout"], input=data)


def run_command(command, folder, env, launcher=()):
    """Learns two rings from a table, and predicts them from each kind of compressed file."""

    def mercer(*words):
        return run(*launcher, command, *words, cwd=folder, env=env)

    draw = random.Random(0).uniform
    points = [(1 + i % 2 + draw(-0.2, 0.2), draw(0, math.tau)) for i in range(120)]
    rings = ["inner" if radius < 1.5 else "outer" for radius, _ in points]
    rows = [f"{r * math.cos(a)},{r * math.sin(a)}" for r, a in points]
    table = "\n".join(["x,y,ring", *map(",".join, zip(rows, rings, strict=True)), ""]).encode()
    (folder / "rings.csv").write_bytes(table)
    mercer("auto", "rings.csv", "--target", "ring", "-o", "rings.mercer")
    codecs = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd}
    for suffix, compress in codecs.items():
        (folder / f"rings.csv.{suffix}").write_bytes(compress(table))
        assert mercer("predict", "rings.mercer", f"rings.csv.{suffix}").split() == rings


def run_package(python, prefix, folder, env, launcher=()):
    """Both the package and the command that pip put under `prefix`."""
    module, accuracy = run(*launcher, python, "-c", FIT_DIGITS, cwd=folder, env=env).splitlines()
    assert prefix in Path(module).parents
    assert float(accuracy) > 0.97
    run_command(prefix / "bin" / "mercer", folder, env, launcher)


def run_outside_project(prefix, folder):
    """Builds a copy of the C++ example against `prefix`, and returns the model that it trains."""
    project = shutil.copytree(ROOT / "examples" / "cpp", folder / "project")
    build, model = folder / "project-build", folder / "rings.mercer"
    run("cmake", "-S", project, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    printed = dict(line.split(": ") for line in run(build / "rings", model).splitlines())
    assert printed["stop reason"] == "converged"
    assert float(printed["accuracy"]) > 0.98  # The rings are five standard deviations apart.
    assert 0 <= float(printed["gap"]) < 0.01 * float(printed["objective"])
    return model
