"""Tiny environments whose answers can be worked out by hand."""

import os
import time
from pathlib import Path

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete


class Corridor(gymnasium.Env):
    """Walk right for 1 at the far end. Observations and actions are numbered from 10 and -1."""

    def __init__(self, length=4, seconds_per_step=0.0):
        self.observation_space, self.action_space = (
            Discrete(length, start=10),
            Discrete(2, start=-1),
        )
        self.length, self.seconds_per_step = length, seconds_per_step

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return 10, {}

    def step(self, action):
        if self.seconds_per_step:
            time.sleep(self.seconds_per_step)
        self.cell = max(self.cell + {-1: -1, 0: 1}[action], 0)
        done = self.cell == self.length - 1
        return 10 + self.cell, float(done), done, False, {}


class Steady(gymnasium.Env):
    """One state. Action a pays rewards[a]; `ends` gives both flags at every step."""

    def __init__(self, rewards=(1.0, 1.0), ends=False, mask=None):
        self.observation_space, self.action_space = Discrete(1), Discrete(len(rewards))
        self.rewards, self.ends = rewards, ends
        self.info = {} if mask is None else {"action_mask": np.array(mask, np.int8)}

    def reset(self, *, seed=None, options=None):
        return 0, self.info

    def step(self, action):
        assert self.info.get("action_mask", [1] * len(self.rewards))[action]
        return 0, self.rewards[action], self.ends, self.ends, self.info


class Faulty(Corridor):
    """Goes wrong at an instance's step `at`. With a `fuse` file, only while that file exists."""

    def __init__(self, fault, at=50, fuse=None):
        super().__init__()
        self.fault, self.at, self.fuse, self.steps = fault, at, fuse, 0

    def step(self, action):
        obs, reward, *rest = super().step(action)
        self.steps += 1
        if self.steps != self.at or (self.fuse and not Path(self.fuse).exists()):
            return obs, reward, *rest
        if self.fuse:
            Path(self.fuse).unlink()
        if self.fault == "raise":
            raise ValueError("the motor stalled")
        if self.fault == "hang":
            time.sleep(3600)
        if self.fault == "die":
            os._exit(1)
        wrong = {"nan": (obs, np.nan), "outside": (99, reward), "nan_obs": (np.nan, reward)}
        return *wrong[self.fault], *rest

    def close(self):
        Path("closed").touch()
