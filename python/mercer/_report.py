"""What a fit spent, and how good its model is.

Objectives are values of P(f) = (1/m) Σ w·loss(f(x) + b, y) + (λ/2)‖f‖² over all m training rows,
summed over class pairs or targets.
"""

from dataclasses import dataclass

from mercer import _core


@dataclass(frozen=True)
class Validation:
    """A model's error on training rows that took no part in its fit: an estimate, and no bound."""

    metric: str
    """For classes "error rate". For targets "RMSE", or the mean absolute or quantile loss."""
    error: float
    low: float
    """The lower end of a 95% confidence interval."""
    high: float
    rows: int


@dataclass(frozen=True)
class Report:
    """The account of one fit. A figure that is unknown is None, never a guess."""

    method: str
    """The method that was used, so never "auto"."""
    reason: str
    """A sentence: what "auto" chose under a limit, and why. Otherwise it is empty."""
    kernel_evaluations: int
    seconds: float
    stop_reason: str
    """Either "converged", or the limit or trouble that ended the fit."""
    objective: float | None
    """P of the model."""
    lower_bound: float | None
    """At most min P, after allowing for rounding."""
    gap: float | None
    """objective − lower_bound: the model is at most this far from the optimum."""
    training_loss: float | None
    """The first term of P, for a model that is not in the kernel's space and has no objective."""
    rows_used: int
    """The rows that the solver saw."""
    notes: list[str]
    """Sentences: what was done, or why there is no gap."""
    warnings: list[str]
    """The warnings that `fit` issued."""
    validation: Validation | None = None
    """For a model that a limit made approximate, if a small part of that limit could pay for it."""


@dataclass(frozen=True)
class Certificate:
    """The report's claim, recomputed in float64 from the model and the data alone."""

    objective: float | None
    lower_bound: float | None
    gap: float | None
    training_loss: float | None
    """The first term of P."""
    kernel_evaluations: int
    notes: list[str]
    """Sentences: why a field is None, or the bound is weak."""


def report_of(model: _core.Model) -> Report:
    fields = model.report()
    scored = fields.pop("validation")
    return Report(**fields, validation=Validation(*scored) if scored else None)
