"""The searches against GridSearchCV over scikit-learn's own models, and against plain refits."""

import itertools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.exceptions import NotFittedError
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer
import reference
from mercer import KernelClassifierCV, KernelRegressorCV

GAMMAS, CS = [0.05, 0.5], [0.3, 3, 30]


def fold_scores(results, *names):
    """By setting, from either library's cv_results_."""
    splits = np.transpose([values for key, values in results.items() if key.startswith("split")])
    settings = zip(*(map(float, results[f"param_{name}"]) for name in names), strict=True)
    return np.array([scores for _, scores in sorted(zip(settings, splits.tolist(), strict=True))])


@pytest.mark.parametrize(
    ("count", "cv", "scoring"),
    [
        (2, 3, None),
        (4, 3, None),
        (2, ShuffleSplit(3, test_size=0.3, random_state=0), "roc_auc"),
        (3, TimeSeriesSplit(3), "f1_macro"),
        (3, GroupKFold(3), "top_k_accuracy"),
    ],
)
def test_every_folds_score_is_that_of_grid_search(count, cv, scoring):
    X, y = reference.classes(count=count)
    y = np.array(["d", "c", "b", "a"])[y]
    groups = np.arange(len(y)) // 7 if isinstance(cv, GroupKFold) else None
    ours = KernelClassifierCV(gammas=GAMMAS, Cs=CS, cv=cv, scoring=scoring, prune=False, tol=1e-7)
    ours.fit(X, y, groups=groups)
    theirs = GridSearchCV(svm.SVC(tol=1e-7), {"gamma": GAMMAS, "C": CS}, cv=cv, scoring=scoring)
    theirs.fit(X, y, groups=groups)
    assert_allclose(*(fold_scores(each.cv_results_, "gamma", "C") for each in (ours, theirs)))
    assert ours.best_score_ == pytest.approx(theirs.best_score_)
    assert {"gamma": ours.gamma_, "C": ours.C_} == theirs.best_params_
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_a_path_past_the_hard_margin_has_grid_searchs_scores_without_solving_again():
    X, y = reference.classes(60)
    Cs, calls = [0.1, 1, 1e3, 1e4, 1e5], []

    def scorer(model, X, y):
        calls.append(len(y))
        return np.mean(model.decision_function(X) ** 2)

    ours = KernelClassifierCV(gammas=[1], Cs=Cs, cv=3, scoring=scorer, prune=False, tol=1e-8)
    ours.fit(X, y)
    assert len(calls) == 3 * 3
    theirs = GridSearchCV(svm.SVC(gamma=1, tol=1e-8), {"C": Cs}, cv=3, scoring=scorer).fit(X, y)
    assert_allclose(*(fold_scores(each.cv_results_, "C") for each in (ours, theirs)), rtol=1e-4)


def test_held_out_values_are_within_the_tolerance_where_float32_would_not_be():
    X, y = reference.targets(300)
    seen = []

    def scorer(model, X, y):
        seen.append(model.predict(X))
        return 0.0

    # Each row comes twice with opposite errors, so large coefficients cancel.
    X, y = np.vstack([X[:100], X]), np.concatenate([y[:100] + 1, y])
    fold, options = (np.arange(300), np.arange(300, 400)), {"loss": "absolute", "tol": 1e-3}
    KernelRegressorCV(gammas=[1], Cs=[1e6], cv=[fold], scoring=scorer, **options).fit(X, y)
    plain = mercer.KernelRegressor(gamma=1, lam=1 / 3e8, **options | {"tol": 1e-6})
    assert_allclose(seen[0], plain.fit(X[:300], y[:300]).predict(X[300:]), atol=5e-3)


def test_regression_folds_are_those_of_grid_search():
    X, y = reference.targets()
    common = {"gammas": GAMMAS, "cv": 4, "prune": False, "tol": 1e-8}
    ours = KernelRegressorCV(loss="epsilon_insensitive", Cs=CS, **common).fit(X, y)
    grid = {"gamma": GAMMAS, "C": CS}
    theirs = GridSearchCV(svm.SVR(tol=1e-8), grid, cv=4, scoring="neg_mean_squared_error").fit(X, y)
    assert_allclose(*(fold_scores(s.cv_results_, "gamma", "C") for s in (ours, theirs)), rtol=1e-4)

    Y = np.column_stack([y, X[:, 1] ** 2])
    ours = KernelRegressorCV(alphas=[0.1], fit_intercept=False, scoring="r2", **common)
    theirs = GridSearchCV(KernelRidge(0.1, kernel="rbf"), {"gamma": GAMMAS}, cv=4)
    ours.fit(sparse.coo_matrix(X), Y), theirs.fit(X, Y)
    assert_allclose(*(fold_scores(s.cv_results_, "gamma") for s in (ours, theirs)), rtol=1e-6)
    assert ours.alpha_ == 0.1


@pytest.mark.parametrize(
    "options",
    [
        {"loss": "logistic"},
        {"loss": "squared_hinge", "fit_intercept": False},
        {"loss": "hinge", "class_weight": {0: 4}},
        {"loss": "squared_hinge", "landmarks": np.random.default_rng(0).normal(size=(9, 5))},
        {"loss": "hinge", "radius": 2},
    ],
    ids=lambda options: "-".join(options),
)
def test_folds_are_those_of_separate_fits(options):
    X, y = reference.classes(120)
    common = {"cv": KFold(3), "scoring": "roc_auc"}
    ours = KernelClassifierCV(gammas=[0.2], Cs=CS, prune=False, tol=1e-6, **common, **options)
    for trial in ours.fit(X, y).tuning_.trials:
        plain = mercer.KernelClassifier(gamma=0.2, lam=1 / (80 * trial.C), tol=1e-6, **options)
        # One pair of rows in a fold may change places.
        assert_allclose(trial.scores, cross_val_score(plain, X, y, **common), atol=3e-3)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("rows", [40, 330])
def test_leaving_one_out_is_refitting_without_each_row(intercept, rows):
    X, y = reference.targets(rows)
    X[1], y[1] = X[0], y[0]
    weights = np.random.default_rng(0).uniform(0.5, 2, rows)
    seen = []

    def scorer(model, X, y):
        seen.append(model.predict(X))
        return 0.0

    options = {"gammas": [0.2], "alphas": [0.01], "fit_intercept": intercept, "cv": LeaveOneOut()}
    KernelRegressorCV(scoring=scorer, **options).fit(X, y, weights)
    K = reference.gram(X, X, "rbf", 0.2)
    system = np.pad(K + np.diag(0.01 / weights), (0, 1), constant_values=intercept)
    system[-1, -1] = not intercept
    for row in [0, 1, rows // 2, rows - 1]:
        rest = np.delete(np.arange(rows + 1), row)
        solution = np.linalg.solve(system[np.ix_(rest, rest)], np.append(y, 0)[rest])
        assert seen[0][row] == pytest.approx(system[row, rest] @ solution, abs=1e-9)
    default = KernelRegressorCV(**options | {"cv": None}).fit(X, y, weights)
    assert default.tuning_.leaves_one_out
    assert default.best_score_ == pytest.approx(-np.average((seen[0] - y) ** 2, weights=weights))


def test_leaving_one_out_serves_class_pairs():
    X, y = reference.classes(45, count=3)
    options = {"loss": "squared", "gammas": GAMMAS, "alphas": [0.01, 1], "prune": False}
    closed = KernelClassifierCV(cv=LeaveOneOut(), **options).fit(X, y)
    refitted = KernelClassifierCV(cv=KFold(45), **options).fit(X, y)
    assert closed.tuning_.folds == 1
    assert_allclose(*(each.cv_results_["mean_test_score"] for each in (closed, refitted)))


def chessboard(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 4, (rows, 2))
    return X, (np.floor(X).sum(axis=1) + (rng.random(rows) < 0.05)) % 2


@pytest.mark.parametrize("seed", range(2))
def test_pruning_saves_a_third_of_the_folds_and_loses_little(seed):
    X, y = chessboard(600, seed)
    grid = {"gammas": 4.0 ** np.arange(-3, 6), "Cs": 4.0 ** np.arange(-2, 4), "random_state": seed}
    pruned, whole = (KernelClassifierCV(prune=p, **grid).fit(X, y).tuning_ for p in (True, False))
    assert [trial.status for trial in whole.trials] == ["complete"] * 54
    assert sum(len(trial.scores) for trial in pruned.trials) < 2 / 3 * 54 * 5
    assert pruned.best.score >= whole.best.score - whole.best.standard_error


def test_the_range_follows_the_units_of_the_data():
    X, y = reference.targets(100)
    plain = KernelRegressorCV(loss="absolute").fit(X, y)
    scaled = KernelRegressorCV(loss="absolute").fit(1024 * X, 4096 * y)
    assert (scaled.gamma_, scaled.C_) == (plain.gamma_ / 1024**2, plain.C_ * 4096)
    assert plain.score(*reference.targets(seed=1)) > 0.3


def test_large_data_is_searched_on_growing_samples_that_end_with_all_the_rows():
    X, y = chessboard(8000)
    model = KernelClassifierCV(gammas=[8, 32], Cs=[1], cv=2).fit(X, y)
    assert {trial.rows for trial in model.tuning_.trials} == {2000, 8000}
    assert (model.tuning_.best.rows, model.tuning_.stop_reason) == (8000, "converged")
    assert model.cv_results_["rank_test_score"][model.best_index_] == 1


def test_the_threads_do_not_change_the_trials():
    X, y = chessboard(300)
    one, two = (KernelClassifierCV(Cs=CS, n_jobs=n).fit(X, y).tuning_.trials for n in (1, 2))
    assert one == two


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("budget", [None, 0, 50, 2000, 20_000, 10**7])
@pytest.mark.parametrize("options", [{}, {"loss": "squared"}, {"rank": 5}], ids=str)
def test_a_kernel_of_objects_is_counted_and_kept_within_the_budget(budget, options):
    X, y = reference.classes(200)
    counted = []

    def kernel(a, b):
        counted.append(len(a) * len(b))
        return reference.gram(X[[int(s) for s in a]], X[[int(s) for s in b]], "rbf", 0.2)

    model = KernelClassifierCV(kernel=kernel, Cs=[0.1, 10], budget=budget, **options)
    model.fit([str(row) for row in range(200)], y)
    assert sum(counted) == model.report_.kernel_evaluations
    if budget is not None:
        assert sum(counted) <= budget
        assert model.tuning_.kernel_evaluations <= budget / 2
    elif "rank" not in options:  # The folds, the settings and the last fit all share one matrix.
        assert sum(counted) < 0.7 * 200**2
    assert list(model.best_params_) == ["lam"]


def test_limits_keep_the_search_to_a_sample_and_say_so():
    X, y = chessboard(3000)
    model = KernelClassifierCV(budget=0.2, certified=True).fit(X, y)
    assert model.report_.kernel_evaluations <= 0.2 * 3000**2
    assert model.report_.gap is not None
    assert model.tuning_.stop_reason == "budget"
    assert f"search to {model.tuning_.best.rows} of the 3,000 rows" in model.report_.notes[0]

    model = KernelRegressorCV(gammas=[4], alphas=[1], cv=LeaveOneOut(), memory_limit="8M").fit(X, y)
    assert model.tuning_.stop_reason == "memory_limit"
    assert 12 * model.tuning_.best.rows**2 < 8 << 20

    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        model = KernelClassifierCV(time_limit=0).fit(X, y)
    assert "too small to cross-validate" in str(caught[0].message)
    assert (model.tuning_.best, model.best_index_) == (None, None)
    assert np.isnan(model.best_score_)


def test_a_precomputed_kernel_is_tuned_like_its_formula():
    X, y = reference.classes()
    given = KernelClassifierCV(kernel="precomputed", Cs=CS).fit(reference.gram(X, X, "rbf", 0.2), y)
    built_in = KernelClassifierCV(gammas=[0.2], Cs=CS).fit(X, y)
    assert_allclose(*(each.cv_results_["mean_test_score"] for each in (given, built_in)))


def test_rows_of_no_weight_and_repeated_rows_mean_what_they_do_in_a_fit():
    X, y = reference.targets(90)
    weights = np.tile([0, 1, 2], 30)
    options = {"gammas": GAMMAS, "alphas": [0.1], "tol": 1e-10}
    weighted = KernelRegressorCV(cv=[(np.arange(90) < 60, np.arange(60, 90))], **options)
    rows = np.repeat(np.arange(90), weights)
    listed = KernelRegressorCV(cv=[(rows[rows < 60], rows[rows >= 60])], **options)
    weighted.fit(X, y, weights), listed.fit(X, y)
    assert_allclose(*(each.cv_results_["mean_test_score"] for each in (weighted, listed)))


def test_the_choice_is_an_ordinary_model(tmp_path):
    X, y = reference.classes(count=3)
    model = KernelClassifierCV(gammas=GAMMAS, lams=[1e-3, 1e-2]).fit(X, y)
    assert model.lam_ in (1e-3, 1e-2)
    model.save(tmp_path / "model")
    refitted = mercer.KernelClassifier(**model.best_params_).fit(X, y)
    for other in (mercer.load(tmp_path / "model"), model.best_estimator_, refitted):
        assert other.get_params() == refitted.get_params()
        assert_array_equal(other.decision_function(X), model.decision_function(X))
    assert pickle.loads(pickle.dumps(model)).tuning_ == model.tuning_
    assert model.certify(X, y).gap <= model.report_.gap
    assert len(model.plot().axes) >= 2


def test_a_setting_without_a_score_is_ruled_out():
    X, y = reference.targets()

    def scorer(model, X, y):  # The best fit has no score.
        score = model.score(X, y)
        return np.nan if score > 0.15 else score

    model = KernelRegressorCV(gammas=[0.2], alphas=[1, 1e4], cv=3, scoring=scorer).fit(X, y)
    assert (model.alpha_, model.cv_results_["status"]) == (1e4, ["complete", "failed"])


def test_a_failure_on_one_fold_leaves_the_others_their_scores():
    X, y = reference.classes(60)
    options = {"gammas": [1], "Cs": [0.1, 1e3], "prune": False}
    weights = np.repeat([1e5, 1], 30)  # So the second fold alone has a hard margin from the start.
    folds = [(np.arange(30, 60), np.arange(30)), (np.arange(30), np.arange(30, 60))]

    def scorer(model, X, y):
        size = np.mean(model.decision_function(X) ** 2)
        return np.nan if next(calls) == 0 else size

    scores = []
    for first in (0, 1):
        calls = itertools.count(first)
        model = KernelClassifierCV(scoring=scorer, cv=folds, **options).fit(X, y, weights)
        scores.append(model.tuning_.trials[1].scores)
        assert (model.tuning_.trials[0].status == "failed") == (first == 0)
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"Cs": 10}, "Cs must be a list of numbers"),
        ({"gammas": [1, -1]}, "each gamma to try must be finite and above 0, not -1"),
        ({"Cs": [1], "lams": [1]}, "only one of them"),
        ({"kernel": "linear", "gammas": [1]}, "the linear kernel has no gamma"),
        ({"cv": [([0, 1], [150])]}, "names row 150, but there are 150 rows"),
        ({"cv": [([0, 1], [])]}, "has no held-out rows"),
        ({"cv": [([0.5], [1])]}, "row numbers or a mask"),
        ({"cv": []}, "cv gave no folds"),
        ({"scoring": "best"}, "not a valid scoring value"),
        ({"scoring": lambda *_: np.nan, "Cs": [1]}, "no setting could be"),
        ({"scoring": lambda model, X, y: model.score(X[:1], y[:1])}, "only about the X"),
        ({"method": "features", "kernel": "poly"}, "shift-invariant"),
    ],
)
def test_bad_input_is_named_and_leaves_the_estimator_unfitted(options, message):
    model = KernelClassifierCV(**options)
    with pytest.raises(ValueError, match=message):
        model.fit(*reference.classes())
    with pytest.raises(NotFittedError):
        model.best_score_  # noqa: B018


@parametrize_with_checks(
    [
        KernelClassifierCV(gammas=[0.1, 1], Cs=[10]),
        KernelRegressorCV(gammas=[0.1], alphas=[1e-3, 1]),
    ],
    expected_failed_checks=lambda estimator: {
        f"check_sample_weight_equivalence_on_{form}_data": "it is tighter than the tolerance"
        for form in ("dense", "sparse")
        if isinstance(estimator, KernelClassifierCV)
    },
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


def test_tiny_first_folds_do_not_rule_out_the_setting_that_the_large_ones_need():
    X = np.random.default_rng(0).uniform(-1, 1, (400, 2))
    y = np.sin(12 * X[:, 0]) * np.cos(12 * X[:, 1]) + X[:, 0]
    grid = {"gammas": 4.0 ** np.arange(-2, 4), "Cs": [1, 30]}
    pruned, whole = (
        KernelRegressorCV(**grid, cv=TimeSeriesSplit(8, test_size=49), prune=prune).fit(X, y)
        for prune in (True, False)
    )
    assert pruned.best_params_ == whole.best_params_


def test_a_large_sample_chooses_by_its_first_folds_and_completes_the_winner():
    random = np.random.default_rng(0)
    X = random.uniform(-1, 1, (24_000, 2))
    y = (np.sin(4 * X[:, 0]) > X[:, 1]) ^ (random.uniform(size=len(X)) < 0.01)
    search = mercer.KernelClassifierCV(gammas=[0.02, 0.3, 5], Cs=[0.01, 0.3, 10])
    results = search.fit(X[:20_000], y[:20_000]).cv_results_
    last = np.array(results["n_resources"]) == 20_000
    assert np.flatnonzero(last & np.isfinite(results["split2_test_score"])) == [search.best_index_]
    assert np.isfinite(results["split4_test_score"][search.best_index_])
    assert search.score(X[20_000:], y[20_000:]) > 0.98
