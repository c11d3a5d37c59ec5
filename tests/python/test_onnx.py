"""onnxruntime gives an exported model's own answers."""

import json
import subprocess
import sys
import warnings

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import mercer
from mercer import kernels

pytestmark = pytest.mark.filterwarnings(
    "ignore:Left out column", "ignore::sklearn.exceptions.ConvergenceWarning"
)

rng = np.random.default_rng(0)
X = rng.normal(size=(150, 4))
TARGET = np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]
CLASSES = np.digitize(TARGET + 0.5 * rng.normal(size=150), [-0.8, 0, 0.8])
NEW = np.vstack([X[:40], rng.normal(size=(60, 4)), np.zeros((1, 4))])


def session_of(model, **options):
    exported = mercer.to_onnx(model, **options)
    onnx.checker.check_model(exported, full_check=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(exported.SerializeToString(), settings)


def outputs_of(session, inputs):
    names = [port.name for port in session.get_outputs()]
    return dict(zip(names, session.run(None, inputs), strict=True))


def expected_of(model, rows, coverage=None):
    if hasattr(model, "transform"):
        return {"features": model.transform(rows)}
    if not hasattr(model, "classes_") and not isinstance(model, mercer.OneClassSVM):
        interval = {"interval": model.predict_interval(rows, coverage)} if coverage else {}
        return {"prediction": model.predict(rows), **interval}
    methods = {"label": "predict", "probabilities": "predict_proba", "scores": "decision_function"}
    return {
        name: getattr(model, method)(rows)
        for name, method in methods.items()
        if hasattr(model, method)
    }


def check(model, rows=NEW, **options):
    """On all the rows, on one and on none. Returns the outputs for all."""
    session, inputs = session_of(model, **options), mercer.onnx_inputs(model, rows)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of unseen categories.
        expected = expected_of(model, rows, **options)
    for count in (0, 1, None):
        found = outputs_of(session, {name: cells[:count] for name, cells in inputs.items()})
        assert [name for name in found if name != "unseen"] == list(expected)
        for name, values in expected.items():
            assert found[name].shape == values[:count].shape
            if name == "label":
                assert list(map(repr, found[name].tolist())) == [
                    *map(repr, values[:count].tolist())
                ]
            else:
                np.testing.assert_allclose(found[name], values[:count], rtol=0, atol=1e-6)
    return found


ESTIMATORS = [
    mercer.SVC(),
    mercer.SVC(probability=True),
    mercer.SVC(break_ties=True),
    mercer.SVC(decision_function_shape="ovo"),
    mercer.SVC(kernel="linear", probability=True),
    mercer.SVC(probability=True, class_weight={0: 0, 1: 1, 2: 1, 3: 1}),
    mercer.SVC(probability=True, class_weight={0: 1, 1: 0, 2: 0, 3: 1}),
    mercer.SVC(method="nystrom", rank=20),
    mercer.SVC(method="features", rank=30),
    mercer.SVC(method="cells", budget=4000),
    mercer.NuSVC(nu=0.3, probability=True),
    mercer.KernelClassifier(loss="logistic"),
    mercer.KernelClassifierCV(cv=2),
    mercer.BudgetPerceptron(),
    mercer.Forgetron(),
    mercer.OneClassSVM(nu=0.2),
    mercer.SVR(),
    mercer.SVR(epsilon=100),
    mercer.NuSVR(),
    mercer.KernelRidge(kernel="rbf", method="cells", budget=4000),
    mercer.KernelRidge(kernel="rbf", method="features", rank=30),
    mercer.KernelRegressor(loss="quantile"),
    mercer.KernelRegressorCV(cv=2),
    mercer.KernelPCA(3, kernel="rbf"),
    mercer.KernelPCA(),
    mercer.Nystroem(n_components=20),
    mercer.RBFSampler(n_components=20),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_each_estimator_before_and_after_a_file(estimator, tmp_path):
    model = clone(estimator).set_params(random_state=0)
    is_classifier = model.__sklearn_tags__().estimator_type == "classifier"
    model.fit(X, CLASSES if is_classifier else TARGET)
    check(model)
    model.save(tmp_path / "model")
    assert mercer.to_onnx(mercer.load(tmp_path / "model")) == mercer.to_onnx(model)


NAMES = ["rbf", "linear", "poly", "sigmoid", "laplacian", "matern12", "matern32", "matern52"]
NAMES += ["rational_quadratic", "cosine", "chi2", "additive_chi2", "tanimoto", "minmax"]


def counts(rows, seed):
    """Mostly zeros, but for two common columns. The last row is all zeros."""
    cells = sparse.random(rows, 600, density=0.01, random_state=seed).toarray()
    cells[:, :2] = np.random.default_rng(seed).uniform(size=(rows, 2))
    cells[-1] = 0
    return cells


@pytest.mark.filterwarnings("ignore:.*definite")
@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("kernel", NAMES)
def test_each_kernel_on_its_support_vectors_and_on_new_rows(kernel, is_sparse):
    rows, new = (sparse.csr_matrix(counts(150, 0)), counts(20, 1)) if is_sparse else (X**2, NEW**2)
    model = mercer.SVC(kernel=kernel, gamma=0.2, coef0=0.5, C=100).fit(rows, CLASSES)
    check(model, sparse.vstack([rows, sparse.csr_matrix(new)]).tocsr() if is_sparse else new)


def test_sparse_support_vectors_stay_sparse():
    rows = sparse.random(150, 20_000, density=0.001, random_state=0, format="csr")
    model = mercer.SVC().fit(rows, CLASSES)
    assert mercer.to_onnx(model).ByteSize() < 64 * rows.nnz + 16 * rows.shape[1]
    check(model, rows[:5])


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "matern12", "matern52"])
@pytest.mark.parametrize("shape", ["shifted", "two clusters", "rare column"])
def test_rows_far_from_the_origin(kernel, shape):
    rows = counts(150, 0) if shape == "rare column" else X.copy()
    rows[{"shifted": np.s_[:], "two clusters": np.s_[::2], "rare column": np.s_[:3, 9]}[shape]] += (
        1e8
    )
    model = mercer.KernelRidge(kernel=kernel, gamma=0.3, alpha=1e-3).fit(rows, TARGET)
    check(model, np.vstack([rows, rows + 0.01 * (rows != 0)]))


@pytest.mark.parametrize(
    "kernel",
    [
        2 * kernels.Gaussian(gamma=[0.1, 3], columns=[0, 1])
        + kernels.Laplacian(gamma=0.5) * kernels.Linear(columns=[2])
        + 0.5,
        kernels.Matern(gamma=[0.1, 3, 0, 1], nu=0.5),
        kernels.Polynomial(gamma=0.01, coef0=1, degree=2.5),
        kernels.Laplacian(
            gamma=[1, 0.3],
            columns=[3, 0, 1],
            warps=[([-1, 0, 2], [1, 3, 2]), None, ([0, 1], [0, 5])],
            map=[[1, 0, 2], [0.5, -1, 0]],
        ),
    ],
    ids=["sum", "widths", "fraction", "warps and a map"],
)
def test_kernel_objects(kernel):
    check(mercer.KernelRidge(kernel=kernel).fit(X, TARGET))


def test_the_cosine_kernel_takes_rows_of_any_size():
    check(mercer.SVC(kernel="cosine").fit(X, CLASSES), np.vstack([1e-200 * NEW, 1e200 * NEW]))


def test_a_precomputed_kernel_takes_its_entries():
    for method in ({}, {"method": "cells", "budget": 4000}):
        model = mercer.SVC(kernel="precomputed", random_state=0, **method).fit(X @ X.T, CLASSES)
        check(model, NEW @ X.T)


@pytest.mark.parametrize(
    "labels",
    [["b", "é", "a", ""], [-5, 2**60 + 1, 7, 0], [1.0, -2.0, 4.0, 1.0], [True, False, True, False]],
    ids=["text", "integer", "float", "truth"],
)
def test_labels_keep_their_type(labels):
    model = mercer.SVC(probability=True).fit(X, np.array(labels)[CLASSES])
    check(model)
    metadata = session_of(model).get_modelmeta().custom_metadata_map
    assert json.loads(metadata["classes"]) == model.classes_.tolist()


def test_ties_are_settled_as_mercer_settles_them():
    rows = np.random.default_rng(1).normal(size=(3000, 4))
    model = mercer.SVC(gamma=2, C=100, decision_function_shape="ovo").fit(X, CLASSES)
    by_votes = check(model, rows)["label"]
    model.set_params(break_ties=True, decision_function_shape="ovr")
    assert (check(model, rows)["label"] != by_votes).any()
    for labels in (CLASSES, CLASSES > 1):  # With no intercept, far rows have values of exactly 0.
        model = mercer.KernelClassifier(fit_intercept=False, gamma=1).fit(X, labels)
        check(model, np.vstack([10 * NEW, 100 * NEW]))


@pytest.mark.parametrize("targets", [1, 3])
def test_targets_keep_their_shape(targets):
    check(mercer.KernelRidge(kernel="rbf").fit(X, X[:, :targets] ** 2))


def test_a_transformer_may_have_no_features():
    model = mercer.KernelPCA(kernel="rbf", remove_zero_eig=True).fit(np.ones((5, 4)))
    assert check(model)["features"].shape == (len(NEW), 0)


def test_cells_of_repeated_rows_and_a_compressed_model():
    rows = np.round(np.random.default_rng(2).normal(size=(2000, 4)))
    labels = (rows[:, 0] * rows[:, 1] > 0) + 2 * (rows[:, 2] > 0)
    model = mercer.SVC(method="cells", budget=60_000, probability=True, random_state=0)
    check(model.fit(rows, labels), rows)
    check(mercer.SVC().fit(X, CLASSES).compress(rank=10))


def test_a_libsvm_model_keeps_its_order_of_classes(tmp_path):
    (tmp_path / "model").write_text(
        "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\nrho 0 0 0\nlabel 7 -1 3\n"
        "probA -1 -2 -3\nprobB 0.1 0.2 0.3\nnr_sv 1 1 1\nSV\n1 -1 1:1\n-1 1 2:1\n1 -1 3:1\n"
    )
    check(mercer.load(tmp_path / "model"), np.round(NEW[:, :3]))


def table(rows, seed):
    own = np.random.default_rng(seed)
    seconds = own.integers(0, 900 * 86400, rows)
    frame = pd.DataFrame(
        {
            "id": [f"row-{seed}-{k}" for k in range(rows)],
            "size": np.where(own.random(rows) < 0.1, np.nan, own.normal(1e6, 10, rows)),
            "town": own.choice(["Aix", "Bath", "Évry", None], rows),
            "label": pd.Categorical(own.choice([1, 5, 20], rows)),
            "sold": (pd.Timestamp("1969-01-01") + pd.to_timedelta(seconds, "s")).where(
                seconds % 9 > 0
            ),
            "opens": [f"{s // 60 % 24:02}:{s % 60:02}" for s in seconds],
            "new": own.random(rows) < 0.5,
        }
    )
    y = (frame["size"].fillna(1e6) - 1e6) / 10 + (frame.town == "Aix") + (frame.label == 5)
    y += np.sin(seconds * 2 * np.pi / 86400 / 365) + (seconds // 60 % 24) / 12 + frame.new
    return frame, y + own.normal(0, 0.1, rows)


@pytest.fixture(scope="module")
def regressor():
    return mercer.AutoRegressor(random_state=0, budget=3_000_000).fit(*table(200, 0))


def test_an_automatic_regressor_with_its_encoding_and_intervals(regressor):
    new = table(50, 1)[0].astype({"label": float})
    new.loc[:3, "town"] = ["Paris", " aIx ", "E\u0301vry", "NA"]
    new.loc[4:5, "label"] = [6, np.nan]
    found = check(regressor, new, coverage=0.8)
    assert found["unseen"].tolist() == [1, 0, 0, 0, 1, 1] + [0] * 44


def test_a_raw_cell_has_mercers_answer_or_counts_as_unseen(regressor):
    towns = ["Aix", "AIX", "aix", "", "nan", "Évry", " Aix", "aIx", "Paris"]
    new = table(len(towns), 1)[0].assign(town=towns)
    inputs = {name: new[[name]].to_numpy(float) for name in ("size", "label", "new")}
    inputs["town"] = new[["town"]].to_numpy(object)
    inputs["sold"] = (new.sold - pd.Timestamp(0)).dt.total_seconds().to_numpy()[:, None]
    inputs["opens"] = pd.to_timedelta(new.opens + ":00").dt.total_seconds().to_numpy()[:, None]
    session = session_of(regressor)
    categories = json.loads(session.get_modelmeta().custom_metadata_map["categories"])
    assert sorted(categories["town"]) == ["", "Aix", "Bath", "Évry"]
    prediction, unseen = session.run(None, inputs)
    assert unseen.tolist() == [0] * 6 + [1] * 3
    np.testing.assert_allclose(prediction[:6], regressor.predict(new[:6]), rtol=0, atol=1e-6)
    with pytest.raises(Exception, match=r"sold.* must be in seconds"):
        session.run(None, inputs | {"sold": 1e9 * inputs["sold"]})


@pytest.mark.parametrize("edges", [[2], [1, 2, 3]])
def test_an_automatic_classifier(edges):
    frame, y = table(150, 0)
    labels = np.array(list("dcba"))[np.digitize(y, edges)]
    model = mercer.AutoClassifier(random_state=0, budget=2_000_000)
    check(model.fit(frame.rename(columns={"label": "t1"}), labels), frame.assign(t1=frame.label))


def test_an_output_makes_way_for_a_column_and_an_array_stays_a_matrix():
    model = mercer.AutoClassifier(random_state=0, budget=500_000)
    model.fit(pd.DataFrame({"label": X[:, 0], "b": X[:, 1]}), CLASSES)
    assert session_of(model).get_outputs()[0].name == "label_"
    rows = np.column_stack([np.ones(150), np.where(X > 2, np.nan, X)])
    model = mercer.AutoRegressor(random_state=0, budget=2_000_000, categorical=[1])
    rows[:, 1] = CLASSES
    check(model.fit(rows, np.column_stack([TARGET, 100 * X[:, 3]])), rows, coverage=0.5)
    assert [port.name for port in session_of(model).get_inputs()] == ["X"]


@pytest.mark.parametrize(
    ("kernel", "cell", "cause"),
    [
        ("rbf", np.nan, "missing or infinite"),
        ("rbf", np.inf, "missing or infinite"),
        ("chi2", -1, "chi2 kernel takes no negative"),
        ("poly", 1e200, "no finite value"),
    ],
)
def test_a_row_that_mercer_refuses_stops_the_run(kernel, cell, cause):
    session, rows = session_of(mercer.SVC(kernel=kernel).fit(X**2, CLASSES)), NEW**2
    rows[7, 2] = cell
    with pytest.raises(Exception, match=cause):
        session.run(None, {"X": rows})


def test_what_cannot_be_exported_is_named(regressor, monkeypatch):
    def refuses(model, cause, error=ValueError, **options):
        with pytest.raises(error, match=cause):
            mercer.to_onnx(model, **options)

    refuses(mercer.SVC(kernel=lambda a, b: a @ b.T).fit(X, CLASSES), "callable kernel")
    refuses(mercer.SVC(kernel=kernels.Spectrum(k=2)).fit(["abab", "cdcd"], [0, 1]), "spectrum")
    refuses(mercer.SVC().fit(X, CLASSES), "only a regression has intervals", coverage=0.9)
    refuses(mercer.SVR().fit(X, TARGET), "no intervals", coverage=0.9)
    refuses(regressor, "between 0 and 1", coverage=90)
    refuses(regressor, "too few rows", coverage=0.9999)
    refuses(mercer.SVC(), "not fitted", NotFittedError)
    refuses(make_pipeline(mercer.SVC()), "skl2onnx.to_onnx", TypeError)
    # Large values in rare columns are stored densely: 1,000 × 300,000 of them.
    rows = sparse.kron(sparse.identity(1000), np.full((1, 300), 1e3), format="csr")
    refuses(mercer.KernelRidge(kernel="rbf", gamma=1).fit(rows, np.arange(1.0, 1001)), "2 GB")
    monkeypatch.setitem(sys.modules, "onnx", None)
    refuses(regressor, "pip install onnx", ImportError)


PEAK = """
import re, sys, numpy, onnxruntime
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
session, rows = onnxruntime.InferenceSession(sys.argv[1]), numpy.load(sys.argv[2])
before = peak()
numpy.save(sys.argv[2], session.run(None, {"X": rows})[0])
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc")
def test_a_large_batch_takes_less_memory_than_its_kernel_matrix(tmp_path):
    rows = np.random.default_rng(3).normal(size=(40_001, 2))
    model = mercer.KernelRidge(kernel="rbf").fit(rows[:1000], rows[:1000, 0])
    files = tmp_path / "model.onnx", tmp_path / "rows.npy"
    onnx.save(mercer.to_onnx(model), files[0])
    np.save(files[1], rows)
    kilobytes = int(subprocess.check_output([sys.executable, "-c", PEAK, *files]))
    assert 1024 * kilobytes < 8 * 40_000 * 1000 / 3
    np.testing.assert_allclose(np.load(files[1]), model.predict(rows), rtol=0, atol=1e-6)


def test_a_libsvm_file_has_the_same_answers(tmp_path):
    model, path = mercer.SVC(probability=True).fit(X, CLASSES), tmp_path / "model"
    mercer.save_libsvm(model, path)
    assert path.read_text().startswith("svm_type c_svc\nkernel_type rbf\n")
    np.testing.assert_allclose(mercer.load(path).predict_proba(NEW), model.predict_proba(NEW))
    for estimator, y, cause in [
        (mercer.SVC(), CLASSES.astype(str), "text"),
        (mercer.SVC(break_ties=True), CLASSES, "break_ties"),
        (mercer.SVC(kernel="laplacian"), CLASSES, "laplacian"),
    ]:
        with pytest.raises(ValueError, match=cause):
            mercer.save_libsvm(estimator.fit(X, y), path)
    assert mercer.load(path).kernel == "rbf"
