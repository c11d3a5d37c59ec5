"""The command on one and on several MPI ranks of one thread each, on this machine."""

import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import cases
import data_sets

RUNS = {
    "covtype": ["--method", "nystrom", "--rank", "500"],
    "covtype-100k": ["--method", "exact"],
    "california-ridge": ["--method", "exact", "--loss", "squared"],
}
FLAGS = {"C": "-C", "gamma": "--gamma", "alpha": "--alpha"}


def main() -> None:
    parser = data_sets.make_parser(__doc__)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2])
    arguments = data_sets.parse(parser, cases.needs(), RUNS)
    print(
        f"{'case':<18}{'ranks':>6}{'command s':>11}{'fit s':>8}{'objective':>13}{'lower bound':>13}"
        f"{'steps':>9}{'bytes':>15}{'collectives':>13}"
    )
    for name in arguments.cases:
        case = cases.load(name, arguments.data)
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder, "data.npy")
            np.save(data, np.column_stack([case.X, case.y]))
            words = ["train", str(data), "-o", f"{folder}/model", "--no-scale", "--threads", "1"]
            for key in FLAGS.keys() & case.params.keys():
                words += [FLAGS[key], str(case.params[key])]
            for ranks in arguments.ranks:
                launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks)]
                started = time.perf_counter()
                output = subprocess.check_output(
                    [*launcher, "mercer", *words, *RUNS.get(name, []), "--json"]
                )
                seconds = time.perf_counter() - started
                report = json.loads(output)
                sent = re.search(r"sent (\S+) bytes in (\S+)", " ".join(report["notes"]))
                print(
                    f"{name:<18}{ranks:>6}{seconds:>11.2f}{report['seconds']:>8.2f}"
                    f"{report['objective']:>13.8f}{report['lower_bound']:>13.8f}"
                    f"{sum(report['iterations']):>9}{sent[1] if sent else '':>15}"
                    f"{sent[2] if sent else '':>13}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
