"""Mercer beside scikit-learn and scikit-learn-intelex: times, scores, memory and objectives.

Each library runs each case in a process of its own, on the same cores and at the same tolerance.
The peers get a 2,000 MB cache, and intelex gets float32. Mercer gets the data as it is and its
default settings. Short timings are repeated, for every library alike, and the best one counts.
The largest cases are for Mercer alone. The cases are those of cases.py, regimes.py and unseen.py.
"""

import argparse
import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from numpy.linalg import norm

import cases
import data_sets
import dual
import gram
import measure
import mercer
import tables
import unseen
from measure import Job, Result
from problems import TOO_LARGE_FOR_PEERS
from regimes import REGIMES, vary

DISTRIBUTIONS = {
    "mercer": "mercer",
    "intelex": "scikit-learn-intelex",
    "scikit-learn": "scikit-learn",
}
LONG_SECONDS = 0.5
"""Mercer's longer fits are run on one thread too."""


def parse_arguments() -> argparse.Namespace:
    parser = data_sets.make_parser(__doc__)
    cores = len(os.sched_getaffinity(0))
    peers = [library for library in DISTRIBUTIONS if library != "mercer"]
    add = parser.add_argument
    add("--peers", nargs="*", choices=peers, default=peers, help="run in this order")
    add("--threads", type=int, choices=range(1, cores + 1), default=cores, metavar="N")
    add("--timeout", type=float, default=1200, help="seconds for a fit or a prediction (1200)")
    add("--stop-slow-peers", action="store_true", help="stop a fit once another peer's is beaten")
    add("--json", type=Path, help="write every figure to this file too")
    needs = cases.needs()
    needs |= {name: needs[regime.case] for name, regime in REGIMES.items()}
    needs |= {name: [problem.table] for name, problem in unseen.UNSEEN.items()}
    arguments = data_sets.parse(parser, needs, needs)
    try:
        libraries = ["mercer", *arguments.peers]
        arguments.versions = {name: metadata.version(DISTRIBUTIONS[name]) for name in libraries}
    except metadata.PackageNotFoundError as error:
        parser.error(f"{error.name} is not installed: leave it out with --peers")
    return arguments


def run_job(job: Job) -> Result:
    job_path, result_path = job.data.with_name("job"), job.data.with_name("result")
    job_path.write_bytes(pickle.dumps(vars(job)))
    result_path.write_bytes(pickle.dumps({}))
    command = [sys.executable, measure.__file__, str(job_path), str(result_path)]
    status = subprocess.run(command, check=False).returncode
    result = Result(**pickle.loads(result_path.read_bytes()))
    if status == -signal.SIGALRM and not result.fit_seconds:
        result.outcome, result.fit_over = f"fit over {job.fit_limit:.4g} s", job.fit_limit
    elif status == -signal.SIGALRM:
        result.outcome = f"prediction over {job.predict_limit:.4g} s"
    elif status == -signal.SIGKILL:
        result.outcome = "killed, most likely out of memory"
    elif status != 0:
        result.outcome = f"failed with status {status}"
    return result


def run_case(name: str, case: Any, arguments: argparse.Namespace) -> tables.Results:
    results: tables.Results = {}
    fit_limit = arguments.timeout
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "data"
        with data.open("wb") as file:
            pickle.dump((case.X, case.y, case.X_test, case.y_test), file, protocol=5)
        for library in ["mercer"] if name in TOO_LARGE_FOR_PEERS else arguments.versions:
            limits = fit_limit, arguments.timeout
            job = Job(library, case.estimator, case.params, data, arguments.threads, *limits)
            result = results[library] = run_job(job)
            if result.expansion:
                (support, beta), result.expansion = result.expansion, None
                rows = case.X[support], case.y[support]
                result.dual_objective = dual.objective(case.estimator, case.params, *rows, beta)
                result.dual_infeasibility = dual.infeasibility(case.params, beta)
            ours = results["mercer"].predictions
            if library != "mercer" and result.predictions is not None and ours is not None:
                result.difference = float(
                    norm(result.predictions - ours) / norm(result.predictions)
                )
            is_long = min(result.fit_seconds, default=0) > LONG_SECONDS
            if library == "mercer" and is_long and arguments.threads > 1:
                alone = run_job(replace(job, threads=1))
                result.one_thread_seconds = min(alone.fit_seconds, default=None)
            if arguments.stop_slow_peers and library != "mercer" and result.fit_seconds:
                # Never so soon that a cold first run would lose its chance to be repeated.
                best = max(min(result.fit_seconds), measure.REPEAT_SECONDS)
                fit_limit = min(fit_limit, best)
            print(tables.row(name, library, result), flush=True)
    for result in results.values():
        result.predictions = None
    return results


def sizes_of(X: Any) -> dict[str, Any]:
    return {"shape": X.shape, "stored_per_row": X.size / X.shape[0]}


def as_json(
    runs: dict[str, tables.Results], sizes: dict[str, Any], svm_cases: list[str]
) -> dict[str, Any]:
    stages = {"fit": tables.fit_ratio, "predict": tables.predict_ratio}
    return {
        "cases": {
            name: {
                **sizes[name],
                "libraries": results,
                "ratios": {stage: ratio(results) for stage, ratio in stages.items()},
            }
            for name, results in runs.items()
        },
        "svm_cases": svm_cases,
        "geometric_means": {
            stage: tables.mean_ratio(ratio(runs[name]) for name in svm_cases)[0]
            for stage, ratio in stages.items()
        },
    }


def load(name: str, folder: Path) -> Any:
    if name in REGIMES:
        return vary(name, cases.load(REGIMES[name].case, folder))
    return unseen.load(name, folder) if name in unseen.UNSEEN else cases.load(name, folder)


def main() -> int:
    arguments = parse_arguments()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    setting = {
        "versions": arguments.versions,
        "threads": arguments.threads,
        "instruction_set": mercer.instruction_set(),
        "sgemm_flops": gram.sgemm_flops(arguments.threads),
    }
    versions = ", ".join(f"{name} {version}" for name, version in arguments.versions.items())
    print(f"{versions}; {arguments.threads} threads; {mercer.instruction_set()}\n{tables.HEADER}")

    results: dict[str, tables.Results] = {}
    sizes, svm_cases = {}, []
    for name in arguments.cases:
        case = load(name, arguments.data)
        results[name], sizes[name] = run_case(name, case, arguments), sizes_of(case.X)
        if case.estimator in measure.SVMS and name in cases.CASES.keys() - TOO_LARGE_FOR_PEERS:
            svm_cases.append(name)
        if arguments.json:
            figures = setting | as_json(results, sizes, svm_cases)
            arguments.json.write_text(json.dumps(figures, indent=1, default=asdict) + "\n")
    groups = {"SVM cases": svm_cases, "unseen problems": [*results.keys() & unseen.UNSEEN]}
    print(f"\n{tables.summary(results, groups)}")
    print(tables.scaling(results, arguments.threads))
    return int(any(case["mercer"].outcome != "ok" for case in results.values()))


if __name__ == "__main__":
    sys.exit(main())
