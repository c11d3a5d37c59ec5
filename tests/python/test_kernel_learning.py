"""`kernels.learn` finds what matters in the data, whatever its units, within its limits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import mercer
from mercer import kernels

QUICK = {"batch": 128, "steps": 100}


def table(rows=2000, seed=0):
    """The target depends on the first column, and steps in the second. Six more are noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 8))
    return X, np.sin(3 * X[:, 0]) + (X[:, 1] > 1) + 0.1 * rng.normal(size=rows)


def error(learned, X, y, X_new, y_new):
    model = mercer.KernelRidge(learned.alpha, kernel=learned.kernel, fit_intercept=True)
    return np.std(model.fit(X, y).predict(X_new) - y_new)


@pytest.mark.parametrize("criterion", ["leave_one_out", "marginal_likelihood"])
@pytest.mark.parametrize("kernel", [kernels.Laplacian(), kernels.Matern()], ids=repr)
def test_it_comes_near_the_noise_where_one_width_cannot(kernel, criterion):
    rows = (*table(), *table(seed=1))
    learned = kernels.learn(*rows[:2], kernel, criterion=criterion, **QUICK)
    assert error(learned, *rows) < 0.15 < error(kernels.learn(*rows[:2], kernel, steps=0), *rows)


def test_a_map_finds_a_direction_that_is_no_column():
    X = np.random.default_rng(0).normal(size=(1500, 6))
    direction = np.array([1, -1, 1, 0, 1, -1]) / 5**0.5
    start = kernels.Gaussian(map=np.eye(6))
    found = kernels.learn(X, np.sin(3 * X @ direction), start, **QUICK).kernel
    main = np.linalg.svd(np.sqrt(found.gamma)[:, None] * found.map)[2][0]
    assert abs(main @ direction) > 0.98


def test_the_units_and_the_storage_do_not_matter():
    X, y = table(300)
    units = 2.0 ** np.array([-30, 0, 40, 3, 1, -2, 9, 0])
    plain = kernels.learn(X, y, steps=20)
    scaled = kernels.learn(sparse.csr_matrix(X * units), 1024 * y, steps=20)
    assert_allclose(scaled.kernel(X * units), plain.kernel(X), atol=1e-9)
    assert scaled.alpha == pytest.approx(plain.alpha)


def test_rows_of_no_weight_have_no_say():
    X, y = table(300)
    weights = np.arange(300) % 2
    spoilt = kernels.learn(X, np.where(weights, y, 99), sample_weight=weights, steps=10)
    assert_allclose(spoilt.kernel(X), kernels.learn(X[1::2], y[1::2], steps=10).kernel(X))


def test_labels_of_several_classes():
    X, y = table(600)
    labels = np.array(["low", "middle", "high"])[np.digitize(y, [-0.3, 0.6])]
    assert np.argmax(kernels.learn(X, labels, pieces=0, **QUICK).kernel.gamma) == 0


@pytest.mark.parametrize("budget", [0, 300, 10**4, 10**6])
def test_a_budget_is_kept(budget):
    learned = kernels.learn(*table(), budget=budget)
    assert 0.5 * budget - 1000 < learned.kernel_evaluations <= budget
    assert learned.stop_reason == "budget"


def test_the_cost_stops_growing_with_the_rows():
    costs = [kernels.learn(*table(rows), steps=2).kernel_evaluations for rows in (40_000, 200_000)]
    assert costs[0] == costs[1]


@pytest.mark.parametrize(
    "X",
    [np.ones((30, 2)), np.eye(2), np.array([[1e300], [-1e300], [0], [1e-300]] * 9)],
    ids=["constant", "two rows", "extreme"],
)
def test_odd_rows_give_a_usable_kernel(X):
    learned = kernels.learn(X, np.arange(len(X)) % 3, steps=30)
    assert np.isfinite(learned.kernel(X)).all()
    assert learned.alpha > 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"kernel": kernels.Sigmoid()}, "cannot be learned"),
        ({"kernel": "rbf"}, "kernel must be"),
        ({"criterion": "best"}, "criterion must be"),
        ({"batch": 5}, "from 16 to"),
        ({"memory_limit": "10K"}, "too small"),
        ({"X": sparse.eye(50, 5000, format="csr")}, "up to 4096 columns"),
        ({"y": [1, 2]}, "50 rows"),
    ],
)
def test_a_wrong_request_is_refused(settings, message):
    X, y = table(50)
    with pytest.raises(ValueError, match=message):
        kernels.learn(**{"X": X, "y": y, **settings})
