"""Compiled foraging against the lbforaging package."""

import time

import numpy as np

from benchmarks.common import CONFIGS, Figure, training_rate
from distql.compiled import Random, kernel
from distql.config.env import EnvSettings
from distql.envs.opening import open_task

TASK = "Foraging-8x8-2p-2f-coop-v3"
ACTIONS = 6


@kernel
def _play_at_random(game, rng, steps, time_limit):
    frame, t = game.frame, 0
    for _ in range(steps):
        if t == 0:
            game.reset(rng)
        for agent in range(frame.agents):
            frame.action[agent] = rng.below(ACTIONS)
        game.step(rng)
        t = 0 if frame.terminated[0] or t + 1 == time_limit else t + 1


def compiled_rate(steps):
    task = open_task(EnvSettings(id=TASK), 0)
    game, rng = task.compiled(task.interface.frame()), Random.seeded(0)
    _play_at_random(game, rng, 1, task.time_limit)
    started = time.perf_counter()
    _play_at_random(game, rng, steps, task.time_limit)
    return steps / (time.perf_counter() - started)


def lbforaging_rate(steps):
    """Without wrappers, and with the actions drawn beforehand."""
    env = open_task(EnvSettings(id=TASK), 0).make().unwrapped
    env.reset(seed=0)
    actions = np.random.default_rng(0).integers(ACTIONS, size=(steps, env.n_agents)).tolist()
    started = time.perf_counter()
    for action in actions:
        if env.step(action)[2]:
            env.reset()
    return steps / (time.perf_counter() - started)


def measure(steps=20_000):
    real, compiled = lbforaging_rate(steps), compiled_rate(1000 * steps)
    yield Figure("Foraging 8×8, random play in lbforaging", f"{real:,.0f} steps/s")
    yield Figure("The same, compiled", f"{compiled:,.0f} steps/s, {compiled / real:,.0f}×", "100×")

    def learning_rate(steps, compiled):
        values = {"train.steps": steps, "eval.episodes": 1, "env.compiled": compiled}
        return training_rate(CONFIGS / "foraging.yaml", values)

    real, compiled = learning_rate(steps, False), learning_rate(1000 * steps, True)
    yield Figure("Training on foraging 8×8 in lbforaging", f"{real:,.0f} steps/s")
    yield Figure("The same, compiled", f"{compiled:,.0f} steps/s, {compiled / real:,.0f}×")
