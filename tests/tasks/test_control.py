"""The compiled forms against Gymnasium's own, with the parts run as plain Python."""

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import AcrobotEnv, CartPoleEnv
from gymnasium.envs.toy_text import blackjack
from support import experiment

from distql.compiled import Random

CONTROL = ["CartPole-v1", "MountainCar-v0", "Pendulum-v1", "Acrobot-v1"]


def both(name, **kwargs):
    task = experiment({"id": name, "kwargs": kwargs}).task
    return task.compiled(task.interface.frame()), task.make().unwrapped, task.interface.actions[0]


def heavy_cart():
    env = CartPoleEnv()
    env.gravity, env.force_mag = 15.0, 4.0
    return env


@pytest.mark.parametrize(
    ("name", "kwargs", "reach"),
    [
        ("CartPole-v1", {}, [2.5, 3, 0.22, 3]),
        ("CartPole-v1", {"sutton_barto_reward": True}, [2.5, 3, 0.22, 3]),
        (heavy_cart, {}, [2.5, 3, 0.22, 3]),
        ("MountainCar-v0", {}, [1.2, 0.07]),
        ("MountainCar-v0", {"goal_velocity": 0.03}, [1.2, 0.07]),
        ("Pendulum-v1", {}, [np.pi, 8]),
        ("Pendulum-v1", {"g": 4.0}, [np.pi, 8]),
        ("Acrobot-v1", {}, [np.pi, np.pi, 12, 28]),
    ],
)
def test_every_step_matches_from_anywhere(name, kwargs, reach):
    part, env, actions = both(name, **kwargs)
    rng, frame = np.random.default_rng(0), part.frame
    for _ in range(300):
        env.reset()
        env.state = part.state[: len(reach)] = rng.uniform(-np.array(reach), reach)
        part.show()
        for frame.action[0] in rng.integers(len(actions), size=3):
            obs, reward, terminated, *_ = env.step(actions[frame.action[0]])
            part.step(Random.seeded(0))
            np.testing.assert_allclose(frame.obs[0], obs, rtol=1e-6, atol=1e-6)
            assert (frame.obs == frame.obs.astype(np.float32)).all()
            assert frame.reward[0] == pytest.approx(reward, abs=1e-6)
            assert frame.terminated[0] == terminated
            if terminated:
                break


@pytest.mark.parametrize("name", CONTROL)
def test_starts_have_the_same_distribution(name):
    part, env, _ = both(name)
    rng, ours = Random.seeded(0), []
    for _ in range(2000):
        part.reset(rng)
        ours.append(part.frame.obs[0].copy())
    theirs = np.array([env.reset(seed=seed)[0] for seed in range(2000)])
    gap = np.abs(np.sort(ours, axis=0) - np.sort(theirs, axis=0))
    assert (gap <= 0.1 * np.ptp(theirs, axis=0)).all()


class Deck:
    """Deals the same cards to either implementation."""

    def __init__(self, cards):
        self.cards = iter(cards)

    def below(self, count):
        return next(self.cards) - 1


@pytest.mark.parametrize("rules", [{}, {"sab": False}, {"sab": False, "natural": True}])
def test_blackjack_matches_card_for_card(rules, monkeypatch):
    part, env, _ = both("Blackjack-v1", **rules)
    rng = np.random.default_rng(0)
    for _ in range(1500):
        showing, hidden, *rest = rng.choice([1, 1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10], 30)
        hits, theirs = rng.integers(3), iter([showing, hidden, *rest])
        monkeypatch.setattr(blackjack, "draw_card", lambda _, cards=theirs: next(cards))
        deck = Deck([showing, *rest[: 2 + hits], hidden, *rest[2 + hits :]])
        part.reset(deck)
        assert tuple(part.frame.obs[0]) == env.reset()[0]
        for part.frame.action[0] in [1] * hits + [0]:
            obs, reward, terminated, *_ = env.step(part.frame.action[0])
            part.step(deck)
            assert (tuple(part.frame.obs[0]), part.frame.reward[0]) == (obs, reward)
            assert part.frame.terminated[0] == terminated
            if terminated:
                break


def noisy_acrobot():
    env = AcrobotEnv()
    env.torque_noise_max = 0.1
    return env


class LazyCart(CartPoleEnv):
    def step(self, action):
        return super().step(0)


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        (noisy_acrobot, "torque_noise_max"),
        (LazyCart, "LazyCart"),
        (lambda: gymnasium.wrappers.ClipReward(CartPoleEnv(), 0, 0.5), "ClipReward"),
    ],
)
def test_a_changed_environment_is_not_substituted(env, reason):
    task = experiment(env, encoder={"round": 1}).task
    assert task.compiled is None
    assert reason in task.why_python
