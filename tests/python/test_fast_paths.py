"""Problems that are large enough, or of the right kind, for the solvers' shortcuts."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from sklearn import svm
from sklearn.datasets import load_digits, make_classification
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import normalize

import mercer


def violation(model, X, y):
    """The worst of LIBSVM's stopping rule over the class pairs, from scikit-learn's kernels."""
    params = {"gamma": model.gamma_, "degree": model.degree, "coef0": model.coef0}
    entries = pairwise_kernels(X, X[model.support_], model.kernel, filter_params=True, **params)
    table = model.dual_coef_.toarray() if sparse.issparse(X) else model.dual_coef_
    worst = 0
    for i, j in combinations(range(len(model.classes_)), 2):
        signs = (y == model.classes_[i]) * 1.0 - (y == model.classes_[j])
        own = signs[model.support_]
        alpha = np.zeros(len(y))
        alpha[model.support_] = np.abs(np.where(own > 0, table[j - 1], table[i]) * own)
        slopes = signs - entries @ (alpha * signs)[model.support_]
        can_grow, can_shrink = (alpha < model.C) & (signs != 0), alpha > 0
        up = np.where(signs > 0, can_grow, can_shrink)
        down = np.where(signs > 0, can_shrink, can_grow)
        worst = max(worst, slopes[up].max() - slopes[down].min())
    return worst


def assert_optimal(model, X, y):
    assert model.report_.stop_reason == "converged"
    assert violation(model, X, y) <= model.tol
    assert model.report_.gap >= model.certify(X, y).gap


def documents(rows, classes):
    random = np.random.default_rng(0)
    y = random.integers(classes, size=rows)
    common, topical = random.zipf(1.3, (2, rows, 20))
    words = np.hstack([common, topical + 100 * y[:, None]]) % 5000
    counts = sparse.csr_matrix((np.ones(words.size), words.ravel(), 40 * np.arange(rows + 1)))
    counts.sum_duplicates()
    return normalize(counts), y


@pytest.mark.parametrize("order", ["shuffled", "sorted", "alternating", "rare"])
def test_a_sample_grows_to_the_optimum_whatever_the_order_of_the_rows(order):
    X, y = make_classification(9000, 6, n_informative=4, class_sep=1.5, random_state=0)
    if order == "sorted":
        X, y = X[np.argsort(X[:, 0])], y[np.argsort(X[:, 0])]
    elif order == "alternating":
        X[1::2] += 3
    elif order == "rare":
        y = (np.arange(len(y)) == 4001).astype(int)
    assert_optimal(mercer.SVC(C=10).fit(X, y), X, y)


def test_growing_saves_entries():
    saved = []
    for seed in range(3):
        X, y = make_classification(16_000, 6, n_informative=4, flip_y=0.1, random_state=seed)
        grown, whole = (mercer.SVC(C=10, shrinking=on).fit(X, y).report_ for on in (True, False))
        saved.append(grown.kernel_evaluations / whole.kernel_evaluations)
        assert grown.objective == pytest.approx(whole.objective, rel=1e-4)
    assert np.mean(saved) < 0.5


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("kind", ["pixels", "bits", "one stray", "real"])
def test_many_classes_meet_the_stopping_rule_with_and_without_quantised_rows(kind, kernel):
    X, y = load_digits(return_X_y=True)
    X = np.hstack([X, X[:, ::-1]]) / 17
    if kind == "bits":
        X = (X > 0.4) * 1.0
    elif kind == "one stray":
        X[-1, -1] = 0.123
    elif kind == "real":
        X += np.random.default_rng(0).normal(0, 0.05, X.shape)
    assert_optimal(mercer.SVC(C=10, kernel=kernel).fit(X, y), X, y)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_class_pairs_of_sparse_text_share_entries_on_any_number_of_threads(kernel):
    X, y = documents(1500, 6)
    one, every = (mercer.SVC(C=3, kernel=kernel, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert_optimal(every, X, y)
    # No entry is computed for two pairs, so all of them cost at most the matrix.
    assert one.report_.kernel_evaluations == every.report_.kernel_evaluations < 1.05 * len(y) ** 2
    assert_array_equal(one.dual_coef_.toarray(), every.dual_coef_.toarray())


def test_one_unscaled_column_beside_sparse_text_does_not_stall_the_linear_kernel():
    X, y = documents(1100, 2)
    X = sparse.hstack([X, np.random.default_rng(0).normal(2000, 10, (len(y), 1))], format="csr")
    model = mercer.SVC(kernel="linear").fit(X, y)
    assert model.report_.stop_reason == "converged"
    assert violation(model, X, y) <= model.tol


@pytest.mark.parametrize("name", ["NuSVC", "NuSVR", "OneClassSVM", "SVR"])
def test_lines_that_come_on_demand_serve_the_other_forms(name):
    X, y = make_classification(1500, 8, random_state=1)
    ours, theirs = (getattr(module, name)(tol=1e-5).fit(X, y) for module in (mercer, svm))
    method = "predict" if name.endswith("R") else "decision_function"
    assert_allclose(getattr(ours, method)(X), getattr(theirs, method)(X), atol=1e-3)


def cholesky_predictions(X, y, queries, alpha, **kernel):
    matrix = pairwise_kernels(X, **kernel) + alpha * np.eye(len(y))
    return pairwise_kernels(queries, X, **kernel) @ linalg.cho_solve(linalg.cho_factor(matrix), y)


@pytest.mark.parametrize("alpha", [0.1, 1e-4], ids=["float32 factor", "float64 factor"])
def test_conjugate_gradients_agree_with_cholesky(alpha):
    X = np.random.default_rng(0).normal(size=(3100, 4))
    X, queries, y = X[100:], X[:100], np.sin(X[100:]).sum(axis=1)
    model = mercer.KernelRidge(alpha, kernel="rbf", gamma=0.3, memory_limit="30M", method="exact")
    assert model.fit(X, y).report_.stop_reason == "converged"
    expected = cholesky_predictions(X, y, queries, alpha, metric="rbf", gamma=0.3)
    assert linalg.norm(model.predict(queries) - expected) < 1e-4 * linalg.norm(expected)


def test_a_wide_laplacian_with_a_tiny_ridge_agrees_with_cholesky():
    X = np.random.default_rng(0).gamma(2, 5, size=(1300, 60))
    X, queries, y = X[100:], X[:100], -1500 + np.sqrt(X[100:]).sum(axis=1)
    model = mercer.KernelRidge(1e-8, kernel="laplacian", gamma=1 / 4000).fit(X, y)
    assert model.report_.stop_reason == "converged"
    expected = cholesky_predictions(X, y, queries, 1e-8, metric="laplacian", gamma=1 / 4000)
    assert_allclose(model.predict(queries), expected, rtol=0, atol=1e-6 * y.std())


def test_several_working_sets_reach_the_optimum_on_any_number_of_threads():
    random = np.random.default_rng(0)
    X = random.uniform(size=(5000, 3))
    y = random.integers(2, size=len(X))
    model, alone = (mercer.SVC(gamma=300, C=5, n_jobs=jobs).fit(X, y) for jobs in (2, 1))
    assert np.count_nonzero(np.abs(model.dual_coef_) < model.C) > 2500, "too few for several sets"
    assert_optimal(model, X, y)
    assert_array_equal(model.dual_coef_, alone.dual_coef_)


def pixels():
    X, y = load_digits(return_X_y=True)
    return X / 16, y, 0.05


def clusters():
    random = np.random.default_rng(0)
    X = random.uniform(size=(2600, 2))
    return X, random.integers(3, size=len(X)), 500


@pytest.mark.parametrize("problem", [pixels, clusters])
@pytest.mark.parametrize("stray", [0, 1e-3])
def test_labels_of_a_large_batch_are_those_of_float64(problem, stray):
    X, y, gamma = problem()
    model = mercer.SVC(gamma=gamma, decision_function_shape="ovo").fit(X[::2], y[::2])
    # Mixtures of two rows are often near a boundary. A stray one takes its batch off any grid.
    rows = np.round(8 * (X + X[::-1])) / 16 if problem is pixels else X + 0.003
    rows[7, 1] += stray
    votes = np.zeros((len(rows), len(model.classes_)))
    pairs = combinations(range(len(model.classes_)), 2)
    for (i, j), values in zip(pairs, model.decision_function(rows).T, strict=True):
        votes[np.arange(len(rows)), np.where(values > 0, i, j)] += 1
    assert_array_equal(model.predict(rows), votes.argmax(axis=1))


@pytest.mark.parametrize("targets", [8, 70])
def test_many_targets_are_predicted_as_by_a_plain_product(targets):
    random = np.random.default_rng(0)
    X, Y = random.normal(size=(1100, 4)), random.normal(size=(700, targets))
    model = mercer.KernelRidge(kernel="rbf", gamma=0.3).fit(
        X[:700], Y * np.logspace(-9, 9, targets)
    )
    expected = pairwise_kernels(X, X[:700], "rbf", gamma=0.3) @ model.dual_coef_
    found = model.predict(X)
    assert_allclose(found / expected.std(axis=0), expected / expected.std(axis=0), atol=1e-11)
    assert_array_equal(model.predict(X[5:6]), found[5:6])


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_newtons_method_solves_the_logistic_loss_in_few_passes(fit_intercept):
    X, y = make_classification(8000, 6, n_informative=4, flip_y=0.1, random_state=0)
    weights = np.random.default_rng(0).uniform(0.2, 2, len(y))
    settings = {"loss": "logistic", "gamma": 0.1, "lam": 1 / len(y), "fit_intercept": fit_intercept}
    model = mercer.KernelClassifier(**settings).fit(X, y, sample_weight=weights)
    # A limit on the iterations leaves it all to the working sets.
    plain = mercer.KernelClassifier(**settings, max_iter=10**9).fit(X, y, sample_weight=weights)

    assert model.report_.stop_reason == "converged"
    assert model.report_.kernel_evaluations < 0.7 * plain.report_.kernel_evaluations
    assert abs(model.report_.objective - plain.report_.objective) <= (
        model.report_.gap + plain.report_.gap
    )
    # At the optimum, each coefficient is minus the slope of its row's weighted loss.
    rows = model.support_[:300]
    kernel = pairwise_kernels(X[rows], X[model.support_], "rbf", gamma=0.1)
    margins = (2 * y[rows] - 1) * (kernel @ model.dual_coef_[0] + model.intercept_)
    shares = np.abs(model.dual_coef_[0, :300]) * (1 + np.exp(margins)) / weights[rows]
    assert_allclose(shares, np.median(shares), rtol=2e-3)


def one_hot_table(rows, levels):
    """Four standardised one-hot columns and two numbers, whose classes overlap much."""
    random = np.random.default_rng(0)
    codes = random.integers(levels, size=(rows, 4))
    X = np.hstack([np.eye(levels)[codes].reshape(rows, -1), random.normal(size=(rows, 2))])
    y = X[:, -1] + (codes[:, 0] % 2) + random.normal(size=rows) > 1.5
    return (X - X.mean(axis=0)) / X.std(axis=0), y


@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
def test_a_standardised_one_hot_table_is_solved_as_any_other(kernel):
    X, y = one_hot_table(1500, 30)
    model = mercer.SVC(kernel=kernel).fit(X, y)
    assert_optimal(model, X, y)


def test_a_sparse_copy_of_dense_rows_gives_way_to_a_memory_limit():
    random = np.random.default_rng(0)
    X = (random.normal(size=(3000, 600)) * (random.random((3000, 600)) < 0.4)).astype(np.float32)
    y = X[:, 0] > 0
    # The non-zeros alone would take 11.5 MB.
    tight = mercer.SVC(kernel="laplacian", method="exact", memory_limit="10M").fit(X, y).report_
    free = mercer.SVC(kernel="laplacian").fit(X, y).report_
    assert tight.stop_reason == "converged"
    assert abs(tight.objective - free.objective) <= tight.gap + free.gap
    components = mercer.KernelPCA(2, kernel="laplacian", memory_limit="10M").fit(X)
    assert components.report_.rows_used == len(X)
