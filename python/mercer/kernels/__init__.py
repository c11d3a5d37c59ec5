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
    MinMax,
    Polynomial,
    RationalQuadratic,
    Sigmoid,
    Tanimoto,
    Warp,
)
from mercer.kernels._learning import Learned, learn
from mercer.kernels._sequences import GappedKmer, GlobalAlignment, Spectrum

__all__ = [
    "AdditiveChiSquared",
    "ChiSquared",
    "Constant",
    "Cosine",
    "GappedKmer",
    "Gaussian",
    "GlobalAlignment",
    "Kernel",
    "Laplacian",
    "Learned",
    "Linear",
    "Matern",
    "MinMax",
    "Polynomial",
    "Product",
    "RationalQuadratic",
    "Sigmoid",
    "Spectrum",
    "Sum",
    "Tanimoto",
    "Warp",
    "learn",
]

# Pickles use the public names, which outlast any rearrangement of the modules.
for _public in map(globals().get, __all__):
    if isinstance(_public, type):
        _public.__module__ = __name__
