"""What a search tried, and what it found."""

import json
import math
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from mercer._page import Presentable


@dataclass(frozen=True)
class Trial:
    """One setting's scores on one sample of the rows. What does not apply is None.

    Attributes
    ----------
    gamma, C, lam : float or None
        The setting. `lam` is 1/(C·m), where m counts all the rows.
    rows : int
        The size of the sample.
    scores : list of float
        The score on each fold that the setting reached.
    score, standard_error : float or None
        The mean of those scores, and its standard error.
    status : str
        "complete", "failed", or "dropped" if it fell clearly behind or met a limit.
    converged : bool
        Whether its fits reached their tolerance.
    """

    gamma: float | None
    C: float | None
    lam: float | None
    rows: int
    scores: list[float]
    score: float | None
    standard_error: float | None
    status: str
    converged: bool

    @property
    def params(self) -> dict[str, float]:
        """The setting, as KernelClassifier and KernelRegressor take it."""
        values = {"gamma": self.gamma, "lam": self.lam}
        return {name: value for name, value in values.items() if value is not None}


@dataclass(frozen=True)
class Tuning(Presentable):
    """What a search tried and found. Print it, or call `plot` or `to_html`.

    Attributes
    ----------
    best : Trial or None
        The chosen trial. It is None if a limit made the search fall back on the default setting.
    trials : list of Trial
        Every trial.
    folds : int
        The number of folds. Leave-one-out counts as one.
    leaves_one_out : bool
        Whether ridge regression was scored by leave-one-out.
    score_name : str
        What was scored. Higher is better.
    kernel_evaluations : int
        The kernel entries that the search computed, without the final fit.
    seconds : float
        The time that the search took.
    stop_reason : str
        "converged", or the limit that kept the search to a sample of the rows.
    constant_score : float or None
        The best constant prediction's score on the same folds. None with a scikit-learn scorer.
    auc : float or None
        The best trial's area under the ROC curve, averaged over folds and class pairs. It is for
        up to ten classes, and leave-one-out gives none.
    log_loss, constant_log_loss : float or None
        The log-loss of the best trial's held-out probabilities, and of the classes' shares. Row
        weights count in these and in `auc`, and class weights do not.
    """

    best: Trial | None
    trials: list[Trial] = field(repr=False)
    folds: int
    leaves_one_out: bool
    score_name: str
    kernel_evaluations: int
    seconds: float
    stop_reason: str
    _page: str = field(repr=False)
    constant_score: float | None = None
    auc: float | None = None
    log_loss: float | None = None
    constant_log_loss: float | None = None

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
