"""`inspect`, for a kernel on some rows and for a fitted model."""

import functools
import json
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator

from mercer import _arrays, _core, _diagnoses, _kernels, _objects, _parameters
from mercer._arrays import Floats
from mercer._base import KernelMachine
from mercer._diagnoses import KernelDiagnosis, ModelDiagnosis
from mercer._inputs import KernelInputs
from mercer._keeper import ModelKeeper
from mercer._kernels import BlockKernel, Custom, Kernel, PairKernel
from mercer._objects import Batch
from mercer._parameters import NONE, RULES, either, integer

_OWN_RULES = {
    "C": either(RULES["C"], NONE),
    "alpha": either(_parameters.AMOUNT, NONE),
    "confidence": RULES["tau"],
    "eigenfunctions": integer(0),
    "loss_cap": _parameters.FINITE,
    "radius": _parameters.FINITE,
    "sample": either(integer(1), NONE),
    "takes": ("'auto' or 'pairs' or 'blocks'", lambda value: value in ("auto", "pairs", "blocks")),
    "tolerance": either(RULES["tau"], NONE),
}
_PAIR_SAMPLE = 300


@overload
def inspect(
    subject: ModelKeeper,
    /,
    X: Batch | None = None,
    y: ArrayLike | None = None,
    *,
    confidence: float = 0.95,
    loss_cap: float = 1.0,
    budget: float | str | None = None,
    n_jobs: int | None = None,
) -> ModelDiagnosis: ...
@overload
def inspect(
    subject: Batch,
    /,
    kernel: Kernel = "rbf",
    *,
    gamma: float | str | None = "scale",
    degree: float = 3,
    coef0: float = 0,
    kernel_params: dict[str, Any] | None = None,
    takes: Literal["auto", "pairs", "blocks"] = "auto",
    C: float | None = None,
    lam: float | None = None,
    alpha: float | None = None,
    radius: float = 1.0,
    eigenfunctions: int = 4,
    tolerance: float | None = None,
    sample: int | None = None,
    budget: float | str | None = None,
    random_state: _parameters.Seed = None,
    n_jobs: int | None = None,
) -> KernelDiagnosis: ...
def inspect(subject: Any, /, *args: Any, **kwargs: Any) -> KernelDiagnosis | ModelDiagnosis:
    """Examines a kernel on some rows, or a fitted model.

    `inspect(X, kernel, ...)` checks that the kernel is one, and measures its spectrum, effective
    dimension and Rademacher complexity, on a random sample of the rows.

    `inspect(estimator, X=None, y=None, ...)` gives a model's norm, its primal weights for the
    linear kernel and, with its training data, its risk bound.

    Parameters
    ----------
    subject : rows or fitted estimator
        What to examine.
    X, y : optional
        For a model: its training data.
    kernel, gamma, degree, coef0, kernel_params
        As in the estimators. A function's rows may be any objects.
    takes : "auto", "pairs" or "blocks"
        Whether a bare function takes two rows or two batches. "auto" hands it two small batches of
        different lengths, and takes it for one of blocks if it returns a matrix of that shape.
    C, lam, alpha : float, optional
        The regularisation for the effective dimension, in at most one form. By default C = 1.
    radius : float
        The norm for the Rademacher complexity.
    eigenfunctions : int
        The most eigenfunctions to find.
    tolerance : float, optional
        The relative error that an entry may have: by default 1e-5, or about 1e-10 if built in.
    sample : int, optional
        The most rows to examine: by default 1,000, or 300 for a function of pairs.
    confidence : float
        For a model: the probability that all its outputs' risk bounds hold at once.
    loss_cap : float
        For a model: where the risk bound cuts off a regression's loss.
    budget, random_state, n_jobs
        As in the estimators. A budget shrinks the sample, or leaves a model's figures unknown.

    Returns
    -------
    KernelDiagnosis or ModelDiagnosis
    """
    subject = getattr(subject, "best_estimator_", subject)
    if isinstance(subject, ModelKeeper):
        return inspect_model(subject, *args, **kwargs)
    if isinstance(subject, BaseEstimator):
        raise TypeError(
            f"inspect takes rows or one of Mercer's fitted estimators, not this "
            f"{type(subject).__name__}"
        )
    return inspect_kernel(subject, *args, **kwargs)


def inspect_kernel(
    X: Batch,
    kernel: Kernel = "rbf",
    *,
    gamma: float | str | None = "scale",
    degree: float = 3,
    coef0: float = 0,
    kernel_params: dict[str, Any] | None = None,
    takes: str = "auto",
    C: float | None = None,
    lam: float | None = None,
    alpha: float | None = None,
    radius: float = 1.0,
    eigenfunctions: int = 4,
    tolerance: float | None = None,
    sample: int | None = None,
    budget: float | str | None = None,
    random_state: _parameters.Seed = None,
    n_jobs: int | None = None,
) -> KernelDiagnosis:
    _parameters.check_parameters(locals(), _OWN_RULES)
    custom, spent = _as_custom(X, kernel, kernel_params, takes, budget)
    subject = InspectedKernel(kernel, n_jobs)
    subject._custom = custom
    rows, pools = subject._training_rows(X)
    x = _arrays.as_rows(rows)
    problem = subject._kernel_problem(x, gamma, coef0, degree)

    options = _core.KernelInspectionOptions()
    options.sample = sample or (_PAIR_SAMPLE if isinstance(custom, PairKernel) else options.sample)
    evaluations = _parameters.evaluations(budget, x.rows)
    options.evaluations = None if evaluations is None else evaluations - spent
    options.c, options.lam, options.alpha = C, lam, alpha
    options.radius, options.eigenfunctions, options.tolerance = radius, eigenfunctions, tolerance
    options.seed = _parameters.seed(random_state)
    callbacks = subject._callbacks(pools, finite=False)
    found, page, model = _core.inspect_kernel(
        x, callbacks, problem, options, spent, _parameters.threads(n_jobs)
    )
    if model is not None:
        subject._set_model(model, pools)
    called = None if custom is None else "pairs" if isinstance(custom, PairKernel) else "blocks"
    return _diagnoses.kernel_diagnosis(
        json.loads(found), takes=called, _subject=subject, _page=page
    )


def inspect_model(
    estimator: ModelKeeper,
    X: Batch | None = None,
    y: ArrayLike | None = None,
    *,
    confidence: float = 0.95,
    loss_cap: float = 1.0,
    budget: float | str | None = None,
    n_jobs: int | None = None,
) -> ModelDiagnosis:
    _parameters.check_parameters(locals(), _OWN_RULES)
    model = estimator._model
    if not estimator._foreign:
        names = [] if estimator._kept else list(getattr(estimator, "feature_names_in_", []))
        model = model.annotated(names, "", estimator._label_texts(), model.metadata)
    rows, targets = None, None
    pools = [estimator._kept] if estimator._kept else []
    if X is None and y is not None:
        raise ValueError("y needs the X that goes with it")
    if X is not None and isinstance(estimator, KernelMachine):
        if y is not None and not model.problem.is_one_class:
            targets = estimator._known_targets(y)
        elif model.problem.is_one_class:
            targets = np.empty(0)
        else:
            raise ValueError("the risk bound needs y as well as X")
        given = estimator._input(X, as_training=True)
        rows, pools = given.rows, list(given.pools)
    count = rows.rows if rows else model.training_rows or len(model.support)
    found, page, weights = _core.inspect_model(
        model,
        rows,
        estimator._callbacks(pools),
        targets,
        _parameters.evaluations(budget, count),
        confidence,
        loss_cap,
        _parameters.threads(estimator.n_jobs if n_jobs is None else n_jobs),
    )
    return _diagnoses.model_diagnosis(json.loads(found), weights, page)


class InspectedKernel(KernelInputs):
    """Checks rows as an estimator does, and keeps those that the eigenfunctions need."""

    _foreign = False

    def __init__(self, kernel: Kernel, n_jobs: int | None) -> None:
        self.kernel = kernel
        self.n_jobs = n_jobs

    def transform(self, X: Batch) -> Floats:
        x, threads = self._input(X), _parameters.threads(self.n_jobs)
        values = _core.transform(self._model, x.rows, self._callbacks(x.pools), False, threads)
        return np.asarray(values, dtype=np.float64).reshape(-1, self._model.outputs)


def _as_custom(
    X: Batch, kernel: Kernel, params: dict[str, Any] | None, takes: str, budget: float | str | None
) -> tuple[Custom | None, int]:
    """The user's kernel, if it is one, and the evaluations that finding its kind took."""
    custom = _kernels.pairwise(kernel, params)
    if not isinstance(custom, PairKernel):
        if takes == "pairs" or (takes == "blocks" and custom is None):
            raise ValueError(f"takes={takes!r} is for a bare function, not for {kernel!r}")
        return custom, 0
    blocks = BlockKernel(functools.partial(custom.f, **custom.params))
    if takes != "auto":
        return custom if takes == "pairs" else blocks, 0

    batch = X.tocsr() if sparse.issparse(X) else _objects.as_batch(X, "X")
    count = batch.shape[0] if sparse.issparse(batch) else len(batch)
    # On rows of three features, np.dot of two rows and three would pass for a block.
    first = _kernels.prepared(custom, _objects.take(batch, np.arange(1)))
    lengths = (2, 4) if getattr(first, "shape", (0,))[-1] == 3 else (2, 3)
    spent = lengths[0] * lengths[1] + 1
    evaluations = _parameters.evaluations(budget, count)
    if evaluations is not None and evaluations <= spent:
        raise ValueError(f"a budget of {evaluations} is too small: takes='auto' uses {spent}")
    A, B = (_objects.take(batch, np.arange(length) % count) for length in lengths)
    try:
        as_blocks = f"returned the shape {(shape := _arrays.as_dense(blocks(A, B)).shape)}"
        if shape == lengths:
            return blocks, spent - 1
    except Exception as error:  # A function of pairs may refuse batches in any way.
        as_blocks = f"raised {error!r}"
    try:
        custom.diagonal(first)
    except Exception as error:
        raise ValueError(
            f"the kernel takes neither blocks nor pairs: on batches of {lengths[0]} and "
            f"{lengths[1]} rows it {as_blocks}, and on two rows it raised {error!r}"
        ) from error
    return custom, spent
