"""What a certificate says for a budget.

First, `certified=True` on each case's first 16,000 rows: the lower bound and the objective over the
optimum, the gap over the objective, and the time over the exact fit's. Then `certify` on a Nyström
model of 6,000 rows and 300 uniform landmarks: its gap over the true distance from the optimum.
"""

from statistics import mean
from typing import Any

import cases
import data_sets
import problems

LEFT_OUT = ("covtype", "letter-pca")
FIT_BUDGETS = (0.05, 0.2)
CERTIFY_CASES = ("california-ridge", "kin40k-ridge", "a9a", "ijcnn1")
CERTIFY_BUDGETS = (0.1, 0.2, 0.6)


def certified_fits(case: Any, seeds: int) -> str:
    X, y = case.X[:16_000], case.y[:16_000]
    exact = problems.estimator(case)
    seconds = problems.timed_fit(exact, X, y)
    optimum, cells = exact.report_.objective, []
    for budget in FIT_BUDGETS:
        figures = []
        for seed in range(seeds):
            model = problems.estimator(case, budget=budget, certified=True, random_state=seed)
            time, report = problems.timed_fit(model, X, y) / seconds, model.report_
            ends = (report.lower_bound / optimum, report.objective / optimum)
            figures.append((*ends, report.gap / report.objective, time))
        cells.append(
            "{:>8.2f}{:>10.2f}{:>7.3f}{:>7.1f}".format(*map(mean, zip(*figures, strict=True)))
        )
    return "   ".join(cells)


def certificates(case: Any) -> str:
    X, y = case.X[:6000], case.y[:6000]
    optimum = problems.estimator(case, tol=1e-7).fit(X, y).certify(X, y).objective
    model = problems.estimator(case, method="nystrom", landmarks="uniform", rank=300).fit(X, y)
    claims = (model.report_, *(model.certify(X, y, budget) for budget in CERTIFY_BUDGETS))
    return "".join(f"{claim.gap / (claim.objective - optimum):>10.2f}" for claim in claims)


def main() -> None:
    parser = data_sets.make_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="how many to take the mean of (3)")
    arguments = data_sets.parse(
        parser, cases.needs(), [name for name in cases.CASES if name not in LEFT_OUT]
    )
    titles = (f"{budget:>3.0%} lower objective    gap   time" for budget in FIT_BUDGETS)
    print(f"{'case':<17}" + "  ".join(titles))
    for name in arguments.cases:
        print(
            f"{name:<18}{certified_fits(cases.load(name, arguments.data), arguments.seeds)}",
            flush=True,
        )
    print(f"{'case':<18}{'report':>10}" + "".join(f"{share:>10.0%}" for share in CERTIFY_BUDGETS))
    for name in (name for name in CERTIFY_CASES if name in arguments.cases):
        print(f"{name:<18}{certificates(cases.load(name, arguments.data))}", flush=True)


if __name__ == "__main__":
    main()
