"""Learning a kernel's widths, warps, maps and weights from the data."""

from types import SimpleNamespace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from mercer import _arrays, _core, _options, _parameters
from mercer._arrays import Floats, Matrix
from mercer.kernels._algebra import Kernel
from mercer.kernels._formulas import Laplacian, from_core
from mercer.kernels._translation import as_formula


class Learned(NamedTuple):
    """The result of `learn`.

    Attributes
    ----------
    kernel : Kernel
        The kernel, with its learned numbers.
    alpha : float
        The penalty for `KernelRidge` with that kernel and `fit_intercept=True`.
    steps : int
        The gradient steps that were taken.
    kernel_evaluations : int
        The kernel entries that were computed.
    stop_reason : str
        "iteration_limit" if it took all its steps, or else "budget" or "time_limit".
    """

    kernel: Kernel
    alpha: float
    steps: int
    kernel_evaluations: int
    stop_reason: str


_USUAL = _core.LearningOptions()
_RULES: dict[str, _parameters.Rule] = {
    "kernel": (
        "one of mercer.kernels, or None",
        lambda value: value is None or as_formula(value) is not None,
    ),
    "task": ('"classify", "regress" or None', lambda v: v in ("classify", "regress", None)),
    "criterion": (
        '"leave_one_out" or "marginal_likelihood"',
        lambda value: isinstance(value, str) and value in _core.Criterion.__members__,
    ),
    "pieces": _parameters.integer(0),
    "steps": _parameters.integer(0),
    "batch": _parameters.integer(1),
}


def learn(
    X: Matrix,
    y: ArrayLike,
    kernel: Kernel | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    task: Literal["classify", "regress"] | None = None,
    criterion: Literal["leave_one_out", "marginal_likelihood"] = "leave_one_out",
    pieces: int = _USUAL.pieces,
    steps: int = _USUAL.steps,
    batch: int = _USUAL.batch,
    budget: float | str | None = None,
    time_limit: float | str | None = None,
    memory_limit: float | str | None = None,
    random_state: _parameters.Seed = None,
    n_jobs: int | None = None,
) -> Learned:
    """Fits a kernel to the data, in a time that hardly grows with the rows.

    It learns each term's weight and, for each Gaussian, Laplacian, Matérn or rational quadratic
    part, a gamma and a warp for each column, and any map. The columns need no scaling.

    Parameters
    ----------
    X, y, sample_weight
        The rows, of at most 4,096 columns, with their targets or labels and their weights.
    kernel : Kernel, optional
        The form to learn, by default `Laplacian()`. A part with one gamma starts afresh, and one
        with a gamma for each feature goes on from those.
    task : "classify" or "regress", optional
        By default, numbers are targets and anything else is labels.
    criterion : "leave_one_out" or "marginal_likelihood"
        What judges ridge regression on a batch of rows.
    pieces : int
        About how many straight pieces each column's warp has. 0 learns no warps.
    steps, batch : int
        Each step looks at two batches of that many rows.
    budget, time_limit, memory_limit, random_state, n_jobs
        As for an estimator.

    Returns
    -------
    Learned
    """
    given = dict(locals())
    _parameters.check_parameters(given, _RULES)
    start = (as_formula(kernel) or Laplacian())._in_core(getattr(X, "columns", None))
    x = _arrays.as_rows(check_array(X, **_arrays.MATRIX_FORMAT))
    options = _core.LearningOptions()
    options.classifies, targets = _targets(y, task)
    options.criterion = _core.Criterion[criterion]
    options.pieces, options.steps, options.batch = pieces, steps, batch
    options.seed = _parameters.seed(random_state)
    found, *account = _core.learn_kernel(
        x,
        targets,
        _arrays.as_weights(sample_weight, x.rows),
        start,
        options,
        _options.limits(SimpleNamespace(**given), x.rows),
        _parameters.threads(n_jobs),
    )
    return Learned._make([from_core(found), *account])


def _targets(y: ArrayLike, task: str | None) -> tuple[bool, Floats]:
    values = check_array(y, dtype=None, ensure_2d=False, input_name="y")
    if task == "regress" or (task is None and values.dtype.kind in "iuf"):
        return False, _arrays.as_floats(values, "y")
    return True, np.unique(values, return_inverse=True)[1].reshape(values.shape).astype(float)
