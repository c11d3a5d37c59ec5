"""What learners and transformers share: limits, a fit that is all or nothing, and files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mercer import _core, _kernel_check, _parameters
from mercer._inputs import KernelInputs
from mercer._kernels import BlockKernel
from mercer._metadata import Metadata, can_hold, to_json
from mercer._objects import Pool
from mercer._report import Report, report_of


class ModelKeeper(KernelInputs):
    gamma: float | str | None
    budget: float | str | None
    rank: int | None
    time_limit: float | str | None
    memory_limit: float | str | None
    random_state: _parameters.Seed
    n_jobs: int | None

    _saved_as: ClassVar[str]
    """The estimator that `mercer.load` makes of this one's files."""
    _own_rules: ClassVar[dict[str, _parameters.Rule]] = {}
    """For parameters that take other values here than elsewhere."""
    _target_name: str = ""

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file that `mercer.load`, the command and the C++ library all read.

        It cannot hold a kernel function of your own, so it asks that for a few entries, by which
        `mercer.load` knows it again. If writing fails, it raises FileError and leaves `path` as it
        was.
        """
        model = self._model
        if not self._foreign:
            self._check_savable()
            model = model.annotated(
                [] if self._kept else list(getattr(self, "feature_names_in_", [])),
                self._target_name,
                self._label_texts(),
                to_json(self._metadata()),
            )
        _core.save(model, path)

    @property
    def report_(self) -> Report:
        """What the fit spent, why it stopped, and how far it is from the optimum."""
        return report_of(self._model)

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Checks the parameters, undoes a fit that fails, and issues the warnings of any other."""
        _parameters.check_parameters(vars(self), self._own_rules)
        before = vars(self).copy()
        try:
            yield
        except BaseException:
            self.__dict__ = before
            raise
        report = self.report_
        category = UserWarning if report.stop_reason == "converged" else ConvergenceWarning
        for message in report.warnings:
            warnings.warn(message, category, stacklevel=4)

    def _check_savable(self) -> None:
        """`mercer.load` can be given the function and the training rows, and nothing else."""
        if not can_hold(getattr(self._custom, "params", None)):
            raise ValueError(
                "a model file cannot hold these kernel_params: bind them to the function with "
                "functools.partial, or pickle the estimator"
            )
        kept = self._kept
        if kept and np.any(kept.ids >= self._model.training_rows) and not can_hold(kept.batch):
            raise ValueError(
                "a model file cannot hold these landmarks, and they are no training rows: "
                "pickle the estimator"
            )

    def _metadata(self) -> Metadata:
        objects = self._kept.batch if self._kept else None
        check = None
        if self._custom:
            support = self._support_batch()
            check = _kernel_check.record(self._custom, support, holds_rows=can_hold(objects))
        return Metadata(
            self.get_params(deep=False),
            estimator=self._saved_as,
            takes_objects=self._kept is not None,
            objects=objects,
            takes_blocks=isinstance(self._custom, BlockKernel),
            kernel_check=check,
        )

    def _restore(self, model: _core.Model, metadata: Metadata | None, pools: list[Pool]) -> None:
        """Sets the fitted state from a file's model."""
        schema = model.schema
        self._set_model(model, pools)
        self._target_name = schema.target
        self._foreign = metadata is None
        self.n_features_in_ = len(schema.columns) or model.features
        if pools:
            self._note_columns(pools[0].batch)
        elif schema.columns and not schema.positional:
            self.feature_names_in_ = np.array(schema.columns, dtype=object)

    def _label_texts(self) -> list[str]:
        return []
