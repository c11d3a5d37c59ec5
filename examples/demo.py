"""Classifies Fashion-MNIST on a budget and exactly, and then certifies a model on a budget.

The data is Zalando Research's: 70,000 pictures of clothes, 28 × 28 pixels each, in ten classes.
Debian ships it as dataset-fashion-mnist.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np

import mercer


def read(folder, part):
    def payload(name, header_bytes):
        contents = gzip.decompress((folder / f"{part}-{name}-ubyte.gz").read_bytes())
        return np.frombuffer(contents, np.uint8, offset=header_bytes)

    pixels = payload("images-idx3", 16).reshape(-1, 28 * 28)
    return pixels / np.float32(255), payload("labels-idx1", 8)


def compare(X, y, X_test, y_test):
    print("budget  method     fit (s)     evaluations  test error  held-out error")
    reports = []
    for budget in ("1%", None):
        model = mercer.SVC(C=10, gamma=0.01, budget=budget).fit(X, y)
        report, held_out = model.report_, model.report_.validation
        print(
            f"{budget or 'none':<8}{report.method:<9}{report.seconds:>9.1f}"
            f"{report.kernel_evaluations:>16,}{1 - model.score(X_test, y_test):>12.1%}",
            f" {held_out.low:.1%} to {held_out.high:.1%}" if held_out else " -",
            flush=True,
        )
        reports.append(report)
    print(f"\nWithin the budget: {reports[0].reason}")


def certify(X, y):
    print(
        "\nT-shirts against shirts, the pair that is hardest to tell apart, with certified=True:\n"
    )
    print("budget  method     fit (s)  objective  lower bound        gap")
    for budget in ("5%", None):
        report = mercer.SVC(gamma=0.01, budget=budget, certified=True).fit(X, y).report_
        print(
            f"{budget or 'none':<8}{report.method:<9}{report.seconds:>9.1f}"
            f"{report.objective:>11.4f}{report.lower_bound:>13.4f}{report.gap:>11.2g}",
            flush=True,
        )
    print("\nNo model has an objective below a lower bound, so each is within its gap of the best.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--rows", type=int, help="train on the first ROWS pictures only")
    arguments = parser.parse_args()
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is missing: give Fashion-MNIST's folder with --data")

    X, y = (array[: arguments.rows] for array in read(arguments.data, "train"))
    X_test, y_test = read(arguments.data, "t10k")
    print(f"Fashion-MNIST: {len(X):,} rows of {X.shape[1]} pixels ({mercer.instruction_set()})\n")
    compare(X, y, X_test, y_test)
    is_shirt = np.isin(y, (0, 6))
    certify(X[is_shirt], y[is_shirt])


if __name__ == "__main__":
    main()
