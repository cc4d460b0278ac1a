import shutil
from pathlib import Path

import gymnasium
import numpy as np
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dataset_support import TAXI
from support import cli, experiment, learn

import distql
from distql.errors import ConfigError
from distql.learning.agent import Agent
from distql.learning.planes import VISITS, Q

COLUMNS = "obs", "actions", "rewards", "new_obs", "terminateds"


def write_log(rows, path="log.parquet", names=COLUMNS):
    pq.write_table(pa.table(dict(zip(names, zip(*rows, strict=True), strict=True))), path)
    return path


def agent_from(env, data, name=None, **values):
    values = {"learner.gamma": 0.5, "train.steps": 20_000, "eval.episodes": 0} | values
    return Agent(learn(env, values, data=data).policy, name)


def test_a_random_taxi_dataset_gives_the_optimal_policy(at_random):
    Path("offline.yaml").write_text(f"env: {{id: Taxi-v4}}\ndata: {at_random.folder}\n")
    assert cli("run", "offline.yaml", "--out", "run").exit_code == 0
    scores = distql.load("run").evaluate(300)
    assert scores["exact_return"] == pytest.approx(7.93)
    assert scores["mean_return"] == pytest.approx(7.93, abs=0.5)


def test_a_shuffled_log_with_other_names_does_too_on_many_workers(at_random):
    frame = polars.from_arrow(at_random.trajectories.to_table()).select(COLUMNS)
    frame = frame.sample(fraction=1, shuffle=True, seed=0).rename({"obs": "state"})
    Path("log").mkdir()
    frame.head(1000).write_ipc("log/a.arrow")
    frame.slice(1000, 1000).write_ipc_stream("log/c.arrows")
    frame.tail(-2000).cast({"terminateds": polars.Int8}).write_parquet("log/b.parquet")
    data = {"paths": "log", "columns": {"obs": "state"}}
    outcome = learn("Taxi-v4", {"train.workers": 8, "eval.episodes": 0}, data=data)
    assert outcome.summary["eval"]["exact_return"] == pytest.approx(7.93)


def test_one_pass_learns_from_each_row_once(at_random, recorded):
    sources, counts = [at_random, recorded], np.zeros((500, 6))
    for rows in (source.trajectories.to_table() for source in sources):
        np.add.at(counts, (rows["obs"].to_numpy(), rows["actions"].to_numpy()), 1)
    values = {"train.steps": int(counts.sum()), "eval.episodes": 0}
    policy = learn("Taxi-v4", values, data=[str(source.folder) for source in sources]).policy
    assert np.array_equal(policy.look_up(0, np.arange(500)[:, None])[:, VISITS], counts)


def test_only_tried_actions_are_bootstrapped_from_or_picked():
    """Every untried action has the value 0, which is higher than any tried one's."""
    log = write_log([(0, 2, -1.0, 1, False), (1, 3, -4.0, 2, True), (1, 1, -6.0, 2, True)])
    agent = agent_from("Taxi-v4", log)
    assert agent.q_values(0)[2] == pytest.approx(-1 + 0.5 * -4)
    assert (agent.act(0, None), agent.act(1, None)) == (2, 3)


def test_a_state_with_no_data_is_worth_the_worst():
    log = write_log([(0, 0, -1.0, 9, False), (0, 1, -2.0, 5, True)])
    agent = agent_from("Taxi-v4", log)
    assert agent.q_values(0)[:2] == pytest.approx([-1 + 0.5 * -2 / (1 - 0.5), -2])


def test_a_truncation_keeps_the_bootstrap():
    log = write_log([(0, 0, 1.0, 0, False, True)], names=(*COLUMNS, "truncateds"))
    assert agent_from("Taxi-v4", log).q_values(0)[0] == pytest.approx(2)


def test_a_logged_mask_narrows_the_bootstrap():
    rows = [(0, 0, 0.0, 1, False, 0, [0, 1, 0, 0, 0, 0])]
    rows += [(1, action, reward, 2, True, 1, [1] * 6) for action, reward in ((0, 8.0), (1, 2.0))]
    log = write_log(rows, names=(*COLUMNS, "eps_id", "new_action_mask"))
    assert agent_from("Taxi-v4", log).q_values(0)[0] == pytest.approx(0.5 * 2)


class Line(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(0, 1, (1,))
    action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        return np.float32([0.1]), {}

    def step(self, action):
        return np.float32([0.6]), 0.0, True, False, {}


def test_tried_actions_are_those_of_the_encoded_state():
    """0.6 and 0.9 share a bin, so the better action at 0.9 counts after a step to 0.6."""
    rows = [([0.1], [-1.0], 0.0, [0.6], False), ([0.6], [0.5], -8.0, [0.0], True)]
    log = write_log([*rows, ([0.9], [1.0], -2.0, [0.0], True)])
    agent = agent_from({"id": Line}, log, encoder={"bins": 2})
    assert agent.q_values([0.2])[0] == pytest.approx(0.5 * -2)
    assert agent.act([0.7], None).tolist() == [1.0]


def test_the_resolved_config_stays_put():
    log = write_log([([0.0] * 4, 1, 1.0, [0.1] * 4, True)])
    config = experiment("CartPole-v1", data=log).config
    assert experiment(**config.as_data()).config.as_data() == config.as_data()


def test_independent_learners_value_their_actions_against_the_logged_partner(climbing):
    rows = polars.from_arrow(climbing.trajectories.to_table())
    name = climbing.summary["agents"][1]
    means = rows.filter(agent_id=name).group_by("actions").agg(polars.mean("rewards"))
    values = {"learner.gamma": 0, "learner.alpha": {"schedule": "visits", "power": 1}}
    agent = agent_from("climbing", str(climbing.folder), name, **values, **{"train.steps": 1003})
    assert agent.q_values(0) == pytest.approx(means.sort("actions")["rewards"].to_numpy())


def test_an_agent_learns_on_after_its_partner_has_left():
    stays, leaves = experiment("climbing").task.interface.agents
    rows = [
        (0, 0, 1.0, 0, False, 7, 0, stays),
        (0, 2, -5.0, 0, True, 7, 0, leaves),
        (0, 1, 4.0, 0, True, 7, 1, stays),
    ]
    log = write_log(rows, names=(*COLUMNS, "eps_id", "t", "agent_id"))
    values = {"learner.gamma": 0.5, "learner.alpha": 0.5, "train.episodes": 200}
    outcome = learn("climbing", values, data=log)
    assert outcome.summary["steps"] == 400
    assert Agent(outcome.policy, stays).q_values(0)[:2] == pytest.approx([1 + 0.5 * 4, 4])
    assert Agent(outcome.policy, leaves).q_values(0)[2] == pytest.approx(-5)


def test_a_central_learner_keeps_to_tried_joint_actions():
    """Each agent tries actions 0 and 1, but never the two of them alike."""
    names = experiment("climbing").task.interface.agents
    rows = [
        (0, action, reward, 0, False, "only", t, name)
        for t, (joint, reward) in enumerate([((0, 1), -3.0), ((1, 0), -1.0)])
        for name, action in zip(names, joint, strict=True)
    ]
    log = write_log(rows[::-1], names=(*COLUMNS, "eps_id", "t", "agent_id"))
    learner = {"algorithm": "central_q", "gamma": 0.5}
    policy = learn("climbing", {"train.steps": 20_000}, data=log, learner=learner).policy
    assert [Agent(policy, name).act(0, None) for name in names] == [1, 0]
    assert policy.look_up(0, [[0]])[0, Q, [1, 3]] == pytest.approx([-3 + 0.5 * -2, -1 / (1 - 0.5)])
    write_log(rows + rows[:1], names=(*COLUMNS, "eps_id", "t", "agent_id"))
    with pytest.raises(ConfigError, match="several rows for one `eps_id`, `t` and `agent_id`"):
        experiment("climbing", data=log)


def test_resuming_gives_the_same_table_and_needs_the_same_data(at_random):
    pq.write_table(rows := at_random.trajectories.head(5000), "log.parquet")
    train = {"steps": 40_000, "workers": 2, "sync_every": 3001, "checkpoint_every": 0}
    run = distql.train(TAXI | {"data": "log.parquet", "train": train}, "run", ray=False)
    shutil.copytree("run", "again")
    older = run.folder.checkpoints()[1]
    assert cli("resume", "again", "--checkpoint", older, "--no-ray").exit_code == 0
    assert np.array_equal(distql.load("again").policy.rows.cells, run.policy.rows.cells)
    pq.write_table(rows[:100], "log.parquet")
    result = cli("resume", "run", "--set", "train.steps=50000", "--no-ray")
    assert result.exit_code == 2 and "the data has changed" in result.stderr
    Path("log.parquet").unlink()
    assert cli("eval", "run").exit_code == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"obs": [1, 500]}, "column `obs` has 500 in row 1, which is not in Discrete(500)"),
        ({"new_obs": [0.5, 1]}, "column `new_obs` has 0.5 in row 0"),
        ({"obs": [1, None]}, "column `obs` has missing values"),
        ({"obs": ["a", "b"]}, "column `obs` holds string, not numbers"),
        ({"obs": [[1, 2], [3, 4]]}, "column `obs` has 2 numbers in a row, not 1"),
        ({"actions": [0, 6]}, "column `actions` has 6 in row 1, which is none of the 6 actions"),
        ({"actions": [float("nan"), 1]}, "column `actions` has nan in row 0"),
        ({"rewards": [0, float("inf")]}, "column `rewards` has inf in row 1, which is not finite"),
        ({"terminateds": [0, 2]}, "column `terminateds` has 2 in row 1"),
        ({"new_action_mask": [[1], [1, 0]]}, "column `new_action_mask` has lists of different"),
        ({"rewards": None, "reward": [0, 0]}, "has no column `rewards`"),
    ],
)
def test_a_bad_log_is_refused_by_file_and_column(change, message):
    columns = dict.fromkeys(COLUMNS, (0, 1)) | change
    pq.write_table(pa.table({k: v for k, v in columns.items() if v}), "log.parquet")
    with pytest.raises(ConfigError) as refusal:
        experiment("Taxi-v4", data="log.parquet")
    assert f"log.parquet: {message}" in str(refusal.value)


def test_unusable_sources_are_refused(at_random):
    Path("empty").mkdir()
    Path("log.csv").write_text("obs,actions\n1,2\n")
    for env, sections, message in [
        ("Taxi-v4", {"data": "nowhere"}, "there is no file or folder"),
        ("Taxi-v4", {"data": "empty"}, "holds no steps"),
        ("Taxi-v4", {"data": "log.csv"}, "log.csv is damaged, or neither Arrow nor Parquet"),
        ("Taxi-v4", {"data": 5}, "expected a path"),
        ("Taxi-v4", {"data": str(at_random.folder), "record": True}, "no steps to record"),
        ("FrozenLake-v1", {"data": str(at_random.folder)}, r"recorded with .*Discrete\(500\)"),
    ]:
        with pytest.raises(ConfigError, match=message):
            experiment(env, **sections)
