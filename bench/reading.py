"""The time to read a CSV file, beside pandas.read_csv.

Mercer's figure is a whole `mercer inspect --encoding-only`: it starts a process, reads the file,
and encodes it as training would. pandas' is the one call. Both get the uncompressed file and all
the cores.
"""

import argparse
import lzma
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd


def seconds(call: Callable[[], object]) -> tuple[float, float]:
    """On the clock, and of the CPU for this process and its children."""
    start, used = time.perf_counter(), sum(os.times()[:4])
    call()
    return time.perf_counter() - start, sum(os.times()[:4]) - used


def compare(path: Path, repeats: int) -> None:
    def with_mercer() -> None:
        command = ["mercer", "inspect", "--encoding-only", "-q", str(path)]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)

    def with_pandas() -> None:
        pd.read_csv(path)

    # They take turns, so that a busy spell on the machine falls on both.
    runs = [(seconds(with_mercer), seconds(with_pandas)) for _ in range(repeats)]
    ours, theirs = np.min(runs, axis=0)
    print(f"{path.name}, {path.stat().st_size / 1e6:.0f} MB, the best of {repeats} runs")
    print(f"{'':16}{'clock, s':>10}{'CPU, s':>10}")
    rows = {"mercer": ours, f"pandas {pd.__version__}": theirs, "pandas / mercer": theirs / ours}
    for name, (clock, cpu) in rows.items():
        print(f"{name:16}{clock:>10.2f}{cpu:>10.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a CSV file; an .xz file is unpacked first")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    path = arguments.file
    if not path.is_file():
        parser.error("name a CSV file that exists (with make, as CSV=FILE)")
    with tempfile.TemporaryDirectory() as folder:
        if path.suffix == ".xz":
            path = Path(folder, path.stem)
            path.write_bytes(lzma.decompress(arguments.file.read_bytes()))
        compare(path, arguments.repeats)


if __name__ == "__main__":
    main()
