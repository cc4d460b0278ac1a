"""Options that several commands share."""

import click

overrides = click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a setting, as in train.steps=1e6. May be repeated.",
)
address = click.option("--address", help="Join this Ray cluster. Default: $RAY_ADDRESS, if set.")
no_ray = click.option("--no-ray", is_flag=True, help="Keep every worker in this process.")
