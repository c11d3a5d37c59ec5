"""Completes numpydoc docstrings, so that a parameter that many classes take is described once."""

import inspect
import re
from typing import Any, TypeVar

from mercer._parameters import LIMITS, OPTIONS

Class = TypeVar("Class", bound=type[Any])

_PARAMETERS = """
C : float
    The weight of the loss against the penalty. A larger C fits the training rows more closely.
nu : float
    An upper bound on the share of training rows that have a loss, and a lower bound on the share
    that are support vectors. It is above 0 and at most 1.
lam : float or None
    The weight of the penalty, λ. By default it is 0 if there is a `radius`. Otherwise it is 1/m for
    m rows, which matches C = 1, or 2/m for the squared loss, which matches alpha = 1.
radius : float or None
    The largest norm that the model may have.
fit_intercept : bool
    Whether to add a constant to the model. The constant is not penalised.
epsilon : float
    The size of error that the epsilon-insensitive loss ignores.
tau : float
    The quantile that the quantile loss estimates, between 0 and 1.
class_weight : dict, "balanced" or None
    A factor for the weights of each class's rows. "balanced" gives every class the same total.
kernel : str, kernels.Kernel, BlockKernel or callable
    A name: "rbf", "linear", "poly", "sigmoid", "laplacian", "matern12", "matern32", "matern52",
    "rational_quadratic", "cosine", "chi2", "additive_chi2", "tanimoto", "minmax", "spectrum",
    "gapped-kmer", "global-alignment" or "precomputed". Or an object from `mercer.kernels`, or a
    kernel of your own. A bare function takes two batches of rows, except in estimators that have
    `kernel_params`, where it takes two single rows, as in scikit-learn.
gamma : float, "scale", "auto" or None
    How quickly the kernel falls with distance. "scale" suits it to the variance of X, and "auto"
    and None mean 1/n_features. A kernel object ignores this and uses its own.
degree : float
    The exponent of the "poly" and "rational_quadratic" kernels.
coef0 : float
    The constant term of the "poly" and "sigmoid" kernels.
kernel_params : dict or None
    Keyword arguments for a kernel function of two single rows.
tol : float or None
    The stopping tolerance. It bounds the largest violation of the optimality conditions (None means
    1e-3), or for the squared loss the relative residual (None means 1e-6). With a `radius`, and for
    the "nystrom" and "features" methods, it bounds the gap relative to the objective.
max_iter : int or None
    The most solver steps for each class pair or target. With -1 or None, an SVM still stops, with a
    warning, after max(10⁷, 1000·rows) steps.
shrinking : bool
    Whether the solver may set aside rows that look settled. It checks them again before it stops.
cache_size : float
    Megabytes for caching columns of the kernel matrix.
probability : bool
    Whether to calibrate the model, so that it has `predict_proba`. The default means False.
decision_function_shape : {"ovr", "ovo"}
    Whether `decision_function` gives a column for each class, or for each pair of classes.
break_ties : bool
    Whether `predict` settles a tied vote by the decision values. Otherwise the earliest class wins.
verbose : bool
    Whether to print the report after the fit.
budget : int, float, str or None
    The most kernel entries to compute, such as `5_000_000`. A string such as "1%", or a float up to
    1.0, is a share of the kernel matrix. So `1` is one entry and `1.0` is the whole matrix.
rank : int or None
    The most support vectors, landmarks or random features that the model may have.
time_limit : float, str or None
    The most time to spend, in seconds or as a string such as "250ms", "5m" or "1.5h".
memory_limit : int, str or None
    The most working memory to use beyond the data and the model, in bytes or as a string such as
    "500M" or "2G". If it is too small for any fit, `fit` raises MemoryLimitError.
method : str
    How to keep within the limits: "exact", "subsample", "nystrom", "features", "cells" or
    "average". "auto" is exact where the limits allow; otherwise it chooses, and `report_.reason`
    says why. With no limit and no landmarks all of these give the exact answer, except "features",
    which then draws 1,024 random features. For comparison there are also "budget_perceptron",
    "forgetron", "batch_perceptron", "doubly_stochastic", "cur" and "early_stopping".
landmarks : str, array or None
    The rows that a "nystrom" model is built from. Give a rule ("auto", "uniform", "rpcholesky",
    "greedy", "kmeans" or "labels"), a 1-D array of training row numbers, or a 2-D array of points.
    Giving any of these makes `method="auto"` choose "nystrom".
certified : bool
    Whether to spend part of the limits on proving a gap, even if that costs accuracy.
warm_start : bool
    Whether `fit` resumes from the last model, and reuses the kernel entries already computed.
random_state : int, NumPy generator or None
    The seed of every random choice. None is the same as 0, so fits are repeatable.
n_jobs : int or None
    The number of threads. None uses as many as the process's cores, its CPU quota and
    OMP_NUM_THREADS allow. A number overrides that variable: -1 is all cores, and -2 all but one.
gammas : list of float or None
    The values of gamma to try. By default, a range that suits the data.
Cs : list of float or None
    The values of C to try. By default, a range that suits the data. Give at most one of `Cs`,
    `lams` and `alphas`.
lams : list of float or None
    The regularisations as values of λ for all the rows. A fold's model gets the equivalent C.
alphas : list of float or None
    The regularisations as values of ridge's alpha.
cv : int, splitter, iterable of folds or None
    As in scikit-learn. The default is five shuffled folds, stratified for classes, except that the
    squared loss on up to 4,000 rows uses leave-one-out in closed form.
prune : bool
    Whether to drop settings that are clearly behind, and to search large data on growing samples.
    With False, every setting is scored on every fold.
time_column : str, int or None
    A column of dates or numbers, by name or by position from 0. The error is then measured on the
    latest rows instead of random ones.
categorical : list of str or int, or None
    Columns to treat as categories, whatever they look like.
numeric : list of str or int, or None
    Columns to treat as quantities, even if they look like identifiers.
columns : sequence of int or str, or None
    The columns that the kernel reads, by position from 0 or by a data frame's names.
warps : sequence of Warp or None, or None
    A function to apply to each of those columns. None leaves a column as it is.
map : array of shape (n_features, n_columns) or None
    A matrix that turns the warped columns into the features that the kernel compares.
"""

_STORED = """
classes_
    The class labels, in sorted order.
tuning_
    A Tuning, with every setting that was tried and its score.
n_features_in_
    The number of columns seen in `fit`.
feature_names_in_
    The names of those columns, if X had names.
"""

_HEADING = "\n\nParameters\n----------\n"


def documented(cls: Class) -> Class:
    """Lists every parameter in the class's docstring, with its default, and every fitted attribute.

    The docstring may end with a Parameters section, whose entries replace the shared ones above. A
    subclass inherits them. Fitted attributes that are properties bring their own descriptions.
    """
    summary, _, own = inspect.cleandoc(cls.__doc__ or "").partition(_HEADING)
    _OWN[cls] = _entries(own)
    known = dict(_SHARED)
    for base in reversed(cls.__mro__):
        known |= _OWN.get(base, {})
    parameters = []
    for name, parameter in inspect.signature(cls).parameters.items():
        kind, text = known.get(name, ("object", ""))
        parameters.append(f"{name} : {kind}, default={parameter.default!r}\n{text}")
    cls.__doc__ = summary + _HEADING + "\n".join(parameters)
    if hasattr(cls, "fit"):
        cls.__doc__ += "\n\nAttributes\n----------\n" + "\n".join(_attributes(cls))
    return cls


def _entries(section: str) -> dict[str, tuple[str, str]]:
    """Each name's type and indented description."""
    found = re.findall(r"^(\w+)(?: : (.*))?\n((?:    .*\n?)+)", section, re.MULTILINE)
    return {name: (kind, text.rstrip()) for name, kind, text in found}


def _attributes(cls: type[Any]) -> list[str]:
    annotated = {name for base in cls.__mro__ for name in inspect.get_annotations(base)}
    annotated |= {"n_features_in_", "feature_names_in_"}
    stored = [f"{name}\n{text}" for name, (_, text) in _FITTED.items() if name in annotated]
    return stored + [
        f"{name}\n    {' '.join((member.__doc__ or '').split())}"
        for name in dir(cls)
        if re.fullmatch(r"[^_]\w*_", name) and isinstance(member := getattr(cls, name), property)
    ]


_OWN: dict[type[Any], dict[str, tuple[str, str]]] = {}
_FITTED = _entries(_STORED)
_SHARED = {
    option.name: (option.kind, f"    {option.help}.") for option in LIMITS + OPTIONS
} | _entries(_PARAMETERS)
