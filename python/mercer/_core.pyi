"""The extension module. include/mercer documents what lies behind each name."""

from collections.abc import Callable, Sequence
from enum import Enum
from os import PathLike
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from mercer._ranks import Ranks

_Parts: TypeAlias = tuple[tuple[int, int], tuple[NDArray[Any], ...]]
"""A matrix: its shape, and (values,) or (values, indices, offsets)."""
_Callbacks: TypeAlias = tuple[
    Callable[[_Parts, _Parts], NDArray[np.float64]],
    Callable[[_Parts], NDArray[np.float64]] | None,
    float | None,
    tuple[str, bool] | None,
    Callable[[_Parts], NDArray[np.uint64]] | None,
]
"""A custom kernel's block, diagonal, constant diagonal, store and keys."""

class FileError(OSError, ValueError): ...
class MemoryLimitError(MemoryError, ValueError): ...

class Rows:
    @overload
    def __init__(self, values: NDArray[Any]) -> None: ...
    @overload
    def __init__(
        self, values: NDArray[Any], indices: NDArray[Any], offsets: NDArray[Any], columns: int
    ) -> None: ...
    @property
    def rows(self) -> int: ...
    @property
    def columns(self) -> int: ...
    @property
    def is_float32(self) -> bool: ...

_Factor: TypeAlias = tuple[
    str,
    float,
    float,
    float,
    list[int],
    list[tuple[list[float], list[float]]],
    list[list[float]],
    list[float],
]
"""A kernel's name, gamma, coef0 and degree, and its columns, warps, map and gammas."""

class Kernel:
    @staticmethod
    def factor(fields: _Factor, /) -> Kernel: ...
    @staticmethod
    def spectrum(length: int, /) -> Kernel: ...
    @staticmethod
    def gapped_kmer(
        length: int, informative: int, mismatches: int | None, reverse_complement: bool
    ) -> Kernel: ...
    @staticmethod
    def global_alignment(gamma: float, /) -> Kernel: ...
    def sequence_settings(self) -> tuple[Any, ...]: ...
    @staticmethod
    def constant(value: float, /) -> Kernel: ...
    def __add__(self, other: Kernel, /) -> Kernel: ...
    def __mul__(self, other: Kernel, /) -> Kernel: ...
    def equals(self, other: Kernel, /) -> bool: ...
    def terms(self) -> list[tuple[float, list[_Factor]]]: ...
    def matrix(self, a: Rows, b: Rows, /) -> NDArray[np.float64]: ...

sequence_columns: int

def text_rows(texts: list[str], /) -> _Parts: ...
def series_rows(series: list[NDArray[np.float64]], dimensions: int, /) -> _Parts: ...

class Criterion(Enum):
    leave_one_out = 0
    marginal_likelihood = 1

class LearningOptions:
    criterion: Criterion
    classifies: bool
    pieces: int
    steps: int
    batch: int
    seed: int

def learn_kernel(
    x: Rows,
    y: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    start: Kernel,
    options: LearningOptions,
    limits: Limits,
    threads: int,
) -> tuple[Kernel, float, int, int, str]: ...

class AutoOptions:
    def __init__(
        self, scoring: str | None, groups: list[int], time_column: str, seed: int
    ) -> None: ...

def fit_auto(
    columns: Sequence[tuple[str, NDArray[np.float64] | list[str]]],
    categorical: list[str],
    numeric: list[str],
    y: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    classifies: bool,
    target: str,
    labels: list[str],
    options: AutoOptions,
    metadata: str,
    limits: Limits,
    threads: int,
    progress: Callable[[str, float], None] | None,
) -> tuple[Model, str]: ...
def error_margins(
    model: Model, x: Rows, coverage: float, threads: int, /
) -> NDArray[np.float64]: ...

class Problem:
    formula: Kernel
    classifies: bool
    is_one_class: bool
    nu: float | None
    lam: float | None
    c: float | None
    alpha: list[float]
    radius: float | None
    intercept: bool
    class_weights: dict[float, float]
    @property
    def has_gamma(self) -> bool: ...
    def set_kernel(self, name: str, gamma: float, coef0: float, degree: float, /) -> None: ...
    def set_loss(self, name: str, epsilon: float = 0.1, tau: float = 0.5) -> None: ...
    @property
    def transforms(self) -> bool: ...
    @property
    def kernel(self) -> str: ...
    @property
    def gamma(self) -> float: ...
    @property
    def coef0(self) -> float: ...
    @property
    def degree(self) -> float: ...
    @property
    def loss(self) -> str: ...
    @property
    def epsilon(self) -> float: ...
    @property
    def tau(self) -> float: ...

_Option: TypeAlias = tuple[str, str, str, bool, Any, str, bool]
"""The fields of a mercer._parameters.Option."""

class Limits:
    def __init__(self, values: dict[str, Any], /) -> None: ...
    @staticmethod
    def table() -> list[_Option]: ...

class Options:
    def __init__(self, values: dict[str, Any], /) -> None: ...
    @staticmethod
    def table() -> list[_Option]: ...
    def set_landmark_rows(self, rows: list[int], /) -> None: ...
    def set_landmark_points(self, points: Rows, /) -> None: ...

class KernelMemo: ...

class Schema:
    @property
    def columns(self) -> list[str]: ...
    @property
    def positional(self) -> bool: ...
    @property
    def target(self) -> str: ...
    @property
    def labels(self) -> list[str]: ...
    @property
    def target_centre(self) -> float: ...
    @property
    def target_scale(self) -> float: ...

class Model:
    """Its arrays are flat. Regression predictions are in the target's own units."""

    def predict(
        self, x: Rows, callbacks: _Callbacks | None, threads: int, memory_bytes: int | None = None
    ) -> NDArray[np.float64]: ...
    def decision_function(
        self, x: Rows, callbacks: _Callbacks | None, threads: int, memory_bytes: int | None = None
    ) -> NDArray[np.float64]: ...
    def probabilities(
        self, x: Rows, callbacks: _Callbacks | None, threads: int, memory_bytes: int | None = None
    ) -> NDArray[np.float64]: ...
    def encode(self, columns: Sequence[tuple[str, NDArray[np.float64] | list[str]]], /) -> Rows: ...
    def annotated(
        self, columns: list[str], target: str, labels: list[str], metadata: str, /
    ) -> Model: ...
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def from_bytes(data: bytes, /) -> Model: ...
    def report(self) -> dict[str, Any]: ...
    def supports(self) -> list[tuple[NDArray[np.int64], _Parts]]:
        """The support and support vectors of each expansion under the kernel, its own first."""
    @property
    def fourier(self) -> tuple[_Parts, NDArray[np.float64]] | None: ...
    @property
    def cells(self) -> int: ...
    @property
    def problem(self) -> Problem: ...
    @property
    def regularisation(self) -> dict[str, float]:
        """That of the first target, as "lam", "C" and "alpha"."""
    @property
    def schema(self) -> Schema: ...
    @property
    def features(self) -> int: ...
    @property
    def outputs(self) -> int: ...
    @property
    def training_rows(self) -> int: ...
    @property
    def iterations(self) -> list[int]: ...
    @property
    def sigmoids(self) -> tuple[list[float], list[float]]: ...
    @property
    def importances(self) -> list[float] | None: ...
    @property
    def has_probabilities(self) -> bool: ...
    @property
    def libsvm_type(self) -> str:
        """Empty unless the model came from a LIBSVM file."""
    @property
    def metadata(self) -> str: ...
    @property
    def support(self) -> NDArray[np.int64]: ...
    @property
    def classes(self) -> NDArray[np.float64]: ...
    @property
    def class_sizes(self) -> NDArray[np.int64]: ...
    @property
    def coefficients(self) -> NDArray[np.float64]: ...
    @property
    def intercepts(self) -> NDArray[np.float64]: ...

class PcaOptions:
    components: int | None
    drop_zeros: bool
    tolerance: float
    max_restarts: int
    inverse_alpha: float | None
    seed: int
    def set_method(self, name: str, /) -> None: ...
    def set_dense(self, is_dense: bool, /) -> None: ...

def fit(
    x: Rows,
    callbacks: _Callbacks | None,
    y: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    problem: Problem,
    limits: Limits,
    options: Options,
    start: Model | None,
    memo: KernelMemo | None,
    ranks: Ranks | None = None,
) -> Model: ...
def choose_gamma(rule: str | None, x: Rows, kernel: str, ranks: Ranks | None) -> float: ...
def balanced_class_weights(class_rows: dict[float, int], /) -> dict[float, float]: ...
def gives_probabilities(loss: str, /) -> bool: ...
def one_vs_rest_scores(
    decision_values: NDArray[np.float64], classes: int, /
) -> NDArray[np.float64]: ...
def certify(
    model: Model,
    x: Rows,
    callbacks: _Callbacks | None,
    y: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    budget: int | None,
    threads: int,
    memory_bytes: int | None = None,
    ranks: Ranks | None = None,
) -> dict[str, Any]: ...

class Posterior:
    def __init__(
        self,
        model: Model,
        callbacks: _Callbacks | None,
        x: Rows | None,
        y: NDArray[np.float64] | None,
        weights: NDArray[np.float64] | None,
        memo: KernelMemo | None,
        threads: int,
        memory_bytes: int | None,
    ) -> None: ...
    def at(
        self,
        model: Model,
        callbacks: _Callbacks | None,
        x: Rows,
        covariances: bool,
        amplitudes: list[float],
        threads: int,
        memory_bytes: int | None,
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...

def fitted_amplitudes(
    model: Model,
    callbacks: _Callbacks | None,
    weights: NDArray[np.float64] | None,
    threads: int,
) -> NDArray[np.float64]: ...
def is_known_unweighted(model: Model) -> bool: ...
def compress(
    model: Model,
    callbacks: _Callbacks | None,
    rank: int | None,
    distance: float | None,
    threads: int,
) -> tuple[Model, float]: ...

class Sweep:
    adds_learners: bool
    budgets: list[int]
    ranks: list[int]
    held_out_share: float | None
    held_out_rows: list[int]
    target_scale: float
    slack: float | None
    finds_gaps: bool
    seconds: float | None
    memory_bytes: int | None
    def add_method(self, name: str, /) -> None: ...

def frontier(
    x: Rows,
    callbacks: _Callbacks | None,
    y: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    problem: Problem,
    options: Options,
    sweep: Sweep,
) -> tuple[str, str]:
    """The frontier as JSON, and its page."""

def page_text(page: str, /) -> str: ...
def page_html(page: str, /) -> str: ...
def save_page(page: str, path: str | PathLike[str], /) -> None: ...

_Scorer: TypeAlias = Callable[
    [
        NDArray[np.int64],
        NDArray[np.float64],
        NDArray[np.float64],
        Callable[[], NDArray[np.float64]],
    ],
    float,
]
"""It takes a fold's rows, predictions and outputs, and a function for its probabilities."""

class Search:
    gammas: list[float]
    cs: list[float]
    lambdas: list[float]
    alphas: list[float]
    leave_one_out: bool
    log_loss: bool
    alpha_per_target: bool
    def score_by(self, name: str, /) -> None: ...
    prune: bool
    def add_fold(self, training: NDArray[np.int64], held_out: NDArray[np.int64], /) -> None: ...

def tune(
    x: Rows,
    callbacks: _Callbacks | None,
    y: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    problem: Problem,
    limits: Limits,
    options: Options,
    search: Search,
    scorer: _Scorer | None,
    ranks: Ranks | None,
) -> tuple[Model, str, str]:
    """The model, the tuning as JSON, and its page."""

class KernelInspectionOptions:
    sample: int
    evaluations: int | None
    lam: float | None
    c: float | None
    alpha: float | None
    radius: float
    eigenfunctions: int
    tolerance: float | None
    seed: int

def inspect_kernel(
    x: Rows,
    callbacks: _Callbacks | None,
    problem: Problem,
    options: KernelInspectionOptions,
    spent: int,
    threads: int,
) -> tuple[str, str, Model | None]:
    """The diagnosis as JSON, its page, and the eigenfunctions. `spent` is added to its count."""

def inspect_model(
    model: Model,
    x: Rows | None,
    callbacks: _Callbacks | None,
    y: NDArray[np.float64] | None,
    budget: int | None,
    confidence: float,
    loss_cap: float,
    threads: int,
) -> tuple[str, str, NDArray[np.float64]]:
    """The diagnosis as JSON, its page, and the primal weights, which the JSON lacks."""

def fit_kernel_pca(
    x: Rows,
    callbacks: _Callbacks | None,
    problem: Problem,
    options: PcaOptions,
    limits: Limits,
    threads: int,
) -> tuple[Model, NDArray[np.float64], NDArray[np.float64], NDArray[np.int64], Model | None]:
    """The members of PrincipalComponents. Of the problem, only its kernel counts."""

def fit_nystrom_features(
    x: Rows,
    callbacks: _Callbacks | None,
    problem: Problem,
    landmarks: list[int],
    limits: Limits,
    threads: int,
) -> Model: ...
def random_features(
    problem: Problem,
    frequencies: Rows,
    phases: NDArray[np.float64],
    stop_reason: str,
    seconds: float,
) -> Model: ...
def transform(
    model: Model, x: Rows, callbacks: _Callbacks | None, as_float32: bool, threads: int
) -> NDArray[np.floating[Any]]: ...
def partial_fit(
    start: Model | tuple[str, Problem, list[float]],
    x: Rows,
    callbacks: _Callbacks | None,
    y: NDArray[np.float64],
    weights: NDArray[np.float64] | None,
    rank: int | None,
    seed: int,
    threads: int,
) -> Model:
    """`start` is the model so far, or a new stream's method, problem and classes."""

_Setting: TypeAlias = tuple[Any, ...]
"""The fields of a mercer.lab.Setting, in order."""
_Entrant: TypeAlias = tuple[str, Callable[[LabOracle], NDArray[np.float64] | str] | None, bool]
"""A name, a function unless the name is the library's, and whether that returns features."""

class BudgetExceeded(RuntimeError): ...

class LabInstance:
    @staticmethod
    def draw(setting: _Setting, seed: int, /) -> LabInstance: ...
    @staticmethod
    def from_blocks(setting: _Setting, blocks: NDArray[np.int64], /) -> LabInstance: ...
    def blocks(self) -> NDArray[np.int64]: ...
    def targets(self) -> NDArray[np.float64]: ...
    def block(
        self, rows: NDArray[np.int64], columns: NDArray[np.int64], /
    ) -> NDArray[np.float64]: ...
    def points(self, kernel: str, gamma: float, coef0: float, degree: float, /) -> _Parts: ...
    def squared_norm(self, coefficients: NDArray[np.float64], /) -> float: ...
    def objective(self, coefficients: NDArray[np.float64], /) -> float: ...
    def error(self, coefficients: NDArray[np.float64], /) -> float: ...
    def optimum(self) -> float: ...
    def solution(self) -> NDArray[np.float64]: ...

class LabOracle:
    def setting(self) -> _Setting: ...
    def targets(self) -> NDArray[np.float64]: ...
    def seed(self) -> int: ...
    def evaluations(self) -> int: ...
    def budget_left(self) -> int | None: ...
    def entries(
        self, rows: NDArray[np.int64], columns: NDArray[np.int64], /
    ) -> NDArray[np.float64]: ...
    def block(
        self, rows: NDArray[np.int64], columns: NDArray[np.int64], /
    ) -> NDArray[np.float64]: ...

def lab_theorem1(d: int, m: int | None, budget: int | None) -> _Setting: ...
def lab_corollary1(budget: int, m: int | None) -> _Setting: ...
def lab_theorem2(
    loss: str,
    epsilon: float,
    tau: float,
    lam: float,
    target: float,
    d: int,
    m: int | None,
    budget: int | None,
) -> _Setting: ...
def lab_corollary2(lam: float, d: int | None, m: int | None, budget: int | None) -> _Setting: ...
def lab_corollary3(lam: float, d: int | None, m: int | None, budget: int | None) -> _Setting: ...
def lab_corollary4(lam: float, d: int | None, m: int | None, budget: int | None) -> _Setting: ...
def lab_theorem3(lam: float, d: int, m: int | None) -> _Setting: ...
def lab_bounds(setting: _Setting, /) -> dict[str, float]: ...
def lab_experiments() -> list[str]: ...
def lab_measure(
    learner: _Entrant, setting: _Setting, trials: int, seed: int, threads: int, /
) -> tuple[str, list[str]]:
    """The measurement as JSON, and its page."""

def lab_run(
    experiments: list[str],
    methods: list[str] | None,
    learners: list[_Entrant],
    trials: int,
    seed: int,
    threads: int,
) -> tuple[str, list[str]]:
    """The findings as JSON, and their page followed by each measurement's."""

def save(model: Model, path: str | PathLike[str], /) -> None: ...
def load(path: str | PathLike[str], /) -> Model: ...
def save_libsvm(model: Model, path: str | PathLike[str], /) -> None: ...
def to_onnx(
    model: Model,
    coverage: float | None,
    labels: list[bool] | list[int] | list[float] | list[str] | None,
    break_ties: bool,
    pair_scores: bool,
    target_column: bool,
    features: int | None,
) -> bytes: ...
def onnx_inputs(
    model: Model, columns: Sequence[tuple[str, NDArray[np.float64] | list[str]]], /
) -> list[tuple[str, int, NDArray[np.float64] | list[str]]]:
    """Each input's name, width and cells."""

def parse_budget(text: str, rows: int, /) -> int: ...
def parse_bytes(text: str, /) -> int: ...
def parse_seconds(text: str, /) -> float: ...
def version() -> str: ...
def instruction_set() -> str: ...
