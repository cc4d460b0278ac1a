"""Steps to a near-optimal greedy policy, by exact evaluation: planning against tuned Q-learning."""

import itertools
import math
import statistics
import time
from functools import cache

import gymnasium

from benchmarks.common import Figure, summary_of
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
    "inventory": ({"id": "inventory"}, 0.01),
} | {
    f"random grid {n}": (
        {"id": "gridworld", "kwargs": {"size": [side, side], "map_seed": n, "slip": slip}},
        0.05,
    )
    for n, side, slip in ((101, 12, 0.1), (202, 20, 0.0))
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


def tuned(task):
    """Q-learning's best setting, chosen on three other seeds."""
    return min(Q_SETTINGS, key=lambda values: steps_needed(task, values, range(100, 103)))


class Sleepy(gymnasium.Wrapper):
    def step(self, action):
        time.sleep(0.001)
        return self.env.step(action)


def seconds_when_sleepy(values):
    """Training time for the median seed's steps."""
    steps = int(steps_needed("Taxi", values) * values.get("train.workers", 1))
    config = {"env": {"id": "Taxi-v4", "wrappers": [Sleepy]}, "eval": {"episodes": 1}}
    return summary_of(config, values | {"train.steps": steps})["train_seconds"]


def measure():
    plan, best, gains = {"train.planning": True}, {}, []
    for task in TASKS:
        best[task] = tuned(task)
        ours, theirs = steps_needed(task, plan), steps_needed(task, best[task])
        gains.append(theirs / ours)
        measured = f"{ours:,.0f} against {theirs:,.0f}: {gains[-1]:.1f}×"
        yield Figure(f"Steps on {task}, against Q-learning", measured, "1×")
    yield Figure("Geometric mean", f"{statistics.geometric_mean(gains):.1f}×", "5×")
    for task in ("Taxi", "rainy Taxi", "slippery cliff"):
        alone = steps_needed(task, plan)
        for workers, bar in ((8, "5×"), (32, "12×")):
            each = steps_needed(task, plan | {"train.workers": workers})
            yield Figure(
                f"{task}, each of {workers} workers", f"{each:,.0f}: {alone / each:.1f}×", bar
            )
    ours, theirs = map(seconds_when_sleepy, (plan | {"train.workers": 8}, best["Taxi"]))
    measured = f"{ours:.2f} s against {theirs:.0f} s: {theirs / ours:.0f}×"
    yield Figure("Taxi at 1 ms a step, 8 planning workers against one Q-learner", measured, "30×")
