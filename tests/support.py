"""Helpers that tests share."""

import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow.ipc
from click.testing import CliRunner

from distql.cli import main
from distql.config.reading import Source
from distql.config.yaml_files import to_yaml
from distql.training.experiment import Experiment
from distql.training.ledger import Ledger
from distql.training.supervisor import train_in_memory

ROOT = Path(__file__).parent.parent
CONFIGS = ROOT / "configs"
COMMAND = [sys.executable, "-m", "distql"]


def experiment(env, values=None, **sections):
    """`env` is an id or the whole section. `values` sets dotted keys."""
    config = {"env": env if isinstance(env, dict) else {"id": env}} | sections
    return Experiment(Source.of(config).with_values(values or {}).validate())


def learn(env, values=None, **sections):
    """Train in this process, with no folder. The outcome has a summary, a policy and a curve."""
    return train_in_memory(experiment(env, values, **sections))


def cli(*args):
    """Run a command in this process. An exception that distql does not report is raised."""
    return CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)


def cli_process(*args, **options):
    """Run a command in a process of its own."""
    command = [*COMMAND, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def toy(name, **kwargs):
    """The `env` section for a class in toy_envs.py."""
    return {"id": f"{ROOT / 'tests' / 'toy_envs.py'}:{name}", "kwargs": kwargs}


def write_config(path="config.yaml", **sections):
    Path(path).write_text(to_yaml(sections))
    return path


def assert_same_tables(first, second):
    """Of two runs or outcomes, bit for bit."""
    for ours, theirs in zip(first.policy.rows, second.policy.rows, strict=True):
        np.testing.assert_array_equal(ours, theirs)


def stop_after_rounds(monkeypatch, rounds):
    """Press Ctrl-C once, as this many merges have been made."""
    log_merge, remaining = Ledger.log_merge, iter(range(rounds - 1, -(10**9), -1))

    def counting(ledger, entry):
        log_merge(ledger, entry)
        if next(remaining) == 0:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Ledger, "log_merge", counting)


def steps_saved(folder):
    """In the newest checkpoint of a run that may be going on."""
    names = [path.stem for path in Path(folder).glob("checkpoint-*.npz")]
    return max((int(name.partition("-")[2]) for name in names), default=0)


def sorted_rows(run):
    return run.trajectories.to_table().sort_by([("eps_id", "ascending"), ("t", "ascending")])


def assert_whole(run):
    """Of a lone agent's recorded run: each step is one visit and one row, and episodes end once."""
    rows, steps = sorted_rows(run), run.summary["steps"]
    assert len(rows) == run.policy.rows.cells[:, 0].sum() == steps
    episode, t = rows["eps_id"].to_numpy(), rows["t"].to_numpy()
    is_last = np.r_[episode[1:] != episode[:-1], True][: len(rows)]
    ended = rows["terminateds"].to_numpy() | rows["truncateds"].to_numpy()
    np.testing.assert_array_equal(ended, is_last)
    np.testing.assert_array_equal(t[1:], np.where(is_last, 0, t + 1)[:-1])
    if run.folder.is_local:
        shards = Path(run.folder.root).glob("trajectories/*")
        assert sum(pyarrow.ipc.open_file(shard).read_all().num_rows for shard in shards) == steps
