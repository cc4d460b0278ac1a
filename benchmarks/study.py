"""Matignon's table from the command line, against the same learners as a plain Python loop.

The loop is written as books write it, with a NumPy table for each agent and one play at a time.
It runs a few trials of each cell, and its time is scaled up to the table's 500.
"""

import subprocess
import sys
import tempfile
import time

import numpy as np

import distql
from benchmarks.common import CONFIGS, Figure

PLAYS, ALPHA, EPSILON = 5000, 0.1, 0.1
CLIMBING = np.array([[11, -30, 0], [-30, 7, 6], [0, 0, 5]])
#: Mean payoffs, and how far a coin moves each one up or down.
GAMES = {
    "penalty 0": (np.array([[10, 0, 0], [0, 2, 0], [0, 0, 10]]), np.zeros((3, 3))),
    "penalty -100": (np.array([[10, 0, -100], [0, 2, 0], [-100, 0, 10]]), np.zeros((3, 3))),
    "climbing": (CLIMBING, np.zeros((3, 3))),
    "partly stochastic": (CLIMBING, np.diag([0, 7, 0])),
    "fully stochastic": (
        np.array([[11, -30, 0], [-30, 7, 6], [0, 6, 5]]),
        np.array([[1, 35, 8], [35, 7, 6], [8, 6, 5]]),
    ),
}


class Decentralised:
    beta = ALPHA

    def __init__(self, rng):
        self.rng, self.q, self.temperature = rng, np.zeros(3), 5000.0

    def act(self):
        weights = np.exp((self.q - self.q.max()) / self.temperature)
        self.temperature *= 0.997
        return self.rng.choice(3, p=weights / weights.sum())

    def learn(self, action, reward):
        error = reward - self.q[action]
        self.q[action] += (ALPHA if error >= 0 else self.beta) * error


class Hysteretic(Decentralised):
    beta = 0.01


class Distributed:
    def __init__(self, rng):
        self.rng, self.q, self.policy = rng, np.full(3, -1e6), rng.integers(3)

    def act(self):
        return self.rng.integers(3) if self.rng.random() < EPSILON else self.policy

    def learn(self, action, reward):
        self.q[action] = max(self.q[action], reward)
        self.follow(self.q)

    def follow(self, values):
        if values[self.policy] < values.max():
            self.policy = np.argmax(values)


class RecursiveFmq(Distributed):
    def __init__(self, rng):
        super().__init__(rng)
        self.q, self.best, self.frequency = np.zeros(3), np.zeros(3), np.ones(3)

    def learn(self, action, reward):
        self.q[action] += ALPHA * (reward - self.q[action])
        if reward > self.best[action]:
            self.best[action], self.frequency[action] = reward, 1.0
        else:
            self.frequency[action] += 0.01 * (
                (reward == self.best[action]) - self.frequency[action]
            )
        self.follow((1 - self.frequency) * self.q + self.frequency * self.best)


class Wolf:
    def __init__(self, rng):
        self.rng, self.q, self.plays = rng, np.zeros(3), 0
        self.policy, self.average = np.full(3, 1 / 3), np.full(3, 1 / 3)

    def act(self):
        return self.rng.choice(3, p=EPSILON / 3 + (1 - EPSILON) * self.policy)

    def learn(self, action, reward):
        self.q[action] += ALPHA * (reward - self.q[action])
        self.plays += 1
        self.average += (self.policy - self.average) / self.plays
        step = 0.003 if self.policy @ self.q > self.average @ self.q else 0.006
        taken = np.minimum(self.policy, step / 2)
        self.policy -= taken
        self.policy[np.argmax(self.q)] += taken.sum()


LEARNERS = {
    "decentralised Q": Decentralised,
    "distributed Q": Distributed,
    "WoLF-PHC": Wolf,
    "hysteretic Q": Hysteretic,
    "recursive FMQ": RecursiveFmq,
}


def plain_trial(learner, game, seed):
    rng = np.random.default_rng(seed)
    agents, (mean, swing) = [LEARNERS[learner](rng) for _ in range(2)], GAMES[game]
    for _ in range(PLAYS):
        joint = tuple(agent.act() for agent in agents)
        reward = mean[joint] + (swing[joint] if rng.random() < 0.5 else -swing[joint])
        for agent, action in zip(agents, joint, strict=True):
            agent.learn(action, reward)
    return agents


def command_seconds(trials):
    """Start-up included. Also returns each cell's labels."""
    with tempfile.TemporaryDirectory() as folder:
        config, size = CONFIGS / "matignon2012.yaml", f"trials={trials}"
        command = [sys.executable, "-m", "distql", "run", config, "--set", size, "--out", folder]
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        return seconds, [row["labels"] for row in distql.load(folder).table]


def measure(trials=500, sampled=4):
    command_seconds(1)  # fills the cache
    seconds, cells = command_seconds(trials)
    yield Figure(
        f"Matignon's table, {trials * len(cells):,} runs", f"{seconds:.1f} s", "under 60 s"
    )
    started = time.perf_counter()
    for cell in cells:
        for seed in range(sampled):
            plain_trial(**cell, seed=seed)
    plain = (time.perf_counter() - started) * trials / sampled
    yield Figure(f"a plain Python loop, from {sampled} trials a cell", f"{plain:,.0f} s")
    yield Figure("the plain loop's time over distql's", f"{plain / seconds:.0f}×", "100×")
