"""Ridge regression read as a Gaussian process: its deviations and covariances."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from mercer import _arrays, _core, _mapped, _parameters, _support
from mercer._arrays import Floats, Matrix
from mercer._base import Posed
from mercer._metadata import Metadata
from mercer._objects import Batch, Pool
from mercer._parameters import AMOUNT, NONE, either
from mercer._ranks import Ranks
from mercer._regressor import Regressor


class _Evidence(NamedTuple):
    """What a model of landmarks was solved on."""

    X: Matrix
    y: Floats
    weights: Floats | None
    pools: Sequence[Pool]


class _Factored(NamedTuple):
    posterior: _core.Posterior
    amplitudes: list[float]
    """Those of a solve, once they have been wanted."""


class UncertainRegressor(Regressor):
    _training_matrix: Matrix | None = None
    """A copy of X, where an exact model holds only some of its rows."""
    _weights: Floats | None = None
    """The sample weights of those rows, or else of the support vectors."""
    _knows_weights = False
    """Whether None means that there were none."""
    _evidence: _Evidence | None = None
    _factored: _Factored | None = None

    @overload
    def predict(self, X: Batch) -> Floats: ...
    @overload
    def predict(
        self, X: Batch, return_std: Literal[True], *, amplitude: float | None = None
    ) -> tuple[Floats, Floats]: ...
    @overload
    def predict(
        self, X: Batch, *, return_cov: Literal[True], amplitude: float | None = None
    ) -> tuple[Floats, Floats]: ...
    @overload
    def predict(self, X: Batch, return_std: Literal[False]) -> Floats: ...
    def predict(
        self,
        X: Batch,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        amplitude: float | None = None,
    ) -> Floats | tuple[Floats, Floats]:
        """The predicted targets of each row, with as many dimensions as y had.

        Parameters
        ----------
        return_std, return_cov : bool
            With the squared loss, also return their standard deviations or their covariance matrix,
            in a Gaussian process whose prior is amplitude²·kernel and whose noise, which is not
            included, has the variance amplitude²·alpha/weight. The first such call makes a factor,
            within `memory_limit` or half of the process's memory, and later ones use it.
        amplitude : float, optional
            In the target's units. By default each target has the one under which its training
            values are most likely. With 1, the prior is the kernel as it is.
        """
        _parameters.check_parameters({"amplitude": amplitude}, {"amplitude": either(AMOUNT, NONE)})
        if return_std and return_cov:
            raise ValueError("ask for return_std or return_cov, not both")
        if not (return_std or return_cov):
            return super().predict(X)
        x, model = self._input(X), self._model
        posterior, amplitudes = self._factored = self._factored or self._factor()
        callbacks = self._callbacks(x.pools)
        if amplitude is not None:
            amplitudes = [amplitude] * model.outputs
        elif self._is_solve() and not amplitudes:
            threads = self._execution()[0]
            amplitudes += _core.fitted_amplitudes(
                model, callbacks, self._support_weights(), threads
            ).tolist()
        if np.isnan(amplitudes).any():
            raise ValueError("one row and an intercept leave no amplitude to fit: pass amplitude")
        spread, means = posterior.at(
            model, callbacks, x.rows, return_cov, amplitudes, *self._execution()
        )
        means = (means if len(means) else self._predict(x)).reshape(-1, model.outputs)
        spread = np.moveaxis(spread.reshape(model.outputs, *[len(means)] * (1 + return_cov)), 0, -1)
        spread = spread if return_cov else np.sqrt(spread)
        return (means[:, 0], spread[..., 0]) if self._flat_targets else (means, spread)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: state[name] for name in state if name not in ("_evidence", "_factored")}

    def _is_solve(self) -> bool:
        return self.report_.method in ("exact", "subsample")

    def _is_on_training_rows(self) -> bool:
        return bool((self._model.support >= 0).all())

    def _keep_evidence(self, posed: Posed, X: Matrix, pools: Sequence[Pool]) -> None:
        model, weights = self._model, posed.weights
        if model.problem.loss != "squared":
            return
        self._knows_weights = True
        support = _support.rows(model)
        if self._ranks:
            self._weights = _shared_weights(self._ranks, X.shape[0], weights, support)
            return
        holds_all = len(support) == X.shape[0] and np.array_equal(support, np.arange(len(support)))
        has_vectors = self._kept is None and not self._is_precomputed()
        method = self.report_.method
        if has_vectors and not holds_all and method == "exact":
            self._training_matrix = X if _mapped.is_large(X) else X.copy()
        elif method == "nystrom" and self.memory_limit is None and not self._is_precomputed():
            own = None if weights is None else weights.copy()
            self._evidence = _Evidence(
                X if _mapped.is_large(X) else X.copy(), posed.y.copy(), own, pools
            )
        if weights is not None:
            has_all = self._training_matrix is not None
            self._weights = weights.copy() if has_all else weights[support]

    def _factor(self) -> _Factored:
        model = self._model
        pools: Sequence[Pool] = [self._kept] if self._kept else []
        is_known = _core.is_known_unweighted(model) if self._foreign else self._knows_weights
        if not is_known and model.problem.loss == "squared":
            raise ValueError(
                "return_std needs the rows' weights, which only a fit from Python keeps: this "
                "model had some, or does not say"
            )
        rows = y = memo = None
        weights = self._weights
        if self._evidence:
            rows, y, weights, pools = self._evidence
        elif self._is_solve() and model.problem.loss == "squared":
            rows = self._solved_rows()
            memo = (
                self._memo.entries if self._memo and rows.shape[0] == model.training_rows else None
            )
        elif weights is not None and model.cells:
            support, weights = _support.rows(model), np.ones(model.training_rows)
            weights[support[support >= 0]] = np.asarray(self._weights)[support >= 0]
        x = None if rows is None else _arrays.as_rows(rows)
        posterior = _core.Posterior(
            model, self._callbacks(pools), x, y, weights, memo, *self._execution()
        )
        return _Factored(posterior, [])

    def _solved_rows(self) -> Matrix:
        """The rows that `_weights` are of."""
        if self._training_matrix is not None:
            return self._training_matrix
        rows = _support.vectors(self._model)
        if not self._is_on_training_rows() or not 0 < rows.shape[0] == self.report_.rows_used:
            raise ValueError(
                "return_std needs all the rows that the model was solved on, which a constant "
                "lacks, and a file has only if each is a support vector"
            )
        return rows

    def _support_weights(self) -> Floats | None:
        if self._weights is None or self._training_matrix is None:
            return self._weights
        return self._weights[self._model.support]

    def _metadata(self) -> Metadata:
        weights = self._support_weights()
        listed = None if weights is None else weights.tolist()
        return (
            super()._metadata()._replace(support_weights=listed, knows_weights=self._knows_weights)
        )

    def _restore(self, model: _core.Model, metadata: Metadata | None, pools: list[Pool]) -> None:
        super()._restore(model, metadata, pools)
        if metadata and metadata.knows_weights:
            self._knows_weights = True
        if metadata and metadata.support_weights is not None:
            self._weights = _arrays.as_floats(metadata.support_weights, "the saved weights")

    def _set_model(self, model: _core.Model, pools: Sequence[Pool]) -> None:
        super()._set_model(model, pools)
        self._training_matrix = self._weights = self._evidence = self._factored = None


def _shared_weights(
    ranks: Ranks, rows: int, weights: Floats | None, support: NDArray[np.int64]
) -> Floats | None:
    """The support vectors' weights, each from the rank that has its row."""
    counts, given = zip(*ranks.gather((rows, weights is not None)), strict=True)
    if not any(given):
        return None
    places = support - sum(counts[: ranks.rank])
    is_own = (places >= 0) & (places < rows)
    own = np.zeros(len(support))
    own[is_own] = 1 if weights is None else weights[places[is_own]]
    return np.frombuffer(ranks.sum(own.tobytes()))
