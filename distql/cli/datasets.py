"""The commands that make and convert datasets."""

import click

COMMANDS: list[click.Command] = []
