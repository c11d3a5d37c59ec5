"""From one-against-one models, in the order (0,1), (0,2), …, (k−2,k−1), to classes and weights."""

from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from mercer import _core
from mercer._arrays import Floats, Matrix


def class_scores(pair_values: Floats, classes: int) -> Floats:
    """Each class's votes, and a term within ±1/3 that orders the classes with equal votes."""
    return _core.one_vs_rest_scores(pair_values, classes).reshape(-1, classes)


def pair_weights(coefficients: Floats, class_sizes: NDArray[np.int64], vectors: Matrix) -> Matrix:
    """Σ coefficient · support vector for each pair, from LIBSVM's layout of coefficients."""
    bounds = np.concatenate([[0], np.cumsum(class_sizes)])
    is_sparse = sparse.issparse(vectors)
    matrix = sparse.csr_matrix if is_sparse else np.asarray
    shares = [
        matrix(coefficients[:, begin:end]) @ vectors[begin:end] for begin, end in pairwise(bounds)
    ]
    pairs = combinations(range(len(class_sizes)), 2)
    rows = [shares[i][j - 1] + shares[j][i] for i, j in pairs]
    return sparse.vstack(rows, format="csr") if is_sparse else np.vstack(rows)


def pair_coefficients(coefficients: Floats, class_sizes: NDArray[np.int64]) -> Matrix:
    """A sparse row for each pair, from LIBSVM's layout of coefficients."""
    return pair_weights(coefficients, class_sizes, sparse.identity(class_sizes.sum(), format="csr"))
