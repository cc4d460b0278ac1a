"""The built-in games as PettingZoo environments, and the rules of pursuit."""

from collections import Counter

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test
from pettingzoo.utils import BaseParallelWrapper
from support import experiment, learn

from distql.compiled import Random
from distql.envs import games
from distql.envs.games.playing import parallel_env

UP, DOWN, LEFT, RIGHT, STAY = range(5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", games.BUILT_IN)
def test_pettingzoo_accepts_it(name):
    kwargs = {"payoffs": [[1, 2, 3], [4, 5, 6]]} if name == "matrix" else {}
    parallel_api_test(parallel_env(name, **kwargs), num_cycles=120)
    parallel_seed_test(lambda: parallel_env(name, **kwargs), num_cycles=120)


def test_a_game_is_played_and_drawn():
    env = parallel_env("boutilier", render_mode="ansi", max_episode_steps=3)
    env.reset(seed=0)
    assert env.render() == "state start"
    for _ in range(3):
        _, rewards, terminated, truncated, _ = env.step({"agent_0": 0, "agent_1": 0})
    assert (rewards["agent_1"], terminated["agent_1"], truncated["agent_1"]) == (10, False, True)
    assert env.render() == "state start\nstep 3: actions [0, 0], rewards [10.0, 10.0]"
    assert env.agents == []


def test_a_masked_action_counts_as_the_first():
    env = parallel_env("relative-overgeneralization-1")
    env.reset(seed=0)
    *_, infos = env.step({"agent_0": 2, "agent_1": 2})
    assert infos["agent_0"]["action_mask"].tolist() == [1, 1, 0]
    with pytest.raises(ValueError, match="agent_1 has no action 3"):
        env.step({"agent_0": 0, "agent_1": 3})
    assert env.step({"agent_0": 0, "agent_1": 2})[1]["agent_0"] == 4


def test_python_and_compiled_play_learn_the_same_table():
    settings = {"train.steps": 2000}
    compiled = learn("relative-overgeneralization-1", settings)
    python = learn({"id": "relative-overgeneralization-1", "compiled": False}, settings)
    assert np.array_equal(compiled.policy.rows.cells, python.policy.rows.cells)
    assert compiled.summary["eval"]["mean_return"] == python.summary["eval"]["mean_return"]


class Doubled(BaseParallelWrapper):
    def step(self, actions):
        observations, rewards, *rest = self.env.step(actions)
        return observations, {agent: 2 * reward for agent, reward in rewards.items()}, *rest


def test_wrappers_apply_to_a_built_in():
    env = {"id": "matrix", "kwargs": {"payoffs": np.diag([0, 0, 3])}, "wrappers": [Doubled]}
    scores = learn(env, {"train.steps": 1000}).summary["eval"]
    assert scores["mean_return"] == 6
    assert "optimum" not in scores


def pursue(offsets, actions, rng=None, **kwargs):
    task = experiment({"id": "pursuit", "kwargs": kwargs}).task
    game = task.compiled(task.interface.frame())
    rng = rng or Random.seeded(0)
    while True:
        game.offsets[:], game.frame.action[:] = offsets, actions
        game.step(rng)
        yield game.frame.reward.tolist(), game.frame.obs.tolist()


@pytest.mark.parametrize(
    ("offsets", "actions", "reward"),
    [
        ([(1, 0), (0, 1)], (UP, STAY), 10),
        ([(0, 8), (9, 0)], (RIGHT, DOWN), 10),  # round the edge
        ([(1, 0), (1, 1)], (UP, STAY), -50),  # a diagonal is not beside
        ([(1, 0), (0, 1)], (UP, LEFT), -50),
        ([(4, 4), (4, 6)], (RIGHT, LEFT), -50),
        ([(1, 0), (0, 1)], (STAY, STAY), 0),
    ],
)
def test_pursuit_pays(offsets, actions, reward):
    assert next(pursue(offsets, actions))[0] == [reward, reward]


def test_each_predator_sees_its_own_offset_first():
    _, seen = next(pursue([(0, 3), (5, 9)], (UP, RIGHT), rest=1))
    assert seen == [[9, 3, 5, 0], [5, 0, 9, 3]]


def test_the_prey_rests_or_flees_to_a_free_cell():
    steps = pursue([(1, 0), (0, 1)], (STAY, STAY))
    seen = Counter(tuple(next(steps)[1][0]) for _ in range(2000))
    shares = {state: count / 2000 for state, count in seen.items()}
    expected = {(1, 0, 0, 1): 0.2, (2, 0, 1, 1): 0.4, (1, 1, 0, 2): 0.4}
    assert shares == pytest.approx(expected, abs=0.04)


def test_a_capture_scatters_all_three():
    steps = pursue([(1, 0), (0, 1)], (UP, STAY), size=3)
    seen = {tuple(next(steps)[1][0]) for _ in range(1000)}
    assert len(seen) == 8 * 7
    assert all(len({state[:2], state[2:], (0, 0)}) == 3 for state in seen)


def test_predators_learn_to_capture():
    values = {"train.steps": 1_000_000, "eval.episodes": 5}
    scores = learn({"id": "pursuit", "kwargs": {"size": 5, "penalty": -1}}, values).summary["eval"]
    assert scores["mean_return"] > 1000
    assert scores["random_return"] < 100
