import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from support import CONFIGS, assert_same_tables, cli, cli_process, toy, write_config

import distql

MY_ENV = """
import gymnasium
from prizes import PRIZES

class Doors(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(1)
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, PRIZES[action], True, False, {}
"""


def own_config(text=MY_ENV):
    Path("project").mkdir()
    Path("project/my_env.py").write_text(text)
    Path("project/prizes.py").write_text("PRIZES = [1, 3]\n")
    return write_config("project/c.yaml", env={"id": "my_env.py:Doors"}, train={"steps": 500})


def loaded_modules(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_a_run_its_folder_and_the_commands_that_read_it():
    result = cli("run", CONFIGS / "cliffwalking.yaml")
    [folder] = Path("runs").iterdir()
    assert all(text in result.stdout for text in ("optimum  -13", "random", "steps/s", str(folder)))
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["format_version"], summary["episodes"]) == (1, 2000)
    assert pq.read_table(folder / "metrics.parquet")["steps"][-1].as_py() == summary["steps"]
    with np.load(folder / f"checkpoint-{summary['steps']}.npz", allow_pickle=False) as checkpoint:
        assert all(checkpoint[name].dtype != object for name in checkpoint)
    assert json.loads(cli("eval", folder, "--json").stdout) == summary["eval"]
    assert "-13 ± 0 over 3 episodes" in cli("eval", folder, "--episodes", 3).stdout
    assert "*-13" in cli("show", folder).stdout
    assert_same_tables(distql.load(folder), distql.train(folder / "config.yaml"))


def test_a_folder_is_never_overwritten():
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    for extra in ([], ["--resume"]):
        assert cli("run", CONFIGS / "cliffwalking.yaml", "--out", "out", *extra).exit_code == 2
    assert [path.name for path in Path("out").iterdir()] == ["notes.txt"]
    assert "not a run" in cli("show", "out").stderr
    assert "no folder" in cli("eval", "elsewhere").stderr


def test_check_and_list():
    printed = cli("check", CONFIGS / "taxi.yaml").stdout
    assert all(text in printed for text in ("Discrete(500)", "500 rows", "compiled", "about"))
    assert not Path("runs").exists()
    assert all(name in cli("list").stdout for name in ("taxi", "q_learning"))
    assert "`taxi`" in cli("init", "taxy").stderr


def test_a_users_own_file_trains_and_loads_without_it():
    result = cli("run", own_config(), "--out", "out")
    assert "no compiled form of Doors" in result.stderr
    assert "3 ± 0" in result.stdout
    Path("project/my_env.py").unlink()
    modules = loaded_modules("import distql; assert distql.load('out').act(0) == 1")
    assert "ray" not in modules


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("True, False, {}", "True, {}", "(observation, reward, terminated, truncated, info)"),
        ("gymnasium.spaces.Discrete(2)", "2", "Discrete(2)"),
        ("return 0, {}", "return 0", "(observation, info)"),
        (", *, seed=None, options=None", "", "`seed`"),
    ],
)
def test_an_old_style_environment_is_told_what_to_change(old, new, named):
    result = cli("run", own_config(MY_ENV.replace(old, new)))
    assert result.exit_code == 2
    assert named in result.stderr
    assert "template" in result.stderr


def test_an_exception_shows_the_users_traceback():
    result = cli("run", write_config(env=toy("Faulty", fault="raise")), "--out", "out")
    assert result.exit_code == 1
    error = result.stderr[result.stderr.index("Error: at step 50 ") :]
    assert "toy_envs.py" in error
    assert "ValueError: the motor stalled" in error
    assert "bridge.py" not in error
    assert result.stderr.count("going on from") == 3


@pytest.mark.parametrize("fault", ["nan", "nan_obs", "outside"])
def test_an_impossible_output_stops_the_run_at_its_last_good_checkpoint(fault):
    train = {"sync_every": 20, "checkpoint_every": 0}
    config = write_config(env=toy("Faulty", fault=fault), train=train)
    cli("check", config)
    Path("closed").unlink()
    result = cli("run", config, "--out", "out")
    assert result.exit_code == 1
    assert "at step 50 " in result.stderr
    run = distql.load("out")
    assert (run.summary["steps"], run.summary["status"]) == (40, "failed")
    assert np.isfinite(run.q_values(10)).all()
    assert Path("closed").exists()


def test_an_endless_policy_is_cut_off_and_the_result_says_so():
    config = write_config(env={"id": "CliffWalking-v1"}, train={"steps": 1}, eval={"episodes": 2})
    assert "2 episodes cut off at 1,000 steps" in cli("run", config).stdout


def test_evaluation_does_not_dwarf_a_python_environments_training():
    env = toy("Steady") | {"max_episode_steps": 50}
    scores = distql.train({"env": env, "train": {"steps": 1000}}).summary["eval"]
    assert scores["episodes"] * scores["mean_length"] == 200


def test_help_is_light_and_a_plain_run_loads_no_more_than_it_needs():
    command = "from distql.cli import main\nmain({}, standalone_mode=False)"
    assert not {"ray", "numba", "numpy"} & {*loaded_modules(command.format(["--help"]))}
    run = command.format(["run", str(CONFIGS / "cliffwalking.yaml")])
    assert not {"ray", "matplotlib", "pandas", "pettingzoo"} & {*loaded_modules(run)}


def test_a_second_start_compiles_nothing():
    cli_process("run", CONFIGS / "cliffwalking.yaml")
    second = cli_process("run", CONFIGS / "cliffwalking.yaml")
    assert second.returncode == 0
    assert "ompiling" not in second.stderr
