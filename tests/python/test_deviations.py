"""KernelRidge's intercept and predictive deviation, against Gaussian processes."""

import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, sparse
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

import mercer
import reference

PRIOR = RBF(np.sqrt(1 / 0.4))
"""gamma = 0.2."""


def process(X, y, noise, kernel=PRIOR):
    return GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(X, y)


@pytest.mark.parametrize("kernel", ["rbf", PRIOR])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_the_deviation_is_the_gaussian_processs(kernel, layout, tmp_path):
    if kernel != "rbf" and layout is not np.asarray:
        kernel = mercer.BlockKernel(lambda A, B: reference.gram(A, B, "rbf", 0.2))
    X, y = reference.targets(500)
    X, X_new, y = X[:200], X[200:], y[:200]
    X[-1] = X[0]
    w = np.random.default_rng(0).uniform(0.2, 3, 200)
    w[:3] = 0
    model = mercer.KernelRidge(0.1, kernel=kernel, gamma=0.2, tol=1e-10).fit(layout(X), y, w)
    wanted = process(X[3:], y[3:], 0.1 / w[3:]).predict(X_new, return_std=True)
    model.save(tmp_path / "m")
    for each in (model, mercer.load(tmp_path / "m", None if kernel == "rbf" else kernel)):
        assert_allclose(
            each.predict(layout(X_new), return_std=True, amplitude=1), wanted, atol=1e-8
        )


def test_an_intercept_is_a_constant_with_a_wide_prior():
    X, y = reference.targets(100)
    model = mercer.KernelRidge(0.1, kernel="rbf", gamma=0.2, fit_intercept=True).fit(X, y + 5)
    wanted = process(X, y + 5, 0.1, PRIOR + ConstantKernel(1e7)).predict(3 * X, return_std=True)
    assert_allclose(model.predict(3 * X, return_std=True, amplitude=1), wanted, atol=1e-4)
    assert model.intercept_ == pytest.approx(model.predict(X[:1] + 100)[0])


@pytest.mark.parametrize("alpha", [0.3, [1.0, 0.1, 1.0]])
def test_each_target_has_the_deviation_of_its_alpha(alpha):
    X, y = reference.targets(60)
    model = mercer.KernelRidge(alpha, kernel="rbf", gamma=0.2).fit(X, np.outer(y, [1, 2, 3]))
    noises = np.broadcast_to(alpha, 3)
    wanted = [process(X, y, noise).predict(X + 0.2, return_std=True)[1] for noise in noises]
    assert_allclose(model.predict(X + 0.2, return_std=True, amplitude=1)[1].T, wanted, atol=1e-8)


def likeliest_process(X, y, noise, kernel=PRIOR):
    """Of those whose prior and noise are scaled together, by a search on the likelihood."""

    def scaled(log_variance):
        variance = np.exp(log_variance)
        return process(X, y, variance * noise, ConstantKernel(variance) * kernel)

    search = optimize.minimize_scalar(
        lambda v: -scaled(v).log_marginal_likelihood_value_, bounds=(-20, 30), method="bounded"
    )
    return scaled(search.x)


@pytest.mark.parametrize("kernel", ["rbf", PRIOR])
def test_each_target_has_its_likeliest_amplitude(kernel, tmp_path):
    X, y = reference.targets(60)
    X[-2:], y[-1] = X[5], y[5]
    w = np.random.default_rng(0).uniform(0.2, 3, 60)
    w[:3] = 0
    Y, alphas = np.column_stack([1000 * y, y**2 / 50]), [0.1, 0.7]
    model = mercer.KernelRidge(alphas, kernel=kernel, gamma=0.2).fit(X, Y, w)
    wanted = [
        likeliest_process(X[3:], target, alpha / w[3:]).predict(X + 0.2, return_std=True)[1]
        for target, alpha in zip(Y[3:].T, alphas, strict=True)
    ]
    model.save(tmp_path / "m")
    for each in (model, mercer.load(tmp_path / "m", None if kernel == "rbf" else kernel)):
        # The search finds the logarithm to about 1e-5.
        assert_allclose(each.predict(X + 0.2, return_std=True)[1].T, wanted, rtol=1e-4)


@pytest.mark.parametrize("certified", [False, True])
def test_a_sub_sample_has_the_likeliest_amplitude_of_its_rows(certified):
    X, y = reference.targets(300)
    model = mercer.KernelRidge(0.1, kernel="rbf", gamma=0.2, method="subsample", budget=20_000)
    model.set_params(certified=certified)
    rows = model.fit(X, 50 * y).support_
    wanted = likeliest_process(X[rows], 50 * y[rows], 0.1).predict(X, return_std=True)[1]
    assert_allclose(model.predict(X, return_std=True)[1], wanted, rtol=1e-4)


def train(tmp_path, columns, *flags):
    names = "a,b,price,weight"
    np.savetxt(tmp_path / "t.csv", columns, delimiter=",", header=names, comments="")
    words = ["train", "t.csv", "-o", "m", "--target", "price", "--gamma", "0.2", *flags]
    subprocess.run(["mercer", *words], cwd=tmp_path, check=True, capture_output=True)
    return mercer.load(tmp_path / "m")


@pytest.mark.parametrize("flags", [["--alpha", "0.1"], ["--loss", "squared", "-C", "5"]], ids=str)
def test_a_model_from_the_command_has_it_in_the_targets_units(flags, tmp_path):
    X, y = reference.targets(60, features=2)
    X, prices = (X - X.mean(axis=0)) / X.std(axis=0), 3e5 + 1e4 * y
    columns = np.column_stack([X, prices, 1 + np.arange(60) % 3])
    model = train(tmp_path, columns, "--ignore", "weight", *flags)
    prior = PRIOR + ConstantKernel(1e7) if model.fit_intercept else PRIOR
    wanted = likeliest_process(X, prices - prices.mean(), 0.1, prior).predict(X, return_std=True)[1]
    # A flat prior on the intercept leaves the other 59 dimensions to tell the amplitude.
    wanted *= np.sqrt(60 / (60 - model.fit_intercept))
    assert_allclose(model.predict(columns[:, [0, 1, 3]], return_std=True)[1], wanted, rtol=1e-3)
    with pytest.raises(ValueError, match="weights"):
        train(tmp_path, columns, "--weight", "weight", *flags).predict(X, return_std=True)


def test_a_sub_sample_is_no_surer_than_all_the_rows():
    X, y = reference.targets(400)
    whole, part = (
        mercer.KernelRidge(kernel="rbf", **limits).fit(X, y).predict(X, True, amplitude=1)[1]
        for limits in ({}, {"budget": 0.05, "method": "subsample"})
    )
    assert (whole < part).all()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"rank": 20, "method": "features"}, "not random features"),
        ({"kernel": "sigmoid"}, "not positive semi-definite"),
        ({"kernel": "precomputed"}, r"needs k\(x, x\)"),
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_model_that_has_none_says_why(params, message):
    X, y = reference.targets(60)
    K = reference.gram(X, X, "rbf", 0.2)
    model = mercer.KernelRidge(**{"kernel": "rbf"} | params).fit(K, y)
    with pytest.raises(ValueError, match=message):
        model.predict(K, return_std=True)


def test_a_factor_beyond_the_memory_limit_is_refused_with_its_size():
    X, y = reference.targets(600)
    model = mercer.KernelRidge(kernel="rbf").fit(X, y).set_params(memory_limit="1M")
    with pytest.raises(mercer.MemoryLimitError, match="600 rows needs 4M"):
        model.predict(X, return_std=True)


def test_the_deviation_does_not_follow_later_changes_to_the_callers_rows():
    X, y = reference.targets(40)
    model = mercer.KernelRidge(kernel="rbf").fit(X, y, sample_weight=np.arange(40))
    new = X[:5].copy()
    before = model.predict(new, return_std=True)[1]
    X *= 10
    assert_allclose(model.predict(new, return_std=True)[1], before)


def test_a_write_to_the_ridges_arrays_raises():
    X, y = reference.targets(40)
    X[1], y[1] = X[0], y[0]
    model = mercer.KernelRidge(fit_intercept=True).fit(X, np.column_stack([y, -y]))
    for array in (model.X_fit_, model.dual_coef_, model.intercept_):
        with pytest.raises(ValueError, match="read-only"):
            array[0] *= -1


def test_without_noise_a_linear_models_errors_have_no_amplitude():
    X, y = reference.targets(40)
    with pytest.raises(ValueError, match="alpha above 0"):
        mercer.KernelRidge(0).fit(X, y).predict(X, return_std=True)
    # In the limit they are the standard errors of least squares, with n for n − d.
    residuals = y - X @ np.linalg.lstsq(X, y)[0]
    leverages = np.diag(X @ np.linalg.pinv(X))
    found = mercer.KernelRidge(1e-9).fit(X, y).predict(X, return_std=True)[1]
    assert_allclose(found**2, np.mean(residuals**2) * leverages, rtol=1e-6)
