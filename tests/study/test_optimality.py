import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import experiment

from distql.envs import exact
from distql.envs.tabular import Model
from distql.study.optimality import Judge


class Fixed:
    """A policy that is nothing but its joint action in each state."""

    def __init__(self, *joint):
        self.joint = np.array(joint)

    def joint_actions(self, model):
        return self.joint


def judge(env, **learner):
    return Judge(experiment(env, learner=learner))


def test_climbing_has_one_optimum_and_penalty_two():
    for game, best in (("climbing", [0]), ("penalty", [0, 8])):
        verdicts = [judge(game).verdict(Fixed(joint)) for joint in range(9)]
        assert [joint for joint in range(9) if verdicts[joint]["optimal"]] == best
        assert verdicts[5]["first_mistake"] == "1,2"


def test_a_mistake_off_the_path_spoils_only_optimal_everywhere():
    game = judge("relative-overgeneralization-1")
    off_path = game.verdict(Fixed(0, 4, 0, 1, 0))
    assert (off_path["optimal"], off_path["optimal_everywhere"]) == (True, False)
    assert game.verdict(Fixed(0, 4, 1, 0, 4))["optimal_everywhere"]
    assert game.verdict(Fixed(0, 1, 0, 0, 0))["first_mistake"] == "0,1 in state 1"


@pytest.mark.parametrize("gamma", [0.9, 1.0])
def test_a_game_that_never_ends(gamma):
    game = judge("boutilier", gamma=gamma)
    assert game.verdict(Fixed(1, 3, 0, 0, 0, 0))["optimal"]
    assert not game.verdict(Fixed(2, 0, 0, 0, 0, 0))["optimal"]


def test_own_rewards_are_judged_by_their_sum_unless_that_is_constant():
    hunt = judge("stag-hunt")
    assert [hunt.verdict(Fixed(joint))["optimal"] for joint in range(4)] == [1, 0, 0, 0]
    pennies = [[[1, -1], [-1, 1]], [[-1, 1], [1, -1]]]
    game = judge({"id": "matrix", "kwargs": {"agents": 2, "payoffs": pennies}})
    assert game.verdict(Fixed(0)) == {"joint_action": "0,0"}


def test_without_a_discount_a_detour_is_optimal_and_dawdling_is_not():
    left, down, right, up = range(4)
    lake = {"id": "FrozenLake-v1", "kwargs": {"desc": ["SFG", "FFF"], "is_slippery": False}}
    direct, dawdling = Fixed(right, right, 0, up, up, up), Fixed(right, left, 0, up, up, up)
    detour = Fixed(down, right, 0, right, right, up)
    for gamma, expected in ((1.0, [True, True, False]), (0.9, [True, False, False])):
        verdicts = map(judge(lake, gamma=gamma).verdict, (direct, detour, dawdling))
        assert [verdict["optimal"] for verdict in verdicts] == expected


@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.5, 0.95]), st.sampled_from([0, 0.3]))
def test_verdicts_agree_with_solving_every_policy(seed, gamma, ending):
    rng, states = np.random.default_rng(seed), 4
    pairs = [
        [(0.5, rng.integers(states), [rng.integers(-1, 2)], rng.random() < ending) for _ in "ab"]
        for _ in range(2 * states)
    ]
    model = Model.from_outcomes((2,), np.eye(states)[0], pairs)

    def values(policy):
        moves, rewards = np.zeros((states, states)), np.zeros(states)
        for state, action in enumerate(policy):
            for chance, following, [reward], ends in pairs[2 * state + action]:
                moves[state, following] += chance * (not ends)
                rewards[state] += chance * reward
        return np.linalg.solve(np.eye(states) - gamma * moves, rewards)

    policies = np.array(list(itertools.product([0, 1], repeat=states)))
    worth = np.array([values(policy) for policy in policies])
    solution = exact.solve(model, 1.0, gamma)
    for policy, is_best in zip(policies, worth > worth.max(axis=0) - 1e-11, strict=True):
        reached = exact.reachable(model, exact.taken(model, policy))
        wrong = solution.mistakes(model, policy)
        assert wrong.any() != is_best.all()
        assert wrong[reached].any() != is_best[reached].all()
