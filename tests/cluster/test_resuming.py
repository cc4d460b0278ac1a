import json
from pathlib import Path

import numpy as np
import pytest
from support import assert_same_tables, assert_whole, cli, stop_after_rounds, write_config

import distql

TRAIN = {"steps": 40_000, "workers": 2, "sync_every": 1000, "checkpoint_every": 0}
CONFIG = {"env": {"id": "Taxi-v4"}, "train": TRAIN, "eval": {"episodes": 2}, "record": True}


@pytest.fixture
def stopped(monkeypatch):
    stop_after_rounds(monkeypatch, 5)
    assert cli("run", write_config(**CONFIG), "--out", "out", "--no-ray").exit_code == 130
    return Path("out/checkpoint-10000.npz")


def test_extending_a_finished_run_keeps_its_schedules():
    distql.train(CONFIG, "out", ray=False)
    assert cli("resume", "out", "--no-ray", "--set", "train.steps=1e5").exit_code == 0
    run = distql.load("out")
    assert (run.summary["steps"], run.config.learner.epsilon.over) == (100_000, 20_000)
    assert run.metrics["steps"][-1].as_py() == 100_000
    assert_whole(run)
    assert cli("resume", "out").exit_code == 0
    assert distql.load("out").summary == run.summary


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ("learner.gamma=0.5", "cannot change"),
        ("train.steps=5", "already"),
        ("train.episodes=9", "in steps"),
    ],
)
def test_what_cannot_change(stopped, change, problem):
    before = Path("out/config.yaml").read_text()
    result = cli("resume", "out", "--set", change)
    assert result.exit_code == 2
    assert problem in result.stderr
    assert Path("out/config.yaml").read_text() == before


def test_another_config_does_not_continue_a_folder(stopped):
    result = cli("run", "config.yaml", "--out", "out", "--resume", "--set", "seed=1")
    assert result.exit_code == 2
    assert "another `seed`" in result.stderr


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


def make_newer(path):
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].item()) | {"format_version": 99}
    np.savez(path, **arrays | {"header": json.dumps(header).encode()})


@pytest.mark.parametrize(
    ("harm", "problem"),
    [
        (flip_a_byte, "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (make_newer, "format 99"),
    ],
)
def test_a_bad_checkpoint_is_named_and_an_older_one_offered(stopped, harm, problem):
    harm(stopped)
    result = cli("resume", "out", "--no-ray")
    assert result.exit_code == 1
    assert str(stopped) in result.stderr
    assert problem in result.stderr
    offered = result.stderr.partition("older one: distql ")[2].split()
    assert offered[-1] == "checkpoint-8000.npz"
    assert cli(*offered, "--no-ray").exit_code == 0
    assert_same_tables(distql.load("out"), distql.train(CONFIG, ray=False))
    assert_whole(distql.load("out"))


def test_an_asynchronous_run_counts_each_push_once_across_a_stop(monkeypatch):
    stop_after_rounds(monkeypatch, 7)
    with pytest.raises(KeyboardInterrupt):
        distql.train(CONFIG, "out", overrides={"train.mode": "async"}, ray=False)
    assert_whole(distql.load("out"))
    run = distql.resume("out", ray=False)
    assert run.summary["steps"] == 40_000
    assert_whole(run)
