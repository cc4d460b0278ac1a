"""The commands that show what comes with distql."""

import click

from distql.config.shipped import shipped_configs, shipped_text


@click.command()
@click.argument("name")
def init(name: str) -> None:
    """Print a shipped config, to save and edit."""
    click.echo(shipped_text(name).encode(), nl=False)


@click.command("list")
def list_all() -> None:
    """List the shipped configs, the built-in environments and the algorithms."""
    from distql.cli.text import print_fields
    from distql.config.algorithms import BUILT_IN
    from distql.envs.opening import built_in

    environments = {name: task.description for name, task in built_in().items()}
    environments["any other"] = "a Gymnasium or PettingZoo id, or your own file.py:Class"
    sections = {
        "Configs, for `distql init`": {
            name: shipped_text(name).partition("\n")[0].lstrip("# ") for name in shipped_configs()
        },
        "\nEnvironments, for `env.id`": environments,
        "\nAlgorithms, for `learner.algorithm`": {
            name: algorithm.description for name, algorithm in BUILT_IN.items()
        },
    }
    for heading, entries in sections.items():
        click.secho(heading, bold=True)
        print_fields(list(entries.items()))


COMMANDS = [init, list_all]
