"""Features whose dot products approximate a kernel, from scikit-learn's own random draws."""

import math
import time
import warnings
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite, check_random_state

from mercer import _arrays, _core, _kernels, _options, _parameters
from mercer._arrays import Matrix, read_only
from mercer._docstrings import documented
from mercer._kernels import Custom, Kernel
from mercer._metadata import Metadata
from mercer._objects import Batch, Pool
from mercer._parameters import NONE, RULES, Rule, either
from mercer._transformer import Features, Transformer

_FORMULA_PARAMETERS = ("gamma", "coef0", "degree")


@documented
class Nystroem(Transformer):
    """Features from some random training rows, whose dot products approximate the kernel.

    It takes the arguments of `sklearn.kernel_approximation.Nystroem`
    and has its fitted attributes. It adds more kernels, limits on the work, and `report_`.
    Under a limit it keeps only the first of its random rows.

    Parameters
    ----------
    n_components : int
        The number of features to make. A limit may allow fewer.
    random_state : int, NumPy generator or None
        The seed. It gives the same draws as in scikit-learn, and None uses NumPy's global state.
    """

    _saved_as = "Nystroem"
    _own_rules: ClassVar[dict[str, Rule]] = {
        name: either(RULES[name], NONE) for name in ("coef0", "degree")
    }

    def __init__(
        self,
        kernel: Kernel = "rbf",
        *,
        gamma: float | str | None = None,
        coef0: float | None = None,
        degree: float | None = None,
        kernel_params: dict[str, Any] | None = None,
        n_components: int = 100,
        random_state: _parameters.Seed = None,
        n_jobs: int | None = None,
        budget: float | str | None = None,
        rank: int | None = None,
        time_limit: float | str | None = None,
        memory_limit: float | str | None = None,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.coef0 = coef0
        self.degree = degree
        self.kernel_params = kernel_params
        self.n_components = n_components
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.budget = budget
        self.rank = rank
        self.time_limit = time_limit
        self.memory_limit = memory_limit

    @property
    def component_indices_(self) -> NDArray[np.int64]:
        """The training row of each landmark."""
        return read_only(self._model.support)

    @property
    def components_(self) -> Batch:
        """The landmarks. For a precomputed kernel, one column of their numbers."""
        return read_only(self._support_batch())

    @property
    def normalization_(self) -> Features:
        """The symmetric inverse square root of the kernel among the landmarks."""
        size = len(self._model.support)
        return read_only(self._typed(self._model.coefficients.reshape(size, size)))

    def _has_formula(self) -> bool:
        return isinstance(self.kernel, str) and not self._is_precomputed()

    def _custom_kernel(self) -> Custom | None:
        return None if self._has_formula() else _kernels.pairwise(self.kernel, self.kernel_params)

    def _formula(self) -> dict[str, Any]:
        """As in scikit-learn, `kernel_params` may give what the other arguments leave as None."""
        own = {name: vars(self)[name] for name in _FORMULA_PARAMETERS}
        own = {name: value for name, value in own.items() if value is not None}
        if own and not self._has_formula():
            raise ValueError(f"{', '.join(own)} cannot apply to a callable or precomputed kernel")
        given = (self.kernel_params or {}) if self._has_formula() else {}
        if unknown := set(given) - set(_FORMULA_PARAMETERS):
            raise ValueError(f"the {self.kernel} kernel has no parameter {min(unknown)!r}")
        formula = {"gamma": None, "coef0": 1, "degree": 3} | given | own
        _parameters.check_parameters(formula)
        return formula

    def _fit(self, X: Matrix, pools: list[Pool]) -> None:
        x = _arrays.as_rows(X)
        problem = self._kernel_problem(x, **self._formula())
        if self.n_components > x.rows:
            warnings.warn(
                f"n_components is {self.n_components}, but X has only {x.rows} rows: all are used",
                stacklevel=3,
            )
        landmarks = _generator(self.random_state).permutation(x.rows)[: self.n_components]
        model = _core.fit_nystrom_features(
            x,
            self._callbacks(pools),
            problem,
            landmarks.tolist(),
            _options.limits(self, x.rows),
            _parameters.threads(self.n_jobs),
        )
        self._set_model(model, pools)

    def _restore(self, model: _core.Model, metadata: Metadata | None, pools: list[Pool]) -> None:
        super()._restore(model, metadata, pools)
        if metadata is None and not self._has_formula():
            self.set_params(**dict.fromkeys(_FORMULA_PARAMETERS))


@documented
class RBFSampler(Transformer):
    """Random Fourier features √(2/n)·cos(ω·x + offset), which approximate the Gaussian kernel.

    It takes the arguments of `sklearn.kernel_approximation.RBFSampler` and has its fitted
    attributes. The fit only draws random numbers, so `budget` and `time_limit` have no effect.

    Parameters
    ----------
    n_components : int
        The number of features to make. A limit may allow fewer.
    random_state : int, NumPy generator or None
        The seed. It gives the same draws as in scikit-learn, and None uses NumPy's global state.
    """

    _saved_as = "RBFSampler"
    kernel: Kernel = "rbf"

    def __init__(
        self,
        *,
        gamma: float | str | None = 1.0,
        n_components: int = 100,
        random_state: _parameters.Seed = None,
        n_jobs: int | None = None,
        budget: float | str | None = None,
        rank: int | None = None,
        time_limit: float | str | None = None,
        memory_limit: float | str | None = None,
    ) -> None:
        self.gamma = gamma
        self.n_components = n_components
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.budget = budget
        self.rank = rank
        self.time_limit = time_limit
        self.memory_limit = memory_limit

    @property
    def random_weights_(self) -> Features:
        """A column ω for each feature."""
        fourier = self._model.fourier
        assert fourier is not None
        return read_only(self._typed(_arrays.as_matrix(fourier[0]).T))

    @property
    def random_offset_(self) -> Features:
        """The offset of each feature, from 0 to 2π."""
        return read_only(self._typed(self._stored("random_offset_")).view())

    def _fit(self, X: Matrix, pools: list[Pool]) -> None:
        assert_all_finite(X, input_name="X")  # The core sees only the draws.
        started, x = time.perf_counter(), _arrays.as_rows(X)
        _options.limits(self, x.rows)  # Those that have no effect are still checked.
        problem = self._kernel_problem(x, self.gamma)
        count, stop_reason = self._affordable(x.columns)
        generator = _generator(self.random_state)
        normals = generator.normal(size=(x.columns, count))
        frequencies = _arrays.packed(normals.T) * math.sqrt(2 * problem.gamma)
        offsets = self._state["random_offset_"] = generator.uniform(0, 2 * math.pi, count)
        seconds = time.perf_counter() - started
        model = _core.random_features(
            problem, _core.Rows(frequencies), offsets, stop_reason, seconds
        )
        self._set_model(model, [])

    def _affordable(self, columns: int) -> tuple[int, str]:
        """The number of features, and the limit that sets it."""
        if self.rank == 0:
            raise ValueError("rank must be at least 1 for RBFSampler, not 0")
        counts = {"converged": self.n_components, "rank": self.rank or self.n_components}
        if (limit := _parameters.memory_bytes(self.memory_limit)) is not None:
            each = 4 * 8 * (columns + 4)  # The draws, and their copies on the way to the model.
            if limit < each:
                raise _core.MemoryLimitError(
                    f"a memory limit of {limit} bytes is too small: one feature needs {each} bytes"
                )
            counts["memory_limit"] = limit // each
        reason = min(counts, key=counts.__getitem__)
        return counts[reason], reason


def _generator(seed: _parameters.Seed) -> np.random.RandomState | np.random.Generator:
    """Unlike the learners, these take None for NumPy's global state, as scikit-learn's do."""
    if isinstance(seed, np.random.Generator):
        return seed
    state: np.random.RandomState = check_random_state(seed)
    return state
