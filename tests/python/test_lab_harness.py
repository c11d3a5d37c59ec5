"""The metered oracle, and the measurements that are made through it."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

import mercer
from mercer import lab
from test_processes import interrupted

SETTING = lab.theorem1(20)  # 2,560 rows, and a budget of 23.


def test_the_harness_counts_queries_and_missed_pairs():
    rows, columns = np.random.default_rng(0).integers(2560, size=(2, 12))

    def learner(oracle):
        seen.append((oracle(rows, columns), oracle.block(rows[:3], rows[1:4]), oracle(5, 5)))
        assert (oracle.evaluations, oracle.budget_left) == (22, 1)
        return np.zeros(oracle.m)

    seen = []
    result = lab.measure(learner, SETTING)
    asked = [*zip(rows, columns, strict=True), *itertools.product(rows[:3], rows[1:4])]
    for trial, (entries, block, diagonal) in zip(result.trials, seen, strict=True):
        blocks = lab.Instance(SETTING, trial.seed).blocks
        assert [*entries, *block.flat, diagonal] == [*(blocks[i] == blocks[j] for i, j in asked), 1]
        found = {blocks[i] % 20 for i, j in asked if i != j and blocks[i] % 20 == blocks[j] % 20}
        assert (trial.evaluations, trial.missed) == (22, (20 - len(found)) / 20)
        assert trial.error == pytest.approx(20**-0.5)
    assert 0.5 < result.missed.mean < 1
    assert len({trial.seed for trial in result.trials}) == 20


@pytest.mark.parametrize("trials", [2, 3, 6, 25])
def test_the_interval_is_students(trials):
    result = lab.measure("paper_subsample", SETTING, trials=trials)
    errors = [trial.error for trial in result.trials]
    expected = stats.t.interval(0.95, trials - 1, np.mean(errors), stats.sem(errors))
    assert (result.error.low, result.error.high) == pytest.approx(expected, rel=1e-9)


def test_a_query_over_the_budget_is_neither_answered_nor_counted():
    def careful(oracle):
        with pytest.raises(lab.BudgetExceeded, match="needs 25 of the 23"):
            oracle.block(range(5), range(5))
        oracle(0, range(23))
        kept.append(oracle)
        return np.zeros(oracle.m)

    kept = []
    result = lab.measure(careful, SETTING, trials=2)
    assert [(trial.fault, trial.evaluations) for trial in result.trials] == [(None, 23)] * 2
    with pytest.raises(ValueError, match="trial is over"):
        kept[0](0, 1)


def test_an_oracle_has_nothing_but_entries_and_targets():
    def learner(oracle):
        offered = {name for name in (*dir(oracle), *dir(oracle._own)) if name[0] != "_"}
        assert offered == {
            *("m", "setting", "targets", "seed", "evaluations", "budget_left", "block", "entries")
        }
        return lab.Instance(oracle.setting, oracle.seed).solution / 10

    assert lab.measure(learner, SETTING, trials=2).error.mean > 0.85 * 20**-0.5


@pytest.mark.parametrize(
    ("learner", "fault"),
    [
        (lambda oracle: oracle(0, range(oracle.m)), "overspent"),
        (lambda oracle: np.zeros(3), "wrong_shape"),
        (lambda oracle: np.full(oracle.m, np.nan), "not_finite"),
        (lambda oracle: np.full(oracle.m, 1e300), "not_finite"),
        ("exact", "no_coefficients"),
    ],
)
def test_a_faulty_answer_is_reported_and_not_scored(learner, fault):
    result = lab.measure(learner, SETTING, trials=2)
    assert [(trial.error, trial.fault) for trial in result.trials] == [(None, fault)] * 2
    assert result.error is None
    assert "2 of the 2 answers cannot be scored" in result.notes[0]
    assert "unknown" in str(result)


def test_an_answer_outside_the_ball_is_scored_unless_the_ball_binds():
    def large(oracle):
        return np.r_[1.5, np.zeros(oracle.m - 1)]

    result = lab.measure(large, SETTING, trials=2)  # Theorem 1 allows any coefficients.
    assert result.error.mean > result.zero_error
    result = lab.measure(large, replace(SETTING, radius=0.5), trials=2)
    assert [trial.fault for trial in result.trials] == ["outside_ball"] * 2


@pytest.mark.parametrize("method", ["features", "doubly_stochastic"])
def test_random_features_run_on_the_points_where_no_bound_applies(method):
    setting = lab.theorem1(64)
    result = lab.measure(method, replace(setting, d=4, m=512, budget=5000), trials=2)
    for trial in result.trials:
        assert 2500 < trial.evaluations <= 5000
        assert 0 <= trial.error < 0.6 * result.zero_error
    result = lab.measure(method, setting, trials=2)
    assert (result.bounds, result.missed.mean) == ({}, 0)
    with pytest.raises(ValueError, match="has no norm"):
        lab.measure(method, lab.corollary2(0.01, 64))


def test_one_fault_leaves_no_mean_and_fails_the_labs_claim():
    calls = itertools.count()

    def flaky(oracle):
        return np.zeros(oracle.m - (next(calls) == 1))

    findings = lab.run("theorem2", methods=[], learners={"<b>mine": flaky}, trials=2)
    experiment = findings.experiments["theorem2"]
    assert [one.error is None for one in experiment.measurements].count(True) == 1
    assert [claim.holds for claim in experiment.claims] == [False, True]
    assert not findings.holds
    assert "NOT CONFIRMED" in str(findings)
    assert "<b>mine" not in findings.to_html()


def test_a_learner_that_beats_a_bound_fails_the_claim():
    answers = iter(
        lab.Instance(one.setting, trial.seed).solution
        for one in lab.run("theorem2", methods=[], trials=2).experiments["theorem2"].measurements
        if one.learner == "zero"
        for trial in one.trials
    )
    findings = lab.run("theorem2", methods=[], learners={"told": lambda _: next(answers)}, trials=2)
    claim = findings.experiments["theorem2"].claims[0]
    assert not claim.holds
    assert "told" in claim.evidence


@pytest.mark.parametrize(
    ("learner", "error", "message"),
    [
        (lambda oracle: 1 / 0, ZeroDivisionError, "zero"),
        (lambda oracle: None, ValueError, "must be numbers in 1 dimension"),
        (lambda oracle: oracle(-1, 0), ValueError, "no row -1"),
        (lambda oracle: oracle(0.5, 0), ValueError, "whole numbers"),
        ("newton", ValueError, "choose from auto.*paper_subsample"),
        ("forgetron", ValueError, "hinge loss"),
        (lab.FeatureMap(lambda oracle: None), ValueError, "features are for ridge"),
        (3, ValueError, "must be a function"),
    ],
)
def test_other_failures_reach_the_caller(learner, error, message):
    with pytest.raises(error, match=message):
        lab.measure(learner, SETTING)


def test_the_papers_algorithm_adds_the_coefficients_of_a_row_drawn_twice():
    # 100 draws from 8 rows. Kept apart, each row's would be about a twelfth of what it needs.
    setting = lab.Setting(d=2, m=8, loss="squared", lam=0.01, budget=10_000)
    result = lab.measure("paper_subsample", setting, trials=3)
    assert result.error.mean < 1e-3 * result.zero_error
    assert {trial.evaluations for trial in result.trials} == {10_000}


@pytest.mark.parametrize("budget", [0, 1, 3, 4])
def test_the_papers_algorithm_on_the_least_budgets(budget):
    result = lab.measure("paper_subsample", lab.corollary3(1 / 40, budget=budget), trials=2)
    assert {trial.evaluations for trial in result.trials} == {int(budget**0.5) ** 2}
    assert (result.error.mean < result.zero_error) == (budget > 0)


@pytest.mark.parametrize("loss", ["hinge", "logistic"])
@pytest.mark.parametrize("options", [{"target": 1}, {"target": -1}, {"sampling": "signed_blocks"}])
def test_flipping_signs_poses_the_same_problem_to_a_classifier(loss, options):
    result = lab.measure("exact", lab.Setting(d=4, m=64, loss=loss, lam=0.2, **options), trials=2)
    assert -1e-12 < result.error.mean < 1e-4 * result.zero_error


def test_an_estimator_on_the_oracle_is_the_method_of_that_name():
    def learner(oracle):
        model = mercer.KernelRegressor(
            kernel=mercer.BlockKernel(oracle.block, diagonal=1),
            lam=oracle.setting.lam,
            loss="squared",
            fit_intercept=False,
            method="nystrom",
            budget=oracle.budget_left,
            random_state=oracle.seed,
            n_jobs=1,
        ).fit(np.arange(oracle.m)[:, None], oracle.targets)
        assert model.report_.kernel_evaluations == oracle.evaluations
        return np.bincount(model.support_, model.dual_coef_.ravel(), oracle.m)

    setting = lab.corollary4(0.01, 64)
    ours, theirs = (lab.measure(one, setting, trials=2) for one in ("nystrom", learner))
    assert theirs.error.mean == pytest.approx(ours.error.mean, rel=1e-9)


def test_theorem_3_is_for_ridge_on_features_that_ignore_the_targets():
    setting = lab.theorem3(0.05, 8)
    features = np.repeat(np.random.default_rng(0).normal(size=(16, 8)), 8, axis=0)
    blind = lab.measure(lab.FeatureMap(lambda _: features), setting, trials=2)
    for trial in blind.trials:
        instance = lab.Instance(setting, trial.seed)
        alpha = np.linalg.solve(features @ features.T + 3.2 * np.eye(128), instance.targets)
        assert trial.error == pytest.approx(instance.error(alpha), rel=1e-9)
    assert blind.bounds == setting.bounds != {}

    seeing = lab.measure(lab.FeatureMap(lambda oracle: oracle.targets[:, None] / 4), setting)
    assert (seeing.bounds, seeing.error.mean) == ({}, pytest.approx(0, abs=1e-15))
    predictor = lab.measure("nystrom", setting, trials=2)
    assert (predictor.bounds, predictor.error.mean) == ({}, pytest.approx(1 / (2 * 1.4)))
    wide = lab.measure(lab.FeatureMap(lambda _: np.ones((128, 9))), setting, trials=2)
    assert wide.trials[0].fault == "wrong_shape"


def test_results_depend_on_the_seed_alone():
    setting = replace(SETTING, budget=3000)
    first, second, other = (
        lab.measure("average", setting, trials=3, random_state=seed, n_jobs=jobs)
        for seed, jobs in [(1, 1), (1, 2), (2, 2)]
    )
    assert first == second == pickle.loads(pickle.dumps(first))
    assert first.error != other.error
    assert "at most 23 for d = 20, not 3000" in first.notes[0]


def test_ctrl_c_ends_a_run():
    with interrupted():
        lab.run(trials=1000)
