"""The benchmark problems, from a folder that the user names.

FOLDER/cases.py has CASES, which maps a name to (estimator, parameters, loader), and load(name),
which returns an object with estimator, params, X, y, X_test and y_test.
"""

import argparse
import importlib.util
import sys
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

import mercer

TOO_LARGE_FOR_PEERS = ("covtype", "kin40k-ridge")
"""Hours for them, or more memory than there is. These stay out of the geometric means too."""


def make_parser(description: str | None, default_cases: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", nargs="*", help=f"by default, {default_cases}")
    parser.add_argument("--folder", type=Path, required=True, help="the folder of cases.py")
    return parser


def parse(
    parser: argparse.ArgumentParser, further: Iterable[str] = ()
) -> tuple[argparse.Namespace, ModuleType]:
    """The arguments, and the module of cases. The `further` names are allowed too."""
    arguments = parser.parse_args()
    source = arguments.folder / "cases.py"
    if not source.is_file():
        parser.error(f"{source} is missing: name its folder (with make, in BENCH_DIR)")
    sys.dont_write_bytecode = True  # The folder is someone else's.
    spec = importlib.util.spec_from_file_location(source.stem, source)
    assert spec
    assert spec.loader
    cases = sys.modules[source.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(cases)
    known = [*cases.CASES, *further]
    if unknown := [name for name in arguments.cases if name not in known]:
        parser.error(f"no case {', '.join(unknown)}; there are {', '.join(known)}")
    return arguments, cases


def estimator(case: Any, **settings: Any) -> Any:
    return getattr(mercer, case.estimator)(**case.params, **settings)


def timed_fit(model: Any, X: Any, y: Any) -> float:
    """Seconds. A fit that stops short warns, which here is the point of it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        start = time.perf_counter()
        model.fit(X, y)
        return time.perf_counter() - start


def error_with_standard_error(model: Any, case: Any) -> tuple[float, float]:
    """Percent wrong, or RMSE."""
    predicted = model.predict(case.X_test)
    classifies = case.estimator == "SVC"
    losses = 100.0 * (predicted != case.y_test) if classifies else (predicted - case.y_test) ** 2
    mean, spread = float(np.mean(losses)), float(np.std(losses)) / len(losses) ** 0.5
    return (mean, spread) if classifies else (mean**0.5, spread / (2 * mean**0.5))


def held_out_error(model: Any, case: Any) -> float:
    return error_with_standard_error(model, case)[0]
