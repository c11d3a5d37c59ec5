"""What the lab measured. Δ is a learner's objective less the optimum."""

from dataclasses import dataclass, field
from typing import Any

from mercer._page import Presentable
from mercer.lab._setting import Setting


@dataclass(frozen=True)
class Estimate:
    """A mean over instances.

    Attributes
    ----------
    mean : float
        The mean.
    low, high : float
        The ends of Student's 95% interval for it.
    """

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Trial:
    """A learner's result on one instance.

    Attributes
    ----------
    seed : int
        `Instance(setting, seed)` is that instance.
    error : float or None
        The learner's objective minus the optimum, unless there is a fault.
    fault : str or None
        Why the answer was not scored: "overspent", "wrong_shape", "not_finite", "outside_ball" or
        "no_coefficients".
    message : str
        The fault in words.
    evaluations : int
        The kernel entries that the learner asked for.
    missed : float
        The share of the d pairs (or 2d signed blocks) in which no query had two different rows.
    """

    seed: int
    error: float | None
    fault: str | None
    message: str
    evaluations: int
    missed: float


@dataclass(frozen=True)
class Measurement(Presentable):
    """A learner's results on several instances of one setting.

    Attributes
    ----------
    learner : str
        Its name.
    setting : Setting
        The problem.
    error : Estimate or None
        The mean error. It is None after any fault, because the other trials would be a biased few.
    bounds : dict
        The lower bounds that apply to this learner, by name.
    zero_error : float
        The mean error of the zero model on the same instances.
    missed : Estimate
        The mean of the trials' `missed`. Under the bounds' conditions, Lemma 3 puts it above ½.
    notes : list of str
        Remarks on the run.
    trials : list of Trial
        The result on each instance.
    """

    learner: str
    setting: Setting
    error: Estimate | None
    bounds: dict[str, float]
    zero_error: float
    missed: Estimate
    notes: list[str]
    trials: list[Trial] = field(repr=False)
    _page: str = field(repr=False)


@dataclass(frozen=True)
class Claim:
    """A statement that an experiment tests.

    Attributes
    ----------
    statement : str
        The claim.
    holds : bool
        Whether this run bore it out.
    evidence : str
        The figures that decided it.
    """

    statement: str
    holds: bool
    evidence: str


@dataclass(frozen=True)
class Experiment:
    """The results of one experiment.

    Attributes
    ----------
    name, title, description : str
        What the experiment is.
    claims : list of Claim
        What it tests.
    slopes : dict
        For each learner, the slope of log mean error against log budget.
    omissions : list of (str, str)
        Each method that could not serve a setting or gave no coefficients there, and why.
    measurements : list of Measurement
        Each learner's results in each setting.
    """

    name: str
    title: str
    description: str
    claims: list[Claim]
    slopes: dict[str, float]
    omissions: list[tuple[str, str]]
    measurements: list[Measurement] = field(repr=False)


@dataclass(frozen=True)
class Findings(Presentable):
    """A run of the lab. Print it, or call `plot` or `to_html`.

    Attributes
    ----------
    holds : bool
        Whether every claim held.
    trials, seed : int
        The instances for each figure, and the seed that drew them.
    seconds : float
        The time that the run took.
    experiments : dict
        Each Experiment, by name.
    """

    holds: bool
    trials: int
    seed: int
    seconds: float
    experiments: dict[str, Experiment] = field(repr=False)
    _page: str = field(repr=False)


def measurement_from(fields: dict[str, Any], page: str) -> Measurement:
    setting = dict(fields["setting"])
    parsed: dict[str, Any] = {
        "setting": Setting(lam=setting.pop("lambda"), **setting),
        "error": fields["error"] and Estimate(**fields["error"]),
        "missed": Estimate(**fields["missed"]),
        "trials": [Trial(**trial) for trial in fields["trials"]],
    }
    return Measurement(**fields | parsed, _page=page)


def findings_from(fields: dict[str, Any], pages: list[str]) -> Findings:
    """`pages` has the run's, and then each measurement's."""
    page = iter(pages)
    whole = next(page)
    experiments = {}
    for own in fields["experiments"]:
        parsed = {
            "claims": [Claim(**claim) for claim in own["claims"]],
            "omissions": [(one["learner"], one["reason"]) for one in own["omissions"]],
            "measurements": [measurement_from(one, next(page)) for one in own["measurements"]],
        }
        experiments[own["name"]] = Experiment(**own | parsed)
    fields["experiments"] = experiments
    return Findings(**fields, _page=whole)
