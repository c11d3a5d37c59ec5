"""A limit is worth setting: more is never clearly worse, and enough gives the exact model."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits

import mercer
import reference

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def board(rows, seed=0):
    X = np.random.default_rng(seed).uniform(-1, 1, (rows, 4))
    return X, np.sin(4 * X[:, 0]) * np.cos(3 * X[:, 1]) + 0.5 * X[:, 2] * X[:, 3] > 0


def blobs(classes, each):
    rng = np.random.default_rng(0)
    y = np.arange(classes * each) % classes
    return rng.normal(size=(classes, 10))[y] * 3 + rng.normal(size=(len(y), 10)), y


def with_rare_class(rows, columns, apart):
    """One row in a thousand is of class 1, whose mean is that far from the others'."""
    X = np.random.default_rng(0).normal(size=(rows, columns))
    y = (np.arange(rows) % 1000 == 500).astype(int)
    X[y == 1, 0] += apart
    return X, y


def mean_error(model, train, test, seeds=3):
    fits = (model.set_params(random_state=seed).fit(*train) for seed in range(seeds))
    return np.mean([1 - fitted.score(*test) for fitted in fits])


PROBLEMS = {
    "sparse": lambda: (mercer.SVC(C=10, gamma=2), *board(12_000)),
    "narrow": lambda: (mercer.SVC(C=10, gamma=60), *board(12_000)),
    "linear": lambda: (mercer.SVC(kernel="linear"), *reference.classes(8000)),
    "classes": lambda: (mercer.SVC(), *reference.classes(6000, count=8)),
    "tiny pairs": lambda: (mercer.SVC(), *blobs(210, 20)),
    "regression": lambda: (mercer.SVR(), *reference.targets(6000)),
    "ridge": lambda: (mercer.KernelRidge(kernel="rbf"), *reference.targets(6000)),
    "nu": lambda: (mercer.NuSVC(nu=0.2, gamma=2), *board(6000)),
    "one class": lambda: (mercer.OneClassSVM(nu=0.05), *board(8000)),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_little_more_than_the_exact_fit_took_gives_the_exact_model(name):
    model, X, y = PROBLEMS[name]()
    exact = model.fit(X, y).report_
    budget = int(1.3 * exact.kernel_evaluations)
    report = model.set_params(budget=budget).fit(X, y).report_
    assert (report.method, report.stop_reason) == ("exact", "converged")
    assert report.kernel_evaluations <= budget
    assert report.objective == pytest.approx(exact.objective, rel=1e-4)
    assert report.validation is None


@pytest.mark.parametrize("name", ["sparse", "classes"])
def test_a_little_less_gives_nearly_that_model(name):
    model, X, y = PROBLEMS[name]()
    train, test = (X[1000:], y[1000:]), (X[:1000], y[:1000])
    exact = model.fit(*train).score(*test)
    needed = model.report_.kernel_evaluations
    for share in (0.5, 0.7, 0.9, 0.99):
        report = model.set_params(budget=int(share * needed)).fit(*train).report_
        assert report.kernel_evaluations <= share * needed
        assert model.score(*test) > exact - 0.02


@pytest.mark.parametrize("noise", [0.3, 0.7, 1.5])
def test_no_budget_short_of_a_small_exact_fit_gives_a_poor_model(noise):
    random = np.random.default_rng(0)
    X = random.normal(size=(4400, 8))
    y = X[:, 0] + X[:, 1] ** 2 + noise * random.normal(size=len(X)) > 1.5
    train, test = (X[:2400], y[:2400]), (X[2400:], y[2400:])
    exact = mercer.SVC().fit(*train).score(*test)
    for share in range(20, 53, 3):
        assert mercer.SVC(budget=f"{share}%").fit(*train).score(*test) > exact - 0.02, share


def test_two_fifths_of_the_matrix_are_enough_for_odd_and_even_digits():
    X, y = load_digits(return_X_y=True)
    for certified in (False, True):
        report = mercer.SVC(C=10, budget=0.4, certified=certified).fit(X, y % 2).report_
        assert report.stop_reason == "converged"
        assert report.gap < 0.01 * report.objective
    assert mercer.KernelClassifierCV(budget=1.0).fit(X, y % 2).report_.stop_reason == "converged"


@pytest.mark.parametrize("method", ["auto", "subsample", "cells", "nystrom"])
def test_twice_the_budget_is_never_clearly_worse(method):
    train, test = board(8000), board(4000, seed=1)
    least = 1
    for budget in 100_000 * 2 ** np.arange(6):
        error = mean_error(mercer.SVC(C=10, gamma=2, method=method, budget=budget), train, test)
        assert error <= least + max(0.05 * least, 2 * np.sqrt(least * (1 - least) / 4000))
        least = min(least, error)


def test_landmarks_have_no_spike_where_their_budget_first_reaches_all_the_rows():
    train, test = board(20_000), board(5000, seed=1)
    model = mercer.SVC(C=10, gamma=2, method="nystrom")
    errors = [mean_error(model.set_params(budget=b), train, test) for b in (150_000, 170_000)]
    assert errors[1] < 1.05 * errors[0]


def test_auto_keeps_lambda_where_a_sample_would_underfit():
    train, test = board(30_000), board(4000, seed=1)
    model = mercer.SVC(C=0.1, gamma=2, budget=40_000)
    plain = mean_error(mercer.SVC(C=0.1, gamma=2, budget=40_000, method="subsample"), train, test)
    assert mean_error(model, train, test) < 0.7 * plain
    assert "lambda" in model.report_.reason


@pytest.mark.parametrize("method", ["auto", "subsample", "exact"])
def test_a_warm_start_is_at_least_as_good_as_its_start(method):
    X, y = reference.classes(3000, count=6)
    model = mercer.SVC(C=10, warm_start=True).fit(X, y)
    before = model.predict(X)
    report = model.set_params(budget=20_000, method=method).fit(X, y).report_
    assert_array_equal(model.predict(X), before)
    assert (report.stop_reason, report.gap) == ("budget", None)
    assert report.kernel_evaluations <= 20_000


@pytest.mark.parametrize("change", [{"C": 0.01}, {"class_weight": {0: 0.1, 1: 0.1}}])
def test_a_warm_start_does_not_keep_a_model_of_another_problem(change):
    X, y = reference.classes(2000)
    model = mercer.SVC(C=100, warm_start=True).fit(X, y)
    assert np.abs(model.dual_coef_).max() > 99
    assert np.abs(model.set_params(budget=100_000, **change).fit(X, y).dual_coef_).max() < 50


def test_a_warm_start_does_not_keep_rows_that_have_lost_their_weight():
    X, y = reference.classes(2000)
    model = mercer.SVC(C=100, warm_start=True).fit(X, y)
    model.set_params(budget=100_000).fit(X, y, sample_weight=np.arange(2000) % 2)
    assert np.all(model.support_ % 2 == 1)


def test_a_warm_start_does_not_keep_a_model_of_other_targets():
    X, y = reference.targets(3000)
    model = mercer.KernelRidge(kernel="rbf", warm_start=True).fit(X, y)
    assert model.set_params(budget=300_000).fit(X, -y).score(X, -y) > 0.5


@pytest.mark.parametrize("nu", [0.01, 0.2])
def test_one_class_flags_about_nu_of_new_rows_on_a_small_budget(nu):
    X, new = np.random.default_rng(0).normal(size=(2, 50_000, 5))
    models = (mercer.OneClassSVM(nu=nu, budget=1e5, random_state=seed) for seed in range(5))
    flagged = np.mean([np.mean(model.fit(X).predict(new) < 0) for model in models])
    assert flagged == pytest.approx(nu, abs=max(0.005, 0.2 * nu))


@pytest.mark.parametrize("method", ["auto", "subsample", "cells", "average", "nystrom"])
def test_a_rare_class_that_is_well_apart_is_found(method):
    X, y = with_rare_class(200_000, columns=3, apart=8)
    model = mercer.SVC(budget=1e6, method=method).fit(X, y)
    assert model.predict(X[y == 1]).mean() > 0.9
    assert model.predict(X[y == 0][:500]).mean() < 0.01


def test_a_rare_class_is_found_in_a_sample_of_streamed_rows():
    X, y = with_rare_class(200_000, columns=3, apart=8)
    model = mercer.SVC(budget=1e6, memory_limit="2M").fit(X, y)
    assert model.report_.notes[0].startswith("Drew")
    assert model.predict(X[y == 1]).mean() > 0.9


def test_cells_do_not_give_a_rare_class_the_rows_that_they_passed_over():
    X, y = with_rare_class(20_000, columns=20, apart=2)
    assert mercer.SVC(C=10, budget=0.01, method="cells").fit(X, y).score(X, y) > 0.995


@pytest.mark.parametrize("apart", [1, 3, 8])
def test_a_rare_class_keeps_its_probability_under_balanced_weights(apart):
    X, y = with_rare_class(100_000, columns=5, apart=apart)
    model = mercer.SVC(probability=True, class_weight="balanced", budget=1e5).fit(X, y)
    assert 0.0004 < model.predict_proba(X[:30_000])[:, 1].mean() < 0.0025


def test_many_small_classes_get_the_model_that_newtons_method_would_give():
    X, y = blobs(12, 20)
    model = mercer.SVC(rank=30, method="nystrom")
    by_newton = mercer.SVC(rank=30, method="nystrom", max_iter=2000).fit(X, y).report_
    assert model.fit(X, y).report_.objective == pytest.approx(by_newton.objective, rel=2e-4)
    assert model.report_.lower_bound <= mercer.SVC().fit(X, y).report_.objective


def test_tuning_on_a_budget_falls_back_on_the_usual_setting_where_that_is_better():
    # The search has too few rows to learn any of the detail, and so favours a wide kernel.
    X = np.random.default_rng(0).uniform(-1, 1, (22_000, 8))
    y = X[:, 0] + np.sin(4 * X[:, 1]) * np.sin(4 * X[:, 2])
    train, test = (X[:20_000], y[:20_000]), (X[20_000:], y[20_000:])
    tuned = mercer.KernelRegressorCV(budget=4e6).fit(*train)
    usual = mercer.KernelRegressor(budget=4e6).fit(*train)
    assert "default gamma and C" in tuned.report_.notes[0]
    assert tuned.best_index_ is None
    assert tuned.report_.kernel_evaluations <= 4e6
    assert tuned.score(*test) > usual.score(*test) - 0.02
