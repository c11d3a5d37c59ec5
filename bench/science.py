"""Kernels of molecules, DNA and series, the store, and an alpha for each target, beside peers.

Every library has the same threads. Each fit of the molecules runs in a process of its own, whose
peak memory is shown.
"""

import multiprocessing
import os
import resource
import signal
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import svm
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel

import data_sets
import mercer
from mercer import kernels

THREADS = 2


def timed(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return call(*arguments), time.perf_counter() - started


def texts_in(folder: Path, name: str) -> list[Any]:
    """The training texts and labels, then the test ones."""
    frames = data_sets.frames(name, folder)
    return [frame.iloc[:, column] for frame in frames for column in (0, -1)]


def show_fit(title: str, model: Any, X: Any, y: Any, X_test: Any, y_test: Any) -> None:
    _, fitting = timed(model.fit, X, y)
    values, predicting = timed(model.decision_function, X_test)
    spent = model.report_.kernel_evaluations / len(y) ** 2
    print(f"{title}: AUC {roc_auc_score(y_test, values):.4f}, fit {fitting:.2f} s, ", end="")
    print(
        f"predict {predicting:.2f} s, {spent:.1%} of the matrix by {model.report_.method}",
        flush=True,
    )


def dna(folder: Path) -> None:
    for name, budget in ("ep300", None), ("zzz3", 0.01), ("zzz3", 0.1), ("zzz3", None):
        model = mercer.SVC(kernel=kernels.GappedKmer(), budget=budget, n_jobs=THREADS)
        show_fit(f"{name}, budget {budget}", model, *texts_in(folder, name))


def series(_: Path) -> None:
    from tslearn.svm import TimeSeriesSVC
    from tslearn.utils import to_time_series_dataset

    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    rows = [
        np.sin(np.linspace(0, 12 + label, n)) + rng.normal(0, 0.7, n)
        for label, n in zip(y, rng.integers(80, 120, len(y)), strict=True)
    ]
    X, sigma = to_time_series_dataset(rows), 8.0
    peer = TimeSeriesSVC(kernel="gak", gamma=2 * sigma**2, n_jobs=THREADS)
    peer.fit(X[:4], y[:4])  # It compiles on first use.
    own = mercer.SVC(kernel=kernels.GlobalAlignment(sigma), n_jobs=THREADS)
    values = []
    for name, model in ("tslearn", peer), ("Mercer", own):
        _, fitting = timed(model.fit, X[:300], y[:300])
        found, predicting = timed(model.decision_function, X[300:])
        values.append(np.ravel(found))
        print(f"global alignment, {name}: fit {fitting:.2f} s, predict {predicting:.2f} s")
    print(f"Their decision values differ by {np.ptp(np.abs(values), axis=0).max():.1g} at most")


def fingerprints(smiles: Any) -> Any:
    from rdkit import Chem, rdBase
    from rdkit.Chem import rdFingerprintGenerator

    rdBase.DisableLog("rdApp.*")
    morgan = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)
    molecules = (Chem.MolFromSmiles(text) or Chem.MolFromSmiles("C") for text in smiles)
    counts = np.array([morgan.GetCountFingerprintAsNumPy(one) for one in molecules], np.float32)
    return sparse.csr_matrix(counts)


def minmax_matrix(A: Any, B: Any) -> Any:
    """Σ min is the dot product of the counts' unary codes: by BLAS, but for the rare ones."""
    both = sparse.vstack([A, B]).tocsr()
    codes = sparse.hstack([both >= level for level in range(1, int(both.max()) + 1)]).tocsc()
    is_common = codes.getnnz(axis=0) > both.shape[0] / 50
    dense = codes[:, is_common].astype(np.float32).toarray()
    rare = codes[:, ~is_common].astype(np.float32).tocsr()
    sizes, first = np.asarray(both.sum(axis=1)), A.shape[0]
    K, turned = np.empty((first, B.shape[0])), rare[first:].T.tocsr()
    for top in range(0, first, 500):
        rows = slice(top, min(top + 500, first))
        shared = dense[rows] @ dense[first:].T + (rare[rows] @ turned).toarray()
        K[rows] = shared / (sizes[rows] + sizes[first:].T - shared)
    return K


def fit_molecules(is_peer: bool, X: Any, y: Any, X_test: Any, y_test: Any) -> None:
    started = time.perf_counter()
    if is_peer:
        model = svm.SVC(kernel="precomputed").fit(minmax_matrix(X, X), y)
    else:
        model = mercer.SVC(kernel="minmax", n_jobs=THREADS).fit(X, y)
    seconds = time.perf_counter() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    area = roc_auc_score(
        y_test, model.decision_function(minmax_matrix(X_test, X) if is_peer else X_test)
    )
    name = "a matrix and scikit-learn" if is_peer else "Mercer"
    print(f"hiv, {name}: AUC {area:.4f}, fit {seconds:.1f} s, {megabytes:.0f} MB", flush=True)


def molecules(folder: Path) -> None:
    smiles, y, smiles_test, y_test = texts_in(folder, "hiv")
    # A process inherits its parent's peak, so the fingerprints are made in another.
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        X, X_test = pool.map(fingerprints, [smiles, smiles_test])
        for is_peer in (False, True):
            pool.apply(fit_molecules, (is_peer, X, y, X_test, y_test))


def targets(_: Path) -> None:
    from himalaya.kernel_ridge import KernelRidgeCV

    rng = np.random.default_rng(0)
    X = rng.normal(size=(1300, 60)) @ rng.normal(size=(60, 1500)) / 8 + rng.normal(
        size=(1300, 1500)
    )
    Y = X @ rng.normal(size=(1500, 3000)) * np.logspace(-2.5, -1, 3000) + rng.normal(
        size=(1300, 3000)
    )
    alphas = np.logspace(1, 6, 11)
    own = mercer.KernelRegressorCV(
        kernel="linear", alphas=alphas, alpha_per_target=True, fit_intercept=False, n_jobs=THREADS
    )
    for name, model in ("himalaya", KernelRidgeCV(alphas=alphas, cv=5)), ("Mercer", own):
        _, fitting = timed(model.fit, X[:1000], Y[:1000])
        found, predicting = timed(model.predict, X[1000:])
        print(f"3,000 targets, {name}: R² {r2_score(Y[1000:], found):.4f}, ", end="")
        print(f"fit {fitting:.2f} s, predict {predicting:.2f} s")


class CountingKernel:
    """A Gaussian that kills its process once it has been asked for `fatal` entries."""

    def __init__(self, fatal: float = np.inf) -> None:
        self.asked, self.fatal = 0, fatal

    def __call__(self, A: Any, B: Any) -> Any:
        self.asked += len(A) * len(B)
        if self.asked >= self.fatal:
            os.kill(os.getpid(), signal.SIGKILL)
        return rbf_kernel(A, B, gamma=0.2)


def stored_fit(path: Path, X: Any, function: CountingKernel) -> Any:
    kernel = mercer.BlockKernel(function, store=path)
    return mercer.KernelRidge(kernel=kernel).fit(X, np.sin(X[:, 0]))


def store(_: Path) -> None:
    X = np.random.default_rng(0).normal(size=(1012, 5))
    whole, rest, added = CountingKernel(), CountingKernel(), CountingKernel()
    with tempfile.TemporaryDirectory() as folder:
        stored_fit(Path(folder, "whole"), X[:1000], whole)
        path = Path(folder, "killed")
        doomed = multiprocessing.get_context("spawn").Process(
            target=stored_fit, args=(path, X[:1000], CountingKernel(0.8 * whole.asked))
        )
        doomed.start()
        doomed.join()
        stored_fit(path, X[:1000], rest)
        model = stored_fit(path, X[:1010], added)
        print(f"1,000 rows: {whole.asked:,} entries, or {rest.asked:,} after a kill at 80%")
        print(f"10 more rows: {added.asked:,} entries")
        model.predict(X[1010:1011], return_std=True)
        added.asked = 0
        model.predict(X[1011:], return_std=True)
        print(f"A second deviation: {added.asked:,} entries")


def main() -> None:
    cases = {case.__name__: case for case in (molecules, dna, series, store, targets)}
    needs: dict[str, list[str]] = {name: [] for name in cases}
    needs.update(molecules=["hiv"], dna=["ep300", "zzz3"])
    arguments = data_sets.parse(data_sets.make_parser(__doc__), needs, cases)
    warnings.simplefilter("ignore")
    for name in arguments.cases:
        cases[name](arguments.data)


if __name__ == "__main__":
    main()
