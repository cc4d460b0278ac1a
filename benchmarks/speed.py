"""The core speeds, each as a ratio to a yardstick measured in the same run."""

import time

import gymnasium
import numpy as np

from benchmarks.common import Figure, textbook_rate, training_rate

FAST_EVALUATION = {"eval.episodes": 2}


def rate(env_id, values, **options):
    return training_rate({"env": {"id": env_id}}, FAST_EVALUATION | values, **options)


def bare_rate(env_id, steps=300_000):
    """Only `env.step`, on actions drawn beforehand."""
    env = gymnasium.make(env_id)
    actions = np.random.default_rng(0).integers(env.action_space.n, size=steps).tolist()
    env.reset(seed=0)
    started = time.perf_counter()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return steps / (time.perf_counter() - started)


def measure():
    one_worker = {}
    for env_id, target in (("FrozenLake8x8-v1", "250×"), ("Taxi-v4", "350×")):
        ours, textbook = rate(env_id, {"train.steps": 10**8}), textbook_rate(env_id)
        measured = f"{ours / 1e6:.1f}M steps/s, {ours / textbook:.0f}×"
        yield Figure(
            f"{env_id}, against the textbook loop's {textbook / 1e3:.0f}k", measured, target
        )
        one_worker[True] = ours
    for env_id in ("FrozenLake8x8-v1", "Taxi-v4"):
        at_random = {"env.compiled": False, "train.steps": 600_000, "learner.epsilon": 1.0}
        ours, bare = rate(env_id, at_random), bare_rate(env_id)
        measured = f"{ours / 1e3:.0f}k steps/s, {ours / bare:.0%}"
        yield Figure(f"{env_id} in Python, against a bare `env.step` loop", measured, "85%")
        one_worker[False] = ours
    for compiled, kind in ((True, "compiled"), (False, "Python")):
        values = {"env.compiled": compiled, "train.steps": int(10 * one_worker[compiled])}
        one = rate("Taxi-v4", values)
        two = rate("Taxi-v4", values | {"train.steps": int(37 * one), "train.workers": 2})
        yield Figure(
            f"Two Ray workers for 20 s against one, {kind} Taxi", f"{two / one:.2f}×", "1.7×"
        )
