"""The commands that draw what a run learned."""

import click

COMMANDS: list[click.Command] = []
