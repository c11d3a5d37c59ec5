"""One hard problem, with nothing hidden."""

from dataclasses import astuple
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mercer import _core, _parameters
from mercer._arrays import Floats, Matrix, as_matrix, packed
from mercer.lab._setting import Setting


def as_numbers(values: ArrayLike, name: str) -> NDArray[np.int64]:
    """Whole numbers. They may be floats, as a BlockKernel's rows are."""
    array = np.asarray(values)
    is_whole = array.dtype.kind in "iu" or (
        array.dtype.kind == "f" and bool(np.all((array == np.floor(array)) & (abs(array) < 2**62)))
    )
    if not is_whole:
        raise ValueError(f"{name} must be whole numbers, not {values!r}")
    return packed(array, np.dtype(np.int64))


def as_list(values: ArrayLike, name: str) -> NDArray[np.int64]:
    """The same, from a sequence or a single column."""
    array = as_numbers(values, name)
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be a sequence, but the shape is {array.shape}")
    return array.ravel()


def as_reals(values: ArrayLike, name: str, dimensions: int) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind not in "biuf" or array.ndim != dimensions:
        raise ValueError(
            f"{name} must be numbers in {dimensions} dimension(s), not "
            f"{type(values).__name__} of {array.dtype} with shape {array.shape}"
        )
    return packed(array, np.dtype(np.float64))


def check_setting(setting: Setting) -> None:
    if not isinstance(setting, Setting):
        raise ValueError(f"setting must be a mercer.lab.Setting, not {setting!r}")


class Instance:
    """One random problem of a setting. It holds only each row's block, so it takes O(m) memory.

    Parameters
    ----------
    setting : Setting
        The family to draw from.
    random_state : int, optional
        The seed. A Trial's `seed` gives that trial's instance.
    """

    def __init__(self, setting: Setting, random_state: _parameters.Seed = None) -> None:
        check_setting(setting)
        _parameters.check_parameters({"random_state": random_state})
        self.setting = setting
        self._own = _core.LabInstance.draw(astuple(setting), _parameters.seed(random_state))

    @classmethod
    def from_blocks(cls, setting: Setting, blocks: ArrayLike) -> Self:
        """Any matrix of the class: each row's block, from 0 to 2d − 1. Every sign is 1."""
        check_setting(setting)
        instance = cls.__new__(cls)
        instance.setting = setting
        instance._own = _core.LabInstance.from_blocks(astuple(setting), as_list(blocks, "blocks"))
        return instance

    @property
    def blocks(self) -> NDArray[np.int64]:
        """Each row's block. Pair i has blocks i and d + i, or only the first if it is one point."""
        return self._own.blocks()

    @property
    def targets(self) -> Floats:
        """The target of each row."""
        return self._own.targets()

    @property
    def optimum(self) -> float:
        """The smallest possible objective."""
        return self._own.optimum()

    @property
    def solution(self) -> Floats:
        """Coefficients that reach the optimum."""
        return self._own.solution()

    def block(self, rows: ArrayLike, columns: ArrayLike) -> Floats:
        """That part of K."""
        down, across = as_list(rows, "rows"), as_list(columns, "columns")
        return self._own.block(down, across).reshape(len(down), len(across))

    def points(
        self, kernel: str = "linear", *, gamma: float = 1.0, degree: int = 3, coef0: float = 0.0
    ) -> Matrix:
        """Sparse rows on which the "linear", "poly" or "rbf" kernel gives K.

        It needs `outside` ≥ 0. "rbf" also needs `inside` = 1, and gives e⁻⁵⁰ in place of 0.
        """
        _parameters.check_parameters(
            locals(),
            {"gamma": _parameters.AMOUNT, "kernel": ("a name", lambda k: isinstance(k, str))},
        )
        return as_matrix(self._own.points(kernel, gamma, coef0, degree))

    def squared_norm(self, coefficients: ArrayLike) -> float:
        """αᵀKα."""
        return self._own.squared_norm(as_reals(coefficients, "coefficients", 1))

    def objective(self, coefficients: ArrayLike) -> float:
        """P(α), in O(m) time. It ignores the ball."""
        return self._own.objective(as_reals(coefficients, "coefficients", 1))

    def error(self, coefficients: ArrayLike) -> float:
        """Δ = P(α) − min P. Raises ValueError if α is not finite, or outside a ball that binds."""
        return self._own.error(as_reals(coefficients, "coefficients", 1))
