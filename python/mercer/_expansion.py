"""The fitted attributes of scikit-learn's SVMs, which our own estimators have too."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mercer import _arrays
from mercer._arrays import Floats, Matrix, read_only
from mercer._base import KernelMachine
from mercer._objects import Batch


class KernelExpansion(KernelMachine):
    """Shows a model as f(x) = Σ coefficient · k(x, support vector) + intercept, where it is one."""

    max_iter: int | None

    @property
    def support_vectors_(self) -> Batch:
        """The support vectors, in the form that X had. Empty for a precomputed kernel."""
        if self._model.problem.kernel == "precomputed":
            return read_only(np.empty((0, 0)))
        return self._support_vectors("support_vectors_")

    @property
    def dual_coef_(self) -> Matrix:
        """The coefficients of the support vectors: a row for each class but one, or each target."""
        return read_only(self._dual_coefficients())

    @property
    def intercept_(self) -> Floats:
        """The constant of each class pair's decision function, or of each target."""
        self._require_whole("intercept_")
        return read_only(self._oriented(self._model.intercepts))

    @property
    def coef_(self) -> Matrix:
        """The weights of the features, for the linear kernel only."""
        if self._model.problem.kernel != "linear":
            raise AttributeError("coef_ exists only for the linear kernel")
        return read_only(self._feature_weights())

    @property
    def n_support_(self) -> NDArray[np.signedinteger[Any]]:
        """The number of support vectors, in an array of length 1."""
        self._require_support("n_support_")
        return read_only(_arrays.as_counts(np.array([len(self.support_)])))

    @property
    def n_iter_(self) -> NDArray[np.signedinteger[Any]] | int:
        """The solver's steps for each class pair or target."""
        return read_only(_arrays.as_counts(np.array(self._model.iterations, dtype=np.int64)))

    def _coefficients(self, attribute: str) -> Floats:
        """In the core's layout, with the estimator's signs."""
        self._require_whole(attribute)
        self._require_support(attribute)
        model = self._model
        rows = len(model.class_sizes) - 1 if len(model.class_sizes) > 0 else model.outputs
        return self._oriented(model.coefficients.reshape(rows, len(model.support)))

    def _dual_coefficients(self) -> Matrix:
        return self._coefficients("dual_coef_")

    def _feature_weights(self) -> Matrix:
        coefficients, vectors = self._coefficients("coef_"), self.support_vectors_
        matrix = sparse.csr_matrix if sparse.issparse(vectors) else np.asarray
        return matrix(coefficients) @ vectors
