"""Every fitted estimator passes through pickle and skops, and released pickles still open."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator

import fitted
import mercer

RELEASED = Path(__file__).resolve().parents[1] / "data" / "pickles-0.1.0"


def through_skops(model):
    data = skops.io.dumps(model)
    return skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))


def on_tables(A, B):
    return fitted.shared_letters(A.to_numpy().ravel(), B.to_numpy().ravel())


def test_the_kinds_cover_every_estimator():
    public = [value for value in vars(mercer).values() if isinstance(value, type)]
    estimators = {kind for kind in public if issubclass(kind, BaseEstimator)}
    assert {type(estimator) for estimator, _, _ in fitted.KINDS.values()} == estimators


@pytest.mark.parametrize("kind", fitted.KINDS)
def test_every_protocol_and_skops_give_the_same_model(kind):
    model = fitted.fit(kind)
    twins = [pickle.loads(pickle.dumps(model, protocol)) for protocol in range(6)]
    for twin in (*twins, through_skops(model)):
        assert_array_equal(fitted.outputs(twin, kind), fitted.outputs(model, kind))
        assert twin.get_params() == model.get_params()
        assert twin.report_ == model.report_
        assert getattr(twin, "tuning_", None) == getattr(model, "tuning_", None)


@pytest.mark.parametrize("form", [pd.Series, pd.DataFrame])
def test_support_objects_keep_their_pandas_form(form):
    rows = form(fitted.WORDS)
    model = mercer.SVC(kernel=on_tables).fit(rows, fitted.LABELS)
    for twin in (pickle.loads(pickle.dumps(model)), through_skops(model)):
        assert twin.support_vectors_.equals(model.support_vectors_)
        assert_array_equal(twin.decision_function(rows), model.decision_function(rows))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.pickle")), ids=lambda path: path.stem)
def test_a_released_pickle_predicts_what_it_did(path):
    model = pickle.loads(path.read_bytes())
    expected = np.loadtxt(path.with_suffix(".expected"))
    # The sums are in float64, but their order and the exponential depend on the CPU.
    assert_allclose(fitted.outputs(model, path.stem)[: len(expected)], expected, atol=1e-12)
    if hasattr(model, "tuning_"):
        assert "constant_score=None" in repr(model.tuning_)
