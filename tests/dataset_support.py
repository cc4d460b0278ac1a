"""What the tests of datasets share."""

import gymnasium
import numpy as np
from gymnasium import spaces

TAXI = {"env": {"id": "Taxi-v4"}, "eval": {"episodes": 0}}
ORDER = [("eps_id", "ascending"), ("t", "ascending"), ("agent_id", "ascending")]


def rows_of(source):
    return source.trajectories.to_table().sort_by(ORDER)


def assert_whole(source):
    """Every episode counts up from 0, and ends in its last row and no other."""
    rows = source.trajectories.to_table()
    episode, t = rows["eps_id"].to_numpy(), rows["t"].to_numpy()
    ended = rows["terminateds"].to_numpy() | rows["truncateds"].to_numpy()
    assert np.array_equal(ended, np.r_[episode[1:] != episode[:-1], True])
    assert np.array_equal(t, np.r_[0, np.where(ended[:-1], 0, t[:-1] + 1)])
    assert ended.sum() == len(np.unique(episode))
    assert len(rows) == source.summary["steps"]


class Workshop(gymnasium.Env):
    """Nested observations and offset actions. It keeps a diary of what it gave and took."""

    observation_space = spaces.Dict(
        grid=spaces.Box(0, 3, (2, 3), np.uint8),
        pair=spaces.Tuple([spaces.Discrete(3, start=-1), spaces.MultiBinary(2)]),
    )
    action_space = spaces.Discrete(2, start=5)
    diary = []  # noqa: RUF012

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        self.obs = self.observation_space.sample()
        return self.obs, {}

    def step(self, action):
        before, self.obs = self.obs, self.observation_space.sample()
        reward, terminated = self.np_random.normal(), bool(self.np_random.random() < 0.2)
        self.diary.append((before, action, reward, self.obs, terminated))
        return self.obs, reward, terminated, False, {}
