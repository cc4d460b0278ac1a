import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_same_tables, cli, experiment, learn, stop_after_rounds, toy, write_config

import distql
from distql.envs import exact
from distql.learning import store
from distql.learning.planes import VISITS, Q
from distql.learning.planning.agenda import Agenda

PLAN = {"train.planning": True, "eval.episodes": 0}
RAINY = {"id": "Taxi-v4", "kwargs": {"is_rainy": True}}


@pytest.mark.parametrize(
    "values",
    [
        {},
        {"train.workers": 8},
        {"train.workers": 4, "train.mode": "async"},
        {"env.compiled": False},
    ],
)
def test_taxi_is_solved_within_7000_steps(values):
    summary = learn("Taxi-v4", PLAN | values | {"train.steps": 7000}).summary
    assert summary["eval"]["exact_return"] == pytest.approx(7.93)


def test_values_are_those_of_dynamic_programming_once_a_deterministic_task_is_known():
    outcome = learn("CliffWalking-v1", PLAN | {"train.steps": 3000, "learner.gamma": 0.9})
    back_up = exact.action_values(experiment("CliffWalking-v1").task.model, 1.0, 0.9)
    q = np.zeros((48, 4))
    for _ in range(300):
        q = back_up(q.max(axis=1))
    found = outcome.policy.look_up(0, np.arange(37)[:, None])
    assert (found[:, VISITS] > 0).all()
    np.testing.assert_allclose(found[:, Q], q[:37], atol=0.05)


def test_it_finds_a_distant_reward_that_dithering_misses():
    def score(planning):
        env = toy("Corridor", length=200) | {"max_episode_steps": 250}
        values = {"train.planning": planning, "train.steps": 30_000, "eval.episodes": 1}
        return learn(env, values).summary["eval"]["mean_return"]

    assert (score(True), score(False)) == (1, 0)


@pytest.mark.parametrize("most_dense_cells", [store.MOST_DENSE_CELLS, 0])
def test_a_restart_changes_nothing(monkeypatch, most_dense_cells):
    monkeypatch.setattr(store, "MOST_DENSE_CELLS", most_dense_cells)
    values = PLAN | {"train.workers": 2, "train.sync_every": 50, "train.steps": 6000}
    whole = distql.train({"env": RAINY}, overrides=values, ray=False)
    stop_after_rounds(monkeypatch, 25)
    with pytest.raises(KeyboardInterrupt):
        distql.train({"env": RAINY}, "out", overrides=values, ray=False)
    assert distql.load("out").folder.last_checkpoint().server["outcomes"]["count"].sum() == 2500
    assert_same_tables(distql.resume("out", ray=False), whole)


def test_central_q_plans_in_a_game():
    values = PLAN | {"learner.algorithm": "central_q", "train.steps": 1000}
    assert learn("climbing-partly-stochastic", values).summary["eval"]["exact_return"] == 11


@pytest.mark.parametrize(
    ("sections", "reason"),
    [
        ({"env": {"id": "climbing"}}, "central_q"),
        ({"env": {"id": "Taxi-v4"}, "learner": {"algorithm": "sarsa"}}, "q_learning"),
    ],
)
def test_elsewhere_it_is_refused_with_the_reason(sections, reason):
    result = cli("run", write_config(**sections, train={"planning": True}))
    assert result.exit_code == 2
    assert "train.planning" in result.stderr
    assert reason in result.stderr


def test_a_slow_environment_gets_a_hint():
    config = write_config(env=toy("Corridor", seconds_per_step=0.01), train={"steps": 120})
    assert "train.planning" in cli("run", config).stdout


@given(st.lists(st.tuples(st.integers(1, 9), st.floats(0.1, 10)), min_size=1))
def test_the_agenda_gives_the_most_urgent_first(raises):
    agenda = Agenda(np.zeros(10), np.zeros(10, int), np.zeros(10, int), np.zeros(1, int))
    for state, amount in raises:
        agenda.raise_urgency(state, amount, 0.0)
    urgency = agenda.urgency.copy()
    order = [agenda.pop() for _ in range(agenda.size[0])]
    assert urgency[order].tolist() == sorted(urgency[urgency > 0], reverse=True)
