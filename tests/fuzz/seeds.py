"""Writes the inputs from which the fuzz targets start, in the forms that their sources describe.

Usage: seeds.py FOLDER, which fills a folder in FOLDER for each target.
"""

import bz2
import gzip
import io
import lzma
import re
import struct
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np

SAMPLES = Path(__file__).resolve().parents[1] / "data"

TABLES = [
    'id,size,town,y\n1,1.5,"Zürich, CH",a\n2,NA,"two\nlines",b\n3,(4),Oslo,a\n4,5%,Oslo,b\n',
    "Prices;;\n\nitem;cost;y\nnail;1.234,5;1\nbolt;2,25 €;2,5\nTotal;1.236,75;3,5\n",
    '"a" "b"\n"1" 0.5 "Ÿ"\n"2" 7 "ÿ"\n"4" 1 "ÿ"\n',
    "cap,edible\n" + "flat,edible\nround,poisonous\n" * 11,
    "|a|y|\n|--:|:-:|\n|1|p|\n|2|q|\n\x1a",
    "day,at,y\n13/01/2020,9:30 PM,007\n2021-02-01T08:00+01:00,00:10,1.10\nNA,-,1.1\n",
    "@relation r\n@attribute 'a b' real\n@attribute y {p,'q r'}\n@data\n1,p\n%\n?,'q r'\n2,p\n",
    "a,y\n" + "1,2.5\n2,3\n" * 3 + "9,16.5\n",
    "# x y\n0.5 true\n1e3 False\n",
    "+1 qid:2 3:.5 0:1 # note\r\n-1\r\n1 2147483647:1e-3\r\n",
]

LIBSVM_MODELS = [
    "svm_type c_svc\nkernel_type polynomial\ndegree 3\ngamma 0.5\ncoef0 1\nnr_class 3\ntotal_sv 3\n"
    "rho 0.5 -1 0.25\nlabel 5 1 3\nprobA -1 -2 -3\nprobB 0.1 0.2 0.5\nnr_sv 1 1 1\nSV\n"
    "1 2 1:1 \n-1 4 2:1 \n-2 -4 1:0.1 3:-7 \n",
    "svm_type nu_svc\nkernel_type precomputed\nnr_class 2\ntotal_sv 2\nrho 0\nlabel 1 -1\n"
    "nr_sv 1 1\nSV\n1 0:1 \n-1 0:3 \n",
    "svm_type one_class\nkernel_type rbf\ngamma 2\nnr_class 2\ntotal_sv 1\nrho 0.5\n"
    "prob_density_marks -5 -4 -3 -2 -1 1 2 3 4 5\nSV\n1 0:1 2147483647:2 \n",
    "svm_type epsilon_svr\nkernel_type sigmoid\ngamma 1\ncoef0 0\nnr_class 2\ntotal_sv 2\nrho 3\n"
    "probA 0.25\nSV\n1 1:1 \n-1 2:1.25 \n",
    "svm_type nu_svr\r\nkernel_type linear\r\nnr_class 2\r\ntotal_sv 0\r\nrho -2\r\nSV\r\n",
]

# Mutation seldom spells a name, so the models are given each of the other kernels.
KERNELS = ["laplacian", "matern12", "matern52", "cosine", "chi2", "tanimoto", "linear", "custom"]


def data_files() -> Iterator[bytes]:
    yield from (
        path.read_bytes()[:600].rpartition(b"\n")[0] for path in SAMPLES.glob("format-*/*.data")
    )
    for table in TABLES:
        yield from (table.encode(encoding) for encoding in ("utf-8", "utf-16"))
    for compress in (gzip.compress, bz2.compress, lzma.compress):
        yield compress(TABLES[0].encode())
    for kind, order in [("<f8", "C"), (">f4", "F"), ("<f2", "C"), ("<i8", "F"), ("|u1", "C")]:
        file = io.BytesIO()
        np.save(file, np.array([[1, 2, 0], [3, 5, 1], [4, 4, 1]], kind, order=order))
        yield file.getvalue()


def model_files() -> Iterator[bytes]:
    for path in SAMPLES.glob("format-*/*.mercer"):
        whole = path.read_bytes()
        (header_size,) = struct.unpack_from("<Q", whole, 24)
        parts = whole[32 : 32 + header_size] + b"\0" + whole[32 + header_size : -8]
        yield from (whole, parts, parts.replace(b'"problem":{', b'"problem":{"task":"transform",'))
        yield from (re.sub(rb'(?<="name":")(rbf|poly)', name.encode(), parts) for name in KERNELS)
    yield from (text.encode() for text in LIBSVM_MODELS)


def write(folder: Path, inputs: Iterator[bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, contents in enumerate(inputs):
        (folder / f"seed-{number}").write_bytes(contents)


if __name__ == "__main__":
    write(Path(sys.argv[1], "data"), (file + b"\0" for file in data_files()))
    ends = (b"\0\0", b"\1\0")
    write(Path(sys.argv[1], "stream"), (file + end for file in data_files() for end in ends))
    caches = (path.read_bytes() for path in SAMPLES.glob("format-*/*.cache"))
    write(Path(sys.argv[1], "cache"), chain(caches, (table.encode() for table in TABLES)))
    write(Path(sys.argv[1], "model"), model_files())
