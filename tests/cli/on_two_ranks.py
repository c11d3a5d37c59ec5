"""Run by test_ranks.py: each rank compares the shared fits with its own of all the rows."""

import pickle

import numpy as np
import pytest
from mpi4py import MPI
from scipy import sparse
from sklearn.base import clone

import mercer

comm = MPI.COMM_WORLD
rng = np.random.default_rng(0)
X = rng.normal(size=(400, 4))
X = X[np.argsort(X[:, 0])]
y = X[:, 0] + np.sin(X[:, 1])
labels = np.array(["low", "middle", "high"])[np.digitize(X[:, 0], [-1, 0.8])]
weights = rng.uniform(0.5, 2, len(X))
own = slice(0, 130) if comm.rank == 0 else slice(130, None)  # The first rank has no "high".

for estimator, rows, targets in [
    (mercer.SVC(class_weight="balanced", tol=1e-7), X, labels),
    (mercer.SVC(landmarks=[5, 399, 200, 100], tol=1e-7), sparse.csr_matrix(X), labels),
    (mercer.NuSVR(tol=1e-7), X.astype(np.float32), y),
    (mercer.OneClassSVM(tol=1e-7), X, y),
    (mercer.KernelRidge(kernel="rbf", tol=1e-9), X, np.column_stack([y, y**2])),
]:
    alone = clone(estimator).fit(rows, targets, weights)
    estimator.fit(rows[own], targets[own], weights[own], comm=comm)
    assert estimator.gamma_ == pytest.approx(alone.gamma_, rel=1e-12)
    assert estimator.report_.objective == pytest.approx(alone.report_.objective, rel=1e-5)
    values = "decision_function" if hasattr(alone, "decision_function") else "predict"
    copy = pickle.loads(pickle.dumps(estimator))
    np.testing.assert_allclose(getattr(copy, values)(rows), getattr(alone, values)(rows), atol=1e-3)

np.testing.assert_allclose(
    estimator.predict(X[:5], return_std=True)[1], alone.predict(X[:5], return_std=True)[1]
)
certificate = estimator.certify(X[own], targets[own], sample_weight=weights[own], comm=comm)
assert certificate.objective == pytest.approx(alone.report_.objective, rel=1e-9)
assert certificate.gap < 1e-9

model = mercer.SVC(budget=0.2, method="cells").fit(X[own], labels[own], comm=comm)
assert 0.05 * 400**2 < model.report_.kernel_evaluations <= 0.2 * 400**2

warm = mercer.SVC(probability=True, warm_start=True).fit(X[own], labels[own], comm=comm)
steps = warm.n_iter_.sum()
assert np.mean(warm.classes_[warm.predict_proba(X).argmax(axis=1)] == labels) > 0.95
assert warm.fit(X[own], labels[own], comm=comm).n_iter_.sum() < steps / 10

search = mercer.KernelClassifierCV(gammas=[1e-3, 0.3], Cs=[0.01, 10])
expected = clone(search).fit(X, labels)
assert search.fit(X[own], labels[own], comm=comm).best_params_ == expected.best_params_
assert search.best_score_ == expected.best_score_
with pytest.raises(ValueError, match="cannot use folds"):
    search.set_params(cv=2).fit(X[own], labels[own], comm=comm)

before = model.predict(X)
with pytest.raises(ValueError, match="inconsistent numbers of samples"):
    model.fit(X[own], labels[own][comm.rank :], comm=comm)
with pytest.raises(ValueError, match="NaN"):
    model.fit(X[own] * (np.nan if comm.rank else 1), labels[own], comm=comm)
with pytest.raises(ValueError, match=r"rank 0 has 4 dense float64 features .* rank 1 has 3"):
    model.fit(X[own, comm.rank :], labels[own], comm=comm)
with pytest.raises(ValueError, match="C must be"):
    mercer.SVC(C=-1 if comm.rank else 1).fit(X[own], labels[own], comm=comm)
with pytest.raises(ValueError, match="several ranks cannot use cur"):
    mercer.SVC(method="cur").fit(X[own], labels[own], comm=comm)
assert np.array_equal(model.predict(X), before)
print("agreed")
