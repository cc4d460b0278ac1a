"""Each rule against a case worked by hand. γ is 0.5."""

import math

import numpy as np
import pytest
from pytest import approx
from rules.bench import Bench

from distql.learning.planes import VISITS, Q
from distql.learning.rules import lenient, optimists, wolf_phc
from distql.learning.rules.double_q import SECOND
from distql.learning.rules.traces import lifetime

ONE_STEP = ["q_learning", "sarsa", "expected_sarsa", "sarsa_lambda", "q_lambda", "hysteretic"]


@pytest.mark.parametrize("algorithm", ONE_STEP)
@pytest.mark.parametrize(
    ("mask", "following", "truncated", "target"),
    [
        ([1, 1, 1], 1, False, 3 + 0.5 * 2),
        ([0, 1, 1], 1, False, 3 + 0.5 * 1),
        ([1, 1, 1], 1, True, 3 + 0.5 * 2),
        ([1, 1, 1], None, True, 3),
    ],
    ids=["plain", "masked", "truncated", "terminated too"],
)
def test_the_bootstrap(algorithm, mask, following, truncated, target):
    bench = Bench(algorithm=algorithm, alpha=0.5, epsilon=0)
    bench.cells(0)[:], bench.cells(1)[:] = 1, [2, 1, 1]
    bench.team.frame.mask[0] = mask
    assert bench.step(0, 1, 3, following, truncated) == target - 1
    assert bench.cells(0).tolist() == [1, (1 + target) / 2, 1]


def test_sarsa_takes_the_action_that_it_bootstrapped_from():
    bench, taken = Bench(algorithm="sarsa", alpha=1, epsilon=1), set()
    bench.cells(1)[:] = 2, 4, 6
    bench.team.seats[0].state = bench.row(1)
    for _ in range(30):
        bench.step(0, 0, 0, 1)
        taken.add(action := bench.team.act(0))
        assert bench.cells(0)[0] == action + 1
    assert taken == {0, 1, 2}


def test_expected_sarsa_averages_over_the_policy():
    bench = Bench(algorithm="expected_sarsa", alpha=1, epsilon=0.3)
    bench.cells(1)[:] = 10, 0, -20
    bench.step(0, 0, 1, 1)
    assert bench.cells(0)[0] == approx(1 + 0.5 * (0.8 * 10 + 0.1 * -20))


def test_double_q_chooses_with_one_table_and_judges_with_the_other():
    bench = Bench(algorithm="double_q", alpha=1)
    bench.cells(1)[:], bench.cells(1, SECOND)[:] = [8, 2, 50], [4, 6, 50]
    bench.team.frame.mask[0, 2] = False
    for _ in range(20):
        bench.step(0, 0, 0, 1)
    assert (bench.cells(0)[0], bench.cells(0, SECOND)[0], bench.scores(0)[0]) == (2, 1, 1.5)


@pytest.mark.parametrize("algorithm", ["sarsa_lambda", "q_lambda"])
def test_traces_fade_by_gamma_lambda_and_end_with_the_episode(algorithm):
    bench = Bench(algorithm=algorithm, alpha=0.5, **{"lambda": 0.5})
    bench.step(0, 0, 0, 1), bench.step(1, 1, 0, 2), bench.step(2, 2, 32)
    bench.team.rule.begin_episode(0)
    bench.step(3, 0, 100)
    assert [bench.cells(n).tolist() for n in range(3)] == [[1, 0, 0], [0, 4, 0], [0, 0, 16]]


@pytest.mark.parametrize(
    ("traces", "again", "expected"),
    [("replacing", 0, [16, 0, 0]), ("replacing", 1, [0, 16, 0]), ("accumulating", 0, [17, 0, 0])],
)
def test_coming_back_to_a_state(traces, again, expected):
    bench = Bench(algorithm="sarsa_lambda", alpha=0.5, traces=traces, **{"lambda": 0.5})
    bench.step(0, 0, 0, 1), bench.step(1, 0, 0, 0), bench.step(0, again, 32)
    assert bench.cells(0).tolist() == expected


def test_watkins_cuts_traces_at_an_exploring_action():
    bench = Bench(algorithm="q_lambda", alpha=0.5, **{"lambda": 1})
    bench.cells(1)[:] = 0, -2, 0
    bench.step(0, 0, 0, 1), bench.step(1, 1, 10)
    assert (bench.cells(0)[0], bench.cells(1)[1]) == (0, 4)


@pytest.mark.parametrize("traces", ["replacing", "accumulating"])
@pytest.mark.parametrize("fading", [0, 0.3, 1])
def test_traces_match_the_textbook_table_of_eligibilities(traces, fading):
    bench = Bench(algorithm="q_lambda", alpha=0.1, traces=traces, **{"lambda": fading})
    rng, q, state, visits = np.random.default_rng(0), np.zeros((4, 3)), 0, []
    for _ in range(200):
        action = q[state].argmax() if rng.random() < 0.95 else rng.integers(3)
        reward, following = rng.normal(), rng.integers(4)
        if q[state, action] < q[state].max():
            visits = []
        if traces == "replacing":
            visits = [(s, a, e) for s, a, e in visits if s != state]
        visits.append((state, action, 1))
        error = reward + 0.5 * q[following].max() - q[state, action]
        for s, a, eligibility in visits:
            q[s, a] += 0.1 * error * eligibility
        visits = [(s, a, e * 0.5 * fading) for s, a, e in visits if e * 0.5 * fading >= 0.01]
        bench.step(state, action, reward, following)
        state = following
    assert np.array([bench.cells(n) for n in range(4)]) == approx(q)


def test_a_trace_that_never_fades_is_still_bounded():
    assert [lifetime(fade) for fade in (0, 0.5, 0.9999, 1)] == [1, 7, 1000, 1000]


def test_hysteretic_takes_bad_news_slowly():
    bench = Bench(algorithm="hysteretic", alpha=0.5, beta=0.1)
    bench.step(0, 0, 10), bench.step(0, 1, -10)
    assert bench.cells(0).tolist() == [5, -1, 0]


def test_distributed_q_keeps_the_maximum_and_the_first_action_to_reach_it():
    bench = Bench(algorithm="distributed_q", epsilon=0)
    bench.step(1, 2, -4), bench.step(1, 0, -4), bench.step(1, 2, -100), bench.step(1, 1, -9)
    assert bench.cells(1).tolist() == [-4, -9, -4]
    assert bench.probs(1).tolist() == [0, 0, 1]
    bench.step(1, 0, -2), bench.step(0, 0, 5, 1)
    assert bench.probs(1).tolist() == [1, 0, 0]
    assert bench.cells(0)[0] == 4


def test_recursive_fmq_trusts_a_maximum_as_often_as_it_recurs():
    bench = Bench(algorithm="recursive_fmq", alpha=0.5, alpha_f=0.25)
    seen = []
    for reward in 8, 0, 8, 9:
        bench.step(0, 1, reward)
        seen.append((bench.cells(0)[1], bench.cells(0, optimists.FREQUENCY)[1], bench.scores(0)[1]))
    expected = [(4, 1, 8), (2, 0.75, 6.5), (5, 0.8125, 7.4375), (7, 1, 9)]
    assert np.array(seen) == approx(np.array(expected))


def test_recursive_fmq_keeps_its_action_through_a_tie_and_drops_it_when_beaten():
    bench = Bench(algorithm="recursive_fmq", epsilon=0)
    bench.step(0, 2, 10), bench.step(0, 0, 10)
    assert bench.probs(0).tolist() == [0, 0, 1]
    bench.step(0, 2, 0)
    assert bench.probs(0).tolist() == [1, 0, 0]


def test_recursive_fmq_passes_frequencies_back():
    bench = Bench(algorithm="recursive_fmq", alpha=0.5, alpha_f=0.5, alpha_g=0.5)
    bench.step(1, 0, 8), bench.step(1, 0, 0), bench.step(0, 0, 0, 1)
    assert bench.scores(0)[0] == approx(0.25 * 0.5 + 0.75 * 4)


def test_lenient_tries_everything_first_and_then_cools():
    bench = Bench(algorithm="lenient", alpha=0.5, max_temperature=10, cooling=0.5)
    bench.step(1, 0, 4)
    assert bench.probs(1).tolist() == [0, 0.5, 0.5]
    bench.step(0, 0, -1, 1)
    assert bench.cells(0)[0] == -1
    assert bench.cells(0, lenient.TEMPERATURE)[0] == approx(0.5 * (0.9 * 10 + 0.1 * 5))
    bench.step(1, 1, 0), bench.step(1, 2, 0), bench.step(0, 0, 1, 1)
    assert bench.cells(0)[0] == 1
    assert bench.probs(1)[0] == approx(math.exp(4 / 5) / (math.exp(4 / 5) + 2))
    bench.cells(1, lenient.TEMPERATURE)[:] = 1.9
    assert bench.probs(1).tolist() == [1, 0, 0]


def test_lenient_believes_bad_news_by_its_formula():
    bench = Bench(algorithm="lenient", alpha=1, theta=2, max_temperature=1, cooling=1)
    bench.cells(0, VISITS)[:], believed = 1, 0
    for _ in range(1000):
        bench.cells(0)[0] = 0
        bench.step(0, 0, -1)
        believed -= bench.cells(0)[0]
    assert believed / 1000 == approx(1 - math.exp(-1 / 2), abs=0.04)


def test_wolf_climbs_fast_while_losing_and_slowly_while_winning():
    bench = Bench(algorithm="wolf_phc", delta_win=0.02, delta_lose=0.2, epsilon=0.3)
    bench.step(0, 1, 1)  # the policy is no better than its mean
    assert bench.cells(0, wolf_phc.POLICY) == approx(1 / 3 + np.array([-0.1, 0.2, -0.1]))
    bench.step(0, 1, 1)
    policy = 1 / 3 + np.array([-0.11, 0.22, -0.11])
    assert bench.cells(0, wolf_phc.POLICY) == approx(policy)
    assert bench.cells(0, wolf_phc.MEAN_POLICY) == approx(1 / 3 + np.array([-0.05, 0.1, -0.05]))
    assert bench.probs(0) == approx(0.1 + 0.7 * policy)
    for _ in range(30):
        bench.step(0, 1, 1)
    assert bench.cells(0, wolf_phc.POLICY) == approx([0, 1, 0])


def test_wolf_climbs_among_the_legal_actions():
    bench = Bench(algorithm="wolf_phc", delta_win=0.1, delta_lose=0.1, epsilon=0)
    bench.team.frame.mask[0, 2] = False
    bench.step(0, 1, 1)
    assert bench.probs(0) == approx([0.4, 0.6, 0])


def test_a_joint_action_learner_weighs_by_what_the_other_did():
    bench = Bench(algorithm="joint_action", alpha=1)
    for actions, reward in ((0, 0), 12), ((0, 1), -4), ((1, 1), 8), ((1, 1), 8):
        bench.joint_step(1, actions, reward)
    assert bench.scores(1).tolist() == [0.25 * 12 + 0.75 * -4, 0.75 * 8, 0]
    assert bench.scores(1, agent=1).tolist() == [0.5 * 12, 0.5 * -4 + 0.5 * 8, 0]
    bench.joint_step(0, (2, 1), 1, following=1)
    assert bench.cells(0, Q + 1)[2] == 1 + 0.5 * 6


def test_vdn_gives_every_agent_the_error_of_the_sum():
    bench = Bench(algorithm="vdn", alpha=0.25)
    bench.cells(0)[1], bench.cells(0, agent=1)[2] = 1, 2
    bench.cells(1)[:], bench.cells(1, agent=1)[:] = [0, 4, 0], [6, 0, 0]
    assert bench.joint_step(0, (1, 2), 2, following=1) == [4, 4]
    assert (bench.cells(0)[1], bench.cells(0, agent=1)[2]) == (2, 3)


def test_each_agent_of_a_mixed_team_follows_its_own_rule():
    other = {"algorithm": "hysteretic", "beta": 0.1, "temperature": 1}
    bench = Bench(alpha=0.5, epsilon=0, agents={"agent_1": other})
    bench.joint_step(0, (0, 0), -10.0)
    assert (bench.cells(0)[0], bench.cells(0, agent=1)[0]) == (-5, -1)
    assert bench.probs(0).tolist() == [0, 0.5, 0.5]
    assert bench.probs(0, agent=1)[0] == approx(math.exp(-1) / (math.exp(-1) + 2))
