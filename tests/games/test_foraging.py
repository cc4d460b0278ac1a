"""Compiled foraging against the lbforaging package."""

import numpy as np
import pytest
from support import experiment, learn

from distql.compiled import Random, kernel
from distql.envs.games.foraging import LOAD

lbforaging = pytest.importorskip("lbforaging.foraging")


class SameDraws:
    """Gives lbforaging the random numbers that the compiled form gets."""

    def __init__(self, seed):
        self.rng = Random.seeded(seed)

    def integers(self, low, high):
        return low + self.rng.below(high - low)

    def permutation(self, count):
        return np.arange(count)  # of levels that are all alike


@kernel
def advance(game, rng, resetting):
    return game.reset(rng) if resetting else game.step(rng)


def task_of(name, **settings):
    return experiment({"id": f"Foraging-{name}-v3"} | settings).task


@pytest.mark.parametrize(
    ("name", "kwargs"),
    [
        ("8x8-2p-2f-coop", {}),
        ("5x5-2p-4f", {}),  # more food than fits
        ("8x8-2p-3f", {"sight": 2, "penalty": 0.1, "observe_agent_levels": False}),
        ("6x6-2p-2f", {"normalize_reward": False, "max_food_level": 2, "max_player_level": 3}),
        ("5x5-5p-2f", {"sight": 1}),
        ("7x7-5p-4f-coop", {"sight": 2, "penalty": 0.5}),
    ],
)
def test_every_start_and_transition_is_that_of_lbforaging(name, kwargs):
    task = task_of(name, kwargs=kwargs)
    assert not task.why_python
    real, game = task.make(), task.compiled(task.interface.frame())
    real.unwrapped.np_random, rng, frame = SameDraws(1), Random.seeded(1), game.frame
    choices, meals = np.random.default_rng(0), 0
    for _ in range(60):
        advance(game, rng, True)
        assert np.array_equal(frame.obs, real.reset()[0])
        over = False
        while not over:
            # Those beside food mostly stay and load, or little would be eaten.
            beside = [real.unwrapped.adjacent_food(*p.position) for p in real.unwrapped.players]
            keen = choices.random(frame.agents) < 0.9 * np.sign(beside)
            frame.action[:] = np.where(keen, LOAD, choices.integers(6, size=frame.agents))
            advance(game, rng, False)
            observations, rewards, terminated, truncated, _ = real.step(frame.action.tolist())
            assert np.array_equal(frame.obs, observations)
            assert frame.reward.tolist() == rewards
            assert (frame.terminated == terminated).all()
            over, meals = terminated or truncated, meals + (max(rewards) > 0)
    assert meals > 3


@pytest.mark.parametrize(("limit", "steps"), [(None, 50), (5, 5), (70, 70)])
def test_the_time_limit_is_a_truncation(limit, steps):
    task = task_of("5x5-2p-1f", max_episode_steps=limit, compiled=False)
    env = task.make()
    env.reset(seed=0)
    ends = [env.step((0, 0))[2:4] for _ in range(steps)]
    assert ends == [(False, False)] * (steps - 1) + [(False, True)]
    assert task.time_limit == steps


def test_one_seed_gives_one_start():
    env = task_of("5x5-2p-1f").make(render_mode="ansi")
    starts = set()
    for _ in range(3):
        env.reset(seed=0)
        starts.add(env.render())
    [start] = starts
    assert (start.count("A"), start.count("B"), start.count(".")) == (1, 1, 22)


class Subclass(lbforaging.ForagingEnv):
    def __init__(self):
        super().__init__(2, 1, 2, 1, None, (5, 5), 1, 5, 20, False)


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        ({"id": Subclass}, "no compiled form of Subclass"),
        ({"kwargs": {"max_player_level": [1, 2]}}, "max_player_level"),
        ({"wrappers": ["gymnasium:Wrapper"]}, "wrapped in Wrapper"),
    ],
)
def test_anything_else_takes_the_python_path(env, reason):
    task = task_of("5x5-2p-1f", **env)
    assert task.compiled is None
    assert reason in task.why_python


def test_a_team_trained_compiled_clears_real_lbforaging():
    values = {"train.steps": 2_000_000, "eval.episodes": 100}
    scores = learn("lbforaging:Foraging-5x5-2p-1f-coop-v3", values).summary["eval"]
    assert scores["mean_return"] > 0.9
