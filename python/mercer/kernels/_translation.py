"""scikit-learn's kernel objects as Mercer's."""

import sys
from typing import Any

import numpy as np

from mercer.kernels._algebra import Constant, Kernel
from mercer.kernels._formulas import Gaussian, Matern, Polynomial, RationalQuadratic


def as_formula(kernel: object) -> Kernel | None:
    """None unless it is one of `mercer.kernels`, or one of scikit-learn's that they can express."""
    if isinstance(kernel, Kernel):
        return kernel
    try:
        return _translated(kernel)
    except _UntranslatableError:
        return None


class _UntranslatableError(Exception):
    pass


def _translated(k: Any) -> Kernel:
    theirs = sys.modules.get("sklearn.gaussian_process.kernels")
    kind = type(k).__name__
    if type(k) is not getattr(theirs, kind, None):  # A subclass may compute anything.
        raise _UntranslatableError
    match kind:
        case "Sum":
            return _translated(k.k1) + _translated(k.k2)
        case "Product":
            return _translated(k.k1) * _translated(k.k2)
        case "Exponentiation" if k.exponent in range(9):
            return _translated(k.kernel) ** int(k.exponent)
        case "ConstantKernel" if k.constant_value >= 0:
            return Constant(k.constant_value)
        case "WhiteKernel":  # It is 0 between two sets of rows, which is how estimators ask.
            return Constant(0)
        case "DotProduct":
            return Polynomial(coef0=k.sigma_0**2, degree=1)
        case "RationalQuadratic":
            return RationalQuadratic(_inverse(k.length_scale) ** 2 / (2 * k.alpha), k.alpha)
        case "RBF" | "Matern" if getattr(k, "nu", np.inf) == np.inf:
            return Gaussian(_inverse(k.length_scale) ** 2 / 2)
        case "Matern" if k.nu in Matern._names:
            return Matern(_inverse(k.length_scale), k.nu)
    raise _UntranslatableError


def _inverse(length_scale: Any) -> Any:
    return 1 / np.abs(np.squeeze(length_scale).astype(float))
