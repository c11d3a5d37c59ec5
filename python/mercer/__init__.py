"""Kernel machines that are fast, keep to a budget, and say how good they are."""

from mercer import _tbb  # noqa: F401 (before anything loads _core)

# isort: split
from mercer import _after_import, kernels, lab
from mercer._approximations import Nystroem, RBFSampler
from mercer._auto import AutoClassifier, AutoRegressor, Summary
from mercer._core import FileError, MemoryLimitError, instruction_set, version
from mercer._cv import KernelClassifierCV, KernelRegressorCV
from mercer._diagnoses import KernelDiagnosis, ModelDiagnosis
from mercer._diagnostics import inspect
from mercer._export import onnx_inputs, save_libsvm, to_onnx
from mercer._frontier import Frontier, FrontierPoint, frontier
from mercer._general import KernelClassifier, KernelRegressor
from mercer._kernels import BlockKernel
from mercer._load import load
from mercer._nu import NuSVC, NuSVR, OneClassSVM
from mercer._online import BudgetPerceptron, Forgetron
from mercer._pca import KernelPCA
from mercer._report import Certificate, Report, Validation
from mercer._ridge import KernelRidge
from mercer._svm import SVC, SVR
from mercer._tuning import Trial, Tuning

__version__ = version()

__all__ = [
    "SVC",
    "SVR",
    "AutoClassifier",
    "AutoRegressor",
    "BlockKernel",
    "BudgetPerceptron",
    "Certificate",
    "FileError",
    "Forgetron",
    "Frontier",
    "FrontierPoint",
    "KernelClassifier",
    "KernelClassifierCV",
    "KernelDiagnosis",
    "KernelPCA",
    "KernelRegressor",
    "KernelRegressorCV",
    "KernelRidge",
    "MemoryLimitError",
    "ModelDiagnosis",
    "NuSVC",
    "NuSVR",
    "Nystroem",
    "OneClassSVM",
    "RBFSampler",
    "Report",
    "Summary",
    "Trial",
    "Tuning",
    "Validation",
    "frontier",
    "inspect",
    "instruction_set",
    "kernels",
    "lab",
    "load",
    "onnx_inputs",
    "save_libsvm",
    "to_onnx",
]

# Pickles and messages use the public names, which outlast any rearrangement of the modules.
for _public in map(globals().get, __all__):
    if isinstance(_public, type):
        _public.__module__ = __name__

_after_import.follow("skl2onnx", "mercer._skl2onnx")
