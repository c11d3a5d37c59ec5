"""What a search tried, and what it found."""

import json
import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from mercer._page import Presentable


@dataclass(frozen=True)
class Trial:
    """One setting, on one sample of the rows. What is unknown, or does not apply, is None."""

    gamma: float | None
    C: float | None
    lam: float | None
    """1/(C·m), where m counts all the rows."""
    rows: int
    scores: list[float]
    """Of the first few folds, or of all."""
    score: float | None
    standard_error: float | None
    status: str
    """Either "complete"; "dropped", as clearly behind or at a limit; or "failed"."""
    converged: bool

    @property
    def params(self) -> dict[str, float]:
        """The setting, as KernelClassifier and KernelRegressor take it."""
        values = {"gamma": self.gamma, "lam": self.lam}
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class Tuning(Presentable):
    """The account of one search, without the fit that followed it."""

    best: Trial | None
    """None if the limits allowed no trial, and the usual setting was fitted."""
    trials: list[Trial] = field(repr=False)
    folds: int
    leaves_one_out: bool
    score_name: str
    kernel_evaluations: int
    seconds: float
    stop_reason: str
    """Either "converged", or the limit that kept the search to a sample of the rows."""
    _page: str = field(repr=False)
    constant_score: float | None = None
    """The highest score of any constant on the best trial's folds. None with your own scorer."""
    auc: float | None = None
    log_loss: float | None = None
    constant_log_loss: float | None = None
    """These three are of the best trial of a classifier, for up to ten classes."""

    @classmethod
    def _from_json(cls, text: str, page: str) -> Self:
        fields = json.loads(text)
        fields["best"] = fields["best"] and _trial(fields["best"])
        fields["trials"] = [_trial(trial) for trial in fields["trials"]]
        return cls(**fields, _page=page)


def _trial(fields: dict[str, Any]) -> Trial:
    for name, ours in (("c", "C"), ("lambda", "lam")):
        value = fields.pop(name)
        fields[ours] = None if value is None else float(value)  # Infinity comes as text.
    return Trial(**fields)


def as_columns(tuning: Tuning) -> dict[str, Any]:
    """The trials under the names of GridSearchCV's `cv_results_`."""
    trials = tuning.trials

    def column(name: str) -> Any:
        return np.array([getattr(trial, name) for trial in trials], dtype=float)

    def standing(k: int) -> tuple[bool, bool, int, float]:
        trial = trials[k]
        score = -math.inf if trial.score is None else trial.score
        return trial == tuning.best, trial.status == "complete", trial.rows, score

    ranks = np.empty(len(trials), dtype=int)
    ranks[sorted(range(len(trials)), key=standing, reverse=True)] = np.arange(len(trials)) + 1
    splits = np.full((max((len(trial.scores) for trial in trials), default=0), len(trials)), np.nan)
    for k, trial in enumerate(trials):
        splits[: len(trial.scores), k] = trial.scores
    return {
        "params": [trial.params for trial in trials],
        **{f"param_{name}": column(name) for name in ("gamma", "C", "lam")},
        "n_resources": column("rows").astype(int),
        "status": [trial.status for trial in trials],
        **{f"split{fold}_test_score": scores for fold, scores in enumerate(splits)},
        "mean_test_score": column("score"),
        "std_test_score": np.array([np.std(trial.scores or math.nan) for trial in trials]),
        "rank_test_score": ranks,
    }
