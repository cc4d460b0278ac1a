import signal
import subprocess
import time
from pathlib import Path

import gymnasium
import minari
import numpy as np
import pyarrow as pa
import pytest
from dataset_support import TAXI, Workshop, assert_whole, rows_of
from gymnasium.utils.env_checker import data_equivalence
from support import COMMAND, CONFIGS, cli, cli_process

import distql
from distql.training import collecting


@pytest.mark.parametrize("epsilon", [0.0, 0.3])
def test_action_probabilities_follow_the_values_ties_and_masks(epsilon):
    run = distql.train(TAXI | {"train": {"steps": 30_000}}, "run")
    early, ties = run.snapshot(1), 0
    data = distql.collect(run, "data", steps=3000, epsilon=epsilon, snapshot=1)
    for row in data.trajectories.to_table().to_pylist():
        legal = np.array(row["action_mask"])
        values = np.where(legal, early.q_values(row["obs"]), -np.inf)
        best = values == values.max()
        probs = epsilon * legal / legal.sum() + (1 - epsilon) * best / best.sum()
        assert 0 < row["action_prob"] == pytest.approx(probs[row["actions"]])
        ties += best.sum() > 1
    assert ties


def test_a_config_gives_a_uniform_choice_of_legal_actions(at_random):
    assert_whole(at_random)
    rows = at_random.trajectories.to_table()
    legal = np.array(rows["action_mask"].combine_chunks().flatten()).reshape(-1, 6)
    actions = rows["actions"].to_numpy()
    assert legal[np.arange(len(legal)), actions].all()
    assert np.allclose(rows["action_prob"].to_numpy(), 1 / legal.sum(axis=1))
    expected = (legal / legal.sum(axis=1, keepdims=True)).mean(axis=0)
    assert np.bincount(actions) / len(actions) == pytest.approx(expected, abs=0.004)


def test_seeds_repeat_a_collection_but_never_the_training(recorded):
    def starts(source):
        return [episode.obs[0] for episode in source.episodes()][:8]

    def collected(out, **options):
        return distql.collect(
            recorded, out, episodes=50, epsilon=1, workers=3, ray=False, **options
        )

    first, same, other = collected("a"), collected("b", seed=0), collected("c", seed=1)
    assert_whole(first)
    assert first.summary["episodes"] == 50 and set(rows_of(first)["worker"].to_pylist()) == {
        0,
        1,
        2,
    }
    assert rows_of(first) == rows_of(same)
    assert starts(other) != starts(first) != starts(recorded)


def test_ray_collects_the_same_rows(recorded):
    options = {"steps": 20_001, "epsilon": 0.2, "workers": 2}
    here = distql.collect(recorded, "here", ray=False, **options)
    flags = (f"--{key}={value}" for key, value in options.items())
    assert cli_process("collect", recorded.folder, "--out", "there", *flags).returncode == 0
    assert rows_of(distql.load("there")) == rows_of(here)


def test_compiled_cartpole_rows_replay_in_the_real_environment():
    data = distql.collect({"env": {"id": "CartPole-v1"}}, "data", episodes=20)
    env = gymnasium.make("CartPole-v1").unwrapped
    for episode in data.episodes():
        assert episode.obs.dtype == np.float32
        env.reset()
        for t in episode.t:
            env.state = episode.obs[t].astype(float)
            obs, reward, terminated, *_ = env.step(episode.actions[t])
            assert obs == pytest.approx(episode.new_obs[t], abs=1e-6)
            assert (reward, terminated) == (episode.rewards[t], episode.terminateds[t])


def test_manifests_along_the_way_change_no_row(at_random, monkeypatch):
    monkeypatch.setattr(collecting, "seconds_between_saves", lambda _: 0)
    monkeypatch.setattr(collecting, "ANSWER_SECONDS", 0)
    often = distql.collect(TAXI, "often", steps=400_000)
    assert len(list(Path("often/trajectories").iterdir())) == len(often.manifest["shards"]) > 2
    assert rows_of(often) == rows_of(at_random)


def test_a_team_has_a_row_for_each_agent(climbing):
    payoffs = np.array([[11, -30, 0], [-30, 7, 6], [0, 0, 5]])
    returns = []
    for episode in climbing.episodes():
        first, second = (episode.agent_id == name for name in climbing.summary["agents"])
        paid = payoffs[episode.actions[first], episode.actions[second]]
        assert np.array_equal(episode.rewards, paid.repeat(2))
        assert np.array_equal(episode.t, np.arange(len(paid)).repeat(2))
        assert np.array_equal(episode.truncateds | episode.terminateds, episode.t == len(paid) - 1)
        returns.append(paid.sum())
    assert (climbing.manifest["steps"], climbing.manifest["rows"]) == (1003, 2006)
    assert climbing.manifest["returns"]["mean"] == pytest.approx(np.mean(returns))


def test_a_python_environment_is_recorded_as_it_spoke():
    data = distql.collect({"env": {"id": Workshop}}, "data", steps=200)
    distql.export(data, "minari", "workshop-v0")
    distql.export(data, "npz", "data.npz")
    exported, diary = minari.MinariDataset("workshop-v0/data"), Workshop.diary[-200:]
    flat = [np.r_[obs["grid"].ravel(), *obs["pair"]] for obs, *_ in diary]
    assert np.array_equal(np.load("data.npz")["observations"], flat)

    def at(obs, t):
        return {"grid": obs["grid"][t], "pair": tuple(part[t] for part in obs["pair"])}

    for own, theirs in zip(data.episodes(), exported, strict=True):
        for t in own.t:
            obs, action, reward, new_obs, terminated = diary.pop(0)
            assert data_equivalence((obs, new_obs), (at(own.obs, t), at(own.new_obs, t)), True)
            assert (action, reward) == (own.actions[t], own.rewards[t])
            assert terminated == own.terminateds[t] and action == theirs.actions[t]
            assert data_equivalence(new_obs, at(theirs.observations, t + 1), True)
    assert not diary


def test_ctrl_c_leaves_whole_shards_and_a_true_manifest(at_random):
    command = [*COMMAND, "collect", CONFIGS / "taxi.yaml", "--out", "data", "--steps", "1e12"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(Path().glob("data/trajectories/*.arrow")):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert "Note: data holds" in process.communicate()[1]
    data = distql.load("data")
    assert (process.returncode, data.summary["status"]) == (130, "interrupted")
    files = [pa.ipc.open_file(path) for path in sorted(Path("data/trajectories").iterdir())]
    batches = (file.get_batch(n) for file in files for n in range(file.num_record_batches))
    rows = ends = 0
    for batch in batches:
        rows += len(batch)
        ends += np.sum(np.array(batch["terminateds"]) | np.array(batch["truncateds"]))
    assert (rows, ends) == (data.summary["steps"], data.summary["episodes"])
    assert rows > 0


def test_the_command_prints_what_show_does(recorded):
    result = cli("collect", recorded.folder, "--out", "data", "--episodes", "1e2")
    assert "100 episodes" in result.stdout
    assert cli("show", "data").stdout == result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("RUN", "either --steps or --episodes"),
        ("RUN --steps 5 --episodes 5", "either --steps or --episodes"),
        ("RUN --steps 0", "--steps: expected greater than or equal to 1"),
        ("RUN --steps 5 --epsilon 1.5", "--epsilon: expected less than or equal to 1"),
        ("RUN --steps 5 --snapshot 99", "has no snapshot 99"),
        ("CONFIG --steps 5 --epsilon 0.1", "a config gives a random policy"),
        ("DATA --steps 5", "is a dataset"),
        ("nowhere --steps 5", "there is no run or config nowhere"),
        ("RUN --steps 5 --out DATA", "never overwritten"),
    ],
)
def test_bad_usage_is_refused_before_any_work(recorded, at_random, arguments, message):
    places = {"RUN": recorded.folder, "DATA": at_random.folder, "CONFIG": CONFIGS / "taxi.yaml"}
    result = cli("collect", "--out", "new", *(places.get(w, w) for w in arguments.split()))
    assert result.exit_code == 2 and message in result.stderr
    assert not Path("new").exists()
