"""PettingZoo environments, and Gymnasium games with Tuple spaces."""

import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, Tuple
from pettingzoo.utils import parallel_to_aec
from support import cli, experiment, learn

import distql
from distql.envs.inspection import PROBE_SEED, random_play
from distql.errors import ConfigError

SMALL_PURSUIT = {
    "x_size": 5,
    "y_size": 5,
    "n_pursuers": 2,
    "n_evaders": 1,
    "obs_range": 3,
    "max_cycles": 20,
}


class Relay(pettingzoo.ParallelEnv):
    """`early` plays the first two of three steps, and `late` the last two. Each is paid its
    action, and `late` may not take its best one. The two have different spaces."""

    def __init__(self, shared=False):
        self.metadata, self.render_mode = {}, None
        self.possible_agents, self.shared = ["early", "late"], shared

    def observation_space(self, agent):
        late = Dict(time=Discrete(4), action_mask=MultiBinary(3))
        return Discrete(4) if agent == "early" else late

    def action_space(self, agent):
        return Discrete(2, start=5) if agent == "early" else Discrete(3)

    def observe(self, agents):
        late = {"time": self.time, "action_mask": np.array([1, 1, 0], np.int8)}
        return {agent: self.time if agent == "early" else late for agent in agents}

    def reset(self, seed=None, options=None):
        self.time, self.agents = 0, ["early"]
        return self.observe(self.agents), {"early": {}}

    def step(self, actions):
        assert list(actions) == self.agents
        assert actions.get("late") != 2
        self.time += 1
        self.agents = {1: ["early", "late"], 2: ["late"], 3: []}[self.time]
        involved = list(dict.fromkeys([*actions, *self.agents]))
        team = sum(actions.values())
        rewards = {agent: team if self.shared else actions.get(agent, 0) for agent in involved}
        ended = {agent: agent not in self.agents for agent in involved}
        infos = {agent: {} for agent in involved}
        return self.observe(involved), rewards, ended, dict.fromkeys(involved, False), infos


def test_agents_with_their_own_spaces_and_masks_join_and_leave():
    learner = {"gamma": 0.5, "alpha": 1, "epsilon": 1}
    run = distql.train({"env": {"id": Relay}, "learner": learner, "train": {"steps": 600}}, "run")
    assert run.summary["eval"]["agent_returns"] == {"early": 12, "late": 2}
    assert run.summary["eval"]["mean_return"] == 14
    assert run.q_values(0, agent="early").tolist() == [5 + 3, 6 + 3]
    assert run.q_values(1, agent="early").tolist() == [5, 6]
    seen = {"time": 1, "action_mask": np.array([1, 1, 0])}
    assert run.q_values(seen, agent="late").tolist() == [0.5, 1.5, 0]
    assert run.act(0, agent="early") == 6


def test_a_shared_reward_counts_in_full_while_an_agent_is_away():
    env = {"id": Relay, "kwargs": {"shared": True}, "shared_reward": True}
    assert learn(env, {"train.steps": 900}).summary["eval"]["mean_return"] == 6 + 7 + 1


class Matching(gymnasium.Env):
    """Pays `rewards` for equal actions, and is cut off after every step."""

    observation_space = Tuple([Box(0, 1, (1,))] * 2)
    action_space = Tuple([Discrete(3)] * 2)

    def __init__(self, rewards=1.0):
        self.rewards = np.array(rewards)

    def reset(self, seed=None, options=None):
        return (np.zeros(1), np.ones(1)), {"action_mask": [[1, 1, 0], [0, 1, 1]]}

    def step(self, actions):
        observations, info = self.reset()
        return observations, self.rewards * (actions[0] == actions[1]), False, [True, True], info


@pytest.mark.parametrize(
    ("rewards", "shared", "score"), [(3, True, 3), ([3, 3], True, 3), ([1, 3], False, 4)]
)
def test_a_tuple_game_and_whether_its_reward_is_shared(rewards, shared, score):
    task = experiment({"id": Matching, "kwargs": {"rewards": rewards}}).task
    assert task.settings.shared_reward is shared
    assert task.interface.has_masks
    assert task.interface.whole_floats
    bridge = task.bridge(task.make(), task.interface, 0)
    bridge.reset(0)
    bridge.frame.action[:] = 1
    bridge.step()
    assert bridge.frame.reward.sum() * task.team_share == score
    assert bridge.frame.mask.tolist() == [[True, True, False], [False, True, True]]
    assert bridge.frame.truncated.all()


def test_rewards_that_cannot_be_compared_are_pointed_out(caplog):
    assert not experiment({"id": Matching, "kwargs": {"rewards": 0}}).task.shared_reward
    assert "set `env.shared_reward: true`" in caplog.text


def test_too_few_rewards_are_refused():
    with pytest.raises(ConfigError, match="not one for each of 2 agents"):
        experiment({"id": Matching, "kwargs": {"rewards": [1]}})


def test_pettingzoo_pursuit_shows_through_the_bridge_as_it_is():
    task = pickle.loads(
        pickle.dumps(experiment({"id": "sisl/pursuit", "kwargs": SMALL_PURSUIT}).task)
    )
    assert task.settings.id == "sisl/pursuit-v6"
    assert task.shared_reward
    real = pettingzoo.make("parallel", "sisl/pursuit-v6", **SMALL_PURSUIT)
    frames = random_play(task.bridge(task.make(), task.interface, None), 20)
    next(frames)
    real.reset(seed=PROBE_SEED)
    for frame in frames:
        actions = dict(zip(real.agents, frame.action.tolist(), strict=True))
        observations, rewards, _, truncations, _ = real.step(actions)
        assert frame.obs.tolist() == [obs.ravel().tolist() for obs in observations.values()]
        assert frame.reward.tolist() == list(rewards.values())
        assert frame.truncated.tolist() == list(truncations.values())
    assert frame.truncated.all()


def test_pettingzoo_pursuit_trains_and_counts_its_reward_once():
    env = {"id": "sisl/pursuit-v6", "kwargs": SMALL_PURSUIT, "shared_reward": True}
    scores = learn(env, {"train.steps": 500}).summary["eval"]
    assert scores["mean_length"] <= 20
    assert [*scores["agent_returns"].values()] == pytest.approx([scores["mean_return"]] * 2)


@pytest.mark.parametrize(
    "source",
    [
        "classic/rps_v2",
        "pettingzoo:classic/rps-v2",
        "pettingzoo.classic.rps.rps:env",
        lambda: parallel_to_aec(pettingzoo.make("parallel", "classic/rps-v2")),
    ],
)
def test_ids_factories_and_games_that_convert(source):
    task = experiment({"id": source}).task
    assert task.interface.agents == ("player_0", "player_1")
    assert not task.shared_reward
    assert isinstance(task.make(), pettingzoo.ParallelEnv)


@pytest.mark.parametrize(
    ("env", "message"),
    [
        ("{id: classic/tictactoe-v3}", "strictly turn-based"),
        ("{id: sisl/pursuit-v4}", "did you mean `sisl/pursuit-v6`"),
        ("{id: sisl/pursuit-v6, kwargs: {size: 5}}", "env.kwargs.size: unknown argument"),
        ("{id: classic/rps-v2, compiled: true}", "no compiled form"),
    ],
)
def test_refusals(env, message):
    Path("run.yaml").write_text(f"env: {env}")
    result = cli("run", "run.yaml")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
