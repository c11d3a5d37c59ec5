"""Models in other programs' formats: ONNX and LIBSVM's."""

from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import validate_data

from mercer import _arrays, _core, _parameters, _tables
from mercer._arrays import Matrix
from mercer._auto import Automatic
from mercer._keeper import ModelKeeper

if TYPE_CHECKING:
    import onnx

Exportable: TypeAlias = ModelKeeper | Automatic


def to_onnx(model: Exportable, *, coverage: float | None = None) -> "onnx.ModelProto":
    """Convert a fitted model to ONNX, so that it can predict without Mercer or Python.

    The ONNX model works in float64. Its first output is what `predict` gives, or `transform` for a
    transformer. A classifier's further outputs are `probabilities` (`predict_proba`) and `scores`
    (`decision_function`), if it has those.

    Its input is one float64 matrix named `X`. But a model that encodes a table's columns itself,
    such as `AutoRegressor`, has one input for each column. `onnx_inputs` makes either kind.

    Parameters
    ----------
    model : estimator
        A fitted Mercer estimator or transformer. For a `Pipeline`, use `skl2onnx.to_onnx`.
    coverage : float, optional
        Add the output `interval`, which is what `predict_interval` gives with this coverage.

    Returns
    -------
    onnx.ModelProto
        Write it to a file with `onnx.save`.

    Raises
    ------
    ValueError
        If the kernel is a callable or a kernel of sequences, if the model has no intervals for
        `coverage`, or if the file would pass ONNX's limit of 2 GB.
    ImportError
        If the `onnx` package is not installed.
    """
    try:
        import onnx
    except ImportError as error:
        raise ImportError(
            "mercer.to_onnx needs the onnx package: pip install onnx (the extra mercer[onnx])"
        ) from error
    return onnx.load_model_from_string(onnx_bytes(model, coverage, labels_of(model)))


def onnx_inputs(model: Exportable, X: Matrix) -> dict[str, NDArray[Any]]:
    """Turn new rows into the inputs of the ONNX model that `to_onnx` makes.

    A table's cells are read as `predict` reads them. Dates become seconds since 1970, missing
    numbers become NaN, and each category gets the spelling that it had in the fit.

    Parameters
    ----------
    model : estimator
        The fitted estimator that was exported.
    X : array-like, sparse matrix or data frame
        The rows, as `predict` or `transform` takes them.

    Returns
    -------
    dict of str to ndarray
        Pass it to onnxruntime, as in ``session.run(None, inputs)``.
    """
    core = _core_model(model)
    names = core.schema.columns
    if not (names and (isinstance(model, Automatic) or model._foreign)):
        rows = validate_data(model, X, reset=False, accept_sparse=True, ensure_min_samples=0)
        return {"X": np.ascontiguousarray(_arrays.as_dense(rows), dtype=np.float64)}
    inputs = _core.onnx_inputs(core, _tables.raw_columns(X, names))
    return {
        name: np.asarray(cells, object if isinstance(cells, list) else None).reshape(-1, width)
        for name, width, cells in inputs
    }


def save_libsvm(model: Exportable, path: str | PathLike[str]) -> None:
    """Write a fitted model as a LIBSVM model file, for `svm-predict` or `mercer.load`.

    Column j of X becomes LIBSVM's index j + 1. If writing fails, `path` stays as it was.

    Parameters
    ----------
    model : estimator
        A fitted classifier, regressor or one-class model.
    path : str or path-like
        The file to write.

    Raises
    ------
    ValueError
        For what the format cannot hold: a kernel other than "linear", "poly", "rbf", "sigmoid" and
        "precomputed", cells, random features, several targets, labels that are not numbers, encoded
        columns, or `break_ties`.
    """
    core = _core_model(model)
    if _breaks_ties(model):
        raise ValueError("a LIBSVM model cannot hold break_ties=True")
    if isinstance(model, ModelKeeper) and not model._foreign:
        core = core.annotated([], "", model._label_texts(), "")
    _core.save_libsvm(core, path)


def onnx_bytes(model: Exportable, coverage: float | None, labels: list[Any] | None) -> bytes:
    core = _core_model(model)
    if coverage is not None:
        _parameters.check_parameters({"coverage": coverage}, {"coverage": _parameters.FINITE})
    return _core.to_onnx(
        core,
        coverage,
        labels,
        break_ties=_breaks_ties(model),
        pair_scores=getattr(model, "decision_function_shape", None) == "ovo",
        target_column=not getattr(model, "_flat_targets", True),
        features=getattr(model, "_n_features_out", None),
    )


def labels_of(model: Exportable) -> list[Any] | None:
    """The classes, all as truths, 64-bit integers, floats or strings."""
    classes = getattr(model, "classes_", None)
    if classes is None:
        return None
    labels: list[Any] = classes.tolist()
    is_plain = all(isinstance(label, int | float) and abs(label) < 2**63 for label in labels)
    return labels if is_plain or classes.dtype.kind == "f" else [str(label) for label in classes]


def _breaks_ties(model: Exportable) -> bool:
    return bool(getattr(model, "break_ties", False)) and len(model.classes_) > 2


def _core_model(model: Exportable) -> _core.Model:
    if not isinstance(model, ModelKeeper | Automatic):
        raise TypeError(
            f"a {type(model).__name__} is not one of Mercer's estimators; to convert a Pipeline or "
            "a search that has them to ONNX, use skl2onnx.to_onnx"
        )
    return model._model
