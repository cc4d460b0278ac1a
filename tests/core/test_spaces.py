import json

import numpy as np
from gymnasium import spaces as gym
from hypothesis import given
from hypothesis import strategies as st

from distql.envs import spaces

small = st.integers(1, 4)
leaves = st.one_of(
    st.builds(lambda n, start: gym.Discrete(n, start=start), small, st.integers(-3, 3)),
    st.builds(gym.MultiDiscrete, st.lists(small, min_size=1, max_size=3)),
    st.builds(gym.MultiBinary, small),
    st.builds(lambda n: gym.Box(-np.inf, 0.1, (n, 2), np.float32), small),
    st.builds(lambda n: gym.Box(0, n, (), np.uint8), small),
)
any_space = st.recursive(
    leaves,
    lambda inner: (
        st.builds(gym.Tuple, st.lists(inner, min_size=1, max_size=3))
        | st.builds(gym.Dict, st.dictionaries(st.sampled_from("abc"), inner, min_size=1))
    ),
    max_leaves=5,
)


@given(any_space)
def test_a_space_survives_json(space):
    assert spaces.rebuild(json.loads(json.dumps(spaces.describe(space), allow_nan=False))) == space


@given(any_space)
def test_an_observation_flattens_within_its_dimensions_bounds(space):
    space.seed(0)
    obs, dimensions = space.sample(), spaces.dimensions(space)
    row = np.zeros(len(dimensions), np.int64 if spaces.holds_integers(space) else np.float64)
    spaces.writer(space, row)(obs)
    assert row.tolist() == numbers_in(obs)
    assert all(d.low <= value <= d.high for d, value in zip(dimensions, row, strict=True))


def numbers_in(obs):
    if isinstance(obs, dict | tuple):
        return [
            n for part in (obs.values() if isinstance(obs, dict) else obs) for n in numbers_in(part)
        ]
    return np.ravel(obs).tolist()
