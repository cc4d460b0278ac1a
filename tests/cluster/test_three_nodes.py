import subprocess
import sys
from pathlib import Path

import pytest
from cluster_nodes import ADDRESS, HEAD, RAY, can_make_namespaces, three_nodes, wait_for
from support import COMMAND, CONFIGS, assert_same_tables, assert_whole, steps_saved, write_config

import distql

pytestmark = pytest.mark.skipif(not can_make_namespaces(), reason="needs root, unshare and ip")

MY_ENV = """
import os
from pathlib import Path

import gymnasium
from prizes import PRIZES

class Doors(gymnasium.Env):
    observation_space = gymnasium.spaces.Discrete(1)
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, guest_book):
        Path(guest_book, os.readlink("/proc/self/ns/net")).touch()

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, PRIZES[action], True, False, {}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Only the head can see it."""
    folder, guest_book = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("guests")
    (folder / "code").mkdir()
    (folder / "code/my_env.py").write_text(MY_ENV)
    (folder / "code/prizes.py").write_text("PRIZES = [1, 3]\n")
    env = {"id": "my_env.py:Doors", "kwargs": {"guest_book": str(guest_book)}}
    write_config(folder / "code/c.yaml", env=env, train={"steps": 3000, "workers": 3}, record=True)
    return folder, guest_book


@pytest.fixture(scope="module")
def nodes(project):
    with three_nodes(project[0]) as started:
        yield started


def test_a_users_code_goes_out_and_shards_come_back(nodes, project):
    folder, guest_book = project
    arguments = ["run", "code/c.yaml", "--address", ADDRESS, "--out", "out"]
    code, output = nodes[0].run(*COMMAND, *arguments, cwd=folder)
    assert code == 0, output
    assert len(list(guest_book.iterdir())) == 3
    run = distql.load(folder / "out")
    assert run.q_values(0).tolist() == pytest.approx([1, 3])
    assert_whole(run)


def test_a_submitted_job_keeps_its_results(nodes, project):
    submit = [RAY, "job", "submit", "--address=http://127.0.0.1:8265", "--working-dir=.", "--"]
    code, output = nodes[0].run(*submit, *COMMAND, "run", "c.yaml", cwd=project[0] / "code")
    assert code == 0, output
    [folder] = Path(nodes[0].environment["HOME"], "runs").iterdir()
    assert str(folder) in output
    assert_whole(distql.load(folder))


OLDER_RAY = "import ray; ray.__version__ = '2.0.0'; from distql.cli import main; main()"


@pytest.mark.parametrize(
    ("command", "env", "cause"),
    [
        (COMMAND, {"RAY_ADDRESS": f"{HEAD}:1"}, "nothing answers"),
        (COMMAND, {"RAY_ADDRESS": ADDRESS, "RAY_AUTH_TOKEN": "wrong"}, "token"),
        ([sys.executable, "-c", OLDER_RAY], {"RAY_ADDRESS": ADDRESS}, "Version mismatch"),
    ],
)
def test_a_cluster_that_cannot_be_joined(nodes, tmp_path, command, env, cause):
    code, output = nodes[0].run(*command, "run", CONFIGS / "taxi.yaml", env=env, cwd=tmp_path)
    assert code == 1
    assert cause in output.splitlines()[-1], output
    assert "Traceback" not in output
    assert not Path("runs").exists()


def test_a_run_survives_the_loss_of_a_node(nodes, project):
    train = {"steps": 60_000_000, "workers": 3, "checkpoint_every": 0.2}
    config = write_config(project[0] / "taxi.yaml", env={"id": "Taxi-v4"}, train=train)
    out = project[0] / "survivor"
    process = nodes[0].popen(
        *COMMAND, "run", config, "--out", out, env={"RAY_ADDRESS": ADDRESS}, stderr=subprocess.PIPE
    )
    wait_for(lambda: steps_saved(out) or process.poll() is not None)
    nodes[2].kill()
    errors = process.communicate(timeout=300)[1]
    assert process.returncode == 0, errors
    assert "was lost; going on from" in errors
    assert_same_tables(distql.load(out), distql.train(config, ray=False))
