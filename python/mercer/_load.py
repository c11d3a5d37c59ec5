"""Opening a model file as an estimator."""

import os
from typing import Any, TypeAlias, get_args

from mercer import _core, _kernel_check, _objects
from mercer._approximations import Nystroem, RBFSampler
from mercer._auto import AutoClassifier, AutoRegressor
from mercer._general import KernelClassifier, KernelRegressor, oriented_tau
from mercer._inputs import support_ids
from mercer._kernels import BlockKernel, Kernel, PairKernel
from mercer._metadata import Metadata, from_json
from mercer._nu import NuSVC, NuSVR, OneClassSVM
from mercer._objects import Batch, Pool
from mercer._online import BudgetPerceptron, Forgetron
from mercer._pca import KernelPCA
from mercer._ridge import KernelRidge
from mercer._svm import SVC, SVR
from mercer.kernels import _sequences
from mercer.kernels._formulas import from_core
from mercer.kernels._translation import as_formula

Estimator: TypeAlias = (
    SVC
    | SVR
    | NuSVC
    | NuSVR
    | OneClassSVM
    | KernelRidge
    | KernelClassifier
    | KernelRegressor
    | BudgetPerceptron
    | Forgetron
    | KernelPCA
    | Nystroem
    | RBFSampler
)

_ESTIMATORS: dict[str | None, type[Estimator]] = {
    estimator._saved_as: estimator for estimator in get_args(Estimator)
}
_LIBSVM_TYPES: dict[str, type[Estimator]] = {
    "c_svc": SVC,
    "nu_svc": NuSVC,
    "one_class": OneClassSVM,
    "epsilon_svr": SVR,
    "nu_svr": NuSVR,
}


def load(
    path: str | os.PathLike[str], kernel: Kernel | None = None, X: Batch | None = None
) -> Estimator | AutoClassifier | AutoRegressor:
    """The fitted estimator in a model file from Python, the command, the C++ library or LIBSVM.

    A model that the command trained on a table takes that table's raw columns, as a data frame or
    an array, and predicts in its labels or units. Loading runs nothing that the file contains.

    A LIBSVM file records no C, nu or epsilon, so the estimator has its defaults for those, and
    no certificate. It records no width either, so X may have more columns than the model uses.

    Parameters
    ----------
    path : str or path-like
        The model file.
    kernel : BlockKernel or callable, optional
        For a model of your own kernel, the one that the fit had. The file knows whether it took
        blocks or pairs of rows, and checks it against a few of its entries.
    X : sequence, optional
        The training rows, in their order. They are read only if the file could not hold the support
        vectors, because those are not plain data such as strings, numbers, lists and arrays.

    Returns
    -------
    estimator

    Raises
    ------
    FileNotFoundError
        If there is no such file.
    FileError
        If the file is damaged, or has a newer format.
    ValueError
        If it needs `kernel` or `X`, or they are not those of the fit.
    """
    os.stat(path)  # Python's own exception for a missing file is the one that callers catch.
    model = _core.load(path)
    metadata = from_json(model.metadata)
    if model.importances is not None:
        if kernel is not None:
            raise ValueError("the model has a kernel that it learned, so load takes no other")
        return (AutoClassifier if len(model.classes) else AutoRegressor)()._restore(model, metadata)
    named = _ESTIMATORS.get(metadata.estimator) if metadata else None
    estimator = (named or _natural_estimator(model))()
    parameters = metadata.parameters if metadata else _problem_parameters(model)
    parameters["kernel"] = _kernel(model, parameters.get("kernel", model.problem.kernel), kernel)
    known = estimator.get_params()
    estimator.set_params(**{name: value for name, value in parameters.items() if name in known})
    estimator._custom = estimator._custom_kernel()
    if estimator._custom is None and callable(kernel) and model.problem.kernel == "custom":
        estimator._custom = BlockKernel(kernel)  # The fit called it, though it has a formula.
    if metadata and metadata.takes_blocks and isinstance(estimator._custom, PairKernel):
        estimator.kernel = estimator._custom = BlockKernel(estimator._custom.f)
    pools = []
    if metadata and metadata.takes_objects:
        pools.append(_pool(model, metadata, estimator._prepared(X)))
    estimator._restore(model, metadata, pools)
    if metadata and metadata.kernel_check and estimator._custom:
        _kernel_check.verify(
            metadata.kernel_check,
            estimator._custom,
            estimator._support_batch(),
            holds_rows=not pools or metadata.objects is not None,
        )
    return estimator


def _natural_estimator(model: _core.Model) -> type[Estimator]:
    """One of scikit-learn's if the problem is one of theirs, and otherwise a general one."""
    if model.libsvm_type:
        return _LIBSVM_TYPES[model.libsvm_type]
    problem = model.problem
    if problem.transforms:
        is_square = len(model.support) == model.outputs and not model.intercepts.any()
        return RBFSampler if model.fourier else Nystroem if is_square else KernelPCA
    if problem.nu is not None and (problem.classifies or model.outputs == 1):
        return OneClassSVM if problem.is_one_class else NuSVC if problem.classifies else NuSVR
    is_svm = problem.radius is None and problem.intercept
    if problem.classifies:
        return SVC if is_svm and problem.loss == "hinge" else KernelClassifier
    if is_svm and problem.loss == "epsilon_insensitive" and model.outputs == 1:
        return SVR
    return KernelRidge if problem.radius is None and problem.loss == "squared" else KernelRegressor


def _problem_parameters(model: _core.Model) -> dict[str, Any]:
    """The model's problem in every estimator's terms."""
    problem = model.problem
    names = ("gamma", "coef0", "degree", "loss", "epsilon", "lam", "radius")
    parameters: dict[str, Any] = {name: getattr(problem, name) for name in names}
    if problem.nu is not None:
        parameters["nu"] = problem.nu
    parameters["n_components"] = model.outputs
    parameters["fit_intercept"] = problem.intercept
    parameters["probability"] = model.has_probabilities
    parameters["tau"] = oriented_tau(problem.tau, len(model.classes))
    if problem.c is not None or problem.alpha or problem.lam is not None:
        parameters |= model.regularisation
    if len(problem.alpha) > 1:
        parameters["alpha"] = problem.alpha
    return parameters


def _kernel(model: _core.Model, saved: str | None, given: Kernel | None) -> Kernel:
    name = model.problem.kernel
    if name != "custom":
        own = model.problem.formula
        if given is None and name in _sequences.BY_NAME:
            found = _sequences.from_core(name, own)
            is_named = model.problem.has_gamma or found == type(found)()
            return saved if saved and is_named else found
        if given is None:
            return saved if saved and name != "composite" else from_core(own)
        formula = as_formula(given)
        if formula is None or not formula._in_core(model.schema.columns).equals(own):
            raise ValueError(f"the model has the {name} kernel, so load takes no other")
        return given
    if not callable(given):
        raise ValueError(
            "the model was fitted with a function as its kernel, which a file cannot hold: pass "
            "the same one, as in mercer.load(path, kernel=f)"
        )
    return given


def _pool(model: _core.Model, metadata: Metadata, X: Batch | None) -> Pool:
    if metadata.objects is not None:
        return Pool(support_ids(model), metadata.objects)
    if X is None:
        raise ValueError(
            "the model's support vectors are objects that a file cannot hold: pass the training "
            "rows, as in mercer.load(path, kernel=f, X=X)"
        )
    batch = _objects.as_batch(X, "X")
    if len(batch) != model.training_rows:
        raise ValueError(
            f"X has {len(batch)} rows, but the model was fitted on {model.training_rows}"
        )
    return _objects.numbered(batch)
