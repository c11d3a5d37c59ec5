"""Test error and seconds of the learners from the literature, beside a sub-sample's.

Each is a mean over several seeds.
"""

import numpy as np

import cases
import data_sets
import problems

CASES = ("a9a", "ijcnn1", "usps", "california-ridge")
METHODS = (
    "subsample",
    "budget_perceptron",
    "forgetron",
    "batch_perceptron",
    "doubly_stochastic",
    "cur",
    "early_stopping",
)


def main() -> None:
    parser = data_sets.make_parser(__doc__)
    parser.add_argument("--budget", default="1e7", help="kernel evaluations (1e7)")
    parser.add_argument("--rank", type=int, help="by default, none")
    parser.add_argument("--seeds", type=int, default=3, help="fits of each method (3)")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    arguments = data_sets.parse(parser, cases.needs(), CASES)
    for name in arguments.cases:
        case = cases.load(name, arguments.data)
        for method in arguments.methods:
            if case.estimator != "SVC" and method.endswith("tron"):
                continue
            model = problems.estimator(
                case, method=method, budget=arguments.budget, rank=arguments.rank
            )
            runs = []
            for seed in range(arguments.seeds):
                seconds = problems.timed_fit(model.set_params(random_state=seed), case.X, case.y)
                runs.append((problems.held_out_error(model, case), seconds))
            error, seconds = np.mean(runs, axis=0)
            print(f"{name:<18}{method:<20}{error:>8.3f}{seconds:>8.2f} s", flush=True)


if __name__ == "__main__":
    main()
