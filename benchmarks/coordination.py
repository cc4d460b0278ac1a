"""How often each learner ends at an optimal joint action, by the number of workers.

Every setting is the default, so all worker counts take the same steps in total.
`python -m benchmarks.coordination SEEDS [ALGORITHM...]` prints the table in docs/learners.md.
"""

import sys

from benchmarks.common import Figure
from distql.config.algorithms import BUILT_IN
from distql.config.reading import Source
from distql.training.experiment import Experiment
from distql.training.supervisor import train_in_memory

WORKERS = (1, 2, 8, 32)
GAMES = {
    "climbing": {"id": "climbing"},
    "partly stochastic": {"id": "climbing-partly-stochastic"},
    "penalty -100": {"id": "penalty", "kwargs": {"k": -100}},
    "penalty 0": {"id": "penalty", "kwargs": {"k": 0}},
}


def percent_optimal(env, learner, train, seeds):
    config = {"env": env, "learner": learner, "train": train, "eval": {"episodes": 0}}
    experiment = Experiment(Source.of(config).validate())
    scores = [train_in_memory(experiment.with_seed(seed)).summary["eval"] for seed in range(seeds)]
    return 100 * sum(score["exact_return"] > score["optimum"] - 1e-9 for score in scores) / seeds


def by_workers(env, learner, seeds):
    shares = (percent_optimal(env, learner, {"workers": count}, seeds) for count in WORKERS)
    return " / ".join(f"{share:.0f}" for share in shares)


def measure(seeds=8):
    for algorithm in BUILT_IN:
        for name, env in GAMES.items():
            yield Figure(
                f"{algorithm} on {name}: % of {seeds} seeds optimal with {WORKERS} workers",
                by_workers(env, {"algorithm": algorithm}, seeds),
                "none below the first, within sampling error",
            )


if __name__ == "__main__":
    for algorithm in sys.argv[2:] or BUILT_IN:
        cells = (
            by_workers(env, {"algorithm": algorithm}, int(sys.argv[1])) for env in GAMES.values()
        )
        print(f"| `{algorithm}` | {' | '.join(cells)} |", flush=True)
