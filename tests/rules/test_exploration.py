import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from rules.bench import Bench

from distql.learning.planes import VISITS
from distql.learning.schedules import ANY_ACTION

POLICIES = {
    "epsilon_greedy": {"epsilon": 0.3},
    "softmax": {"temperature": 2},
    "cold softmax": {"temperature": 0},
    "ucb": {"exploration": "ucb"},
    "lenient": {"algorithm": "lenient"},
    "wolf_phc": {"algorithm": "wolf_phc", "epsilon": 0.3},
    "distributed_q": {"algorithm": "distributed_q", "epsilon": 0.3},
}


def triples(elements):
    return st.lists(elements, min_size=3, max_size=3)


def test_a_mask_binds_epsilon_greedy():
    bench = Bench(epsilon=0.1)
    bench.cells(0)[:], bench.team.frame.mask[0] = [2, 1, 1], [0, 1, 1]
    assert bench.probs(0).tolist() == [0, 0.5, 0.5]


def test_softmax_follows_its_formula_far_from_zero():
    bench = Bench(temperature=2)
    bench.cells(0)[:] = 1e6 + 2 * np.log([1, 2, 5])
    assert bench.probs(0) == approx([1 / 8, 2 / 8, 5 / 8])


@pytest.mark.parametrize(
    ("confidence", "visits", "expected"),
    [(1, [9, 0, 0], [0, 0.5, 0.5]), (0.4, [16, 1, 4], [1, 0, 0]), (0.8, [16, 1, 4], [0, 1, 0])],
)
def test_ucb_adds_a_bonus_for_few_visits(confidence, visits, expected):
    bench = Bench(confidence=confidence)  # the bonuses tie at 1/(0.75·√ln 21) = 0.76
    bench.cells(0)[:], bench.cells(0, VISITS)[:] = [1, 0, 0], visits
    assert bench.probs(0).tolist() == expected


@pytest.mark.parametrize("name", POLICIES)
def test_probabilities_are_legal_and_sum_to_one(name):
    bench = Bench(**POLICIES[name])

    @given(
        triples(st.floats(-1e9, 1e9)),
        triples(st.integers(0, 2)),
        triples(st.booleans()).filter(any),
    )
    def check(values, visits, mask):
        bench.cells(0)[:], bench.cells(0, VISITS)[:] = values, visits
        bench.team.frame.mask[0] = mask
        probs = bench.probs(0)
        assert probs.min() >= 0 and probs[np.array(mask)].sum() == approx(1) == probs.sum()

    check()


@pytest.mark.parametrize("name", POLICIES)
def test_choices_follow_the_probabilities(name):
    bench = Bench(**POLICIES[name])
    bench.step(0, 0, 1), bench.step(0, 1, 30), bench.step(0, 2, 30)
    assert bench.frequencies(0, 1000) == approx(bench.probs(0), abs=0.05)


@pytest.mark.parametrize(
    ("schedule", "formula"),
    [
        ({"schedule": "linear", "end": 0.1, "over": 90}, lambda t: max(0.1, 1 - t / 100)),
        ({"schedule": "exponential", "decay": 0.99, "end": 0.2}, lambda t: max(0.2, 0.99**t)),
        (
            {"schedule": "exponential", "end": 0.01, "over": 100},
            lambda t: max(0.01, 0.1 ** (t / 50)),
        ),
        ({"schedule": "inverse", "rate": 0.01, "end": 0.2}, lambda t: max(0.2, 1 / (1 + t / 100))),
        (
            {"schedule": "piecewise", "points": [[50, 1], [200, 0.1]]},
            lambda t: np.interp(t, [50, 200], [1, 0.1]),
        ),
    ],
    ids=["linear", "decay", "exponential over", "inverse", "piecewise"],
)
@pytest.mark.parametrize("clock", ["steps", "episodes"])
def test_schedules_on_a_clock(schedule, formula, clock):
    bench = Bench(algorithm="hysteretic", alpha=schedule | {"clock": clock})
    team = bench.team
    for t in 0, 1, 50, 77, 200, 1000:
        team.clock.synchronise(*((t, 0) if clock == "steps" else (0, t)))
        assert team.alpha.value(team, 0, 0, 0) == approx(formula(t))
        assert team.rule.beta.value(team, 0, 0, 0) == approx(formula(t) / 10)


@pytest.mark.parametrize("visits", [0, 1, 99, 2000, 123_456_789])
def test_schedules_by_visits(visits):
    bench = Bench(epsilon={"schedule": "visits", "rate": 0.1, "end": 0.01})
    team, bench.cells(0, VISITS)[:] = bench.team, [visits, 5, 0]
    assert team.alpha.value(team, 0, 0, 0) == approx((visits + 1) ** -0.6, rel=1e-3)
    epsilon = team.exploration.epsilon.value(team, 0, 0, ANY_ACTION)
    assert epsilon == approx(max(0.01, 1 / (1 + 0.1 * (visits + 5))))


@pytest.mark.parametrize("row", [[0, 0, 0], [1, 2, 3], [0, 0, 100]])
def test_epsilon_by_the_spread_of_the_row(row):
    bench = Bench(epsilon={"schedule": "spread", "start": 0.5, "rate": 0.1, "end": 0.01})
    bench.cells(0)[:] = row
    epsilon = max(0.01, 0.5 - 0.1 * np.var(row))
    assert bench.probs(0)[0] == approx(epsilon / 3 if any(row) else 1 / 3)


@pytest.mark.parametrize(
    ("alpha", "reward", "used"), [(0.1, 5, 0.1), (0.1, -6, 0.2), (0.4, 6, 0.5)]
)
def test_a_large_reward_boosts_alpha(alpha, reward, used):
    bench = Bench(alpha={"schedule": "constant", "start": alpha, "boost": {"above": 5}})
    bench.step(0, 0, reward)
    assert math.isclose(bench.cells(0)[0], used * reward)
