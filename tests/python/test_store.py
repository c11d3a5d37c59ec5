"""What a kernel of one's own has returned is never paid for again."""

import multiprocessing
import os
import signal

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

import mercer
import reference

X, Y = reference.targets(410)
WORDS = [" ".join(map(repr, row)) for row in X.tolist()]
TRIANGLE = 400 * 401 // 2


class Counted:
    """A kernel of rows or of their texts, which calls `end` once it has been asked for `most`."""

    def __init__(self, gamma=0.3, most=np.inf, end=None):
        self.gamma, self.most, self.end, self.asked = gamma, most, end, 0

    def __call__(self, A, B):
        if self.asked >= self.most:
            self.end()
        self.asked += len(A) * len(B)
        A, B = (
            [np.array(r.split(), float) if isinstance(r, str) else r for r in own] for own in (A, B)
        )
        return rbf_kernel(A, B, gamma=self.gamma)


def fit(store, rows=X[:400], y=Y[:400], f=None, **settings):
    f = f or Counted()
    model = mercer.KernelRidge(kernel=mercer.BlockKernel(f, 1.0, store), **settings).fit(rows, y)
    assert model.report_.kernel_evaluations == f.asked
    return model


def assert_right(model, rows=400):
    expected = mercer.KernelRidge(kernel="rbf", gamma=0.3).fit(X[:rows], Y[:rows]).predict(X)
    is_text = isinstance(model.X_fit_[0], str)
    assert_allclose(model.predict(WORDS if is_text else X), expected, atol=1e-6)


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def fail():
    raise RuntimeError("the licence server is down")


@pytest.fixture
def store(tmp_path):
    return tmp_path / "entries.db"


@pytest.mark.filterwarnings("ignore:.*fork")
def test_after_a_kill_or_an_exception_only_the_rest_is_asked_for(store):
    with pytest.raises(RuntimeError, match="licence"):
        fit(store, f=Counted(most=0.4 * TRIANGLE, end=fail))
    child = multiprocessing.get_context("fork").Process(
        target=fit, args=(store,), kwargs={"f": Counted(most=0.4 * TRIANGLE, end=die)}
    )
    child.start()
    child.join()
    assert child.exitcode == -signal.SIGKILL
    model = fit(store)
    assert 0 < model.report_.kernel_evaluations < 0.27 * TRIANGLE
    assert_right(model)


@pytest.mark.parametrize("rows", [X, WORDS, np.array(WORDS)], ids=["numbers", "list", "array"])
def test_rows_are_known_in_any_order_and_only_new_ones_are_paid_for(store, rows):
    fit(store, rows[:400] if rows is X else WORDS[:400])
    model = fit(store, rows[::-1], Y[::-1])
    assert 10 * 400 <= model.report_.kernel_evaluations < 10 * 420
    assert_right(model, 410)


def test_tuning_the_frontier_and_certificates_share_it(store):
    model = fit(store)
    f = model.kernel.f
    f.asked = 0
    assert model.certify(X[:400], Y[:400], budget=10).gap < 1e-8
    assert fit(store, budget=10).report_.method == "exact"
    mercer.KernelRegressorCV(kernel=model.kernel).fit(X[:400], Y[:400])
    mercer.frontier(model, X[:400], Y[:400])
    assert f.asked < 30


def test_a_diagonal_and_repeated_rows_are_kept_too(store):
    f, diagonals = Counted(), []
    kernel = mercer.BlockKernel(f, lambda A: diagonals.extend(A) or np.ones(len(A)), store)
    rows, y = np.vstack([X[:50]] * 2), Y[:100]
    first = mercer.SVR(kernel=kernel, rank=10).fit(rows, y)
    assert diagonals
    f.asked, diagonals[:] = 0, []
    assert_allclose(mercer.SVR(kernel=kernel, rank=10).fit(rows, y).dual_coef_, first.dual_coef_)
    assert f.asked < 5
    assert not diagonals


def test_another_kernel_is_noticed_even_if_it_began_on_other_rows(store):
    fit(store, X[:200], Y[:200])
    with pytest.raises(ValueError, match="another kernel"):
        fit(store, f=Counted(gamma=0.301))
    fit(store, X[200:], Y[200:], Counted(gamma=1))
    assert fit(store, X[:200], Y[:200]).report_.kernel_evaluations < 10
    with pytest.raises(ValueError, match="another kernel"):
        fit(store)


def test_a_new_nugget_is_noticed(store):
    fit(store)
    kernel = mercer.BlockKernel(lambda A, B: (K := Counted()(A, B)) + (K > 1 - 1e-9), store=store)
    with pytest.raises(ValueError, match="another kernel"):
        mercer.KernelRidge(kernel=kernel).fit(X[:400], Y[:400])


def test_rows_of_bits_are_told_apart(store):
    bits = np.zeros((2, 21))
    bits[0, [0, 11, 13, 17]] = bits[1, [1, 6, 14, 20]] = 1
    kernel = mercer.BlockKernel(lambda A, B: A @ B.T, store=store)
    assert_allclose(mercer.KernelRidge(kernel=kernel).fit(bits, [0, 5]).predict(bits), [0, 4])


def test_a_full_store_does_not_free_a_certificate_of_other_rows(store):
    fit(store)
    model = fit(store, X[:400] + 1)
    model.kernel.f.asked = 0
    model.certify(X[:400], Y[:400], budget=100)
    assert model.kernel.f.asked <= 100


def test_a_noisy_kernel_can_do_without_the_check(store):
    fit(store)
    other = mercer.BlockKernel(Counted(gamma=0.301), 1.0, store, verify=False)
    assert mercer.KernelRidge(kernel=other).fit(X[:400], Y[:400]).report_.kernel_evaluations == 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_two_processes_share_it(store):
    context = multiprocessing.get_context("fork")
    children = [
        context.Process(target=fit, args=(store, X[:400][::step], Y[:400][::step]))
        for step in (1, -1)
    ]
    for child in children:
        child.start()
    for child in children:
        child.join()
        assert child.exitcode == 0
    model = fit(store)
    assert model.report_.kernel_evaluations < 10
    assert_right(model)


def test_a_torn_end_or_a_damaged_value_is_computed_again(store):
    fit(store)
    whole = bytearray(store.read_bytes())
    whole[60] ^= 1
    store.write_bytes(whole[:-1001])
    model = fit(store)
    assert 100 < model.report_.kernel_evaluations < 0.1 * TRIANGLE
    assert_right(model)
    assert fit(store).report_.kernel_evaluations < 10


def test_a_file_that_is_no_store_is_left_alone(store):
    store.write_text("my only copy")
    with pytest.raises(mercer.FileError, match="not a store"):
        fit(store)
    assert store.read_text() == "my only copy"


def test_workers_share_a_block():
    shapes = []
    kernel = mercer.BlockKernel(
        lambda A, B: shapes.append((len(A), len(B))) or rbf_kernel(A, B), n_jobs=3
    )
    with joblib.parallel_config("threading"):
        assert_allclose(kernel(X[:2], X[:9]), rbf_kernel(X[:2], X[:9]))
        assert_allclose(kernel(X[:9], X[:2]), rbf_kernel(X[:9], X[:2]))
    assert shapes == [(2, 3)] * 3 + [(3, 2)] * 3


@pytest.mark.parametrize("rows", [X, WORDS], ids=["numbers", "texts"])
@pytest.mark.parametrize("kind", [mercer.KernelRidge, mercer.SVR])
def test_a_warm_start_pays_only_for_added_rows(kind, rows):
    f = Counted()
    model = kind(kernel=mercer.BlockKernel(f, 1.0), warm_start=True).fit(rows[:400], Y[:400])
    model.fit(rows, Y)
    assert model.report_.kernel_evaluations < 10 * 410 + (
        TRIANGLE / 10 if kind is mercer.SVR else 100
    )
    expected = kind(kernel="rbf", gamma=0.3).fit(X, Y).predict(X)
    assert_allclose(model.predict(rows), expected, atol=5e-3)


def test_a_second_deviation_costs_one_row_of_entries():
    f = Counted()
    model = mercer.KernelRidge(kernel=mercer.BlockKernel(f, 1.0), warm_start=True).fit(
        WORDS[:400], Y[:400]
    )
    for row in (400, 401):
        f.asked = 0
        mean, _ = model.predict(WORDS[row : row + 1], return_std=True)
        assert f.asked == 400
        assert_allclose(mean, model.predict(WORDS[row : row + 1]))
