"""Kernel principal components, with scikit-learn's conventions."""

import copy
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array

from mercer import _arrays, _core, _kernels, _options, _parameters, _support
from mercer._arrays import Matrix, read_only
from mercer._docstrings import documented
from mercer._kernels import Custom, Kernel
from mercer._metadata import Metadata
from mercer._objects import Batch, Pool
from mercer._parameters import AMOUNT, NONE, Rule, either, integer
from mercer._transformer import Features, Transformer


@documented
class KernelPCA(Transformer):
    """Kernel principal component analysis. For a few components it need not store the matrix.

    It takes the arguments of `sklearn.decomposition.KernelPCA`
    and has its fitted attributes. It adds more kernels, limits on the work, and `report_`.

    Parameters
    ----------
    n_components : int or None
        The number of components. None keeps all whose eigenvalues are not zero.
    alpha : float
        The ridge penalty of the inverse transform.
    fit_inverse_transform : bool
        Whether to fit `inverse_transform` too. That gets half of the budget and the time, and a
        quarter of the memory.
    eigen_solver : {"auto", "dense", "arpack", "randomized"}
        The last two both ask for the same iterative solver.
    tol : float
        The iterative solver accepts an eigenpair once ‖Ku − λu‖ ≤ tol·λ. 0 stands for 1e-10.
    max_iter : int or None
        The most times that the iterative solver may fill its subspace. None means 200.
    iterated_power : int or "auto"
        Accepted for compatibility with scikit-learn. It has no effect.
    remove_zero_eig : bool
        Whether to drop components whose eigenvalues are zero.
    copy_X : bool
        Whether `X_fit_` is a copy of X.
    method : {"auto", "exact", "nystrom", "subsample"}
        How to keep within the limits.
    """

    _saved_as = "KernelPCA"
    _own_rules: ClassVar[dict[str, Rule]] = {
        "alpha": AMOUNT,
        "max_iter": either(integer(1), NONE),
        "n_components": either(integer(1), NONE),
        "tol": AMOUNT,
    }
    _inverse: _core.Model | None = None
    _training_matrix: Matrix | None = None
    """X, where the model holds only some of its rows."""

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: Kernel = "linear",
        gamma: float | str | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        remove_zero_eig: bool = False,
        random_state: _parameters.Seed = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
        budget: float | str | None = None,
        rank: int | None = None,
        time_limit: float | str | None = None,
        memory_limit: float | str | None = None,
        method: str = "auto",
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.alpha = alpha
        self.fit_inverse_transform = fit_inverse_transform
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.remove_zero_eig = remove_zero_eig
        self.random_state = random_state
        self.copy_X = copy_X
        self.n_jobs = n_jobs
        self.budget = budget
        self.rank = rank
        self.time_limit = time_limit
        self.memory_limit = memory_limit
        self.method = method

    def fit_transform(self, X: Batch, y: Any = None) -> Features:
        """`fit`, then the components of X. They cost no evaluation unless it took a sub-sample."""
        self.fit(X)
        if len(self.rows_) < self._model.training_rows:
            return self.transform(X)
        return self._typed(self._state["eigenvectors_"] * np.sqrt(self._state["eigenvalues_"]))

    def inverse_transform(self, X: ArrayLike) -> Features:
        """Rows that have about these components, by kernel ridge regression."""
        inverse = self._inverse_model("inverse_transform")
        components = check_array(X, ensure_min_features=0, **_arrays.MATRIX_FORMAT)
        if components.shape[1] != self._n_features_out:
            raise ValueError(
                f"X has {components.shape[1]} columns, but there are {self._n_features_out} "
                "components"
            )
        if components.shape[1] == 0:  # A model has at least one input.
            components = np.zeros((components.shape[0], 1), components.dtype)
        threads = _parameters.threads(self.n_jobs)
        rows = inverse.predict(_arrays.as_rows(components), self._callbacks([]), threads)
        return rows.reshape(-1, inverse.outputs).astype(components.dtype, copy=False)

    @property
    def eigenvalues_(self) -> Features:
        """The eigenvalues of the centred kernel matrix of `rows_`, largest first."""
        return self._shown(self._stored("eigenvalues_"))

    @property
    def eigenvectors_(self) -> Features:
        """A column for each eigenvalue, whose largest element is positive."""
        return self._shown(self._stored("eigenvectors_"))

    @property
    def rows_(self) -> NDArray[np.signedinteger[Any]]:
        """The training row behind each row of `eigenvectors_`: all, but for a sub-sample."""
        return read_only(_arrays.as_counts(self._stored("rows_")).view())

    @property
    def gamma_(self) -> float:
        """The kernel's gamma, as a number."""
        return float(self._stored("gamma_"))

    @property
    def X_fit_(self) -> Batch:
        """X. For objects, or from a file, only the support vectors that `transform` needs."""
        _ = self._model
        rows = self._training_matrix
        if rows is None:
            return read_only(self._support_batch())
        if not self.copy_X:
            return rows
        return _arrays.read_only_twin(rows)

    @property
    def X_transformed_fit_(self) -> Features:
        """The components that the inverse is an expansion on."""
        return self._shown(_support.vectors(self._inverse_model("X_transformed_fit_")))

    @property
    def dual_coef_(self) -> Features:
        """The inverse's coefficients, with a row for each of those."""
        inverse = self._inverse_model("dual_coef_")
        if inverse.cells or inverse.fourier:
            raise AttributeError("within the limits, the inverse has no dual_coef_")
        return self._shown(inverse.coefficients.reshape(inverse.outputs, -1).T)

    @property
    def _n_features_out(self) -> int:
        outputs = self._model.outputs
        return len(self._state["eigenvalues_"]) if self._state else outputs

    def _shown(self, values: NDArray[Any]) -> Features:
        return read_only(self._typed(values).view())

    def _inverse_model(self, name: str) -> _core.Model:
        _ = self._model
        if self._inverse is None:
            raise NotFittedError(f"{name} needs a fit with fit_inverse_transform=True")
        return self._inverse

    def _custom_kernel(self) -> Custom | None:
        return _kernels.pairwise(self.kernel, self.kernel_params)

    def _fit(self, X: Matrix, pools: list[Pool]) -> None:
        if pools and self.fit_inverse_transform:
            # The way back needs the rows themselves, not their ids.
            X = check_array(pools[0].batch, estimator=self, **_arrays.MATRIX_FORMAT)
            pools = []
        x = _arrays.as_rows(X)
        # scikit-learn's KernelPCA makes no exception for chi2.
        gamma = 1 / getattr(self, "n_features_in_", 1) if self.gamma is None else self.gamma
        problem = self._kernel_problem(x, gamma, self.coef0, self.degree)
        model, values, vectors, rows, self._inverse = _core.fit_kernel_pca(
            x,
            self._callbacks(pools),
            problem,
            self._pca_options(),
            _options.limits(self, x.rows),
            _parameters.threads(self.n_jobs),
        )
        self._set_model(model, pools)
        self._state |= {
            "eigenvalues_": values,
            "eigenvectors_": vectors.reshape(len(values), len(rows)).T,
            "rows_": rows,
            "gamma_": problem.gamma if isinstance(gamma, str) else float(gamma),
        }
        is_precomputed = self._is_precomputed()  # Its matrix is too large to copy for nothing.
        holds_all = np.array_equal(model.support, np.arange(x.rows)) and not is_precomputed
        self._training_matrix = None
        if not (pools or holds_all):
            self._training_matrix = copy.copy(X) if self.copy_X and not is_precomputed else X

    def _pca_options(self) -> _core.PcaOptions:
        options = _core.PcaOptions()
        options.components = self.n_components
        options.drop_zeros = bool(self.remove_zero_eig)
        options.set_method(self.method)
        if self.eigen_solver != "auto":
            options.set_dense(self.eigen_solver == "dense")
        options.tolerance = self.tol or options.tolerance
        options.max_restarts = self.max_iter or options.max_restarts
        options.inverse_alpha = self.alpha if self.fit_inverse_transform else None
        options.seed = _parameters.seed(self.random_state)
        return options

    def _metadata(self) -> Metadata:
        inverse = {"inverse": self._inverse.to_bytes()} if self._inverse else {}
        return super()._metadata()._replace(state=self._state | inverse)

    def _restore(self, model: _core.Model, metadata: Metadata | None, pools: list[Pool]) -> None:
        super()._restore(model, metadata, pools)
        if inverse := self._state.pop("inverse", None):
            self._inverse = _core.Model.from_bytes(inverse)
