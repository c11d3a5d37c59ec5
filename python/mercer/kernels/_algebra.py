"""What all kernel objects share, and their sums and products."""

import copy
import functools
import operator
from abc import ABC, abstractmethod
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeAlias

from sklearn.utils import check_array

from mercer import _arrays, _core
from mercer._arrays import Floats, Matrix

Names: TypeAlias = Sequence[Any] | None
"""Those of the columns, if the rows are a data frame's."""


class Kernel(ABC):
    """The base of all kernel objects.

    Combine them with `+`, `*`, `**` and numbers that are at least 0. `k(A, B)` returns the
    len(A) × len(B) matrix of kernel values, and `k(A)` is `k(A, A)`. Their parameters work in a
    grid search, as in `{"kernel__gamma": [0.1, 1]}`.
    """

    __array_ufunc__ = None  # A NumPy number then leaves `number * kernel` to the kernel.
    __hash__: ClassVar[None] = None  # type: ignore[assignment]

    def __call__(self, A: Matrix, B: Matrix | None = None) -> Floats:
        names = getattr(A, "columns", None)
        if names is not None and list(getattr(B, "columns", names)) != list(names):
            raise ValueError("the two data frames must have the same columns, in the same order")
        a = _rows(A)
        b = a if B is None else _rows(B)
        return self._in_core(names).matrix(a, b).reshape(a.rows, b.rows)

    def __add__(self, other: "Kernel | float") -> "Kernel":
        return Sum._of(self, other)

    def __radd__(self, other: float) -> "Kernel":
        return Sum._of(other, self)

    def __mul__(self, other: "Kernel | float") -> "Kernel":
        return Product._of(self, other)

    def __rmul__(self, other: float) -> "Kernel":
        return Product._of(other, self)

    def __pow__(self, exponent: int) -> "Kernel":
        if not (isinstance(exponent, Integral) and 0 <= exponent <= _HIGHEST_POWER):
            raise ValueError(
                f"a kernel's power must be a whole number from 0 to {_HIGHEST_POWER}, "
                f"not {exponent!r}"
            )
        return Product._of(*[self] * exponent)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self._identity() == other._identity()

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Its parameters. The parts of a sum or a product are `k1`, `k2` and so on."""
        parameters = self._parameters()
        for name, part in list(parameters.items()):
            if deep and isinstance(part, Kernel):
                parameters |= {f"{name}__{key}": one for key, one in part.get_params().items()}
        return parameters

    def set_params(self, **parameters: Any) -> Self:
        """Changes those, as in `k.set_params(k1__gamma=2)`."""
        for path, value in sorted(parameters.items()):
            name, _, rest = path.partition("__")
            own = self._parameters()
            if name not in own or (rest and not isinstance(own[name], Kernel)):
                raise ValueError(f"{self!r} has no parameter {path!r}")
            # A part may stand in other places too, which must not change with it.
            self._set(name, copy.copy(own[name]).set_params(**{rest: value}) if rest else value)
        return self

    def _parameters(self) -> dict[str, Any]:
        return dict(vars(self))

    def _set(self, name: str, value: Any) -> None:
        setattr(self, name, value)

    @abstractmethod
    def _identity(self) -> tuple[Any, ...]: ...

    @abstractmethod
    def _in_core(self, names: Names) -> _core.Kernel:
        """Raises ValueError if a parameter is wrong."""


_HIGHEST_POWER = 64


def _rows(X: Matrix) -> _core.Rows:
    return _arrays.as_rows(check_array(X, ensure_min_samples=0, **_arrays.MATRIX_FORMAT))


class Constant(Kernel):
    """The kernel that has the same value for any two rows.

    Parameters
    ----------
    value : float, default=1.0
        That value, which must be at least 0.
    """

    def __init__(self, value: float = 1.0) -> None:
        self.value = value

    def __repr__(self) -> str:
        return f"Constant({self.value!r})"

    def _identity(self) -> tuple[Any, ...]:
        return Constant, self.value

    def _in_core(self, names: Names) -> _core.Kernel:
        if not isinstance(self.value, Real):
            raise ValueError(f"a kernel's weight must be a number, not {self.value!r}")
        return _core.Kernel.constant(float(self.value))


class Combination(Kernel):
    """What a sum and a product share."""

    _neutral: ClassVar[float]
    _sign: ClassVar[str]

    def __init__(self, *parts: Kernel) -> None:
        self.parts = parts

    def __repr__(self) -> str:
        def shown(part: Kernel) -> str:
            if isinstance(part, Constant):
                return repr(part.value)
            return f"({part!r})" if isinstance(part, Sum) else repr(part)

        return f" {self._sign} ".join(map(shown, self.parts))

    @classmethod
    def _of(cls, *operands: Kernel | float) -> Kernel:
        parts: list[Kernel] = []
        for operand in operands:
            part = operand if isinstance(operand, Kernel) else _as_constant(operand)
            if not (isinstance(part, Constant) and part.value == cls._neutral):
                parts += part.parts if isinstance(part, cls) else [part]
        return cls(*parts) if len(parts) > 1 else parts[0] if parts else Constant(cls._neutral)

    def _parameters(self) -> dict[str, Any]:
        return {f"k{place}": part for place, part in enumerate(self.parts, 1)}

    def _set(self, name: str, value: Any) -> None:
        self.parts = tuple((self._parameters() | {name: value}).values())

    def _identity(self) -> tuple[Any, ...]:
        return type(self), self.parts

    def _in_core(self, names: Names) -> _core.Kernel:
        if not all(isinstance(part, Kernel) for part in self.parts):
            raise ValueError(f"the parts of a {type(self).__name__} must be of mercer.kernels")
        parts = [part._in_core(names) for part in self.parts or [Constant(self._neutral)]]
        return functools.reduce(operator.add if self._sign == "+" else operator.mul, parts)


def _as_constant(operand: object) -> Constant:
    if not isinstance(operand, Real):
        raise TypeError(
            "a kernel can be combined with numbers and those of mercer.kernels, "
            f"not with a {type(operand).__name__}"
        )
    constant = Constant(int(operand) if isinstance(operand, Integral) else float(operand))
    constant._in_core(None)
    return constant


class Sum(Combination):
    """A sum of kernels, as `+` makes.

    Parameters
    ----------
    *parts : Kernel
        The kernels to add. They are kept in the attribute `parts`.
    """

    _neutral, _sign = 0, "+"


class Product(Combination):
    """A product of kernels, as `*` makes.

    Parameters
    ----------
    *parts : Kernel
        The kernels to multiply. They are kept in the attribute `parts`.
    """

    _neutral, _sign = 1, "*"
