"""How well each method keeps to a time limit and a memory limit, and what it makes of them.

Each fit runs in a fresh process. Memory is the rise of its peak resident size during the fit, less
the size of the model's file. That counts the mapped scratch files of a streamed fit, so beside it
is the rise of the process's own memory, with the model, read every 2 ms.
"""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import cases
import data_sets
import measure
import problems

CASES = ("covtype", "kin40k-ridge", "fashion")
METHODS = ("auto", "exact", "subsample", "nystrom", "features", "cells", "average")
MEGABYTE = 2**20


def run(case: Any, settings: dict[str, Any]) -> str:
    problems.timed_fit(
        problems.estimator(case), case.X[:2000], case.y[:2000]
    )  # Starts the threads.
    model = problems.estimator(case, **settings)
    Path("/proc/self/clear_refs").write_text("5")  # The peak starts again from here.
    loaded, own_before = measure.memory_bytes("VmRSS"), measure.memory_bytes("RssAnon")
    own = 0
    with ThreadPoolExecutor(1) as thread:
        fit = thread.submit(problems.timed_fit, model, case.X, case.y)
        while not fit.done():
            own = max(own, measure.memory_bytes("RssAnon") - own_before)
            time.sleep(0.002)
    try:
        seconds = fit.result()
    except MemoryError as refusal:
        return str(refusal)
    rise = measure.memory_bytes("VmHWM") - loaded
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model")
        working = max(0, rise - path.stat().st_size)
    error = problems.held_out_error(model, case)
    memory = f"{working / MEGABYTE:>9.0f}{own / MEGABYTE:>9.0f}"
    return f"{seconds:>9.2f}{memory}{error:>9.3f}  {model.report_.method}"


def main() -> None:
    parser = data_sets.make_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="the time limit (3)")
    parser.add_argument("--megabytes", type=int, help="a memory limit as well")
    parser.add_argument("--methods", nargs="*", default=METHODS)
    arguments = data_sets.parse(parser, cases.needs(), CASES)
    limits = {"time_limit": arguments.seconds}
    if arguments.megabytes:
        limits["memory_limit"] = arguments.megabytes * MEGABYTE
    print(f"{'case':<18}{'method':<10}{'seconds':>9}{'MB':>9}{'own MB':>9}{'error':>9}  used")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name in arguments.cases:
            case = cases.load(name, arguments.data)
            for method in arguments.methods:
                figures = pool.submit(run, case, {"method": method, **limits}).result()
                print(f"{name:<18}{method:<10}{figures}", flush=True)


if __name__ == "__main__":
    main()
