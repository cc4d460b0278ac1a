"""Encoders and shaping inside the compiled loop."""

from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from scipy.cluster.vq import vq
from support import assert_same_tables, cli_process, experiment, learn, stop_after_rounds

import distql
from distql.errors import ConfigError, Interrupted
from distql.learning.planes import Q
from distql.learning.potentials import build_shaping
from distql.learning.store import Rows


def test_cartpole_learns_from_its_id_alone():
    outcome = learn("CartPole-v1", {"train.steps": 1_000_000, "eval.episodes": 0})
    run = distql.run.Actor()
    run.policy, env, lengths = outcome.policy, gymnasium.make("CartPole-v1"), 0
    for seed in range(5):
        (obs, _), done = env.reset(seed=seed), False
        while not done:
            obs, _, *ends, _ = env.step(run.act(obs))
            done, lengths = any(ends), lengths + 1
    assert lengths / 5 > 300


def test_history_survives_resuming_and_acts_the_same_once_loaded(monkeypatch):
    config = {
        "env": {"id": "noisy-maze"},
        "encoder": {"history": 2},
        "train": {"steps": 400_000, "workers": 2, "sync_every": 10_001},
        "eval": {"episodes": 2000},
    }
    whole = distql.train(config, "whole", ray=False)
    stop_after_rounds(monkeypatch, 3)
    with pytest.raises(Interrupted):
        distql.train(config, "parts", ray=False)
    assert_same_tables(whole, distql.resume("parts", ray=False))

    env, total = gymnasium.make("distql/NoisyMaze-v0"), 0
    for seed in range(300):
        (obs, _), done = env.reset(seed=seed), False
        whole.reset()
        while not done:
            obs, reward, *ends, _ = env.step(whole.act(obs))
            done, total = any(ends), total + reward
    score = whole.summary["eval"]
    assert total / 300 == pytest.approx(score["mean_return"], abs=score["std_return"] / 4)


def test_opening_a_run_does_not_run_its_encoder():
    Path("rows.py").write_text(
        "import pathlib, distql\n"
        "pathlib.Path('ran').touch()\n"
        "class Rows(distql.OwnEncoder):\n"
        "    states = 4\n"
        "    def encode(self, obs):\n"
        "        return obs[0] // 4\n"
    )
    config = {"env": {"id": "gridworld"}, "encoder": {"id": "rows.py:Rows"}}
    run = distql.train(config | {"train": {"steps": 2000}}, "run")
    assert len(run.policy.rows.keys) == 4
    np.testing.assert_array_equal(run.q_values(4), run.q_values(6))
    Path("ran").unlink()
    assert cli_process("show", "run").returncode == 0
    assert not Path("ran").exists()


def tilted(obs):
    return 0.5 * obs[0]


@pytest.mark.parametrize(
    ("shaping", "potentials"),
    [("goal_distance", [-3, -2, -1]), ({"potential": tilted, "scale": 2}, [0, 1, 2])],
)
def test_shaping_lowers_q_by_the_potential_and_leaves_the_score(shaping, potentials):
    """Ng, Harada and Russell's identity, on a corridor whose values are 6.2, 8 and 10."""
    outcome = learn(
        {"id": "gridworld", "kwargs": {"map": "S..G"}},
        shaping=shaping,
        learner={"gamma": 0.9, "alpha": 1, "epsilon": 1},
        train={"steps": 5000},
    )
    right = outcome.policy.look_up(0, np.arange(3)[:, None])[:, Q, 1]
    assert right == pytest.approx(np.array([6.2, 8, 10]) - potentials)
    assert outcome.summary["eval"]["mean_return"] == 8


def test_a_potential_that_numba_cannot_compile_is_called_back():
    known = {0.0: 4.0}
    made = experiment("gridworld", shaping=lambda obs: known[obs[0]])
    shaping = build_shaping(made.config.shaping, made.task)
    row = np.ctypeslib.as_ctypes(np.zeros(1))
    assert shaping.call(row, 1) == 4


def test_a_potential_that_raises_stops_the_run():
    with pytest.raises(distql.DistqlError, match=r"shaping\.potential"):
        learn("gridworld", {"train.steps": 1000}, shaping=lambda obs: 1 / (int(obs[0]) - 4))


def test_goal_distance_needs_a_grid():
    with pytest.raises(ConfigError, match="needs a grid"):
        experiment("inventory", shaping="goal_distance")


def test_clusters_compile_to_what_scipy_assigns():
    made = experiment("CartPole-v1", encoder={"clusters": 30, "fit_steps": 500})
    centres, scales = np.array(made.config.encoder.centres), made.config.encoder.scales
    cells = np.broadcast_to(np.arange(30.0)[:, None, None], (30, 2, 2)).copy()
    policy = replace(made.policy(), rows=Rows(np.arange(30)[:, None], cells))
    points = np.random.default_rng(0).normal(0, scales, (200, 4))
    nearest, _ = vq(points / scales, centres / scales)
    assert policy.look_up(0, points)[:, Q, 0].tolist() == nearest.tolist()
