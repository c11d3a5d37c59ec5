"""What the learners share: fitting, certificates and compression."""

import copy
import time
from abc import ABCMeta, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mercer import (
    _arrays,
    _core,
    _landmarks,
    _mapped,
    _objects,
    _options,
    _parameters,
    _ranks,
    _support,
    _warm,
)
from mercer._arrays import Floats, Matrix, read_only
from mercer._inputs import Input
from mercer._keeper import ModelKeeper
from mercer._kernels import Callbacks
from mercer._metadata import Metadata
from mercer._objects import Batch, Pool
from mercer._report import Certificate
from mercer.kernels._sequences import kind_of


class Posed(NamedTuple):
    """A fit in the core's terms."""

    x: _core.Rows
    callbacks: Callbacks | None
    y: Floats
    weights: Floats | None
    problem: _core.Problem
    limits: _core.Limits
    options: _core.Options


class KernelMachine(ModelKeeper, metaclass=ABCMeta):
    """An estimator around one of the core's models. Fitted attributes are read from the model."""

    coef0: float
    degree: float
    tol: float | None
    method: str
    landmarks: _landmarks.Landmarks = None
    certified: bool
    warm_start: bool

    _checkpoint: str | PathLike[str] | None = None
    """Only during a fit."""
    _memo: _warm.Memo | None = None
    _compression_distance: float | None = None

    def fit(
        self,
        X: Batch,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        comm: _ranks.Comm | None = None,
        checkpoint: str | PathLike[str] | None = None,
    ) -> Self:
        """Fits the best model that the limits allow. With no limit, that is the exact one.

        If the fit fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        X : array, sparse matrix, data frame or sequence
            The training rows. With a kernel of your own, they may be any objects.
        y : array
            Their labels or targets.
        sample_weight : array of shape (n_rows,), optional
            A factor for each row's loss. A weight of 0 or less drops the row.
        comm : mpi4py communicator, optional
            Fit on several MPI ranks. Each passes its own rows, and gets the whole model.
        checkpoint : str or path-like, optional
            A file in which to record progress. The fit resumes from what the file holds.

        Returns
        -------
        self
        """
        with self._fitting_on(comm, checkpoint):
            self._fit(X, y, sample_weight)
        if getattr(self, "verbose", False):
            print(self.report_)
        return self

    def certify(
        self,
        X: Batch,
        y: ArrayLike,
        budget: float | str | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        comm: _ranks.Comm | None = None,
    ) -> Certificate:
        """Bounds how far the model is from the optimum, from scratch and in float64.

        Parameters
        ----------
        X, y, sample_weight
            The data that the model was fitted on.
        budget : int, float or str, optional
            Kernel evaluations. With None, it evaluates the objective and the lower bound once. With
            a budget, it spends what is left after that on raising the bound.
        comm : mpi4py communicator, optional
            Certify on several MPI ranks, each of which passes its own rows.

        Returns
        -------
        Certificate
        """
        with _ranks.joined(comm) as ranks:
            with _ranks.together(ranks):
                _parameters.check_parameters({"budget": budget})
                x = self._input(X, as_training=True)
                targets = self._known_targets(y)
                weights = _arrays.as_weights(sample_weight, x.rows.rows)
                evaluations = _parameters.evaluations(budget, _ranks.total(ranks, x.rows.rows))
            fields = _core.certify(
                self._model,
                x.rows,
                self._callbacks(x.pools),
                targets,
                weights,
                evaluations,
                *self._execution(),
                ranks=ranks,
            )
        return Certificate(**fields)

    def compress(self, rank: int | None = None, distance: float | None = None) -> Self:
        """Makes a similar model with fewer support vectors. It needs no data.

        Give `rank`, `distance` or both. It stops at whichever it meets first.

        Parameters
        ----------
        rank : int, optional
            The most support vectors to keep.
        distance : float, optional
            A distance from this model, in the kernel's space, that is near enough.

        Returns
        -------
        estimator
            A new fitted estimator, whose `compression_distance_` says how near it came.
        """
        _parameters.check_parameters({"rank": rank, "distance": distance})
        if rank is None and distance is None:
            raise ValueError("compress needs a rank, a distance or both")
        pools = [self._kept] if self._kept else []
        model, reached = _core.compress(
            self._model, self._callbacks(pools), rank, distance, _parameters.threads(self.n_jobs)
        )
        compressed = copy.copy(self)
        compressed._set_model(model, pools)
        compressed._compression_distance = reached
        return compressed

    @property
    def gamma_(self) -> float:
        """The kernel's gamma, as a number."""
        problem = self._model.problem
        if problem.kernel in ("precomputed", "custom", "composite"):
            raise AttributeError(f"gamma_ does not exist for a {problem.kernel} kernel")
        return problem.gamma

    @property
    def support_(self) -> NDArray[np.signedinteger[Any]]:
        """The training row of each support vector, or −1 for a landmark that is none."""
        self._require_support("support_")
        return read_only(_arrays.as_counts(_support.rows(self._model)))

    @property
    def frequencies_(self) -> Floats:
        """After `method="features"`, a row ω for each pair of features cos(ω·x) and sin(ω·x)."""
        frequencies: Floats = _arrays.as_matrix(self._fourier("frequencies_")[0])
        return frequencies

    @property
    def frequency_coef_(self) -> Floats:
        """The weights of those features, the cosine first: a row for each class pair or target."""
        weights = self._fourier("frequency_coef_")[1]
        return read_only(self._oriented(weights.reshape(self._model.outputs, -1)))

    @property
    def compression_distance_(self) -> float:
        """After `compress`, at least ‖f − g‖ in the kernel's space, over all outputs together.

        So no output differs from the original's at any x by more than this times √k(x, x).
        """
        if self._compression_distance is None:
            raise AttributeError("compression_distance_ exists only on what compress returns")
        return self._compression_distance

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_memo"}

    @contextmanager
    def _fitting_on(
        self, comm: _ranks.Comm | None, checkpoint: str | PathLike[str] | None = None
    ) -> Iterator[None]:
        with _ranks.joined(comm) as ranks:
            with _ranks.together(ranks):
                if ranks:
                    _parameters.check_parameters(vars(self), self._own_rules)
            with self._fitting():
                self._ranks, self._checkpoint = ranks, checkpoint
                yield
                del self._ranks, self._checkpoint

    def _fit(self, X: Batch, y: ArrayLike, sample_weight: ArrayLike | None) -> Matrix:
        """Sets the fitted state, and returns X as the core saw it."""
        return self._fit_by(None, X, y, sample_weight)

    def _fit_by(
        self,
        solve: Callable[[Posed], _core.Model] | None,
        X: Batch,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
    ) -> Matrix:
        """The same, with `solve` in place of the core's fit if there is one."""
        earlier_kernel = self._custom
        with _ranks.together(self._ranks):
            posed, X, pools = self._posed(X, y, sample_weight)
        start = entries = None
        if self.warm_start:
            if _warm.means_the_same(earlier_kernel, self._kept, self._custom, pools):
                start = vars(self).get("_fitted")
            if self.budget is not None or self._custom is not None:
                entries = _warm.entries(self._memo, self._custom, pools)
        model = solve(posed) if solve else _core.fit(*posed, start, entries, self._ranks)
        self._set_model(model, pools)
        self._keep_evidence(posed, X, pools)
        # The source is taken afresh, since a kernel may store its own work in the objects.
        self._memo = _warm.Memo(entries, _warm.source_of(self._custom, pools)) if entries else None
        return X

    def _keep_evidence(self, posed: Posed, X: Matrix, pools: Sequence[Pool]) -> None:
        """Keeps whatever else of the fit a later call may need."""

    def _posed(
        self, X: Batch, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Posed, Matrix, list[Pool]]:
        """The fit, X as the core will see it, and any objects that X then only numbers."""
        started = time.perf_counter()
        name = getattr(y, "name", None)
        self._target_name = name if isinstance(name, str) else ""
        self._foreign = False
        self._compression_distance = None
        self._custom = self._custom_kernel()
        X, y, pools = self._training_set(X, y)
        x = _arrays.as_rows(X)

        problem = self._kernel_problem(x, self.gamma, self.coef0, self.degree)
        targets = self._pose(problem, y)
        landmarks = self.landmarks
        if pools and _landmarks.are_points(landmarks):
            points = _objects.as_batch(self._prepared(landmarks), "landmarks")
            pools.append(_objects.numbered(points, first=x.rows))
            landmarks = _objects.as_column(pools[-1].ids)
        elif kind_of(self.kernel) and _landmarks.are_points(landmarks):
            landmarks = self._lendable(landmarks)
        all_rows = _ranks.total(self._ranks, x.rows)
        options = _options.options(self, all_rows, self._checkpoint)
        _landmarks.set_landmarks(options, landmarks, X, all_rows)
        weights = _arrays.as_weights(sample_weight, x.rows)
        # Ranks must be given the same limits.
        limits = _options.limits(
            self, all_rows, 0 if self._ranks else time.perf_counter() - started
        )
        return (
            Posed(x, self._callbacks(pools), targets, weights, problem, limits, options),
            X,
            pools,
        )

    def _predict(self, x: Input) -> Floats:
        return self._model.predict(x.rows, self._callbacks(x.pools), *self._execution())

    def _decision_values(self, x: Input) -> Floats:
        return self._model.decision_function(x.rows, self._callbacks(x.pools), *self._execution())

    def _execution(self) -> tuple[int, int | None]:
        """The threads and the memory that a prediction may use."""
        return _parameters.threads(self.n_jobs), _parameters.memory_bytes(self.memory_limit)

    def _support_vectors(self, attribute: str) -> Batch:
        self._require_support(attribute)
        return read_only(self._support_batch())

    def _require_support(self, attribute: str) -> None:
        model = self._model
        if model.fourier is not None and len(_support.rows(model)) == 0:
            raise AttributeError(
                f"{attribute} does not exist for a model of random features, which has no support "
                "vectors: see frequencies_ and frequency_coef_"
            )

    def _require_whole(self, attribute: str) -> None:
        if cells := self._model.cells:
            raise AttributeError(
                f"{attribute} does not exist for a model of {cells} cells: each has its own"
            )

    def _fourier(self, attribute: str) -> tuple[_arrays.Parts, Floats]:
        fourier = self._model.fourier
        if fourier is None:
            raise AttributeError(f"{attribute} exists only for a model of random features")
        return fourier

    def _metadata(self) -> Metadata:
        return super()._metadata()._replace(compression_distance=self._compression_distance)

    def _restore(self, model: _core.Model, metadata: Metadata | None, pools: list[Pool]) -> None:
        super()._restore(model, metadata, pools)
        self._compression_distance = metadata.compression_distance if metadata else None

    @abstractmethod
    def _pose(self, problem: _core.Problem, y: NDArray[Any]) -> Floats:
        """Sets the loss and the regularisation in `problem`, and returns the core's targets."""

    # The rest is a regressor's behaviour, which a classifier overrides.

    def _known_targets(self, y: ArrayLike) -> Floats:
        """y in the fitted model's terms."""
        values = _arrays.as_floats(y, "y")
        if values.ndim not in (1, 2):
            raise ValueError(f"y must have one or two dimensions, not the shape {values.shape}")
        schema = self._model.schema

        def scaled(block: Floats) -> Floats:
            return (block - schema.target_centre) / schema.target_scale

        return (
            _mapped.apply(scaled, values, np.float64)
            if _mapped.is_large(values)
            else scaled(values)
        )

    def _oriented(self, values: Floats) -> Floats:
        """Coefficients or intercepts, with the signs that the estimator shows."""
        return values
