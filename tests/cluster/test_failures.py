"""Real processes, really killed. Each disturbed run must equal an undisturbed one."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from cluster_nodes import wait_for
from support import (
    COMMAND,
    assert_same_tables,
    assert_whole,
    cli,
    sorted_rows,
    steps_saved,
    toy,
    write_config,
)

import distql

TAXI = {
    "env": {"id": "Taxi-v4"},
    "train": {"steps": 1_200_000, "workers": 2, "sync_every": 1500, "checkpoint_every": 0.2},
    "eval": {"episodes": 4},
    "record": True,
}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return distql.train(TAXI, tmp_path_factory.mktemp("undisturbed"), ray=False)


@pytest.fixture
def start():
    """Starts a command in a process group of its own, and leaves nothing of it behind."""
    started = []

    def starting(*args, command=COMMAND):
        pipes = {"stdout": subprocess.DEVNULL, "stderr": Path("errors").open("w")}  # noqa: SIM115
        started.append(psutil.Popen([*command, *args], start_new_session=True, **pipes))
        return started[-1]

    yield starting
    for process in started:
        for member in session_of(process):
            with suppress(psutil.Error):
                member.kill()


def session_of(leader):
    members = []
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(process.pid) == leader.pid and process.status() != psutil.STATUS_ZOMBIE:
                members.append(process)
    return members


def actors_of(driver):
    with suppress(psutil.Error):
        return [p for p in driver.children(recursive=True) if "ray::Box" in "".join(p.cmdline())]


def after_a_checkpoint(process, beyond=0):
    wait_for(lambda: steps_saved("out") > beyond or process.poll() is not None, 240)
    assert process.poll() is None, Path("errors").read_text()
    return steps_saved("out")


def assert_undisturbed(undisturbed):
    run = distql.load("out")
    assert_whole(run)
    assert_same_tables(run, undisturbed)
    assert sorted_rows(run).equals(sorted_rows(undisturbed))
    assert run.summary["eval"] == undisturbed.summary["eval"]


def test_a_run_goes_on_when_a_worker_or_the_server_is_killed(start, undisturbed):
    driver, saved = start("run", write_config(**TAXI), "--out", "out"), 0
    for newest in (False, True):  # the server is made last
        saved = after_a_checkpoint(driver, saved)
        actors = wait_for(lambda: len(found := actors_of(driver) or []) > 1 and found)
        sorted(actors, key=lambda actor: actor.pid)[-newest].kill()
        wait_for(lambda n=newest: Path("errors").read_text().count("was lost") > n)
        saved = steps_saved("out")
    assert driver.wait(240) == 0
    assert distql.load("out").summary["restarts"] == 2
    assert_undisturbed(undisturbed)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_the_whole_group_leaves_a_run_that_resumes(start, undisturbed, number):
    arguments = ["run", write_config(**TAXI), "--out", "out", "--resume"]
    driver = start(*arguments)
    after_a_checkpoint(driver)
    refused = cli("resume", "out")
    assert (refused.exit_code, refused.stderr) == (2, "Error: another process is writing out\n")
    os.killpg(driver.pid, number)
    assert driver.wait(50) == 128 + number
    assert "distql resume out" in Path("errors").read_text()
    wait_for(lambda: not session_of(driver), 10)
    stopped = distql.load("out")
    assert stopped.summary["status"] == "interrupted"
    assert_whole(stopped)
    assert cli(*arguments, "--no-ray").exit_code == 0
    assert_undisturbed(undisturbed)


DYING_IN_A_WRITE = """
import os, signal, sys
from distql.cli import main

name, fsync, writes = sys.argv.pop(1), os.fsync, []

def dying(descriptor):
    if name in os.readlink(f"/proc/self/fd/{descriptor}"):
        writes.append(descriptor)
        if len(writes) == 4:
            os.ftruncate(descriptor, 100)
            os.kill(os.getpid(), signal.SIGKILL)
    fsync(descriptor)

os.fsync = dying
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("file", ["checkpoint", "summary", ".arrow"])
def test_the_driver_is_killed_in_the_middle_of_a_write(start, undisturbed, file):
    arguments = ["--out", "out", "--no-ray", "--set", "train.checkpoint_every=0"]
    dying = [sys.executable, "-c", DYING_IN_A_WRITE, file]
    assert (
        start("run", write_config(**TAXI), *arguments, command=dying).wait(240) == -signal.SIGKILL
    )
    assert cli("resume", "out", "--no-ray", "--set", "train.checkpoint_every=5").exit_code == 0
    assert not list(Path("out").rglob("*.partial"))
    assert_undisturbed(undisturbed)


@pytest.mark.parametrize(
    ("fault", "train"),
    [("raise", {}), ("hang", {"step_timeout": 1}), ("die", {"workers": 2, "mode": "async"})],
)
def test_a_python_environment_that_fails_once_restarts_its_episode(fault, train):
    Path("fuse").touch()
    env = toy("Faulty", fault=fault, at=151, fuse=str(Path("fuse").absolute()))
    train = train | {"steps": 1000, "sync_every": 25, "checkpoint_every": 0}
    run = distql.train({"env": env, "train": train, "record": True, "eval": {"episodes": 2}})
    assert (run.summary["steps"], run.summary["restarts"]) == (1000, 1)
    assert_whole(run)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_environment_that_keeps_hanging_ends_the_run(workers):
    train = {"workers": workers, "step_timeout": 2, "retries": 1, "sync_every": 100}
    result = cli("run", write_config(env=toy("Faulty", fault="hang"), train=train))
    assert result.exit_code == 1
    assert result.stderr.count("seems to hang") == 2


def test_an_environment_that_hangs_at_once_ends_the_run():
    config = write_config(env=toy("Faulty", fault="hang", at=1), train={"step_timeout": 1})
    result = cli("run", config)
    assert result.exit_code == 1
    assert "seems to hang" in result.stderr


def test_ctrl_c_gets_out_of_a_hung_environment(start):
    Path("fuse").touch()
    driver = start(
        "run", write_config(env=toy("Faulty", fault="hang", fuse="fuse")), "--out", "out"
    )
    wait_for(lambda: not Path("fuse").exists(), 240)
    time.sleep(0.1)
    driver.send_signal(signal.SIGINT)
    assert driver.wait(50) == 130
    assert Path("closed").exists()
