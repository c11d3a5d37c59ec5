"""Kernels as values, to add, multiply, scale and learn.

Any estimator takes one as its `kernel`. It runs in C++, and is saved in the model file.
"""

from mercer.kernels._algebra import Constant, Kernel, Product, Sum
from mercer.kernels._formulas import (
    AdditiveChiSquared,
    ChiSquared,
    Cosine,
    Gaussian,
    Laplacian,
    Linear,
    Matern,
    Polynomial,
    RationalQuadratic,
    Sigmoid,
    Tanimoto,
    Warp,
)
from mercer.kernels._learning import Learned, learn

__all__ = [
    "AdditiveChiSquared",
    "ChiSquared",
    "Constant",
    "Cosine",
    "Gaussian",
    "Kernel",
    "Laplacian",
    "Learned",
    "Linear",
    "Matern",
    "Polynomial",
    "Product",
    "RationalQuadratic",
    "Sigmoid",
    "Sum",
    "Tanimoto",
    "Warp",
    "learn",
]

# Pickles use the public names, which outlast any rearrangement of the modules.
for _public in map(globals().get, __all__):
    if isinstance(_public, type):
        _public.__module__ = __name__
