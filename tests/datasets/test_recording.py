import json
import resource
import shutil
from pathlib import Path

import duckdb
import gymnasium
import numpy as np
import polars
import pyarrow as pa
import pyarrow.dataset
import pytest
from dataset_support import TAXI, assert_whole, rows_of
from support import cli, cli_process, experiment

import distql
from distql.errors import DistqlError
from distql.learning.store import UNLIMITED
from distql.storage.folder import Folder
from distql.storage.trajectories.dataset import Dataset
from distql.training import tapes
from distql.training.worker import Order, Worker


def train(out, **values):
    values = {"record": True, "train.steps": 50_000} | values
    return distql.train(TAXI, out, overrides=values, ray=False)


def shard_paths(folder):
    return sorted(Path(str(folder), "trajectories").iterdir())


def test_rows_replay_in_the_real_environment(recorded):
    assert_whole(recorded)
    env = gymnasium.make("Taxi-v4").unwrapped
    env.reset(seed=0)
    for row in recorded.trajectories.to_table().take(np.arange(0, 300_001, 97)).to_pylist():
        env.s = row["obs"]
        assert env.action_mask(env.s).tolist() == row["action_mask"]
        assert row["t"] > 0 or env.initial_state_distrib[env.s] > 0
        obs, reward, terminated, _, info = env.step(row["actions"])
        assert (obs, reward, terminated) == (row["new_obs"], row["rewards"], row["terminateds"])
        assert info["action_mask"].tolist() == row["new_action_mask"]
        assert row["truncateds"] or row["t"] < 199


def test_recording_changes_nothing_that_is_learned(recorded):
    plain = distql.train(recorded.config.as_data() | {"record": False}, "plain", ray=False)
    assert np.array_equal(plain.policy.rows.cells, recorded.policy.rows.cells)
    with pytest.raises(DistqlError, match="holds no dataset; train with `record: true`"):
        plain.episodes()


def test_every_reader_opens_the_shards(recorded):
    folder, total = recorded.folder.path("trajectories"), recorded.summary["steps"]
    paths = shard_paths(recorded.folder)
    assert sum(len(pa.ipc.open_file(path).read_all()) for path in paths) == total
    frame = polars.scan_ipc(f"{folder}/*.arrow").filter(polars.col("agent_id") == "agent_0")
    assert frame.collect().height == total
    shards = pyarrow.dataset.dataset(folder, format="arrow")
    query = "select count(*), count(distinct eps_id), min(agent_id) from shards"
    assert duckdb.sql(query).fetchall()[0] == (total, recorded.summary["episodes"], "agent_0")
    assert json.loads(shards.schema.metadata[b"distql"])["env"]["id"] == "Taxi-v4"


def test_the_manifest_describes_the_rows(recorded):
    manifest = recorded.dataset.manifest
    frame = polars.from_arrow(recorded.trajectories.to_table())
    returns = frame.group_by("eps_id").agg(polars.sum("rewards"))["rewards"].to_numpy()
    expected = {name: getattr(returns, name)() for name in ("mean", "std", "min", "max")}
    assert manifest["returns"] == pytest.approx(expected)
    assert (manifest["rows"], manifest["episodes"]) == (len(frame), len(returns))
    assert (manifest["seed"], manifest["policy"]["kind"]) == (0, "training")
    assert recorded.dataset.interface.observation_spaces == (gymnasium.spaces.Discrete(500),)


def test_episodes_are_whole_across_batches_and_shards(recorded):
    episodes, rows = list(recorded.episodes()), recorded.trajectories.to_table()
    assert len(episodes) == recorded.summary["episodes"]
    assert all(np.array_equal(episode.t, np.arange(len(episode["t"]))) for episode in episodes)
    for name in ("obs", "action_mask", "agent_id"):
        joined = np.concatenate([episode[name] for episode in episodes])
        assert joined[::101].tolist() == rows[name].take(np.arange(0, len(rows), 101)).to_pylist()


def test_buffers_and_shards_of_any_size_hold_the_same_rows(monkeypatch):
    whole = train("whole")
    monkeypatch.setattr(tapes, "BATCH_ROWS", 70)  # shorter than an episode
    monkeypatch.setattr(tapes, "_SHARD_BYTES", 50_000)
    pieces = train("pieces")
    assert len(shard_paths("pieces")) > 10 > len(shard_paths("whole"))
    assert pieces.trajectories.to_table() == whole.trajectories.to_table()
    for piece, episode in zip(pieces.episodes(), whole.episodes(), strict=True):
        assert np.array_equal(piece.obs, episode.obs)


def test_taxi_takes_at_most_six_bytes_a_row(at_random):
    for manifest in (train("run", **{"train.steps": 500_000}).dataset.manifest, at_random.manifest):
        assert manifest["bytes"] <= 6 * manifest["rows"]


def test_every_kth_episode_as_parquet():
    rows = polars.from_arrow(rows_of(train("all")))
    some = train("some", record={"every": 7, "format": "parquet"})
    expected = rows.filter(polars.col("eps_id") % 7 == 0)
    assert polars.from_arrow(rows_of(some)).equals(expected)
    query = "select count(*), min(agent_id) from 'some/trajectories/*.parquet'"
    assert duckdb.sql(query).fetchall()[0] == (len(expected), "agent_0")
    assert sum(1 for _ in some.episodes()) == some.dataset.manifest["episodes"]


def test_a_worker_goes_on_from_a_seal_in_mid_episode():
    """With no folder, as on another node."""
    setup = experiment("Taxi-v4", {"record": True, "train.steps": 130})

    def rows_until(step, final, worker):
        worker.train(Order(step, UNLIMITED, 0, 0, False), None)
        sealed = worker.seal(final, resumable=True)
        files = [pa.ipc.open_file(parcel.content).read_all() for parcel in sealed.parcels]
        return sealed, [table.to_pylist() for table in files]

    first, (before, provisional) = rows_until(50, False, Worker(setup, 0, None))
    assert [shard["provisional"] for shard in first.shards] == [False, True]
    assert [(row["t"], row["truncateds"]) for row in provisional] == [(49, True)]
    _, (after,) = rows_until(130, True, Worker(setup, 0, None, saved=first.state))
    assert after[0] == provisional[0] | {"truncateds": False}
    assert [row["t"] for row in before + after] == list(range(130))
    assert [row["t"] for row in before + after if row["truncateds"]] == [129]


def test_going_back_to_an_older_checkpoint_gives_the_same_rows(recorded):
    shutil.copytree(recorded.folder.root, "copy")
    older = recorded.folder.checkpoints()[1]
    assert cli("resume", "copy", "--checkpoint", older, "--no-ray").exit_code == 0
    again = distql.load("copy")
    assert rows_of(again) == rows_of(recorded)
    assert len(shard_paths("copy")) == len(again.dataset.manifest["shards"])


def test_an_extended_run_adds_whole_episodes():
    train("run")
    Path("run/trajectories/mine.arrow").write_text("not a shard")
    extended = distql.resume("run", overrides={"train.steps": 70_000})
    assert Path("run/trajectories/mine.arrow").exists()
    assert_whole(extended)
    assert extended.dataset.manifest["episodes"] == extended.summary["episodes"]


@pytest.mark.parametrize("harm", ["flip", "cut", "delete"])
def test_a_damaged_shard_is_named(recorded, harm):
    shutil.copytree(recorded.folder.root, "copy")
    path = shard_paths("copy")[2]
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content if harm == "flip" else content[:-100])
    if harm == "delete":
        path.unlink()
    for read in (lambda run: run.trajectories, lambda run: list(run.episodes())):
        with pytest.raises(DistqlError, match=path.name):
            read(distql.load("copy"))
    for to in ("parquet", "npz"):
        result = cli("export", "copy", "--to", to, "--out", to)
        assert result.exit_code == 1 and path.name in result.stderr
    assert [path.name for path in Path().iterdir() if path.is_file()] == []
    assert list(Path("parquet").iterdir()) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 99}, "upgrade"), ({"shards": [{"name": "../x.arrow"}]}, "is damaged")],
)
def test_an_unusable_manifest_is_refused(at_random, change, message):
    Folder("copy").write_json("dataset.json", at_random.manifest | change)
    with pytest.raises(DistqlError, match=f"dataset.json.*{message}"):
        Dataset(Folder("copy"))


def test_a_full_disk_stops_the_run_and_spares_earlier_shards():
    before = rows_of(train("run"))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    result = cli_process("resume", "run", "--set", "train.steps=2e6", preexec_fn=limit)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "cannot write run/trajectories/" in result.stderr
    assert rows_of(distql.load("run")) == before
    assert sum(polars.read_ipc(path).height for path in shard_paths("run")) == len(before)


def test_an_unwritable_folder_stops_the_run():
    train("run")
    shutil.rmtree("run/trajectories")
    Path("run/trajectories").write_text("in the way")
    result = cli("resume", "run", "--set", "train.steps=60000")
    assert result.exit_code == 1 and "cannot write run/trajectories/" in result.stderr
