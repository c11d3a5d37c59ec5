"""Mapped arrays are used where they lie, and large models are packed a part at a time."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import mercer

pytestmark = pytest.mark.filterwarnings("ignore")

ROWS = 150_000
QUICK = {"method": "subsample", "rank": 20, "random_state": 0}


def mapped(path, array):
    np.save(path, array)
    return np.load(path, mmap_mode="r")


def traced(work):
    """The result, and the most bytes that NumPy held at once."""
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("form", ["frame", "columns first", "integers"])
def test_a_table_that_must_be_converted_takes_no_copy_under_a_memory_limit(form):
    values = np.random.default_rng(0).integers(0, 10, (ROWS, 20))
    y = values[:, 0] > 6
    forms = {
        "frame": lambda: pd.DataFrame(values.astype(float)).add_prefix("x"),
        "columns first": lambda: np.asfortranarray(values, float),
        "integers": lambda: values,
    }
    X, model = forms[form](), mercer.SVC(memory_limit="20M", **QUICK)
    expected = mercer.SVC(memory_limit="20M", **QUICK).fit(values.astype(float), y).predict(values)
    predicted, peak = traced(lambda: model.fit(X, y).predict(X))
    assert_array_equal(predicted, expected)
    assert peak < 8 * values.size / 3
    assert hasattr(model, "feature_names_in_") == (form == "frame")


@pytest.mark.parametrize(
    ("dtype", "form"), [("f4", "whole"), ("f8", "whole"), ("f4", "columns"), ("i2", "whole")]
)
def test_a_memmap_gives_the_same_model_with_no_copy_in_memory(tmp_path, dtype, form):
    table = np.random.default_rng(0).integers(0, 10, (ROWS, 13)).astype(dtype)
    table[:, -1] = table[:, 0] > 6
    table[-3:, -1] = 5  # A class that only the last block has.
    if form == "columns":
        whole = mapped(tmp_path / "d.npy", table)
        X, y = whole[:, :-1], whole[:, -1]
    else:
        X = mapped(tmp_path / "x.npy", table[:, :-1].copy())
        y = mapped(tmp_path / "y.npy", table[:, -1].copy())
    expected = mercer.SVC(class_weight="balanced", **QUICK).fit(np.array(X), np.array(y))

    model, peak = traced(lambda: mercer.SVC(class_weight="balanced", **QUICK).fit(X, y))
    assert peak < ROWS * 12 * 4 / 2
    assert_array_equal(model.classes_, [0, 1, 5])
    assert_allclose(model.class_weight_, ROWS / 3 / np.unique(y, return_counts=True)[1])
    assert model.gamma_ == expected.gamma_
    assert_array_equal(model.dual_coef_, expected.dual_coef_)
    labels, peak = traced(lambda: model.predict(X))
    assert peak < ROWS * 12 * 4 / 2
    assert_array_equal(labels[-500:], expected.predict(np.array(X[-500:])))


@pytest.mark.parametrize("estimator", [mercer.SVC, mercer.KernelRidge])
def test_a_certificate_takes_memmaps(tmp_path, estimator):
    x = np.random.default_rng(0).random((ROWS, 12), dtype=np.float32)
    targets = (x[:, 0] > 0.5).astype(np.float32)
    X, y = mapped(tmp_path / "x.npy", x), mapped(tmp_path / "y.npy", targets)
    model = estimator(kernel="rbf", **QUICK).fit(X, y)
    certificate, peak = traced(lambda: model.certify(X, y))
    assert peak < x.nbytes / 2
    assert certificate.objective == pytest.approx(model.certify(x, targets).objective, rel=1e-12)


def test_faults_in_the_last_block_are_found(tmp_path):
    X = mapped(tmp_path / "x.npy", np.zeros((ROWS, 1), dtype=np.float32))
    y = np.arange(ROWS) % 2.0
    for value, message in [(np.nan, "NaN"), (0.5, "continuous")]:
        y[-1] = value
        with pytest.raises(ValueError, match=message):
            mercer.SVC(**QUICK).fit(X, mapped(tmp_path / f"{message}.npy", y))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(
    "options", [{}, {"kernel": "linear", "C": 0.01}, {"method": "cells", "budget": "30%"}]
)
def test_a_model_that_is_packed_in_slices_predicts_the_same(form, options):
    rng = np.random.default_rng(0)
    X, y = form(rng.normal(size=(900, 60))), rng.integers(0, 3, 900)
    model = mercer.SVC(decision_function_shape="ovo", random_state=0, **options).fit(X, y)
    values, labels = model.decision_function(X), model.predict(X)
    assert len(model.support_) * 60 * 12 > 2**18  # So they are more than may stay packed.
    model.set_params(memory_limit="1M")
    assert_allclose(model.decision_function(X), values, atol=1e-11)  # Sums in another order.
    assert_array_equal(model.predict(X), labels)
