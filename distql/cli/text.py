"""Labelled lines for the terminal."""

import re
from collections.abc import Sequence

import click

Fields = Sequence[tuple[str, str]]


def printable(text: str) -> str:
    """Names from a config must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def print_fields(fields: Fields) -> None:
    width = max((len(label) for label, _ in fields), default=0)
    for label, text in fields:
        click.echo(printable(f"  {label:<{width}}  {text}"))
