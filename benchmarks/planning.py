"""Steps to a near-optimal greedy policy, by exact evaluation: planning against tuned Q-learning."""

import itertools
import math
import statistics
from functools import cache

from distql.config.reading import Source
from distql.training.evaluation import exact_scores
from distql.training.experiment import Experiment
from distql.training.supervisor import train_in_memory

SEEDS = range(20)
#: Each task, and how far below the optimum a near-optimal return may be, as a share of it.
TASKS = {
    "Taxi": ({"id": "Taxi-v4"}, 0.01),
    "rainy Taxi": ({"id": "Taxi-v4", "kwargs": {"is_rainy": True}}, 0.05),
    "slippery cliff": ({"id": "CliffWalkingSlippery-v1", "max_episode_steps": 1000}, 0.02),
    "FrozenLake 8×8": ({"id": "FrozenLake8x8-v1"}, 0.10),
}
Q_SETTINGS = [
    {"learner.alpha": alpha, "learner.epsilon": epsilon}
    for alpha, epsilon in itertools.product(
        [0.1, 0.5, 1.0, {"schedule": "visits", "power": 0.6}], [0.05, 0.2, 0.5]
    )
]


def experiment(env, values):
    base = {"env": env, "eval": {"episodes": 0}, "learner": {"gamma": 0.99}}
    return Experiment(Source.of(base).with_values(values).validate())


@cache
def target(task):
    env, tolerance = TASKS[task]
    blank = experiment(env, {})
    optimum = exact_scores(blank.task, blank.policy(), blank.task.time_limit)["optimum"]
    return optimum - tolerance * abs(optimum)


def steps_needed(task, values, seeds=SEEDS, most=2_000_000):
    """The median over seeds, for each worker. A first run sets how often the rest are scored."""

    def run(every, seeds):
        stop = {"train.steps": most, "train.stop.score": target(task), "eval.every": every}
        ready = experiment(TASKS[task][0], values | stop)
        summaries = [train_in_memory(ready.with_seed(seed)).summary for seed in seeds]
        return [s["steps"] if s["stopped_by"] == "score" else math.inf for s in summaries]

    planning = values.get("train.planning")
    rough = min(run(most // (1000 if planning else 100), [10**6])[0], most)
    return statistics.median(run(max(rough // 25, 1), seeds)) / values.get("train.workers", 1)
