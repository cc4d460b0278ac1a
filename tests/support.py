"""Helpers that tests share."""

import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from distql.cli import main
from distql.config.reading import Source
from distql.training.experiment import Experiment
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
