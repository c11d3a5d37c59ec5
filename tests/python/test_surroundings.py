"""The defaults keep within what the process is allowed, and the package gets on with others."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mercer

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def output_of(program, **environment):
    command = [sys.executable, "-c", program]
    return subprocess.check_output(command, env=os.environ | environment, text=True).split()


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two cores")
@pytest.mark.parametrize("asked", [2, -1])
def test_omp_num_threads_limits_the_default_but_not_n_jobs(asked):
    # oneTBB's workers start when they are first wanted, and then stay.
    program = f"""
import os, time, mercer, numpy as np
X = np.random.default_rng(0).normal(size=(1500, 10))
before = set(os.listdir("/proc/self/task"))
for n_jobs in (None, {asked}):
    mercer.SVC(n_jobs=n_jobs).fit(X, X[:, 0] > 0).predict(X)
    for _ in range(50):  # A call's own thread is listed for a moment after it has ended.
        new = set(os.listdir("/proc/self/task")) - before
        time.sleep(0.01 if new else 0)
    print(bool(new))
"""
    assert output_of(program, OMP_NUM_THREADS="1") == ["False", "True"]


@pytest.mark.parametrize(
    ("rows", "kernel"), [(50_000, "'rbf'"), (100, "'rbf'"), (2000, "lambda A, B: A @ B.T")]
)
def test_python_exits_cleanly_while_a_daemon_thread_fits(rows, kernel):
    program = f"""
import atexit, threading, time

def fit(rows):
    mercer.SVR(kernel={kernel}).fit(X[:rows], X[:rows, 0] * X[:rows, 1]).predict(X[:9])

def fit_for_ever():
    while True:
        fit({rows})

@atexit.register
def wait_for_a_last_fit():
    last_call.set()
    waiter.join()
    print("fitted")

import mercer, numpy as np
X = np.random.default_rng(0).normal(size=(50_000, 8))
last_call = threading.Event()
waiter = threading.Thread(target=lambda: last_call.wait() and fit(50), daemon=True)
waiter.start()
threading.Thread(target=fit_for_ever, daemon=True).start()
time.sleep(0.2)
"""
    assert output_of(program) == ["fitted"]


def test_the_onetbb_of_a_python_package_is_loaded_if_it_is_no_older(tmp_path):
    """scikit-learn-intelex needs that one, and cannot load it once the system's is there."""
    maps = Path("/proc/self/maps").read_text().split()
    systems = {name for name in maps if "/libtbb.so.12" in name}
    if not systems:
        pytest.skip("this build has a oneTBB of its own")
    copy = shutil.copy(systems.pop(), tmp_path / "libtbb.so.12")
    record = tmp_path / "site" / "tbb-0.dist-info" / "RECORD"
    record.parent.mkdir(parents=True)
    record.write_text("../libtbb.so.12,,\n")
    program = "import mercer; print(open('/proc/self/maps').read())"
    for version, is_loaded in (("2999.0.0", True), ("2021.1.1", False)):
        record.with_name("METADATA").write_text(f"Name: tbb\nVersion: {version}\n")
        maps = output_of(program, PYTHONPATH=str(tmp_path / "site"))
        (loaded,) = {name for name in maps if "/libtbb.so" in name}
        assert (loaded == str(copy)) == is_loaded


@pytest.mark.parametrize("has_scratch", [True, False])
def test_a_large_model_does_not_depend_on_its_file(tmp_path, monkeypatch, has_scratch):
    X = np.random.default_rng(0).normal(size=(60, 40_000))
    path = tmp_path / "live.mercer"
    mercer.KernelRidge(kernel="rbf").fit(X, X[:, 0]).save(path)
    assert path.stat().st_size >= 16 << 20
    monkeypatch.setenv("TMPDIR", str(tmp_path if has_scratch else tmp_path / "absent"))
    model = mercer.load(path)
    expected = mercer.load(path).predict(X[:3])
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
    assert_array_equal(model.predict(X[:3]), expected)
    assert os.listdir(tmp_path) == [path.name]
