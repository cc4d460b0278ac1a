"""The `distql` command. Its modules import anything heavy only when a command runs."""

import atexit
import gc
import signal
import sys
from typing import Any

import click

from distql.cli import catalogue, datasets, inspecting, reports, training
from distql.errors import DistqlError, Interrupted


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except DistqlError as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(error.exit_code)
        except KeyboardInterrupt as interrupt:
            stop = interrupt if isinstance(interrupt, Interrupted) else Interrupted(signal.SIGINT)
            click.echo(stop.advice(), err=True)
            sys.exit(stop.exit_code)

    def list_commands(self, context: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="distql")
def main() -> None:
    """Tabular reinforcement learning, from a laptop to a Ray cluster.

    \b
    To begin:
      distql init taxi > taxi.yaml
      distql run taxi.yaml
    """
    # Searching the libraries' objects for garbage, at import and at exit, would be a fifth of a
    # short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


for module in (training, inspecting, datasets, reports, catalogue):
    for command in module.COMMANDS:
        main.add_command(command)
