"""`mercer.inspect` on a model: its norm, its risk bound and its primal weights."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import rbf_kernel

import mercer


def blobs(rows, classes=2, seed=0):
    y = np.arange(rows) % classes
    return np.random.default_rng(seed).normal(size=(rows, 3)) + 3 * np.eye(3)[y] + 0.5, y


def on_grid(size):
    """The grid point above, and its share of δ."""
    if size == 0:
        return 0, 1 / 4
    k = math.ceil(8 * math.log2(size))
    return 2 ** (k / 8), 1 / (2 * (abs(k) + 1) * (abs(k) + 2))


def plain_bound(losses, trace, output, delta, lipschitz=1, cap=1):
    (c, one), (b, other), n = on_grid(output.norm), on_grid(abs(output.intercept)), len(losses)
    complexity = 2 * lipschitz * (c * math.sqrt(trace) / n + b / math.sqrt(n))
    deviation = 3 * cap * math.sqrt(math.log(2 / (delta * one * other)) / (2 * n))
    return np.clip(losses, 0, cap).mean() + complexity + deviation


def test_each_pair_has_its_own_norm_rows_and_share_of_the_confidence():
    X, y = blobs(91, classes=3)
    model = mercer.SVC(gamma=0.2, decision_function_shape="ovo", class_weight={0: 3})
    model.fit(X, y, sample_weight=np.arange(91) % 4)
    found = mercer.inspect(model, X, y, confidence=0.9)
    gram, values = rbf_kernel(model.support_vectors_, gamma=0.2), model.decision_function(X)
    for k, (i, j) in enumerate(itertools.combinations(range(3), 2)):
        output, a, own = found.outputs[k], model.pair_coef_.toarray()[k], np.isin(y, [i, j])
        assert output.classes == [str(i), str(j)]
        assert output.norm == pytest.approx(math.sqrt(a @ gram @ a))
        losses = 1 - np.where(y[own] == i, 1, -1) * values[own, k]
        assert output.risk.bound == pytest.approx(plain_bound(losses, own.sum(), output, 0.1 / 3))
        assert output.risk.is_vacuous
    assert "vacuous for 3 of the 3" in str(found)
    assert all(output.risk is None for output in mercer.inspect(model).outputs)


@pytest.mark.parametrize(
    ("model", "name", "loss", "lipschitz"),
    [
        (mercer.KernelRidge(), "squared", np.square, 2 * math.sqrt(0.5)),
        (
            mercer.SVR(kernel="linear", epsilon=0.2),
            "epsilon_insensitive",
            lambda r: abs(r) - 0.2,
            1,
        ),
        (mercer.NuSVR(kernel="linear"), "absolute", abs, 1),
        (
            mercer.KernelRegressor(kernel="linear", loss="quantile", tau=0.2),
            "quantile",
            lambda r: np.maximum(0.2 * r, -0.8 * r),
            0.8,
        ),
    ],
)
def test_a_regression_is_bounded_in_its_loss_cut_off_at_the_cap(model, name, loss, lipschitz):
    X = blobs(50)[0]
    y = X[:, 0] * X[:, 1]
    found = mercer.inspect(model.fit(X, y), X, y, loss_cap=0.5)
    (output,) = found.outputs
    expected = plain_bound(loss(y - model.predict(X)), np.sum(X**2), output, 0.05, lipschitz, 0.5)
    assert (found.loss, output.risk.bound) == (name, pytest.approx(expected))


def test_with_enough_rows_the_bound_says_something_and_holds():
    (X, y), (new, truth) = blobs(5000), blobs(5000, seed=1)
    model = mercer.SVC(gamma=0.05, C=0.01).fit(X, y)
    risk = mercer.inspect(model, X, y).outputs[0].risk
    assert 1 - model.score(new, truth) < risk.bound < 0.5
    assert risk.is_vacuous is False

    alone = mercer.inspect(model).outputs[0].risk
    assert (alone.complexity, alone.deviation) == pytest.approx((risk.complexity, risk.deviation))
    assert alone.bound is alone.training_loss is alone.is_vacuous is None


def test_a_one_class_model_is_bounded_in_its_share_of_outliers():
    X = blobs(80)[0]
    model = mercer.OneClassSVM(nu=0.2).fit(X)
    (output,) = mercer.inspect(model, X).outputs
    expected = plain_bound(1 - model.decision_function(X), 80, output, 0.05)
    assert output.risk.bound == pytest.approx(expected)


@pytest.mark.parametrize("classes", [2, 3])
def test_primal_weights_are_scikit_learns_by_column_name(classes):
    X, y = blobs(60, classes)
    frame, labels = pd.DataFrame(X, columns=["a", "<b>", "c"]), np.array(["x", "y", "z"])[y]
    theirs = svm.SVC(kernel="linear", tol=1e-9).fit(X, y)
    found = mercer.inspect(mercer.SVC(kernel="linear", tol=1e-9).fit(frame, labels), frame, labels)
    assert found.primal.names == ["a", "<b>", "c"]
    assert_allclose(found.primal.weights, theirs.coef_, atol=1e-4)
    assert_allclose(found.primal.intercepts, theirs.intercept_, atol=1e-4)
    norms = [output.norm for output in found.outputs]
    assert_allclose(norms, np.linalg.norm(found.primal.weights, axis=1))
    assert found.outputs[0].classes == (["y", "x"] if classes == 2 else ["x", "y"])
    assert "<b>" not in found.to_html()


def test_primal_weights_of_wide_sparse_rows_are_those_in_use():
    X = sparse.csr_matrix(([1.0, 2.0, 1.0], [5, 2**33, 7], [0, 2, 3]), shape=(2, 2**34))
    model = mercer.KernelRidge().fit(X, [[1, 0], [2, 1]])
    primal = mercer.inspect(model).primal
    assert primal.features.tolist() == [5, 7, 2**33]
    assert_allclose(np.array([[1, 0, 2], [0, 1, 0]]) @ primal.weights.T, model.predict(X))


def test_custom_precomputed_and_built_in_kernels_get_the_same_figures():
    X, y = blobs(60)
    K = rbf_kernel(X, gamma=0.2)
    by_number = mercer.BlockKernel(lambda A, B: K[np.ix_(A, B)])
    cases = [("rbf", X), ("precomputed", K), (by_number, list(range(60)))]
    models = [mercer.SVC(kernel=k, gamma=0.2, tol=1e-9).fit(rows, y) for k, rows in cases]
    found = [
        mercer.inspect(m, rows, y).outputs[0] for m, (_, rows) in zip(models, cases, strict=True)
    ]
    assert_allclose(
        [(f.norm, f.risk.bound) for f in found],
        [(found[0].norm, found[0].risk.bound)] * 3,
        rtol=1e-5,
    )
    assert mercer.inspect(models[2]).outputs[0].norm == pytest.approx(found[2].norm)
    without = mercer.inspect(models[1])
    assert without.outputs[0].norm is None
    assert "precomputed kernel matrix" in without.notes[0]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (mercer.SVC(kernel="sigmoid"), "not positive semi-definite"),
        (mercer.SVC(method="features", rank=10), "random features"),
        (mercer.SVC(method="cells", budget=0.2), "cells"),
        (mercer.KernelPCA(2, kernel="rbf"), "transformer"),
        (mercer.KernelRegressor(loss="linear", fit_intercept=False), "unbounded below"),
    ],
)
def test_a_model_with_no_bound_says_why(model, reason):
    X, y = blobs(400)
    found = mercer.inspect(model.fit(X, y), X, y)
    assert all(output.risk is None for output in found.outputs)
    assert reason in found.notes[0]


def test_a_model_on_landmarks_has_a_norm_and_a_constant_has_none_to_speak_of():
    X, y = blobs(100)
    model = mercer.SVR(gamma=0.2, method="nystrom", rank=10).fit(X, y)
    a, gram = model.dual_coef_[0], rbf_kernel(model.support_vectors_, gamma=0.2)
    assert mercer.inspect(model).outputs[0].norm == pytest.approx(math.sqrt(a @ gram @ a))
    (output,) = mercer.inspect(mercer.SVR(epsilon=10).fit(X, y), X, y).outputs
    assert output.norm == 0
    assert output.risk.bound == pytest.approx(plain_bound(np.zeros(100), 100, output, 0.05))


def test_what_the_budget_cannot_buy_is_unknown():
    X, y = blobs(60)
    model = mercer.SVC().fit(X, y)
    size = len(model.support_)
    for budget, known in [(size**2 - 1, 0), (size**2, 1), (size * (size + 60), 2)]:
        found = mercer.inspect(model, X, y, budget=budget)
        (output,) = found.outputs
        assert found.kernel_evaluations <= budget
        assert (output.norm is not None) + bool(output.risk and output.risk.bound) == known
        assert any("budget is too small" in note for note in found.notes) == (known < 2)


def test_bad_input_is_refused_by_name():
    X, y = blobs(20)
    with pytest.raises(NotFittedError):
        mercer.inspect(mercer.SVC())
    with pytest.raises(TypeError, match="Mercer's fitted estimators"):
        mercer.inspect(svm.SVC().fit(X, y))
    model = mercer.SVC().fit(X, y)
    for data, options, message in [
        ((X,), {}, "needs y"),
        ((X, y[:5]), {}, "20 rows"),
        ((X, y + 1), {}, "label 2"),
        ((), {"confidence": 1}, "confidence must be"),
        ((), {"loss_cap": 0}, "cap must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            mercer.inspect(model, *data, **options)
