"""What a fit spent, and how good its model is.

Objectives are values of P(f) = (1/m) Σ w·loss(f(x) + b, y) + (λ/2)‖f‖² over all m training rows,
summed over class pairs or targets.
"""

from dataclasses import dataclass

from mercer import _core


@dataclass(frozen=True)
class Validation:
    """A model's error on rows that were held out of its fit. It is an estimate, not a bound.

    Attributes
    ----------
    metric : str
        "error rate" for classes. For regression, "RMSE", or the mean absolute or quantile loss if
        that is the model's loss.
    error : float
        The measured error. An error rate is from 0 to 1.
    low, high : float
        The ends of a 95% confidence interval for the error.
    rows : int
        The number of rows that were scored.
    """

    metric: str
    error: float
    low: float
    high: float
    rows: int


@dataclass(frozen=True)
class Report:
    """What a fit spent, why it stopped, and how good its model is. Unknown figures are None.

    Attributes
    ----------
    method : str
        The method that was used. It is never "auto".
    reason : str
        What "auto" chose under a limit, and why. Otherwise it is empty.
    kernel_evaluations : int
        The kernel entries that the fit computed.
    seconds : float
        The time that the fit took.
    stop_reason : str
        "converged", or what ended the fit early: "budget", "rank", "time_limit", "memory_limit",
        "iteration_limit", "precision" or "cancelled".
    objective : float or None
        The model's mean loss on the training rows plus its penalty, summed over class pairs or
        targets.
    lower_bound : float or None
        A value that no model's objective is below, after allowing for rounding.
    gap : float or None
        The objective minus the lower bound. The model is at most this far from the optimum.
    training_loss : float or None
        The mean loss alone, for a model such as "features" that has no objective.
    rows_used : int
        The number of rows that the solver saw.
    notes : list of str
        Remarks on what was done, or on why there is no gap.
    warnings : list of str
        The warnings that `fit` issued. Stopping short of the tolerance is a ConvergenceWarning.
    validation : Validation or None
        The error on held-out rows, for an automatic model or one that a limit made approximate.
    """

    method: str
    reason: str
    kernel_evaluations: int
    seconds: float
    stop_reason: str
    objective: float | None
    lower_bound: float | None
    gap: float | None
    training_loss: float | None
    rows_used: int
    notes: list[str]
    warnings: list[str]
    validation: Validation | None = None


@dataclass(frozen=True)
class Certificate:
    """A model's gap, recomputed in float64 from the model and its training data alone.

    Attributes
    ----------
    objective, lower_bound, gap : float or None
        As in Report.
    training_loss : float or None
        The model's mean loss on the rows, without the penalty.
    kernel_evaluations : int
        The kernel entries that the certificate took.
    notes : list of str
        Why a field is None, or why the bound is weak.
    """

    objective: float | None
    lower_bound: float | None
    gap: float | None
    training_loss: float | None
    kernel_evaluations: int
    notes: list[str]


def report_of(model: _core.Model) -> Report:
    fields = model.report()
    scored = fields.pop("validation")
    return Report(**fields, validation=Validation(*scored) if scored else None)
