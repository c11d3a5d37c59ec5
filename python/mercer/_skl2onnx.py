"""Teaches skl2onnx Mercer's estimators. Importing this registers them.

Each converter splices in the graph that `to_onnx` makes, between casts to and from float64. Types
and shapes are skl2onnx's own: labels are strings or integers, and predictions have two dimensions.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper
from skl2onnx import get_model_alias, update_registered_converter
from skl2onnx.common import data_types as types
from sklearn.base import BaseEstimator, is_classifier, is_outlier_detector, is_regressor

import mercer
from mercer import _export

_CLASSIFIER_OPTIONS = {
    "zipmap": [True, False, "columns"],
    "nocl": [True, False],
    "output_class_labels": [True, False],
    "raw_scores": [True, False],
}


def _labels(scope: Any, model: Any) -> list[Any] | None:
    labels = _export.labels_of(model)
    if labels is None:
        return None
    if scope.get_options(model, {"nocl": False})["nocl"]:
        return list(range(len(labels)))
    if isinstance(labels[0], str):
        return labels
    if any(label != int(label) for label in labels):
        raise ValueError(
            f"skl2onnx takes classes that are text or whole numbers, not {labels}; "
            "export this model with mercer.to_onnx"
        )
    return [int(label) for label in labels]


def _gives_probabilities(model: Any, *holders: Any) -> bool:
    """A pipeline leaves its options in the scope, and an ensemble in the container."""
    raw = any(holder.get_options(model, {"raw_scores": False})["raw_scores"] for holder in holders)
    return bool(model._model.has_probabilities) and not (
        raw and hasattr(model, "decision_function")
    )


def _parse(scope: Any, model: Any, inputs: list[Any], custom_parsers: Any = None) -> list[Any]:
    """Declares the outputs, with their types."""
    from skl2onnx._parse import _apply_zipmap  # It is private, so an import must not rely on it.

    operator = scope.declare_local_operator(get_model_alias(type(model)), model)
    operator.inputs = inputs
    is_double = any(isinstance(given.type, types.DoubleTensorType) for given in inputs)
    real = types.DoubleTensorType if is_double else types.FloatTensorType

    def declare(name: str, kind: Any, *shape: int) -> None:
        operator.outputs.append(scope.declare_local_variable(name, kind([None, *shape])))

    if is_outlier_detector(model):
        declare("label", types.Int64TensorType, 1)
        declare("scores", real, 1)
    elif not is_classifier(model):
        declare("variable", real, getattr(model, "_n_features_out", model._model.outputs))
    else:
        labels = _labels(scope, model) or []
        options = scope.get_options(model, {"zipmap": True, "output_class_labels": False})
        # As for scikit-learn's SVC, the scores of a model with no probabilities stay a matrix.
        zipmap = model._model.has_probabilities and options["zipmap"]
        is_by_pair = getattr(model, "decision_function_shape", None) == "ovo" and len(labels) > 2
        is_by_pair = is_by_pair and not _gives_probabilities(model, scope)
        label = types.StringTensorType if isinstance(labels[0], str) else types.Int64TensorType
        real = types.FloatTensorType if zipmap is True else real  # ZipMap takes no other.
        declare("label", label)
        declare("probabilities", real, model._model.outputs if is_by_pair else len(labels))
        if zipmap:
            return list(_apply_zipmap(zipmap, scope, model, real(), operator.outputs))
        if options["output_class_labels"]:
            listing = scope.declare_local_operator("SklearnClassLabels")
            listing.classes = np.array(labels)
            listing.outputs.append(
                scope.declare_local_variable("class_labels", label([len(labels)]))
            )
            return [*operator.outputs, *listing.outputs]
    return list(operator.outputs)


def _set_shapes(operator: Any) -> None:
    """`_parse` has set them, unless another converter declared the outputs."""
    model = operator.raw_operator
    for output in operator.outputs:
        if output.type is not None and output.type.shape:
            continue
        if is_classifier(model):
            is_label = output is operator.outputs[0]
            output.type.shape = [None] if is_label else [None, len(model.classes_)]
        else:
            output.type.shape = [None, getattr(model, "_n_features_out", model._model.outputs)]


class _Splice:
    """Adds nodes to skl2onnx's graph, under names that no other has."""

    def __init__(self, scope: Any, container: Any) -> None:
        self._scope, self._container = scope, container
        self._prefix = scope.get_unique_operator_name("mercer") + "_"

    def node(self, kind: str, *inputs: str, into: str | None = None, **attributes: Any) -> str:
        name: str = into or self._scope.get_unique_variable_name(self._prefix + kind)
        self._container.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def integers(self, *values: int) -> str:
        return self.node("Constant", value_ints=values)

    def graph(self, graph: onnx.GraphProto, inputs: dict[str, str]) -> dict[str, str]:
        """Adds it with those inputs, and returns the names that its outputs now have."""
        outputs = {port.name.rstrip("_"): self._prefix + port.name for port in graph.output}
        self._rename(graph, inputs)
        self._container.nodes.extend(graph.node)
        self._container.initializers.extend(graph.initializer)
        return outputs

    def _rename(self, graph: onnx.GraphProto, inputs: dict[str, str]) -> None:
        for named in [*graph.input, *graph.output, *graph.initializer]:
            named.name = self._prefix + named.name
        for node in graph.node:
            node.input[:] = [inputs.get(name, self._prefix + name) for name in node.input]
            node.output[:] = [self._prefix + name for name in node.output]
            node.name = self._prefix + node.name if node.name else node.output[0]
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    self._rename(attribute.g, inputs)


def _width(variable: Any) -> int:
    """Its columns, or 0 if they are not known."""
    shape = variable.type.shape or []
    return shape[1] if len(shape) == 2 and isinstance(shape[1], int) else 0


def _inputs(
    splice: _Splice, model: Any, graph: onnx.GraphProto, given: list[Any]
) -> dict[str, str]:
    """What feeds each of the graph's inputs. Columns go by name if they can, and else by place."""

    def typed(variable: Any, wanted: onnx.ValueInfoProto) -> str:
        kind = wanted.type.tensor_type.elem_type
        if (kind == TensorProto.STRING) != isinstance(variable.type, types.StringTensorType):
            needed = "strings" if kind == TensorProto.STRING else "numbers"
            raise ValueError(
                f"{type(model).__name__} needs {needed} for {wanted.name!r}, but the input "
                f"{variable.raw_name!r} is a {type(variable.type).__name__}"
            )
        name: str = variable.full_name
        return name if kind == TensorProto.STRING else splice.node("Cast", name, to=kind)

    by_name = {variable.raw_name: variable for variable in given}
    columns = model._model.schema.columns
    first = graph.input[0]
    if (
        len(graph.input) == 1
        and first.type.tensor_type.shape.dim[1].dim_value == model.n_features_in_
    ):
        names = list(getattr(model, "feature_names_in_", []))
        parts = [by_name[name] for name in names] if names and by_name.keys() >= {*names} else given
        widths = [_width(variable) for variable in parts]
        if all(widths) and sum(widths) != model.n_features_in_:
            raise ValueError(
                f"{type(model).__name__} takes {model.n_features_in_} columns, not {sum(widths)}"
            )
        return {first.name: splice.node("Concat", *(typed(v, first) for v in parts), axis=1)}
    if by_name.keys() >= {port.name for port in graph.input}:
        return {port.name: typed(by_name[port.name], port) for port in graph.input}
    places = [(variable, k) for variable in given for k in range(_width(variable))]
    if len(places) != len(columns):
        raise ValueError(f"{type(model).__name__} takes the columns {columns}")
    feeds = {}
    for port in graph.input:
        variable, k = places[columns.index(port.name)]
        feeds[port.name] = splice.node("Gather", typed(variable, port), splice.integers(k), axis=1)
    return feeds


def _convert(scope: Any, operator: Any, container: Any) -> None:
    model = operator.raw_operator
    made = onnx.load_model_from_string(_export.onnx_bytes(model, None, _labels(scope, model)))
    opset = made.opset_import[0].version
    if container.target_opset_onnx < opset:
        raise ValueError(
            f"this {type(model).__name__} needs a target_opset of at least {opset}, not "
            f"{container.target_opset_onnx}"
        )
    container.node_domain_version_pair_sets.add(("", opset))
    splice = _Splice(scope, container)
    own = splice.graph(made.graph, _inputs(splice, model, made.graph, operator.inputs))

    def as_matrix(name: str, width: int = 1) -> str:
        return splice.node("Reshape", name, splice.integers(-1, width))

    if is_outlier_detector(model):
        results = [as_matrix(own["label"]), as_matrix(own["scores"])]
    elif is_regressor(model):
        results = [as_matrix(own["prediction"], model._model.outputs)]
    elif not is_classifier(model):
        results = [own["features"]]
    elif _gives_probabilities(model, scope, container):
        results = [own["label"], own["probabilities"]]
    elif len(model.classes_) == 2:
        later = as_matrix(own["scores"])
        results = [own["label"], splice.node("Concat", splice.node("Neg", later), later, axis=1)]
    else:
        results = [own["label"], own["scores"]]
    for result, output in zip(results, operator.outputs, strict=True):
        if isinstance(output.type, types.StringTensorType):
            splice.node("Identity", result, into=output.full_name)
        else:
            splice.node(
                "Cast", result, into=output.full_name, to=types.guess_proto_type(output.type)
            )


for _estimator in map(vars(mercer).get, mercer.__all__):
    if isinstance(_estimator, type) and issubclass(_estimator, BaseEstimator):
        update_registered_converter(
            _estimator,
            f"Mercer{_estimator.__name__}",
            _set_shapes,
            _convert,
            parser=_parse,
            options=_CLASSIFIER_OPTIONS if is_classifier(_estimator()) else None,
        )
