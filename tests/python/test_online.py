"""The budget Perceptron and the Forgetron, against their definitions and their mistake bounds."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import brentq
from scipy.stats import chisquare
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer
import reference
from mercer import BudgetPerceptron, Forgetron
from reference import CountingKernel, gram, numbered

each_learner = pytest.mark.parametrize("learner", [BudgetPerceptron, Forgetron])


def coefficients(model, rows):
    """Of a model of two classes, for each row of the stream."""
    alpha = np.zeros(rows)
    alpha[model.support_] = model.dual_coef_[0]
    return alpha


def plain_forgetron(K, y, rank):
    """The self-tuned Forgetron as it is defined, for k(x, x) ≤ 1."""
    alpha, kept, damage, mistakes = np.zeros(len(y)), [], 0.0, 0

    def psi(phi, sigma, mu, less=0.0):
        return (sigma * phi) ** 2 + 2 * sigma * phi - 2 * sigma * phi**2 * mu - less

    for t, label in enumerate(y):
        if label * K[t] @ alpha > 0:
            continue
        mistakes += 1
        alpha[t] = label
        kept.append(t)
        if len(kept) > rank:
            r = kept.pop(0)
            terms = abs(alpha[r]), y[r] * K[r] @ alpha, 15 / 32 * mistakes - damage
            phi = 1 if psi(1, *terms) <= 0 else brentq(psi, 0, 1, terms, xtol=1e-15)
            damage += psi(phi, *terms[:2])
            alpha *= phi
            alpha[r] = 0
    return alpha, mistakes


@pytest.mark.parametrize("fit_intercept", [False, True])
@pytest.mark.parametrize("kernel", ["rbf", CountingKernel(0.3)], ids=["built in", "no diagonal"])
@pytest.mark.parametrize("rank", [1, 7, 40])
def test_the_forgetron_is_its_definition(rank, kernel, fit_intercept):
    X, y = reference.classes(500)
    K = gram(X, X, "rbf", 0.3)
    alpha, mistakes = plain_forgetron((K + 1) / 2 if fit_intercept else K, 2 * y - 1, rank)
    model = Forgetron(rank=rank, kernel=kernel, gamma=0.3, fit_intercept=fit_intercept)
    model.partial_fit(X if kernel == "rbf" else numbered(X), y, classes=[0, 1])
    assert model.mistakes_.tolist() == [mistakes]
    assert mistakes > rank
    assert 0 < np.abs(alpha[alpha != 0]).min() < 1
    assert_allclose(coefficients(model, 500), alpha, atol=1e-10)
    assert_allclose(model.intercept_, fit_intercept * alpha.sum(), atol=1e-10)


def test_the_budget_perceptron_swaps_an_earlier_row_for_each_mistake_with_even_chances():
    X, y = np.random.default_rng(0).normal(size=(240, 3)), np.arange(240) % 2
    K, signs, rank = gram(X, X, "rbf", 1), 2 * y - 1, 5
    model = BudgetPerceptron(rank=rank, gamma=1, fit_intercept=False, n_jobs=1)
    kept, ages = [], []
    for t in range(240):
        is_mistake = signs[t] * K[t, kept] @ signs[kept] <= 0
        now = sorted(model.partial_fit(X[t : t + 1], y[t : t + 1], [0, 1]).support_.tolist())
        lost = [age for age, row in enumerate(kept) if row not in now]
        assert (t in now) == is_mistake
        assert len(lost) == (is_mistake and len(kept) == rank)
        assert_array_equal(model.dual_coef_[0], signs[model.support_])
        kept, ages = now, ages + lost
    assert len(ages) > 80
    assert chisquare(np.bincount(ages, minlength=rank)).pvalue > 0.01


@each_learner
def test_with_no_rank_each_pair_is_a_perceptron_whose_steps_are_the_weights(learner):
    X, y = reference.classes(200, count=3)
    weights = np.random.default_rng(0).integers(0, 3, 200) / 2
    K = gram(X, X, "poly", 0.2, 1, 2) + 1
    model = learner(
        rank=None,
        kernel="poly",
        gamma=0.2,
        coef0=1,
        degree=2,
        class_weight={2: 3},
        decision_function_shape="ovo",
    ).partial_fit(X, y, [0, 1, 2], weights)
    for values, (i, j) in zip(model.decision_function(X).T, [(0, 1), (0, 2), (1, 2)], strict=True):
        alpha, steps = np.zeros(200), weights * ((y == i) - (y == j) * (3 if j == 2 else 1))
        for t, step in enumerate(steps):
            alpha[t] = step if step * K[t] @ alpha <= 0 else 0
        assert_allclose(values, K @ alpha, atol=1e-9)


def noisy_circle(rows, seed):
    """Unit vectors within 30° of ±e₁, with 3% of the labels flipped."""
    rng = np.random.default_rng(seed)
    side, angles = rng.choice([-1, 1], rows), rng.uniform(-np.pi / 6, np.pi / 6, rows)
    X = side[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return X, side * np.where(rng.random(rows) < 0.03, -1, 1)


def test_the_forgetron_keeps_its_mistake_bound():
    """M ≤ 2‖g‖² + 4·Σ hinge(g), for B ≥ 84 and ‖g‖ ≤ √((B + 1)/log(B + 1))/4."""
    X, y = noisy_circle(6000, 0)
    norm = np.sqrt(85 / np.log(85)) / 4
    model = Forgetron(rank=84, kernel="linear", fit_intercept=False).partial_fit(X, y, [-1, 1])
    bound = 2 * norm**2 + 4 * np.maximum(0, 1 - y * norm * X[:, 0]).sum()
    assert 2 * 84 < model.mistakes_[0] <= bound < len(y) / 3


def test_the_budget_perceptron_keeps_its_mistake_bound_on_average():
    """Each swap makes E‖f‖² at most (1 − 2/B)·‖f‖² + 2, so that stays below B. It then takes at
    most ‖g‖/√B from E⟨f, g⟩, which leaves (1 − ‖g‖/√B)·E M ≤ Σ hinge(g) + ‖g‖·√B."""
    X, y = noisy_circle(3000, 1)
    norm, rank = 1.1, 36
    bound = (np.maximum(0, 1 - y * norm * X[:, 0]).sum() + norm * 6) / (1 - norm / 6)
    model = BudgetPerceptron(rank=rank, kernel="linear", fit_intercept=False)
    runs = [clone(model).set_params(random_state=s).partial_fit(X, y, [-1, 1]) for s in range(5)]
    assert 2 * rank < np.mean([run.mistakes_[0] for run in runs]) <= bound < len(y) / 8


def through_a_file(model, path):
    model.save(path)
    return mercer.load(path)


@each_learner
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, np.float32])
def test_batches_give_one_pass_even_through_files_and_pickles(learner, form, tmp_path):
    X, y = reference.classes(300, count=4)
    X, y = form(X), np.array(list("abcd"))[y]
    whole = learner(rank=30, gamma=0.2, random_state=3).partial_fit(X, y, list("dcba"))
    model = clone(whole)
    for begin, end in [(0, 1), (1, 2), (2, 120), (120, 121), (121, 300)]:
        model.partial_fit(X[begin:end], y[begin:end], list("abcd"))
        model = through_a_file(pickle.loads(pickle.dumps(model)), tmp_path / "model")
        assert type(model) is learner
        assert len(model.support_) <= 30
    assert_array_equal(model.support_, whole.support_)
    assert_array_equal(model.mistakes_, whole.mistakes_)
    assert_allclose(model.decision_function(X), whole.decision_function(X), atol=1e-10)
    assert (model.report_.rows_used, model.report_.stop_reason) == (300, "rank")
    assert model.score(X, y) > 0.4


@each_learner
def test_fit_is_a_shuffled_pass_from_which_partial_fit_goes_on(learner):
    X, y = reference.classes(120)
    fitted = learner(rank=8, gamma=0.2).fit(X[:80], y[:80])
    # Under the identity kernel every row is a mistake, so n steps keep the first n of the order.
    probe = mercer.KernelClassifier(
        method=learner.method, kernel="precomputed", fit_intercept=False
    )
    seen = [probe.set_params(max_iter=n).fit(np.eye(80), y[:80]).support_ for n in range(1, 81)]
    order = [*dict.fromkeys(np.concatenate(seen).tolist()), *range(80, 120)]
    assert sorted(order) == list(range(120)) != order
    streamed = clone(fitted).partial_fit(X[order], y[order], [0, 1])
    fitted.partial_fit(X[80:], y[80:])
    assert_allclose(fitted.decision_function(X), streamed.decision_function(X), atol=1e-10)


def test_rows_may_be_any_objects_and_the_evaluations_add_up(tmp_path):
    X, y = reference.classes(90)
    counter = CountingKernel()
    kernel = mercer.BlockKernel(
        lambda A, B: counter(*(numbered(X)[list(map(int, r))] for r in (A, B)))
    )
    names = [str(row) for row in range(90)]
    model = Forgetron(rank=10, kernel=kernel).partial_fit(names[:40], y[:40], [0, 1])
    fitted = counter.entries
    model.save(tmp_path / "model")
    model = mercer.load(tmp_path / "model", kernel=kernel)
    checked = counter.entries - fitted  # The file's check of the function is no part of a fit.
    model.partial_fit(names[40:], y[40:])
    assert model.report_.kernel_evaluations == counter.entries - checked <= 90 * 12
    assert model.support_vectors_ == [names[row] for row in model.support_]
    built_in = Forgetron(rank=10, gamma=0.2).partial_fit(X, y, [0, 1])
    assert_allclose(model.decision_function(names), built_in.decision_function(X), atol=1e-10)


@each_learner
def test_a_lower_rank_takes_effect_at_the_next_batch(learner):
    X, y = reference.classes(200, count=3)
    model = learner(rank=30).partial_fit(X[:199], y[:199], [0, 1, 2])
    assert len(model.support_) == 30
    assert len(model.set_params(rank=4).partial_fit(X[199:], y[199:]).support_) == 4


@pytest.mark.parametrize(
    ("parameters", "classes", "message"),
    [
        ({}, None, "classes must be passed"),
        ({}, [0], "only one class"),
        ({}, [0, 2], "label 1"),
        ({"rank": 0}, [0, 1], "rank must be at least 1"),
        ({"budget": 100}, [0, 1], "budget is for fit"),
        ({"class_weight": "balanced"}, [0, 1], "all the labels at once"),
        ({"kernel": "precomputed"}, [0, 1], "yet to come"),
    ],
)
def test_a_bad_first_batch_is_refused(parameters, classes, message):
    model = Forgetron(**parameters)
    with pytest.raises(ValueError, match=message):
        model.partial_fit(*reference.classes(6, features=6), classes)
    assert not hasattr(model, "classes_")


def test_a_bad_later_batch_is_refused_and_nothing_is_lost():
    X, y = reference.classes(60)
    X = pd.DataFrame(X, columns=list("abcde"))
    model = Forgetron(rank=9).partial_fit(X, y, [0, 1])
    before = model.decision_function(X)
    for batch, message in [
        ((X, y + 1), "label 2"),
        ((X, y, [0, 1, 2]), "not the same as before"),
        ((X.iloc[:, ::-1], y), "same order"),
        ((X * np.nan, y), "NaN"),
        ((X, y[:9]), "60 rows, but y has 9"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.partial_fit(*batch)
    assert_array_equal(model.decision_function(X), before)
    with pytest.raises(ValueError, match="as it was fitted"):
        model.compress(rank=3).partial_fit(X, y)


@parametrize_with_checks(
    # Their votes often tie, and one check wants predict to agree with decision_function.
    [BudgetPerceptron(break_ties=True), Forgetron(break_ties=True)],
    expected_failed_checks=lambda _: {
        f"check_sample_weight_equivalence_on_{form}_data": "a weight is one step, not several rows"
        for form in ("dense", "sparse")
    },
)
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("error")
def test_a_first_batch_that_is_too_small_to_choose_gamma_gets_a_warning():
    X, y = reference.classes(20, features=2)
    with pytest.warns(UserWarning, match=f"fixed at {1 / (2 * X[0].var()):.3g} by the first batch"):
        model = Forgetron().partial_fit(X[:1], y[:1], [0, 1])
    model.partial_fit(X[1:2], y[1:2])
    Forgetron().partial_fit(X, y, [0, 1])
    for settings in ({"gamma": 1}, {"kernel": "linear"}):
        Forgetron(**settings).partial_fit(X[:1], y[:1], [0, 1])
