import re
from pathlib import Path

import pytest

import distql
from distql.config.model import Config

LONG_LAKE = {
    "id": "FrozenLake-v1",
    "kwargs": {"desc": ["S" + "F" * 60 + "G"], "is_slippery": False},
}
LONG_HALL = {"id": "gridworld", "kwargs": {"map": ["S" + "." * 60 + "G"]}}
#: A small prize at hand, and a large one far away.
LURE = {
    "id": "gridworld",
    "kwargs": {
        "map": ["SX" + "." * 6, *["." * 8] * 6, "." * 7 + "G"],
        "step_reward": 0,
        "trap_reward": 1,
    },
}
LEDGE = {"id": "gridworld", "kwargs": {"map": ["S......G", "X" * 8], "trap_reward": -1000}}
BOX = {"low": [-2.4, -3, -0.21, -3], "high": [2.4, 3, 0.21, 3]}
PLAIN = {"learner.algorithm": "q_learning", "learner.initial_q": 0, "eval.episodes": 20}

#: The finding, the setting that it must name, and a config that provokes it.
PROVOKED = [
    ("no-reward", "learner.initial_q", LONG_LAKE, {"train.steps": 3000}),
    ("same-return", "learner.initial_q", LONG_HALL, {"train.steps": 3000, "learner.epsilon": 1}),
    (
        "out-of-range",
        "learner.initial_q",
        "FrozenLake-v1",
        {"train.steps": 5000, "learner": {"initial_q": 1000, "alpha": 0.01, "gamma": 0.9}},
    ),
    (
        "out-of-range",
        "learner.alpha",
        "FrozenLake8x8-v1",
        {
            "train.steps": 3000,
            "learner": {"algorithm": "sarsa_lambda", "traces": "accumulating", "lambda": 1}
            | {"alpha": 1, "epsilon": 1},
        },
    ),
    ("entropy-collapse", "learner.epsilon", LURE, {"train.steps": 20_000, "learner.epsilon": 0}),
    (
        "island",
        "learner.epsilon",
        LURE,
        {
            "train.steps": 50_000,
            "learner.epsilon": {"schedule": "linear", "end": 0.1, "over": 2000},
        },
    ),
    ("two-peaks", "learner.gamma", LEDGE, {"train.steps": 20_000, "learner.gamma": 0}),
    (
        "too-coarse",
        "encoder",
        "CartPole-v1",
        PLAIN | {"train.steps": 20_000, "encoder": {"bins": 1} | BOX},
    ),
    (
        "too-fine",
        "encoder",
        "CartPole-v1",
        PLAIN | {"train.steps": 5000, "encoder": {"bins": [1, 100, 100, 100]} | BOX},
    ),
]


def is_a_setting(key):
    section, _, name = key.partition(".")
    field = Config.model_fields.get(section)
    return field is not None and (not name or name in field.annotation.model_fields)


@pytest.mark.parametrize(
    ("name", "setting", "env", "values"), PROVOKED, ids=[p[0] for p in PROVOKED]
)
def test_a_config_provokes_each_finding(trained, name, setting, env, values):
    found = {finding.name: finding for finding in distql.findings(trained(env, values))}
    assert found[name].setting == setting
    for finding in found.values():
        assert all(map(is_a_setting, re.findall(r"`(.+?)`", finding.advice)))


def test_a_task_that_turns_noisy_makes_the_residual_jump(trained, corridor):
    env = {"id": f"{corridor}:Corridor", "kwargs": {"sours_at": 3000}, "max_episode_steps": 20}
    run = trained(env, {"train.steps": 5000, "learner.epsilon": 0.2})
    (finding,) = [f for f in distql.findings(run) if f.name == "residual-jump"]
    assert finding.setting == "learner.alpha"
    assert "60% of the way" in finding.observation


def test_the_advice_cures_a_run_that_saw_no_reward(trained):
    run = trained(LONG_LAKE, {"train.steps": 200_000, "learner": {"initial_q": 1, "alpha": 1}})
    assert run.summary["eval"]["exact_return"] == 1
    assert distql.findings(run) == []


def test_a_good_score_silences_every_symptom(trained):
    """No exploration, and values that start out of range: yet the policy is the best one."""
    values = {
        "train.steps": 100_000,
        "learner": {"epsilon": 0, "alpha": 1, "initial_q": 5, "gamma": 0.9},
    }
    run = trained("CliffWalking-v1", values)
    assert run.summary["eval"]["exact_return"] == -13
    assert distql.findings(run.folder.location) == []


def test_beating_a_dreadful_random_policy_is_not_good(trained):
    """Never arriving scores -1000, which is nine tenths of the way up from acting at random."""
    run = trained("CliffWalking-v1", {"train.steps": 20_000, "learner.gamma": 0})
    assert "short of the optimum of -13" in Path(distql.write_report(run)).read_text("utf-8")
