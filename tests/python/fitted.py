"""One small fitted estimator of each kind, for the tests of what they all must do."""

import numpy as np
from scipy import sparse
from sklearn.base import clone

import mercer


def dot(a, b, shift=0):
    return np.dot(a, b) + shift


def shared_letters(A, B):
    return [[len(set(a) & set(b)) for b in B] for a in A]


# A formula, since a random generator's stream may change between releases of NumPy.
X = np.sin(np.arange(72).reshape(24, 3) ** 2.0)
TARGETS = X[:, 0] + X[:, 1] ** 2
LABELS = np.array(["low", "middle", "high"])[np.argsort(np.argsort(TARGETS)) // 8]
WORDS = ["".join("abcdefghi"[int(4.5 + 4.4 * value)] for value in row) for row in X]
GRID = {"gammas": [0.5], "Cs": [1, 10], "cv": 2}

KINDS = {
    "svc": (mercer.SVC(probability=True), X, LABELS),
    "sparse": (mercer.SVC(kernel="linear"), sparse.csr_matrix(X), TARGETS > 0.5),
    "words": (mercer.SVC(kernel=mercer.BlockKernel(shared_letters)), WORDS, LABELS),
    "svr": (mercer.SVR(), X, TARGETS),
    "nu-svc": (mercer.NuSVC(), X, LABELS),
    "nu-svr": (mercer.NuSVR(), X, TARGETS),
    "one-class": (mercer.OneClassSVM(), X, None),
    "ridge": (mercer.KernelRidge(kernel="rbf"), X, TARGETS),
    "pairs": (mercer.KernelRidge(kernel=dot, kernel_params={"shift": 1}), X, TARGETS),
    "logistic": (mercer.KernelClassifier(loss="logistic", rank=6), X, LABELS),
    "features": (mercer.KernelClassifier(method="features", rank=8), X, TARGETS > 0.5),
    "regressor": (mercer.KernelRegressor(), X, X[:, :2]),
    "classifier-cv": (mercer.KernelClassifierCV(**GRID), X, LABELS),
    "regressor-cv": (mercer.KernelRegressorCV(**GRID), X, TARGETS),
    "auto-classifier": (mercer.AutoClassifier(budget=10**5), X, LABELS),
    "auto-regressor": (mercer.AutoRegressor(budget=10**5), X, TARGETS),
    "perceptron": (mercer.BudgetPerceptron(rank=6), X, LABELS),
    "forgetron": (mercer.Forgetron(rank=6), X, LABELS),
    "pca": (mercer.KernelPCA(2, kernel="rbf", fit_inverse_transform=True), X, None),
    "nystroem": (mercer.Nystroem(n_components=2, random_state=0), X, None),
    "sampler": (mercer.RBFSampler(n_components=2, random_state=0), X, None),
}
"""An estimator, its rows and its targets."""


def fit(kind):
    estimator, rows, y = KINDS[kind]
    return clone(estimator).fit(rows, y)


def outputs(model, kind):
    """The numbers behind its answers for the training rows."""
    name = next(
        name
        for name in ("decision_function", "predict_proba", "predict", "transform")
        if hasattr(model, name)
    )
    return getattr(model, name)(KINDS[kind][1])
