"""The automatic estimators beside boosted trees, on raw tables, with default settings.

Errors are RMSE or percent wrong, on test rows that nothing else uses. Every library has the same
threads. LightGBM grows up to 3,000 trees at a rate of 0.05, and stops by a tenth of the rows.
Tuned, it tries random settings after that one for as long as Mercer took, and keeps the best.
"""

import resource
import time
import warnings
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import catboost
import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import data_sets
import mercer
import raw_tables

THREADS = 2
SMALL_ROWS = 500
NOISE_COLUMNS = 20
FURTHER = {"letter": True, "covtype": True, "flights": False}
"""Tables beyond the ten, and whether their targets are classes."""


class Result(NamedTuple):
    error: float
    seconds: float
    log_loss: float | None
    model: Any


def measure(model: Any, table: Any) -> Result:
    started = time.perf_counter()
    model.fit(table.X, table.y)
    seconds = time.perf_counter() - started
    loss = log_loss(table.y_test, model.predict_proba(table.X_test)) if table.classifies else None
    return Result(table.error(model.predict(table.X_test)), seconds, loss, model)


def ours(table: Any) -> Result:
    kind = mercer.AutoClassifier if table.classifies else mercer.AutoRegressor
    return measure(kind(n_jobs=THREADS), table)


def with_catboost(table: Any) -> Result:
    text = table.text_columns
    X, X_test = (
        frame.fillna(dict.fromkeys(text, "?")).astype(dict.fromkeys(text, object))
        for frame in (table.X, table.X_test)
    )
    kind = catboost.CatBoostClassifier if table.classifies else catboost.CatBoostRegressor
    model = kind(verbose=0, thread_count=THREADS, cat_features=text, allow_writing_files=False)
    return measure(model, replace(table, X=X, X_test=X_test))


def with_linear_model(table: Any) -> Result:
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), table.text_columns),
        remainder=make_pipeline(SimpleImputer(), StandardScaler()),
    )
    last = LogisticRegressionCV(max_iter=1000) if table.classifies else RidgeCV(np.logspace(-3, 4))
    return measure(make_pipeline(encoder, last), table)


class Boosting:
    """LightGBM on one table. Every fit stops by the same tenth of the rows."""

    def __init__(self, table: Any, rng: np.random.Generator) -> None:
        kinds = dict.fromkeys(table.text_columns, "category")
        both = pd.concat([table.X, table.X_test]).astype(kinds)
        both.columns = [f"c{place}" for place in range(both.shape[1])]
        self.table, self.X, self.X_test = table, both[: len(table.y)], both[len(table.y) :]
        self.held = rng.random(len(table.y)) < 0.1

    def fit(self, *stops: Any, **settings: Any) -> Any:
        X, y, held = self.X, self.table.y, self.held
        kind = lightgbm.LGBMClassifier if self.table.classifies else lightgbm.LGBMRegressor
        model = kind(n_estimators=3000, verbose=-1, n_jobs=THREADS, **settings)
        callbacks = [lightgbm.early_stopping(50, verbose=False), *stops]
        return model.fit(X[~held], y[~held], eval_set=[(X[held], y[held])], callbacks=callbacks)

    def error(self, model: Any) -> float:
        return float(self.table.error(model.predict(self.X_test)))


def plain_lightgbm(table: Any) -> float:
    boosting = Boosting(table, np.random.default_rng(0))
    return boosting.error(boosting.fit(learning_rate=0.05))


def tuned_lightgbm(table: Any, seconds: float) -> float:
    rng = np.random.default_rng(0)
    boosting = Boosting(table, rng)
    deadline = time.perf_counter() + seconds

    def stop_in_time(state: Any) -> None:
        if time.perf_counter() > deadline:
            raise lightgbm.callback.EarlyStopException(
                state.iteration, state.evaluation_result_list
            )

    # A large table has time for only one setting, and needs large trees.
    settings: dict[str, Any] = {"learning_rate": 0.05}
    if len(table.y) > 100_000:
        settings = {"learning_rate": 0.1, "num_leaves": 255, "reg_lambda": 1.0}
    tried: list[Any] = []
    while time.perf_counter() < deadline:
        model = boosting.fit(stop_in_time, subsample_freq=1, **settings)
        tried.append((*model.best_score_["valid_0"].values(), model))
        settings = {
            "learning_rate": rng.choice([0.03, 0.05, 0.1]),
            "num_leaves": round(2 ** rng.uniform(3, 8)),
            "min_child_samples": round(2 ** rng.uniform(1, 6)),
            "colsample_bytree": rng.uniform(0.4, 1),
            "subsample": rng.uniform(0.6, 1),
            "reg_lambda": 10 ** rng.uniform(-2, 1),
        }
    return boosting.error(min(tried, key=lambda trial: trial[0])[1])


def whole_tables(folder: Path, names: list[str]) -> dict[str, float]:
    print("table          LightGBM   CatBoost     Mercer  ratio  seconds  ratio", end="")
    print("      tuned  log-loss  coverage")
    errors, ratios, times, losses, over_tuned = {}, [], [], [], []
    for name in names:
        table = raw_tables.load(name, folder)
        light = plain_lightgbm(table)
        cat, own = with_catboost(table), ours(table)
        errors[name] = own.error
        ratios.append(own.error / min(light, cat.error))
        times.append(own.seconds / cat.seconds)
        tuned = tuned_lightgbm(table, own.seconds)
        over_tuned.append(own.error / tuned)
        if own.log_loss and cat.log_loss:
            losses.append(own.log_loss / cat.log_loss)
            last = f"{losses[-1]:10.3f}"
        else:
            low, high = own.model.predict_interval(table.X_test).T
            last = f"{np.mean((low <= table.y_test) & (table.y_test <= high)):20.1%}"
        figures = f"{light:10.5g} {cat.error:10.5g} {own.error:10.5g} {ratios[-1]:6.3f}"
        figures += f" {own.seconds:8.1f} {times[-1]:6.2f} {tuned:10.5g}"
        print(f"{name:12} {figures}{last}", flush=True)
    print(f"Error over the better peer's: {geometric_mean(ratios):.3f} by geometric mean, ", end="")
    print(f"{median(ratios):.3f} by median, and at most {max(ratios):.3f}")
    print(f"Error over tuned LightGBM's: {geometric_mean(over_tuned):.3f}")
    print(f"Time over CatBoost's: {geometric_mean(times):.2f}")
    if losses:
        print(f"Log-loss over CatBoost's: {geometric_mean(losses):.3f}")
    return errors


def small_samples(folder: Path, names: list[str]) -> None:
    ratios = []
    for name in names:
        table = raw_tables.load(name, folder)
        rows = np.random.default_rng(0).permutation(len(table.y))[:SMALL_ROWS]
        table = replace(table, X=table.X.iloc[rows], y=table.y[rows])
        best = min(peer(table).error for peer in (with_catboost, with_linear_model))
        ratios.append(ours(table).error / best)
    title = f"On {SMALL_ROWS} rows, error over the better of CatBoost's and a linear model's"
    print(f"{title}: {geometric_mean(ratios):.3f}", np.round(ratios, 3))


def added_noise(folder: Path, errors: dict[str, float]) -> None:
    rng, ratios = np.random.default_rng(0), []
    for name, error in errors.items():
        table = raw_tables.load(name, folder)
        X, X_test = (
            frame.assign(
                **{f"noise {k}": rng.normal(size=len(frame)) for k in range(NOISE_COLUMNS)}
            )
            for frame in (table.X, table.X_test)
        )
        ratios.append(ours(replace(table, X=X, X_test=X_test)).error / error)
    title = f"With {NOISE_COLUMNS} columns of noise, error over that without"
    print(f"{title}: {geometric_mean(ratios):.3f}", np.round(ratios, 3))


def further_tables(folder: Path, names: list[str]) -> None:
    """Mercer goes first, so that the peak is its own, with the tables' and the libraries'."""
    fits = []
    for name in names:
        table = replace(raw_tables.load(name, folder), classifies=FURTHER[name])
        own = ours(table)._replace(model=None)
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{name}: {own.error:.4g} in {own.seconds:.0f} s, peak so far {megabytes:.0f} MB")
        fits.append((name, table, own.seconds))
    for name, table, seconds in fits:
        error = tuned_lightgbm(table, seconds)
        print(f"{name}: LightGBM has {error:.4g} in the same time", flush=True)


def main() -> None:
    needs = {name: [name] for name in (*FURTHER, *raw_tables.TABLES)}
    arguments = data_sets.parse(data_sets.make_parser(__doc__), needs, needs)
    warnings.simplefilter("ignore")
    further_tables(arguments.data, [name for name in arguments.cases if name in FURTHER])
    if names := [name for name in arguments.cases if name not in FURTHER]:
        errors = whole_tables(arguments.data, names)
        small_samples(arguments.data, names)
        added_noise(arguments.data, errors)


if __name__ == "__main__":
    main()
