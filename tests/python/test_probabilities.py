"""Probabilities: their formula, their quality, their cost, and small classes."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss

import mercer
import reference
from reference import CountingKernel

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
each_classifier = pytest.mark.parametrize("name", ["SVC", "NuSVC"])


def split(rows, count):
    X, y = reference.classes(rows + 2000, count)
    return X[:rows], y[:rows], X[rows:], y[rows:]


@each_classifier
@pytest.mark.parametrize(("rows", "count"), [(400, 2), (400, 4), (1500, 2)])
def test_they_are_as_good_as_scikit_learns_and_leave_the_model_alone(name, rows, count):
    X, y, X_new, y_new = split(rows, count)
    ours, theirs = (
        getattr(library, name)(probability=True, random_state=0).fit(X, y)
        for library in (mercer, svm)
    )
    p = ours.predict_proba(X_new)
    assert log_loss(y_new, p) < log_loss(y_new, theirs.predict_proba(X_new)) + 0.01
    assert np.abs(p - theirs.predict_proba(X_new)).mean() < 0.02  # The folds are other ones.
    assert (ours.probA_.shape, ours.probB_.shape) == (theirs.probA_.shape, theirs.probB_.shape)
    assert_allclose(np.exp(ours.predict_log_proba(X_new)), p)
    plain = getattr(mercer, name)().fit(X, y)
    assert_array_equal(ours.decision_function(X_new), plain.decision_function(X_new))


def test_held_out_values_owe_nothing_to_the_solution_that_the_folds_start_from():
    X, _ = reference.classes(600)
    y = np.random.default_rng(1).integers(2, size=600)
    model = mercer.SVC(C=100, gamma=3, probability=True).fit(X, y)
    assert model.score(X, y) > 0.99
    assert np.abs(model.predict_proba(X) - 0.5).max() < 0.2


def test_coupling_minimises_wu_lin_and_wengs_objective():
    X, y, X_new, _ = split(200, 4)
    model = mercer.SVC(probability=True, decision_function_shape="ovo").fit(X, y)
    shares = 1 / (1 + np.exp(model.probA_ * model.decision_function(X_new[:50]) + model.probB_))
    for pairs, found in zip(shares, model.predict_proba(X_new[:50]), strict=True):
        r = np.zeros((4, 4))
        r[np.triu_indices(4, 1)] = pairs
        r += np.tril(1 - r.T, -1)
        exact = np.linalg.solve(np.diag((r**2).sum(axis=0)) - r * r.T, np.ones(4))
        assert_allclose(found, exact / exact.sum(), atol=0.005)  # LIBSVM's tolerance.
        assert found.sum() == pytest.approx(1)


def test_the_folds_reuse_the_fits_work():
    X, y = reference.classes(3000, features=100)
    X += np.random.default_rng(0).normal(size=X.shape) * 4
    plain, calibrated = (mercer.SVC(probability=asked).fit(X, y) for asked in (False, True))
    # Five fits on four fifths of the rows would add 3.2 times the first one's entries.
    assert calibrated.report_.kernel_evaluations < 2 * plain.report_.kernel_evaluations


def test_a_kernel_function_is_asked_for_no_entry_twice():
    X, y = reference.classes(300)
    kernel = CountingKernel()
    mercer.SVC(kernel=kernel, probability=True).fit(reference.numbered(X), y)
    assert kernel.calls_for_each_pair(300).max() == 1


@pytest.mark.parametrize("sizes", [(1, 1), (1, 1, 1), (2, 3), (1, 30), (4, 40), (6, 6), (3, 9, 27)])
@pytest.mark.parametrize("seed", range(3))
def test_with_small_classes_they_are_never_reversed(sizes, seed):
    rng = np.random.default_rng(seed)
    y = np.repeat(["c", "a", "b"][: len(sizes)], sizes)
    X = rng.normal(size=(len(y), 2)) + 3 * (y[:, None] == ["a", "b"])
    model = mercer.SVC(C=10, probability=True, random_state=seed).fit(X, y)
    assert (model.probA_ < 0).all()
    likeliest = model.classes_[model.predict_proba(X).argmax(axis=1)]
    assert np.mean(likeliest == model.predict(X)) >= (1 if max(sizes) < 5 else 0.9)


@pytest.mark.parametrize(
    "limits",
    [{"budget": 0.05, "method": method} for method in ["auto", *reference.METHODS[1:]]]
    + [
        {"budget": 0.2, "certified": True},
        {"rank": 50},
        {"memory_limit": "20M"},
        {"landmarks": np.arange(60)},
    ],
    ids=str,
)
def test_under_a_limit_they_are_paid_for_and_still_useful(limits):
    X, y, X_new, y_new = split(2000, 3)
    model = mercer.SVC(probability=True, **limits).fit(X, y)
    assert model.report_.kernel_evaluations <= limits.get("budget", np.inf) * 2000**2
    exact = mercer.SVC(probability=True).fit(X, y)
    losses = [log_loss(y_new, each.predict_proba(X_new)) for each in (model, exact)]
    assert losses[0] < losses[1] + 0.12


def test_with_nothing_to_calibrate_on_it_warns():
    X, y = reference.classes()
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        model = mercer.SVC(probability=True, budget=0).fit(X, y)
    assert any("uncalibrated" in str(warning.message) for warning in caught)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_class_weights_move_the_boundary_but_not_the_classes_shares():
    X, y, X_new, _ = split(1000, 2)
    model = mercer.SVC(class_weight={1: 5}, probability=True).fit(X, y)
    assert model.predict(X_new).mean() > 0.6
    assert model.predict_proba(X_new)[:, 1].mean() == pytest.approx(0.5, abs=0.03)


@each_classifier
def test_they_survive_a_file_and_a_pickle(name, tmp_path):
    X, y = reference.classes(count=3)
    model = getattr(mercer, name)(probability=True).fit(X, y)
    model.save(tmp_path / "m")
    for copy in (mercer.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


@each_classifier
def test_they_exist_only_when_asked_for(name):
    X, y = reference.classes()
    model = getattr(mercer, name)().fit(X, y)
    assert not hasattr(model, "predict_proba")
    assert model.probA_.shape == (0,)
    with pytest.raises(NotFittedError, match="probability=False"):
        model.set_params(probability=True).predict_proba(X)


@pytest.mark.parametrize("weightless", [[0], [2], [4], [1, 3], [0, 1, 4]], ids=str)
@pytest.mark.parametrize("by_class", [True, False])
def test_a_class_of_no_weight_is_as_if_it_were_not_there(weightless, by_class, tmp_path):
    X, y = reference.classes(250, count=5)
    kept = ~np.isin(y, weightless)
    settings = {"gamma": 0.2, "probability": True, "tol": 1e-8, "random_state": 0}
    if by_class:
        model = mercer.SVC(class_weight=dict.fromkeys(weightless, 0), **settings).fit(X, y)
    else:
        model = mercer.SVC(**settings).fit(X, y, kept.astype(float))
    without = mercer.SVC(**settings).fit(X[kept], y[kept])
    model.save(tmp_path / "model")
    for twin in (model, mercer.load(tmp_path / "model")):
        probabilities = twin.predict_proba(X)
        assert_array_equal(probabilities[:, weightless], 0)
        assert_allclose(probabilities[:, without.classes_], without.predict_proba(X), atol=1e-6)
        assert_array_equal(twin.predict(X), without.predict(X))


@pytest.mark.parametrize("method", reference.METHODS)
def test_under_a_budget_too_a_class_of_no_weight_is_never_predicted(method):
    X, y = reference.classes(600, count=3)
    model = mercer.SVC(probability=True, class_weight={0: 0}, method=method, budget=0.1).fit(X, y)
    assert_array_equal(model.predict_proba(X)[:, 0], 0)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert 0 not in model.predict(X)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
def test_a_tuned_model_gives_a_class_of_no_weight_no_probability(loss):
    X, y = reference.classes(300, count=3)
    model = mercer.KernelClassifierCV(loss=loss).fit(X, y, sample_weight=(y != 0).astype(float))
    assert_array_equal(model.predict_proba(X)[:, 0], 0)
