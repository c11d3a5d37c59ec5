"""The kernels that have a formula of their own, on any features of a row."""

import inspect
from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mercer import _core
from mercer._docstrings import documented
from mercer.kernels._algebra import Constant, Kernel, Names, Product, Sum


class Warp(NamedTuple):
    """A piecewise linear function of one column: `numpy.interp(x, knots, values)`.

    Attributes
    ----------
    knots : array
        Rising values of the column.
    values : array
        The function's value at each knot.
    """

    knots: ArrayLike
    values: ArrayLike


Columns: TypeAlias = Sequence[int | str] | None
Warps: TypeAlias = Sequence[Warp | None] | None


class Formula(Kernel):
    _name: ClassVar[str]

    gamma: ArrayLike = 1.0
    coef0: float = 0.0
    degree: float = 3

    def __init__(
        self, *, columns: Columns = None, warps: Warps = None, map: ArrayLike | None = None
    ) -> None:
        self.columns = columns
        self.warps = warps
        self.map = map

    def __repr__(self) -> str:
        names = inspect.signature(type(self)).parameters
        given = ((name, getattr(self, name)) for name in names)
        listed = ", ".join(f"{name}={_brief(name, one)}" for name, one in given if one is not None)
        return f"{type(self).__name__}({listed})"

    def _core_name(self) -> str:
        return self._name

    def _identity(self) -> tuple[Any, ...]:
        return type(self), {name: _plain(value) for name, value in vars(self).items()}

    def _in_core(self, names: Names) -> _core.Kernel:
        gamma = _numbers("gamma", self.gamma, 0, 1)
        warps = [
            ([], []) if warp is None else _warp(warp)
            for warp in (() if self.warps is None else self.warps)
        ]
        return _core.Kernel.factor(
            (
                self._core_name(),
                1.0 if isinstance(gamma, list) else gamma,
                _numbers("coef0", self.coef0, 0),
                _numbers("degree", self.degree, 0),
                _places(self.columns, names),
                warps,
                [] if self.map is None else _numbers("map", self.map, 2),
                gamma if isinstance(gamma, list) else [],
            )
        )


def _numbers(name: str, value: Any, *dimensions: int) -> Any:
    """As a float or as lists of them."""
    array = np.asarray(value)
    if array.dtype.kind not in "iuf" or array.ndim not in dimensions or array.size == 0:
        shapes = " or ".join(("a number", "a list of numbers", "a matrix")[d] for d in dimensions)
        raise ValueError(f"a kernel's {name} must be {shapes}, not {_brief(name, value)}")
    return array.astype(float).tolist()


def _warp(warp: Warp) -> tuple[list[float], list[float]]:
    knots, values = warp
    return _numbers("warp", knots, 1), _numbers("warp", values, 1)


def _places(columns: Columns, names: Names) -> list[int]:
    if columns is None:
        return []
    if np.ndim(columns) != 1 or len(columns) == 0:
        raise ValueError(f"a kernel's columns must be a list of at least one, not {columns!r}")
    known = {name: place for place, name in enumerate(() if names is None else names)}

    def place_of(column: Any) -> int:
        if isinstance(column, Integral) and not isinstance(column, bool):
            return int(column)
        if not isinstance(column, str):
            raise ValueError(f"a kernel's column must be a whole number or a name, not {column!r}")
        if column not in known:
            lack = "has no such column" if known else "is no data frame with named columns"
            raise ValueError(f"the kernel reads the column {column!r}, but X {lack}")
        return known[column]

    return [place_of(column) for column in columns]


def _plain(value: Any) -> Any:
    if isinstance(value, str) or not hasattr(value, "__len__"):
        return value
    return value.tolist() if hasattr(value, "tolist") else [_plain(one) for one in value]


def _brief(name: str, value: Any) -> str:
    text = repr(_plain(value))
    return text if len(text) <= 100 else f"<{len(value)} {'rows' if name == 'map' else 'values'}>"


@documented
class WithGamma(Formula):
    """A kernel with a width.

    Parameters
    ----------
    gamma : float or array of shape (n_features,)
        The scale γ, as one number or one for each feature.
    """

    def __init__(
        self,
        gamma: ArrayLike = 1.0,
        *,
        columns: Columns = None,
        warps: Warps = None,
        map: ArrayLike | None = None,
    ) -> None:
        self.gamma = gamma
        super().__init__(columns=columns, warps=warps, map=map)


@documented
class Gaussian(WithGamma):
    """The Gaussian kernel `exp(−Σ γ·(x − z)²)`, also known as "rbf"."""

    _name = "rbf"


@documented
class Laplacian(WithGamma):
    """The Laplacian kernel `exp(−Σ γ·|x − z|)`."""

    _name = "laplacian"


@documented
class ChiSquared(WithGamma):
    """The χ² kernel `exp(−Σ γ·(x − z)²/(x + z))`.

    The features must not be negative, and it takes no warp or map.
    """

    _name = "chi2"


@documented
class Matern(WithGamma):
    """The Matérn kernel, whose length scale is 1/gamma.

    Parameters
    ----------
    nu : {0.5, 1.5, 2.5}
        The smoothness.
    """

    _names: ClassVar[dict[float, str]] = {0.5: "matern12", 1.5: "matern32", 2.5: "matern52"}

    def __init__(
        self,
        gamma: ArrayLike = 1.0,
        nu: float = 1.5,
        *,
        columns: Columns = None,
        warps: Warps = None,
        map: ArrayLike | None = None,
    ) -> None:
        super().__init__(gamma, columns=columns, warps=warps, map=map)
        self.nu = nu

    def _core_name(self) -> str:
        if _numbers("nu", self.nu, 0) not in self._names:
            raise ValueError(f"the Matérn kernel's nu must be 0.5, 1.5 or 2.5, not {self.nu!r}")
        return self._names[float(self.nu)]


@documented
class RationalQuadratic(WithGamma):
    """The rational quadratic kernel `(1 + Σ γ·(x − z)²)^−degree`."""

    _name = "rational_quadratic"

    def __init__(
        self,
        gamma: ArrayLike = 1.0,
        degree: float = 3,
        *,
        columns: Columns = None,
        warps: Warps = None,
        map: ArrayLike | None = None,
    ) -> None:
        super().__init__(gamma, columns=columns, warps=warps, map=map)
        self.degree = degree


@documented
class Sigmoid(WithGamma):
    """The sigmoid kernel `tanh(Σ γ·x·z + coef0)`. It is indefinite, so its models have no gap."""

    _name = "sigmoid"

    def __init__(
        self,
        gamma: ArrayLike = 1.0,
        coef0: float = 0.0,
        *,
        columns: Columns = None,
        warps: Warps = None,
        map: ArrayLike | None = None,
    ) -> None:
        super().__init__(gamma, columns=columns, warps=warps, map=map)
        self.coef0 = coef0


@documented
class Polynomial(WithGamma):
    """The polynomial kernel `(Σ γ·x·z + coef0)^degree`, also known as "poly"."""

    _name = "poly"

    def __init__(
        self,
        gamma: ArrayLike = 1.0,
        coef0: float = 0.0,
        degree: float = 3,
        *,
        columns: Columns = None,
        warps: Warps = None,
        map: ArrayLike | None = None,
    ) -> None:
        super().__init__(gamma, columns=columns, warps=warps, map=map)
        self.coef0 = coef0
        self.degree = degree


@documented
class Linear(Formula):
    """The linear kernel `x·z`."""

    _name = "linear"


@documented
class Cosine(Formula):
    """The cosine kernel `x·z/(‖x‖·‖z‖)`, which is 0 for a zero row."""

    _name = "cosine"


@documented
class Tanimoto(Formula):
    """The Tanimoto kernel `x·z/(‖x‖² + ‖z‖² − x·z)`, which is 0 for two zero rows."""

    _name = "tanimoto"


@documented
class MinMax(Formula):
    """The min-max kernel `Σ min(x, z)/Σ max(x, z)` for counts, which is 0 for two zero rows.

    The features must not be negative, and it takes no warp or map.
    """

    _name = "minmax"


@documented
class AdditiveChiSquared(Formula):
    """The additive χ² kernel `−Σ (x − z)²/(x + z)`.

    The features must not be negative, and it takes no warp or map.
    """

    _name = "additive_chi2"


_BY_NAME: dict[str, tuple[type[Formula], dict[str, float]]] = {
    **{name: (Matern, {"nu": nu}) for nu, name in Matern._names.items()},
    **{
        kind._name: (kind, {})
        for kind in (*Formula.__subclasses__(), *WithGamma.__subclasses__())
        if hasattr(kind, "_name")
    },
}


def from_core(kernel: _core.Kernel) -> Kernel:
    """The same kernel as objects, with its brackets multiplied out."""
    terms = (
        Product._of(Constant(weight), *map(_formula_of, factors))
        for weight, factors in kernel.terms()
    )
    return Sum._of(*terms)


def _formula_of(fields: "_core._Factor") -> Formula:
    name, gamma, coef0, degree, columns, warps, rows, gammas = fields
    kind, settings = _BY_NAME[name]
    every: dict[str, Any] = {
        "gamma": gamma * np.array(gammas) if gammas else gamma,
        "coef0": coef0,
        "degree": degree,
        "columns": columns or None,
        "warps": [Warp(np.array(at), np.array(to)) if at else None for at, to in warps] or None,
        "map": np.array(rows) if rows else None,
        **settings,
    }
    return kind(**{key: every[key] for key in inspect.signature(kind).parameters})
