"""What `inspect` finds. Rows are positions in X, from 0. A figure that is unknown is None."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mercer._arrays import Floats
from mercer._objects import Batch, Ids
from mercer._page import Presentable


@dataclass(frozen=True)
class Offence:
    """A kernel entry that failed a check.

    Attributes
    ----------
    row, column : int
        The entry's position, as row numbers of X.
    value : float
        k(row, column).
    reference : float
        The value that the check compared it with.
    """

    row: int
    column: int
    value: float
    reference: float


@dataclass(frozen=True)
class Check:
    """The result of testing single kernel entries.

    Attributes
    ----------
    failures : int
        The number of entries that failed.
    offences : list of Offence
        Up to ten of them, the worst first.
    """

    failures: int
    offences: list[Offence]


@dataclass(frozen=True, eq=False)
class Witness:
    """Proof that a kernel is not positive semi-definite.

    Attributes
    ----------
    rows : array of int
        Some rows of X. Call their kernel matrix K.
    vector : array of float
        A vector for which `vector @ K @ vector` is negative.
    value : float
        That negative number.
    """

    rows: Ids
    vector: Floats
    value: float


@dataclass(frozen=True)
class Dimension:
    """The effective dimension tr K(K + μI)⁻¹ of all m rows, with μ = λm/2.

    Attributes
    ----------
    lam : float
        The regularisation λ.
    low, high : float
        The range of the estimate, if it comes from a sample.
    effective : float or None
        The effective dimension, or None if `low` and `high` are too far apart to tell.
    rank : int or None
        The number of eigenvalues above μ. It is a guide to the rank that ridge regression needs.
    """

    lam: float
    low: float
    high: float
    effective: float | None
    rank: int | None


@dataclass(frozen=True)
class Rademacher:
    """The empirical Rademacher complexity of the functions with ‖f‖ ≤ radius, on n sampled rows.

    Attributes
    ----------
    radius : float
        The largest norm.
    bound : float
        The upper bound radius·√(tr K)/n.
    estimate, low, high : float
        A Monte Carlo estimate and its 95% interval.
    all_rows_bound : float or None
        The bound for all the rows, if their whole diagonal was affordable.
    """

    radius: float
    bound: float
    estimate: float
    low: float
    high: float
    all_rows_bound: float | None


@dataclass(frozen=True, eq=False)
class KernelDiagnosis(Presentable):
    """What a sample of the rows shows about a kernel. Print it, or call `plot` or `to_html`.

    Attributes
    ----------
    passed : bool
        Whether every check passed on the sample. That proves nothing about other rows.
    is_sampled : bool
        Whether only some of the rows were examined.
    rows : int
        The number of rows in X.
    sample : array of int
        The positions in X of the rows that were examined.
    kernel_evaluations : int
        The kernel entries that were computed.
    tolerance : float
        The relative error that each entry was allowed.
    takes : str or None
        Whether a function was called on "pairs" of rows or on "blocks".
    finite : Check
        Entries that are NaN or infinite. The other checks leave out enough rows to avoid them.
    symmetry : Check
        Entries that differ from k(column, row).
    cauchy_schwarz : Check
        Entries that are larger in size than √(k(row, row)·k(column, column)).
    declared_diagonal : Check or None
        Entries that differ from a BlockKernel's `diagonal`, if it has one.
    witness : Witness or None
        None if the sample's matrix is positive semi-definite.
    eigenvalues : array of float
        Those of the sample's (K + Kᵀ)/2, largest first. Empty if an entry is not finite.
    eigenfunction_values : array of float
        What `eigenfunctions` gives on the sample.
    dimension : Dimension or None
        The effective dimension. This and the next two need a kernel that passed.
    dimension_path : list of Dimension
        The effective dimension from λ/1000 to 1000·λ.
    rademacher : Rademacher or None
        The Rademacher complexity.
    notes : list of str
        Why any figure is None.
    """

    passed: bool
    is_sampled: bool
    rows: int
    sample: Ids = field(repr=False)
    kernel_evaluations: int
    tolerance: float
    takes: str | None
    finite: Check
    symmetry: Check
    cauchy_schwarz: Check
    declared_diagonal: Check | None
    witness: Witness | None
    eigenvalues: Floats = field(repr=False)
    eigenfunction_values: Floats = field(repr=False)
    dimension: Dimension | None
    dimension_path: list[Dimension] = field(repr=False)
    rademacher: Rademacher | None
    notes: list[str]
    _subject: Any = field(repr=False)
    _page: str = field(repr=False)

    def eigenfunctions(self, X: Batch) -> Floats:
        """The leading eigenfunctions at any rows, a column each.

        Each has the mean square 1 on the sample, where its largest value is positive. A precomputed
        kernel needs a column for each of the inspected rows.
        """
        if self.eigenfunction_values.size == 0:
            raise ValueError(
                "there is no eigenfunction: none was asked for, or the kernel is not finite, is "
                "not symmetric, or has no positive eigenvalue"
            )
        values: Floats = self._subject.transform(X)
        return values


@dataclass(frozen=True)
class Risk:
    """A bound on the expected loss of new rows: training_loss + complexity + deviation.

    Attributes
    ----------
    rows : int
        The number of rows, n. For a pair of classes, only theirs count.
    training_loss : float or None
        The mean of the capped loss, in which each row counts once. It needs the data.
    complexity : float
        `2L·(‖f‖·√(tr K)/n + |b|/√n)`, with the norm and the intercept rounded up to a grid.
    deviation : float
        3·cap·√(ln(2/δ)/(2n)), where δ is shared among that grid's points and the outputs.
    bound : float or None
        The sum of the three.
    is_vacuous : bool or None
        Whether the bound reaches the cap, and so says nothing.
    """

    rows: int
    training_loss: float | None
    complexity: float
    deviation: float
    bound: float | None
    is_vacuous: bool | None


@dataclass(frozen=True)
class Output:
    """One class pair or target of a model.

    Attributes
    ----------
    classes : list of str
        A pair's labels. The output is positive for the first.
    intercept : float
        The constant term.
    norm : float or None
        The model's norm in the kernel's space.
    risk : Risk or None
        The risk bound.
    """

    classes: list[str]
    intercept: float
    norm: float | None
    risk: Risk | None


@dataclass(frozen=True, eq=False)
class Primal:
    """A linear model as `X[:, features] @ weights.T + intercepts`, in the data's own units.

    Attributes
    ----------
    features : array of int
        All the features or, for sparse rows, those that the model uses.
    names : list of str
        Their names, if the columns had any.
    scales : array of float
        What the command divided each feature by, for a model that it trained.
    weights : array of shape (n_outputs, n_features)
        The weights.
    intercepts : array of shape (n_outputs,)
        The constant terms.
    """

    features: NDArray[np.int64]
    names: list[str]
    scales: Floats
    weights: Floats
    intercepts: Floats


@dataclass(frozen=True, eq=False)
class ModelDiagnosis(Presentable):
    """A model's norms and risk bounds. Print it, or call `plot` or `to_html`.

    Attributes
    ----------
    loss : str or None
        The loss whose mean is bounded. "ramp" is at least the error rate or the share of outliers.
    loss_cap : float
        The value at which a regression's loss is cut off.
    confidence : float
        The probability that all the outputs' bounds hold at once.
    outputs : list of Output
        Empty for a transformer, and for a model of cells or random features.
    primal : Primal or None
        The feature weights, for the linear kernel.
    kernel_evaluations : int
        The kernel entries that were computed.
    notes : list of str
        Why any figure is None.
    """

    loss: str | None
    loss_cap: float
    confidence: float
    outputs: list[Output]
    primal: Primal | None
    kernel_evaluations: int
    notes: list[str]
    _page: str = field(repr=False)


def kernel_diagnosis(found: dict[str, Any], **rest: Any) -> KernelDiagnosis:
    """From the core's JSON, in which a number that is not finite is a string."""

    def check(fields: dict[str, Any]) -> Check:
        offences = [
            Offence(each["row"], each["column"], float(each["value"]), float(each["reference"]))
            for each in fields["offences"]
        ]
        return Check(fields["failures"], offences)

    def dimension(fields: dict[str, Any]) -> Dimension:
        return Dimension(lam=fields.pop("lambda"), **fields)

    def witness(fields: dict[str, Any]) -> Witness:
        return Witness(np.array(fields["rows"]), _floats(fields["vector"]), float(fields["value"]))

    makers: dict[str, Any] = {
        "sample": np.array,
        "finite": check,
        "symmetry": check,
        "cauchy_schwarz": check,
        "declared_diagonal": check,
        "witness": witness,
        "eigenvalues": _floats,
        "eigenfunction_values": lambda rows: _floats(rows or [[]] * len(found["sample"])),
        "dimension": dimension,
        "dimension_path": lambda points: list(map(dimension, points)),
        "rademacher": lambda fields: Rademacher(**_with_infinities(fields)),
    }
    made = {name: make(found[name]) for name, make in makers.items() if found[name] is not None}
    del found["positions"]
    return KernelDiagnosis(**(found | made), **rest)


def model_diagnosis(found: dict[str, Any], weights: Floats, page: str) -> ModelDiagnosis:
    def output(fields: dict[str, Any]) -> Output:
        risk = fields.pop("risk")
        return Output(**fields, risk=risk and Risk(**_with_infinities(risk)))

    found["outputs"] = list(map(output, found["outputs"]))
    if primal := found["primal"]:
        features, intercepts = np.array(primal["features"], np.int64), _floats(primal["intercepts"])
        weights = weights.reshape(len(intercepts), len(features))
        scales = _floats(primal["scales"])
        found["primal"] = Primal(features, primal["names"], scales, weights, intercepts)
    return ModelDiagnosis(**found, _page=page)


def _floats(values: list[Any]) -> Floats:
    return np.array(values, dtype=np.float64)


def _with_infinities(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: float(x) if isinstance(x, str) else x for name, x in fields.items()}
