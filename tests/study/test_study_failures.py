import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import cli, cli_process

import distql
from distql.study import in_process

FICKLE = '''
import os, time, gymnasium

class Fickle(gymnasium.Env):
    """Goes wrong under about a third of the seeds, for as long as the file `broken` exists."""

    observation_space, action_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(2)

    def __init__(self, trouble):
        self.trouble, self.steps = trouble, 0

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None:
            self.is_unlucky = seed % 3 == 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        broken = os.path.join(os.path.dirname(__file__), "broken")
        if self.steps == 250 and self.is_unlucky and os.path.exists(broken):
            {"raise": lambda: 1 / 0, "die": lambda: os._exit(3), "hang": lambda: time.sleep(999)}[
                self.trouble
            ]()
        return 1, float(action) + self.np_random.random(), True, False, {}
'''
SAVING_OFTEN = [
    sys.executable,
    "-c",
    "from distql import cli; from distql.study import parts\n"
    "parts._SECONDS_BETWEEN_PARTS = 0; cli.main()",
]
LONG = "env: {id: climbing}\ntrain: {steps: 300_000}\neval: {episodes: 0}\ntrials: 400\n"


def write_study(troubles, trials):
    Path("fickle.py").write_text(FICKLE)
    Path("broken").touch()
    Path("s.yaml").write_text(
        "env: {id: fickle.py:Fickle}\ntrain: {steps: 300, step_timeout: 2}\neval: {episodes: 5}\n"
        f"trials: {trials}\nsweep: {{env.kwargs.trouble: {troubles}}}\n"
    )


def column(folder, name):
    return distql.load(folder).results[name].to_pylist()


def test_a_failed_run_is_reported_loses_no_other_and_is_tried_again_on_resume():
    write_study(["raise"], trials=12)
    result = cli("run", "s.yaml", "--out", "out", "--no-ray")
    errors, before = column("out", "error"), column("out", "train_seconds")
    failed = [run for run, error in enumerate(errors) if error]
    assert 0 < len(failed) < 12 and result.exit_code == 1
    assert f"run {failed[0]}" in result.stdout and "ZeroDivisionError" in result.stdout
    assert "fickle.py" in cli("rerun", "out", failed[0], "--set", "train.retries=0").stderr
    kept = distql.load("out").run(max({*range(12)} - {*failed}))
    assert kept.act(0) == 1 and kept.policy.rows.cells[0, 0].sum() == 300

    Path("broken").unlink()
    assert cli("resume", "out", "--no-ray").exit_code == 0
    after = column("out", "train_seconds")
    assert [run for run in range(12) if before[run] != after[run]] == failed


def test_on_ray_a_run_that_dies_or_hangs_fails_alone():
    write_study(["raise", "die", "hang"], trials=3)
    result = cli_process("run", "s.yaml", "--out", "out")
    assert result.returncode == 1, result.stderr
    returns = column("out", "mean_return")
    assert None in returns and any(returns) and returns == returns[:3] * 3
    assert "died, or hung" in column("out", "error")[3 + returns.index(None)]


def test_a_study_moves_to_ray_when_that_pays_and_gives_the_same_results(monkeypatch):
    Path("s.yaml").write_text(LONG.replace("400", "6"))
    distql.train("s.yaml", "here", ray=False)
    monkeypatch.setattr(in_process, "available_cpus", lambda: 2)
    monkeypatch.setattr(in_process, "_SECONDS_TO_MEASURE", 0)
    monkeypatch.setattr(in_process, "_RAY_START_SECONDS", -1000)
    result = cli("run", "s.yaml", "--out", "there")
    assert "Starting Ray" in result.stderr
    for run in range(6):
        here, there = (distql.load(out).run(run).policy.rows.cells for out in ("here", "there"))
        assert (here == there).all()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_study_keeps_its_runs_and_redoes_only_the_rest(stop):
    Path("s.yaml").write_text(LONG)
    arguments = ["run", "s.yaml", "--out", "out", "--no-ray", "--resume"]
    with subprocess.Popen(
        [*SAVING_OFTEN, *arguments], stderr=subprocess.PIPE, text=True
    ) as process:
        while not Path("out/parts/1.npz").exists():
            assert process.poll() is None
            time.sleep(0.02)
        assert "another process" in cli("resume", "out").stderr
        os.kill(process.pid, stop)
        said = process.communicate(timeout=60)[1]
    if stop != signal.SIGKILL:
        assert process.returncode == 128 + stop and "distql resume out" in said
        stopped = distql.load("out").summary
        assert stopped["status"] == "interrupted" and 0 < stopped["finished"] < 400
    if stop != signal.SIGINT:
        assert cli(*arguments).exit_code == 0
        assert column("out", "run") == list(range(400)) and 1 in column("out", "part")
        assert distql.load("out").curves["runs"].to_pylist() == [400] * 100


def test_trials_are_not_added_once_the_users_code_has_changed():
    Path("prices_of_fickle.py").write_text("PRICE = 1")
    Path("fickle.py").write_text(f"import prices_of_fickle\n{FICKLE}")
    env = {"id": "fickle.py:Fickle", "kwargs": {"trouble": "raise"}}
    distql.train({"env": env, "train": {"steps": 50}, "trials": 1}, "study")
    Path("prices_of_fickle.py").write_text("PRICE = 1  # a comment changes nothing")
    assert distql.resume("study", overrides={"trials": 2}, ray=False).summary["finished"] == 2
    Path("prices_of_fickle.py").write_text("PRICE = 2")
    with pytest.raises(distql.DistqlError, match=r"prices_of_fickle\.py has changed"):
        distql.resume("study", overrides={"trials": 3}, ray=False)
    Path("study/code.json").unlink()
    assert distql.resume("study", overrides={"trials": 3}, ray=False).summary["finished"] == 3
