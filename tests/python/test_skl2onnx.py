"""skl2onnx converts pipelines that have Mercer's steps."""

import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import skl2onnx
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import StackingClassifier, VotingRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import mercer

rng = np.random.default_rng(0)
X = rng.normal(size=(90, 3)).astype(np.float32).astype(float)
TARGET = np.sin(2 * X[:, 0]) + X[:, 1]
CLASSES = np.digitize(TARGET, [-0.5, 0.5])
WORDS = np.array(["low", "middle", "high"])[CLASSES]
FRAME = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "c": np.where(X[:, 2] > 0, "up", "down")})
# float32 rounds the scaler's step, and each result, by 6e-8 of numbers that are about 1.
TOLERANCES = {np.float32: 1e-5, np.float64: 1e-6}


def run(model, rows, **settings):
    converted = skl2onnx.to_onnx(model, rows[:1], **settings)
    onnx.checker.check_model(converted, full_check=True)
    is_frame = isinstance(rows, pd.DataFrame)
    cells = [rows[[name]].to_numpy() for name in rows] if is_frame else [rows]
    inputs = {port.name: own for port, own in zip(converted.graph.input, cells, strict=True)}
    return onnxruntime.InferenceSession(converted.SerializeToString()).run(None, inputs)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("zipmap", [True, False, "columns"])
@pytest.mark.parametrize("y", [WORDS, CLASSES, CLASSES > 0], ids=["text", "integer", "truth"])
def test_a_classifier_with_probabilities(dtype, zipmap, y):
    model = make_pipeline(StandardScaler(), mercer.SVC(probability=True, random_state=0)).fit(X, y)
    label, *rest = run(model, X.astype(dtype), options={"zipmap": zipmap})
    if zipmap is True:
        rest = [[[row[name] for name in model.classes_.tolist()] for row in rest[0]]]
    assert label.tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(
        np.column_stack(rest), model.predict_proba(X), atol=TOLERANCES[dtype]
    )


def test_scores_and_the_other_options():
    model = mercer.SVC().fit(X, CLASSES > 0)
    scores = model.decision_function(X)
    np.testing.assert_allclose(run(model, X)[1], np.column_stack([-scores, scores]), atol=1e-6)
    model = mercer.SVC(probability=True).fit(X, WORDS)
    label, scores = run(model, X, options={"zipmap": False, "raw_scores": True, "nocl": True})
    assert (model.classes_[label] == model.predict(X)).all()
    np.testing.assert_allclose(scores, model.decision_function(X), atol=1e-6)
    classes = run(model, X, options={"zipmap": False, "output_class_labels": True})[2]
    assert classes.tolist() == model.classes_.tolist()


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize(
    "steps",
    [
        [mercer.SVR()],
        [mercer.OneClassSVM()],
        [mercer.KernelPCA(2, kernel="rbf"), mercer.KernelRidge(kernel="matern32")],
        [make_union(mercer.Nystroem(n_components=5), mercer.RBFSampler(n_components=5)), Ridge()],
        [mercer.AutoRegressor(budget=200_000, random_state=0)],
    ],
    ids=["SVR", "one class", "two steps", "union", "automatic"],
)
def test_regressors_and_transformers(steps, dtype):
    model = clone(make_pipeline(StandardScaler(), *steps)).fit(X, TARGET)
    found = run(model, X.astype(dtype))[-1]
    expected = getattr(model, "decision_function", model.predict)(X)
    assert found.dtype == dtype
    np.testing.assert_allclose(found, expected[:, None], atol=TOLERANCES[dtype])


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (GridSearchCV(mercer.SVC(probability=True), {"C": [1, 2]}, cv=2), WORDS),
        (GridSearchCV(mercer.SVR(), {"C": [1, 2]}, cv=2), TARGET),
        (OneVsRestClassifier(mercer.KernelClassifier(loss="logistic")), CLASSES),
        (VotingRegressor([("a", mercer.SVR()), ("b", mercer.KernelRidge())]), TARGET),
    ],
    ids=["search", "regression search", "one against the rest", "voting"],
)
def test_within_other_estimators(model, y):
    found, expected = run(model.fit(X, y), X.astype(np.float32))[0].ravel(), model.predict(X)
    assert found.tolist() == (pytest.approx(expected, abs=1e-5) if y is TARGET else list(expected))


def test_an_ensemble_may_ask_for_scores():
    members = [("a", mercer.SVC(probability=True))]
    model = StackingClassifier(members, cv=2, stack_method="decision_function").fit(X, CLASSES)
    found = run(model, X.astype(np.float32), options={"zipmap": False})[1]
    np.testing.assert_allclose(found, model.predict_proba(X), atol=1e-5)


def test_frames():
    columns = make_column_transformer((StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["c"]))
    for model, rows in [
        (make_pipeline(columns, mercer.SVR()), FRAME.astype({"a": "f4", "b": "f4"})),
        (mercer.SVR(), FRAME[["a", "b"]]),
        (mercer.AutoRegressor(budget=200_000, random_state=0), FRAME),
    ]:
        expected = model.fit(rows, TARGET).predict(rows)
        found = run(model, rows[rows.columns[::-1]])[0]
        np.testing.assert_allclose(found[:, 0], expected, atol=1e-5)


def test_a_loaded_model_with_a_column_named_as_the_matrix_is(tmp_path):
    frame = pd.DataFrame(X, columns=["X", "y (m)", "label"])
    model = mercer.SVR().fit(frame, TARGET)
    model.save(tmp_path / "model")
    found = run(mercer.load(tmp_path / "model"), frame)[0]
    np.testing.assert_allclose(found[:, 0], model.predict(frame), atol=1e-6)


def test_opsets_and_mistakes():
    model = mercer.SVC(method="cells", budget=2000, probability=True).fit(X, CLASSES)
    for opset in (13, 18, 21):
        assert (run(model, X, target_opset=opset)[0] == model.predict(X)).all()
    with pytest.raises(ValueError, match="target_opset of at least 13"):
        run(model, X, target_opset=12)
    with pytest.raises(ValueError, match="takes 3 columns, not 2"):
        run(model, X[:, :2])
    with pytest.raises(ValueError, match="needs numbers"):
        run(model, FRAME)


@pytest.mark.parametrize(
    "imports",
    [
        "import skl2onnx, mercer",
        "import mercer, sys; assert not {'onnx', 'skl2onnx'} & {*sys.modules}; import skl2onnx",
    ],
    ids=["skl2onnx first", "mercer first"],
)
def test_either_package_may_be_imported_first(imports):
    subprocess.run(
        [sys.executable, "-c", f"{imports}; skl2onnx.get_model_alias(mercer.SVC)"], check=True
    )


def test_fractional_classes_are_refused_and_not_cut_short(tmp_path):
    rows = np.random.default_rng(0).normal(size=(40, 2))
    table = np.column_stack([rows, np.where(rows[:, 0] > 0, 0.25, 0.75)])
    np.save(tmp_path / "rows.npy", table)
    words = ["mercer", "train", "rows.npy", "--task", "classify", "-o", "model"]
    subprocess.run(words, cwd=tmp_path, check=True, capture_output=True)
    with pytest.raises(ValueError, match="whole numbers"):
        skl2onnx.to_onnx(mercer.load(tmp_path / "model"), rows)
