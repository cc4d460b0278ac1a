import pytest

import distql

#: Three steps of action 1 end it. Its key would break a page, and Matplotlib's mathematics.
CORRIDOR = """
import gymnasium
from gymnasium.spaces import Dict, Discrete

KEY = "<script>$a^$"


class Corridor(gymnasium.Env):
    observation_space, action_space = Dict({KEY: Discrete(4)}), Discrete(4)

    def __init__(self, note="", sours_at=10**9, breaks_at=10**9):
        self.steps, self.sours_at, self.breaks_at = 0, sours_at, breaks_at

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.place = 0
        return {KEY: 0}, {}

    def step(self, action):
        self.steps += 1
        assert self.steps < self.breaks_at
        self.place += action == 1
        noise = self.np_random.normal(-30, 30) if self.steps > self.sours_at else 0
        return {KEY: self.place}, noise - 1.0, self.place == 3, False, {}


"""


@pytest.fixture(scope="session")
def corridor(tmp_path_factory):
    """The file of a user's environment."""
    path = tmp_path_factory.mktemp("code") / "corridor.py"
    path.write_text(CORRIDOR)
    return path


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """Trains into a folder that lasts for the session. `values` sets dotted keys."""

    def train(env, values):
        config = {"env": env if isinstance(env, dict) else {"id": env}}
        return distql.train(config, tmp_path_factory.mktemp("run"), overrides=values, ray=False)

    return train


@pytest.fixture(scope="session")
def maze(trained):
    """One way leads to the goal: right, right, down, down."""
    env = {"id": "gridworld", "kwargs": {"map": ["S..", "#X.", "##G"]}}
    return trained(env, {"train.steps": 20_000, "train.workers": 2, "learner.gamma": 0.5})


@pytest.fixture(scope="session")
def climbing(trained):
    return trained("climbing", {"train.steps": 5000, "learner.algorithm": "q_learning"})
