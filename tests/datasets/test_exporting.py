import sys
from pathlib import Path

import duckdb
import minari
import numpy as np
import polars
import pyarrow.parquet as pq
import pytest
from support import cli

import distql
from distql.exporting import parquet


@pytest.fixture(scope="module")
def small(recorded, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    return distql.collect(recorded, folder, steps=1500, epsilon=0.3, workers=2, ray=False)


def test_parquet_opens_in_pyarrow_polars_and_duckdb(recorded, monkeypatch):
    monkeypatch.setattr(parquet, "_BATCHES_PER_FILE", 4)
    assert cli("export", recorded.folder, "--to", "parquet", "--out", "out").exit_code == 0
    rows = recorded.trajectories.to_table()
    assert len(list(Path("out/data").iterdir())) > 1
    assert pq.read_table("out/data").cast(rows.schema) == rows
    assert polars.read_parquet("out/data").equals(polars.from_arrow(rows))
    total = duckdb.sql("select sum(rewards) from 'out/data/*.parquet'").fetchall()[0][0]
    assert total == rows["rewards"].to_numpy().sum()
    assert "| 300,001 | 300,001 |" in Path("out/README.md").read_text()


def test_hugging_face_reads_the_export_and_the_shards(small, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(Path("cache").absolute()))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets

    assert datasets.config.HF_HUB_OFFLINE
    distql.export(small, "parquet", "out")
    rows = small.trajectories.to_table().to_pylist()
    assert datasets.load_dataset("./out")["train"].to_list() == rows
    shards = small.folder.path("trajectories/*.arrow")
    assert datasets.load_dataset("arrow", data_files=shards)["train"].to_list() == rows


def test_a_parquet_name_gets_one_file_and_a_card(small):
    distql.export(small, "parquet", "taxi.parquet")
    assert pq.ParquetFile("taxi.parquet").metadata.num_rows == 1500
    assert 'path: "taxi.parquet"' in Path("taxi.md").read_text()


def test_minari_episodes_replay_in_the_environment_that_it_recovers(small, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(Path("store").absolute()))
    assert cli("export", small.folder, "--to", "minari", "--out", "store/taxi-v0").exit_code == 0
    data = minari.load_dataset("taxi-v0")
    assert (data.total_steps, data.spec.total_episodes) == (1500, small.manifest["episodes"])
    assert "taxi-v0" in minari.list_local_datasets()
    env = data.recover_environment()
    for episode, own in zip(data, small.episodes(), strict=True):
        env.reset(seed=0)
        env.unwrapped.s = episode.observations[0]
        for t, action in enumerate(episode.actions):
            obs, reward, terminated, _, info = env.step(action)
            assert (obs, reward) == (episode.observations[t + 1], episode.rewards[t])
            assert terminated == episode.terminations[t]
            assert np.array_equal(info["action_mask"], episode.infos["action_mask"][t + 1])
        assert np.array_equal(episode.truncations, own.truncateds)


def test_minari_refuses_teams(climbing):
    result = cli("export", climbing.folder, "--to", "minari", "--out", "out")
    assert result.exit_code == 2 and "no multi-agent format" in result.stderr
    assert not Path("out").exists()


def test_without_minari_the_error_names_the_extra(small, monkeypatch):
    monkeypatch.setitem(sys.modules, "minari", None)
    result = cli("export", small.folder, "--to", "minari", "--out", "out")
    assert result.exit_code == 2 and "distql[minari]" in result.stderr


def test_npz_has_d4rl_keys_and_never_both_endings(at_random):
    distql.export(at_random, "npz", "taxi.npz")
    data, rows = np.load("taxi.npz"), at_random.trajectories.to_table()
    names = {"observations": "obs", "next_observations": "new_obs", "terminals": "terminateds"}
    for key in (*names, "actions", "rewards"):
        assert np.array_equal(data[key], rows[names.get(key, key)].to_numpy())
    terminated, truncated = rows["terminateds"].to_numpy(), rows["truncateds"].to_numpy()
    assert np.any(terminated & truncated)
    assert np.array_equal(data["timeouts"], truncated & ~terminated)


def test_npz_keeps_each_agents_episode_together():
    game = distql.collect({"env": {"id": "boutilier", "max_episode_steps": 5}}, "game", steps=23)
    distql.export(game, "npz", "game.npz")
    data, first = np.load("game.npz"), next(game.episodes())
    assert data["infos/agent"][:10].tolist() == [0] * 5 + [1] * 5
    assert data["actions"][:10].tolist() == [*first.actions[::2], *first.actions[1::2]]
    assert np.flatnonzero(data["timeouts"]).tolist() == [*range(4, 40, 5), 42, 45]


@pytest.mark.parametrize("to", ["parquet", "minari", "npz"])
@pytest.mark.parametrize("out", ["taken", "taken/file.parquet"])
def test_nothing_is_overwritten(small, to, out):
    Path("taken").mkdir()
    Path("taken/file.parquet").write_text("mine")
    assert cli("export", small.folder, "--to", to, "--out", out).exit_code == 2
    assert [path.read_text() for path in Path("taken").iterdir()] == ["mine"]
