"""The learners in the compiled loop. Most games here have one shape, and share its machine code."""

import numpy as np
import pytest
from pytest import approx
from support import experiment, learn, stop_after_rounds

import distql
from distql.config.algorithms import BUILT_IN
from distql.errors import Interrupted
from distql.learning.planes import Q
from distql.training.supervisor import train_in_memory

GAMMA = 0.8
#: The first agent's rewards [state, action], and its chance of moving to state 1. The second
#: agent's action only adds a bonus, so that each of them faces a plain decision process.
REWARDS, BONUS = np.array([[1, 0, 0.5], [3, 2, 1]]), np.array([0, 0.5, 0.25])
CHANCES, CERTAINTIES = (
    np.array([[0.1, 0.9, 0.2], [0.1, 0.9, 0.5]]),
    np.array([[0, 1, 0], [0, 1, 1]]),
)
CROWD = {"workers": 32, "sync_every": 20, "steps": 200_000}
PENALTY = {"id": "penalty", "kwargs": {"k": -100}}


def two_states(chances):
    states = {
        state: {
            "payoffs": np.add.outer(REWARDS[state], BONUS).tolist(),
            "next": [[{0: 1 - p, 1: p}] * 3 for p in chances[state].tolist()],
        }
        for state in (0, 1)
    }
    return {"id": "matrix", "kwargs": {"states": states, "gamma": GAMMA}}


def exact_q(chances, bonus, greed=1.0):
    """Of the first agent, if it acts at random with probability 1 - greed."""
    q = np.zeros((2, 3))
    for _ in range(200):
        values = greed * q.max(axis=1) + (1 - greed) * q.mean(axis=1)
        q = REWARDS + bonus + GAMMA * ((1 - chances) * values[0] + chances * values[1])
    return q


def learned_q(outcome, agent=0):
    return outcome.policy.look_up(agent, [[0], [1]])[:, Q]


@pytest.mark.parametrize("train", [{"steps": 200_000}, CROWD], ids=["alone", "32 workers"])
class TestAgainstDynamicProgramming:
    @pytest.mark.parametrize(
        "algorithm", ["q_learning", "double_q", "q_lambda", "joint_action", "wolf_phc"]
    )
    def test_off_policy_rules_find_the_optimal_values(self, algorithm, train):
        learner = {
            "algorithm": algorithm,
            "epsilon": 1,
            "alpha": {"schedule": "visits", "power": 0.6},
        }
        outcome = learn(two_states(CHANCES), learner=learner, train=train)
        assert learned_q(outcome) == approx(exact_q(CHANCES, BONUS.mean()), abs=0.15)

    @pytest.mark.parametrize("algorithm", ["sarsa", "expected_sarsa", "sarsa_lambda"])
    def test_on_policy_rules_find_the_values_of_exploring(self, algorithm, train):
        learner = {"algorithm": algorithm, "epsilon": 0.3, "agents": {"agent_1": {"epsilon": 1}}}
        outcome = learn(two_states(CHANCES), learner=learner, train=train)
        assert learned_q(outcome) == approx(exact_q(CHANCES, BONUS.mean(), greed=0.7), abs=0.2)

    @pytest.mark.parametrize(
        "learner",
        [
            {"algorithm": "distributed_q"},
            {"algorithm": "hysteretic", "beta": 0},
            {"algorithm": "lenient", "cooling": 1, "theta": 1e12},
        ],
        ids=lambda learner: learner["algorithm"],
    )
    def test_optimists_find_the_values_with_the_best_partner(self, learner, train):
        outcome = learn(two_states(CERTAINTIES), learner=learner, train=train)
        assert learned_q(outcome) == approx(exact_q(CERTAINTIES, BONUS.max()))

    def test_recursive_fmq_finds_the_best_plan(self, train):
        outcome = learn(
            two_states(CERTAINTIES), learner={"algorithm": "recursive_fmq"}, train=train
        )
        best = exact_q(CERTAINTIES, BONUS.max())
        assert learned_q(outcome).argmax(axis=1).tolist() == best.argmax(axis=1).tolist()
        assert learned_q(outcome).max(axis=1) == approx(best.max(axis=1), rel=0.03)

    @pytest.mark.parametrize("algorithm", ["central_q", "vdn"])
    def test_team_learners_find_the_joint_values(self, algorithm, train):
        learner = {"algorithm": algorithm, "epsilon": 1}
        outcome = learn(two_states(CERTAINTIES), learner=learner, train=train)
        joint = learned_q(outcome)
        if algorithm == "vdn":
            joint = joint[:, :, None] + learned_q(outcome, agent=1)[:, None]
        exact = exact_q(CERTAINTIES, BONUS.max())[:, :, None] + BONUS - BONUS.max()
        assert joint.reshape(2, 3, 3) == approx(exact, abs=0.02)


@pytest.mark.parametrize("algorithm", BUILT_IN)
def test_the_defaults_learn_where_actions_are_masked(algorithm):
    states = {
        0: {"payoffs": [[0, 0, 0], [0, 0, 0], [-1, -1, -1]], "next": [[2] * 3, [2] * 3, [1] * 3]},
        1: {"actions": [2, 2], "payoffs": [[1, 3], [3, 5]]},
        2: {"actions": [2, 2], "payoffs": [[-2, -3], [-3, -4]]},
    }
    game = {"id": "matrix", "kwargs": {"states": states}}
    outcome = learn(game, learner={"algorithm": algorithm}, train={"workers": 2})
    assert outcome.summary["eval"]["exact_return"] == 4


@pytest.mark.parametrize(
    ("algorithm", "game", "sync_every"),
    [
        ("hysteretic", "climbing", 5),
        ("lenient", "climbing", 5),
        ("recursive_fmq", "climbing", 5),
        ("distributed_q", PENALTY, 5),
        ("distributed_q", PENALTY, 1000),  # each worker has long settled on its own convention
    ],
)
def test_32_workers_coordinate(algorithm, game, sync_every):
    train = {"workers": 32, "sync_every": sync_every, "steps": 16_000}
    team = experiment(game, learner={"algorithm": algorithm}, train=train, eval={"episodes": 0})
    scores = [train_in_memory(team.with_seed(seed)).summary["eval"] for seed in range(5)]
    assert [score["exact_return"] for score in scores] == [scores[0]["optimum"]] * 5


def test_a_team_of_three_kinds_learns():
    payoffs = np.add.outer(np.add.outer([0, 1], [1, 0]), [0, 1]).tolist()
    agents = {
        "agent_1": {"algorithm": "wolf_phc"},
        "agent_2": {"algorithm": "sarsa", "confidence": 2},
    }
    outcome = learn(
        {"id": "matrix", "kwargs": {"payoffs": payoffs, "agents": 3}},
        learner={"temperature": 0.5, "agents": agents},
        train={"workers": 4},
        eval={"episodes": 0},
    )
    assert outcome.summary["eval"]["exact_return"] == 3


@pytest.mark.parametrize(
    ("algorithm", "sections"),
    [
        *((name, {"env": two_states(CHANCES)}) for name in ("sarsa", "q_lambda", "lenient")),
        # A table this large is hashed, so its rows are numbered afresh on resuming.
        ("sarsa_lambda", {"env": {"id": "CartPole-v1"}, "encoder": {"bins": 60, "tilings": 4}}),
    ],
    ids=["sarsa", "q_lambda", "lenient", "sarsa_lambda with hashed tiles"],
)
def test_resuming_changes_nothing(algorithm, sections, monkeypatch):
    train = {"workers": 2, "sync_every": 37, "steps": 2000, "checkpoint_every": 0}
    learner = {"algorithm": algorithm, "alpha": 0.3}
    config = sections | {"learner": learner, "train": train, "eval": {"episodes": 0}}
    whole = distql.train(config, "whole", ray=False).policy.rows
    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        stop_after_rounds(patch, 5)
        distql.train(config, "parts", ray=False)
    resumed = distql.resume("parts", ray=False).policy.rows
    first, second = (rows.cells[np.lexsort(rows.keys.T)] for rows in (whole, resumed))
    np.testing.assert_array_equal(first, second)
