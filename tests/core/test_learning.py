import gymnasium
import numpy as np
import pyarrow.parquet as pq
import pytest
from gymnasium.envs.toy_text import TaxiEnv
from hypothesis import given
from hypothesis import strategies as st
from support import CONFIGS, assert_same_tables, experiment, learn, toy

import distql
from distql.compiled import Random
from distql.envs import exact
from distql.envs.tabular import Model
from distql.learning import store
from distql.learning.planes import VISITS

SHORT = {"train.steps": 20_000, "eval.episodes": 0}


@pytest.mark.parametrize(
    ("name", "optimum", "bar"),
    [("taxi", 7.93, 7.93), ("frozenlake8x8", 0.9132, 0.88), ("cliffwalking", -13, -13)],
)
def test_shipped_configs_reach_their_marks(name, optimum, bar):
    scores = distql.train(CONFIGS / f"{name}.yaml", ray=False).summary["eval"]
    assert scores["optimum"] == pytest.approx(optimum, abs=1e-4)
    assert scores["exact_return"] >= bar - 1e-9
    error = scores["std_return"] / scores["episodes"] ** 0.5
    assert scores["mean_return"] == pytest.approx(scores["exact_return"], abs=4 * error + 1e-9)


@pytest.mark.parametrize(
    ("env", "optimum", "share"),
    [
        ("FrozenLake-v1", 0.7442, 0.97),
        ("FrozenLake8x8-v1", 0.9132, 0.9),
        ("Taxi-v4", 7.93, 0.9999),
        ("CliffWalking-v1", -13, 1.0001),
        ("CliffWalkingSlippery-v1", -64.709, 1.03),
    ],
)
def test_an_id_alone_learns(env, optimum, share):
    scores = learn(env).summary["eval"]
    assert scores["optimum"] == pytest.approx(optimum, abs=1e-3)
    assert scores["exact_return"] >= share * optimum


def test_blackjack_learns_basic_strategy():
    run = distql.train(
        {"env": {"id": "Blackjack-v1", "compiled": False}, "train": {"steps": 60_000}}
    )
    assert run.act((20, 10, 0)) == 0
    assert run.act((8, 10, 0)) == 1


def test_ties_break_at_random_so_a_greedy_learner_finds_the_goal():
    env = {"id": "FrozenLake-v1", "kwargs": {"desc": ["SFG"], "is_slippery": False}}
    learner = {"epsilon": 0, "gamma": 0.9}
    run = distql.train({"env": env, "learner": learner, "train": {"steps": 5000}})
    assert (run.q_values(1)[2], run.q_values(0)[2]) == pytest.approx((1.0, 0.9))


@pytest.mark.parametrize(("ends", "value"), [(False, 10.0), (True, 1.0)])
def test_truncation_alone_keeps_the_bootstrap(ends, value):
    env = toy("Steady", ends=ends) | {"max_episode_steps": 5}
    learner = {"gamma": 0.9, "alpha": 0.5}
    run = distql.train({"env": env, "learner": learner, "train": {"steps": 3000}})
    assert run.q_values(0) == pytest.approx([value, value], abs=1e-3)


def test_masks_bind_the_choice_the_bootstrap_and_the_probabilities():
    env = toy("Steady", rewards=[9, 0.5, 0.5, 0], mask=[0, 1, 1, 0]) | {"max_episode_steps": 5}
    learner = {"gamma": 0.5, "alpha": 1, "epsilon": 0.1, "initial_q": 2}
    run = distql.train({"env": env, "learner": learner, "train": {"steps": 5000}})
    assert run.q_values(0).tolist() == [2, 1, 1, 2]
    assert run.action_probs(0, mask=[0, 1, 1, 0]).tolist() == [0, 0.5, 0.5, 0]
    assert run.action_probs(0, mask=[1, 1, 0, 0]) == pytest.approx([0.95, 0.05, 0, 0])
    assert (run.act(0), run.act(0, mask=[0, 1, 1, 0])) == (0, 1)


def test_spaces_keep_their_own_numbering():
    run = distql.train(
        {"env": toy("Corridor"), "learner": {"gamma": 0.5}, "train": {"steps": 3000}}
    )
    assert run.act(10) == 0
    assert run.q_values(10)[1] == pytest.approx(0.25)
    assert run.act(13) == -1  # never acted in, so the first action
    with pytest.raises(ValueError, match="Discrete"):
        run.act(0)


def test_a_seed_fixes_the_tables_and_workers_differ():
    two = SHORT | {"train.workers": 2}
    assert_same_tables(learn("Taxi-v4", two), learn("Taxi-v4", two))
    visits = learn("Taxi-v4", two).policy.rows.cells[:, VISITS]
    assert visits.sum() == 20_000
    assert (visits % 2).any()
    assert not np.array_equal(visits, learn("Taxi-v4", two, seed=1).policy.rows.cells[:, VISITS])


def test_a_lone_workers_rounds_change_nothing():
    assert_same_tables(learn("Taxi-v4", SHORT), learn("Taxi-v4", SHORT | {"train.sync_every": 37}))


@pytest.mark.parametrize("workers", [1, 3])
def test_a_hashed_table_learns_what_a_dense_one_does(monkeypatch, workers):
    values = SHORT | {"train.workers": workers, "learner.initial_q": 3.0}
    dense = learn("Taxi-v4", values).policy
    monkeypatch.setattr(store, "MOST_DENSE_CELLS", 0)
    monkeypatch.setattr(store, "_ROOMY", 32)
    hashed = learn("Taxi-v4", values).policy
    assert hashed.store.layout.dense is None
    states = np.arange(500)[:, None]
    np.testing.assert_array_equal(hashed.look_up(0, states), dense.look_up(0, states))


@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize(("unit", "budget"), [("steps", 10_007), ("episodes", 101), ("steps", 3)])
def test_budgets_are_met_exactly(mode, unit, budget):
    values = {f"train.{unit}": budget, "train.workers": 7, "train.mode": mode, "eval.episodes": 0}
    outcome = learn("FrozenLake-v1", values)
    assert outcome.summary[unit] == budget
    assert outcome.policy.rows.cells[:, VISITS].sum() == outcome.summary["steps"]


@pytest.mark.parametrize("sync_every", [250, "auto"])
def test_eight_workers_need_a_fifth_of_the_steps_each(sync_every):
    def steps_each(workers):
        values = {"train.workers": workers, "train.sync_every": sync_every, "eval.episodes": 0}
        values |= {"learner.alpha": 0.1, "learner.epsilon": 0.1, "train.steps": 2_000_000}
        values |= {"train.stop.score": 0.99 * 7.93, "eval.every": 10_000}
        values |= {"env.compiled": sync_every != "auto"}
        runs = [learn("Taxi-v4", values, seed=seed).summary for seed in range(3)]
        return np.median([run["steps"] for run in runs]) / workers

    assert steps_each(8) <= steps_each(1) / 5


@pytest.mark.parametrize("workers", [8, 32, 64])
def test_many_workers_learn_as_well_as_one_from_the_same_budget(workers):
    values = {"train.workers": workers, "train.steps": 4_000_000, "eval.episodes": 0}
    scores = learn("CliffWalkingSlippery-v1", values).summary["eval"]
    assert scores["exact_return"] == pytest.approx(-64.709, rel=0.02)


def test_an_optimal_policy_counts_as_solved_and_the_best_is_kept():
    run = distql.train({"env": {"id": "Taxi-v4"}, "train": {"stop": {"score": "solved"}}})
    assert run.summary["stopped_by"] == "score"
    assert run.summary["steps"] < 10_000_000
    assert run.best().evaluate(episodes=1)["exact_return"] == pytest.approx(7.93)


def test_training_stops_when_the_policy_is_stable():
    summary = learn("CliffWalking-v1", {"train.stop.stable": 2, "learner.alpha": 1}).summary
    assert summary["stopped_by"] == "stable"
    assert summary["eval"]["exact_return"] == -13


@pytest.mark.parametrize(
    "env",
    [
        {"id": "Taxi-v4", "kwargs": {"fickle_passenger": True}},
        {"id": "Taxi-v4", "wrappers": [{"id": "ClipReward", "kwargs": {"max_reward": 1}}]},
        {"id": type("Mine", (TaxiEnv,), {})},
    ],
)
def test_the_table_is_used_only_where_it_is_the_environment(env):
    task = experiment(env).task
    assert task.compiled is None
    assert task.model is None
    assert task.why_python


def test_a_random_lake_is_drawn_once():
    config = {"env": {"id": "FrozenLake-v1", "kwargs": {"map_name": None}}}
    run = distql.train(config, "first", overrides={"train.steps": 200_000})
    assert run.evaluate() == run.summary["eval"]
    assert_same_tables(run, distql.train("first/config.yaml"))


@given(st.lists(st.lists(st.integers(1, 50), min_size=1, max_size=6), min_size=1, max_size=4))
def test_a_model_is_sampled_with_its_own_probabilities(weights):
    pairs = [[(w / sum(own), 0, (n,), False) for n, w in enumerate(own)] for own in weights]
    model = Model.from_outcomes((len(pairs),), np.ones(1), pairs)
    env, draws = model.environment(None), (np.arange(200) + 0.5) / 200

    class Evenly:
        random = iter(np.tile(draws, len(pairs))).__next__

    for pair, own in enumerate(weights):
        drawn = [env.outcome.draw(pair, Evenly) - model.first[pair] for _ in draws]
        shares = np.bincount(drawn, minlength=len(own)) / len(draws)
        assert shares == pytest.approx(np.array(own) / sum(own), abs=0.0051)
    means = [np.average(range(len(own)), weights=own) for own in weights]
    assert exact.optimal_return(model, 1.0, 3) == pytest.approx(3 * max(means))


def test_random_numbers_are_splitmix64():
    rng = Random.seeded(1234567)
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [rng.random() for _ in published] == [(word >> 11) / 2**53 for word in published]


@pytest.mark.parametrize("mask", [[0, 1, 2], [-np.inf, 0, 0], np.array([0, 1, 2], np.int8)])
def test_a_mask_of_indices_or_of_penalties_is_refused(mask):
    class Masked(gymnasium.Env):
        observation_space = action_space = gymnasium.spaces.Discrete(3)

        def reset(self, *, seed=None, options=None):
            return 0, {"action_mask": mask}

        def step(self, action):
            return 0, 0.0, True, False, {}

    with pytest.raises(distql.DistqlError, match="must hold 1 where legal"):
        learn(Masked)


def test_a_reward_and_a_flag_in_each_others_place_are_refused():
    with pytest.raises(distql.DistqlError, match=r"must return \(observation, reward, terminated"):
        learn(toy("Steady", rewards=[False], ends=-1.0))


@pytest.mark.parametrize("most_dense_cells", [0, 10**6])
def test_a_lone_worker_reports_and_saves_what_a_server_would(monkeypatch, most_dense_cells):
    monkeypatch.setattr("distql.learning.store.MOST_DENSE_CELLS", most_dense_cells)
    config = {"env": {"id": "Taxi-v4"}, "train": {"steps": 5000, "sync_every": 250}}
    lone = distql.train(config, "lone")
    monkeypatch.setattr("distql.training.experiment.Experiment.is_lone", False)
    served = distql.train(config, "served")
    assert_same_tables(lone, served)
    measures = ["rows", "greedy_changes", "largest_change"]
    ours, theirs = (
        pq.read_table(f"{n}/merges.parquet", columns=measures) for n in ("lone", "served")
    )
    assert ours == theirs
