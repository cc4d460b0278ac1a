"""Users' own compiled environments and transition tables."""

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary
from support import experiment, learn

import distql
from distql.envs import exact
from distql.errors import ConfigError


class Dial(distql.Dynamics):
    gain: float

    observation_space = Dict(angle=Box(-9, 9, (1,)), turns=Discrete(9))
    action_space = Box(-1, 1, (1,))
    max_episode_steps = 4

    def reset(self, state, rng):
        state[0] = 0.5

    def step(self, state, action, rng):
        state[0] += self.gain * action[0]
        state[1] += 1
        return state[0], False


def test_dynamics_run_as_a_gymnasium_environment():
    task = experiment({"id": Dial, "kwargs": {"gain": 2.0}}).task
    env = task.make()
    env.reset()
    obs, reward, *_ = env.step(np.array([0.125], np.float32))
    assert (obs["angle"].tolist(), obs["turns"], reward) == ([0.75], 1, 0.75)
    assert (task.time_limit, task.is_own_step) == (4, True)


class Guarded(distql.Dynamics):
    """The action that pays most is never legal. With `stuck`, none is after the first step."""

    stuck: bool = False

    observation_space = Dict(about=Discrete(1), action_mask=MultiBinary(3))
    action_space = Discrete(3)
    max_episode_steps = 2

    def reset(self, state, rng):
        state[1] = state[3] = 1

    def step(self, state, action, rng):
        state[1] = state[3] = not self.stuck
        return (1.0, 100.0, 2.0)[action], False


@pytest.mark.parametrize("compiled", [True, False])
def test_a_mask_in_the_observation_binds(compiled):
    env = {"id": Guarded, "compiled": compiled}
    assert learn(env, {"train.steps": 500}).summary["eval"]["mean_return"] == 4
    with pytest.raises(distql.DistqlError, match="allows no action"):
        learn(env | {"kwargs": {"stuck": True}})


def dial_with(**methods):
    return {"id": type(Dial)("Wrong", (Dial,), methods), "kwargs": {"gain": 1.0}}


class Spaceless(distql.Dynamics):
    reset, step = Dial.reset, Dial.step


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ({"id": Dial}, "env.kwargs.gain: is required"),
        ({"id": Dial, "kwargs": {"gian": 1}}, "did you mean `gain`"),
        ({"id": distql.Dynamics}, "needs a method `reset`"),
        (dial_with(reset=lambda self, state, rng: [0.5, 0]), "`reset` must write into `state`"),
        (dial_with(observe=lambda self, state, obs: state), "`observe` must write into `obs`"),
        (dial_with(step=lambda self, state, action, rng: (False, 0.0)), "must return .reward, t"),
        (dial_with(step=lambda self, state, action, rng: None), "must return .reward, terminated"),
        ({"id": Spaceless}, "must set `observation_space`"),
    ],
)
def test_incomplete_dynamics_are_refused(env, message):
    with pytest.raises(ConfigError, match=message):
        experiment(env)


class Coin(gymnasium.Env):
    """Action 1 tosses a coin for 1, and action 0 takes 0.25. The table may lie about the odds."""

    observation_space = action_space = Discrete(2)

    def __init__(self, stated=(0.5, 0.5), prize=1.0):
        toss = [(stated[0], 1, prize, True), (stated[1], 1, 0.0, True)]
        self.P = [[[(1.0, 1, 0.25, True)], toss]] * 2

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return 0, {}

    def step(self, action):
        return 1, float(self.np_random.random() < 0.5) if action else 0.25, True, False, {}


def test_a_true_table_compiles_but_only_when_asked():
    assert experiment(Coin).task.compiled is None
    task = experiment({"id": Coin, "compiled": True}).task
    assert exact.optimal_return(task.model, 1, 10) == 0.5
    assert not task.is_own_step


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [
        ({"stated": [0.55, 0.45]}, r"`P\[0\]\[1\]` gives it the probability 0.[45]5"),
        ({"prize": 2.0}, r"`step` gave \(1, 1.0, True\)"),
        ({"stated": [0.5, 0.4]}, "do not add up to 1"),
    ],
)
def test_a_false_table_is_refused(kwargs, message):
    with pytest.raises(ConfigError, match=message):
        experiment({"id": Coin, "kwargs": kwargs, "compiled": True})
