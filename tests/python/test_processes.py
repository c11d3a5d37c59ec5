"""Signals, threads, forks and long-lived processes."""

import multiprocessing
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mercer
import reference


@contextmanager
def interrupted():
    """Expects the KeyboardInterrupt that the third of a stream of signals raises.

    Signals that arrive while native code ignores them merge into one. So a call passes only if it
    runs the handlers as it works, however fast the machine is.
    """
    remaining = 3

    def handler(*_):
        nonlocal remaining
        remaining -= 1
        if remaining == 0:
            raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("call", ["fit", "predict", "certify"])
@pytest.mark.parametrize("estimator", [mercer.SVR, mercer.KernelRidge])
def test_an_interrupted_call_leaves_the_estimator_usable(estimator, call):
    X, y = reference.targets(400_000, features=20)
    model = estimator(kernel="laplacian", gamma=0.05, n_jobs=1).fit(X[:2000], y[:2000])
    expected = model.predict(X[:10])
    with interrupted():
        getattr(model, call)(*((X,) if call == "predict" else (X, y)))
    assert_array_equal(model.predict(X[:10]), expected)
    assert model.fit(X[:50], y[:50]).report_.stop_reason == "converged"


def decision_values(seed, n_jobs=2):
    X, y = reference.classes(1500, count=3, seed=seed)
    return mercer.SVC(n_jobs=n_jobs).fit(X, y).decision_function(X)


def working_bytes_of_wide_fit():
    """The rise of the process's peak, less the model's vectors."""

    def status(field):
        return 1024 * int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

    X = np.random.default_rng(0).normal(size=(3000, 3000))
    Path("/proc/self/clear_refs").write_text("5")
    before = status("VmRSS:")
    model = mercer.SVC(memory_limit="40M", budget=2e7).fit(X, X[:, 0] > 0)
    return status("VmHWM:") - before - 8 * X.shape[1] * len(model.support_)


def test_fits_in_several_threads_match_fits_in_one():
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(decision_values, range(8)))
    assert_array_equal(together, [decision_values(seed) for seed in range(8)])


def test_one_model_serves_several_threads():
    X, y = reference.targets(2000)
    model = mercer.SVR().fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(model.predict, [X] * 8))
    assert_array_equal(together, [model.predict(X)] * 8)


@pytest.mark.parametrize("n_jobs", [1, 3, -1, -2])
def test_the_thread_count_changes_a_fit_by_no_more_than_its_tolerance(n_jobs):
    assert_allclose(decision_values(0, n_jobs), decision_values(0), atol=1e-2)


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning")
def test_a_child_forked_after_a_fit_can_fit():
    expected = decision_values(0)
    with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
        # The time-out only turns a deadlock into a failure.
        children = pool.map_async(decision_values, [0] * 6, chunksize=1).get(timeout=300)
    assert_array_equal(children, [expected] * 6)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_thousands_of_small_fits_leave_memory_flat():
    X, y = reference.targets(40, features=30)

    def resident_bytes_after(fits):
        for _ in range(fits):
            model = mercer.SVR().fit(X, y)
            assert np.isfinite(model.predict(X)).all()
            assert len(model.support_vectors_) == len(model.support_)
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    # A leak shows in every round, and a huge page that the system hands out in only one.
    growth = np.diff([resident_bytes_after(fits) for fits in (500, 1000, 1000, 1000)])
    assert np.median(growth) < 1000 * 500  # A model alone is 10 kB.


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_wide_rows_keep_to_a_memory_limit_under_a_budget():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(working_bytes_of_wide_fit) <= 40 * 2**20
