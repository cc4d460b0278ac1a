import socket
import subprocess
import sys
from pathlib import Path

import pytest
from cluster_nodes import wait_for
from support import assert_same_tables, assert_whole, cli, stop_after_rounds, write_config

import distql
from distql.storage.folder import Folder
from distql.storage.lock import exclusive

pytest.importorskip("moto", reason="needs moto's S3 server")
CONFIG = {
    "env": {"id": "Taxi-v4"},
    "train": {"steps": 30_000, "workers": 2, "sync_every": 1000, "snapshots": 2},
    "eval": {"episodes": 2},
    "record": True,
}


@pytest.fixture(scope="module")
def uri():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        options = f"endpoint_override=127.0.0.1:{port}&scheme=http&region=us-east-1"
        try:
            wait_for(lambda: is_listening(port))
            bucket = Folder(f"s3://key:hunter2@bucket?{options}&allow_bucket_creation=true")
            bucket.filesystem.create_dir("bucket")
            yield lambda name: f"s3://key:hunter2@bucket/{name}?{options}"
        finally:
            server.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_every_command_takes_a_uri(uri, monkeypatch):
    stop_after_rounds(monkeypatch, 5)
    results = [cli("run", write_config(**CONFIG), "--out", uri("run"), "--no-ray")]
    assert results[0].exit_code == 130
    for arguments in [
        ["resume", uri("run")],  # on Ray, whose workers write their own shards
        ["eval", uri("run")],
        ["show", uri("run")],
        ["collect", uri("run"), "--out", uri("data"), "--steps", 100],
        ["export", uri("data"), "--to", "npz", "--out", "data.npz"],
        ["report", uri("run")],
    ]:
        results.append(cli(*arguments))
        assert results[-1].exit_code == 0, results[-1].output
    assert not any("hunter2" in result.output for result in results)
    run = distql.load(uri("run"))
    assert_whole(run)
    assert_same_tables(run, distql.train(CONFIG, ray=False))
    assert b"hunter2" not in run.folder.read("report.html")
    assert Path("data.npz").exists()
    assert cli("run", "config.yaml", "--out", uri("run")).exit_code == 2


def test_a_study_is_stored_and_extended_there(uri):
    config = {"env": {"id": "Taxi-v4"}, "train": {"steps": 500}, "eval": {"episodes": 0}}
    distql.train(config | {"trials": 2}, uri("study"))
    study = distql.resume(uri("study"), overrides={"trials": 3})
    assert study.results["seed"].to_pylist() == [0, 1, 2]
    assert_same_tables(study.run(2), distql.train(config | {"seed": 2}))


def test_a_run_keeps_no_credentials_of_its_data(uri, monkeypatch):
    distql.collect({"env": {"id": "gridworld"}}, uri("log"), steps=500)
    train = {"steps": 2000, "workers": 2}
    config = write_config(env={"id": "gridworld"}, data=uri("log"), train=train)
    stop_after_rounds(monkeypatch, 5)
    command = "run", config, "--out", "offline", "--no-ray", "--resume"
    assert [cli(*command).exit_code for _ in range(2)] == [130, 0]
    assert cli("report", "offline").exit_code == 0
    assert not any(b"hunter2" in path.read_bytes() for path in Path("offline").glob("*.*"))


def test_a_second_writer_is_refused(uri):
    with exclusive(Folder(uri("held"))), pytest.raises(distql.DistqlError, match="another process"):
        exclusive(Folder(uri("held"))).__enter__()
    with exclusive(folder := Folder(uri("held"))):
        assert folder.names() == [".lock"]
