"""The kernels of texts and of series, and their rows as the core takes them."""

import math
from abc import abstractmethod
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from mercer import _arrays, _core, _objects
from mercer._arrays import Floats, Matrix
from mercer._objects import Batch
from mercer.kernels._algebra import Kernel, Names


class OfSequences(Kernel):
    """Each is normalised so that k(x, x) = 1. It cannot be a part of a sum or a product."""

    _name: ClassVar[str]

    def __call__(self, A: Batch, B: Batch | None = None) -> Floats:
        return super().__call__(self._packed(A), None if B is None else self._packed(B))

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({listed})"

    def _identity(self) -> tuple[Any, ...]:
        return type(self), vars(self)

    @classmethod
    def _packed(cls, X: Batch) -> Matrix:
        if sparse.issparse(X) and X.shape[1] == _core.sequence_columns:
            return X
        return _arrays.as_matrix(cls._parts(_objects.as_batch(X, "X")))

    @staticmethod
    @abstractmethod
    def _parts(X: Batch) -> _arrays.Parts: ...

    @staticmethod
    @abstractmethod
    def _unpacked(rows: Matrix) -> list[Any]: ...


class OfTexts(OfSequences):
    @staticmethod
    def _parts(X: Batch) -> _arrays.Parts:
        is_table = len(getattr(X, "shape", ())) == 2
        if is_table and X.shape[1] != 1:
            raise ValueError(f"the kernel takes one column of strings, not {X.shape[1]} columns")
        texts = list(np.asarray(X)[:, 0] if is_table else X)
        for row, text in enumerate(texts):
            if not isinstance(text, str | bytes):
                raise ValueError(
                    f"the kernel takes strings, but row {row} (from 0) is {text!r:.60}"
                )
        return _core.text_rows([t.decode() if isinstance(t, bytes) else str(t) for t in texts])

    @staticmethod
    def _unpacked(rows: Matrix) -> list[Any]:
        return ["".join(map(chr, row.data.astype(int))) for row in rows]


class Spectrum(OfTexts):
    """The spectrum kernel, for strings in any alphabet.

    It counts the pairs of equal words in two strings, and is normalised so that k(x, x) = 1. Letter
    case counts.

    Parameters
    ----------
    k : int, default=5
        The number of letters in a word.
    """

    _name = "spectrum"

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def _in_core(self, names: Names) -> _core.Kernel:
        return _core.Kernel.spectrum(_whole("k", self.k))


class GappedKmer(OfTexts):
    """The gapped k-mer kernel, for DNA or RNA. It is normalised so that k(x, x) = 1.

    Two words that differ in m places count C(length − m, informative) times. Letter case does not
    count, and U is read as T. Words with N, another code for an uncertain base or a gap are
    skipped, and any other letter is an error. A string too short for one word is like every other
    such string, and unlike the rest.

    A large model with words of up to 12 letters scores every possible word at its first prediction,
    and afterwards only reads each string. The scores take 34 MB for each output at 11 letters. It
    does without them beyond 256 MiB, or a quarter of a memory limit.

    Parameters
    ----------
    length : int, default=11
        The number of letters in a word, at most 32.
    informative : int, default=7
        The number of those letters that must match.
    mismatches : int or None, default=None
        Leave out pairs of words that differ in more places, as LS-GKM does; at most 14. That is no
        faster, and the kernel may then not be positive semi-definite. If so, Mercer tests it on
        your data, and a certificate says that it rests on that test.
    reverse_complement : bool, default=True
        Whether the words of the other strand count too.
    """

    _name = "gapped-kmer"

    def __init__(
        self,
        length: int = 11,
        informative: int = 7,
        mismatches: int | None = None,
        reverse_complement: bool = True,
    ) -> None:
        self.length = length
        self.informative = informative
        self.mismatches = mismatches
        self.reverse_complement = reverse_complement

    def _in_core(self, names: Names) -> _core.Kernel:
        return _core.Kernel.gapped_kmer(
            _whole("length", self.length),
            _whole("informative", self.informative),
            None if self.mismatches is None else _whole("mismatches", self.mismatches),
            bool(self.reverse_complement),
        )


class GlobalAlignment(OfSequences):
    """Cuturi's global alignment kernel, for time series of any lengths.

    It sums, over all alignments of two series, the product of g/(2 − g) along the alignment, where
    g = exp(−‖xᵢ − zⱼ‖²/2σ²). It is normalised so that k(x, x) = 1. A series is an array of steps,
    or of steps × dimensions. NaN at its end is padding, and an empty series is an error.

    Parameters
    ----------
    sigma : float, default=1.0
        The distance at which two steps stop being alike. To have it chosen, pass
        `kernel="global-alignment"` instead. Its gamma is 1/(2σ²), and "scale" takes for σ the
        median distance between two steps, times the square root of the median length.
    """

    _name = "global-alignment"

    def __init__(self, sigma: float = 1.0) -> None:
        self.sigma = sigma

    def _in_core(self, names: Names) -> _core.Kernel:
        if not (isinstance(self.sigma, Real) and 1e-150 < float(self.sigma) < 1e150):
            raise ValueError(f"sigma must be a number above 0, not {self.sigma!r}")
        return _core.Kernel.global_alignment(0.5 / float(self.sigma) ** 2)

    @staticmethod
    def _parts(X: Batch) -> _arrays.Parts:
        rows = np.asarray(X) if hasattr(X, "columns") else X
        series = [_steps(row, one) for row, one in enumerate(rows)]
        if len(dimensions := {one.shape[1] for one in series}) > 1:
            raise ValueError(f"the series must have the same dimensions, not {sorted(dimensions)}")
        return _core.series_rows([one.ravel() for one in series], dimensions.pop())

    @staticmethod
    def _unpacked(rows: Matrix) -> list[Any]:
        def series_in(row: Matrix) -> Any:
            steps, dimensions = int(row[0, 0]), int(row[0, 1])
            values = row[:, 2 : 2 + steps * dimensions].toarray()
            return values.reshape(steps if dimensions == 1 else (steps, dimensions))

        return [series_in(row) for row in rows]


def _whole(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or abs(int(value)) >= 2**31:
        raise ValueError(f"a kernel's {name} must be a whole number, not {value!r}")
    return int(value)


def _steps(row: int, given: Any) -> Floats:
    values = np.asarray(given, dtype=np.float64)
    if values.ndim not in (1, 2):
        raise ValueError(
            f"series {row} (from 0) must be a list of steps, not of shape {values.shape}"
        )
    values = values[:, None] if values.ndim == 1 else values
    values = values[: np.flatnonzero(~np.isnan(values).all(axis=1)).max(initial=-1) + 1]
    if not np.isfinite(values).all():
        raise ValueError(f"series {row} (from 0) has an infinite value, or NaN before its end")
    return values


BY_NAME: dict[str, type[OfSequences]] = {
    kind._name: kind for kind in (Spectrum, GappedKmer, GlobalAlignment)
}


def kind_of(kernel: object) -> type[OfSequences] | None:
    """That of a kernel of sequences, which may be given by its name."""
    if isinstance(kernel, str):
        return BY_NAME.get(kernel.replace("_", "-"))
    return type(kernel) if isinstance(kernel, OfSequences) else None


def from_core(name: str, kernel: _core.Kernel) -> OfSequences:
    settings = kernel.sequence_settings()
    if name == GlobalAlignment._name:
        return GlobalAlignment(math.sqrt(0.5 / max(settings[0], 1e-299)))
    return BY_NAME[name](*settings)
