"""A small task's policy and values, as text."""

import itertools
import math

import click
import numpy as np

from distql.cli.text import number, printable
from distql.envs.central import learners_view, own_actions
from distql.learning.planes import VISITS, Q
from distql.learning.policy import PREFERENCE
from distql.run import Actor

_WIDEST_GRID, _TALLEST_GRID = 40, 24
_MOST_STATES, _MOST_ACTIONS = 1000, 16


def print_arrows(run: Actor) -> None:
    """G is a goal, X a trap, # a wall, and · a cell that training never left."""
    grid = run.summary["grid"]
    if not grid or len(grid["rows"]) > _TALLEST_GRID or len(grid["rows"][0]) > _WIDEST_GRID:
        return
    if run.policy.new_encoder().has_memory():
        return
    cells = "".join(grid["rows"])
    found = run.policy.look_up(0, np.arange(len(cells))[:, None])
    marks = [
        cell
        if cell in "GX#"
        else grid["arrows"][row[PREFERENCE].argmax()]
        if row[VISITS].any()
        else "·"
        for cell, row in zip(cells, found, strict=True)
    ]
    width = len(grid["rows"][0])
    click.echo()
    for first in range(0, len(marks), width):
        click.echo("  " + " ".join(marks[first : first + width]))


def print_q_table(run: Actor) -> None:
    policy = run.policy
    interface = policy.interface
    observed, action_counts = learners_view(interface, policy.central)
    for learner, dimensions in enumerate(observed):
        sizes = [d.high - d.low + 1 if d.whole else math.inf for d in dimensions]
        too_large = math.prod(sizes) > _MOST_STATES or action_counts[learner] > _MOST_ACTIONS
        if too_large or policy.new_encoder().has_memory():
            continue
        states = list(itertools.product(*(range(int(d.low), int(d.high) + 1) for d in dimensions)))
        names = (
            own_actions(interface.action_counts) if policy.central else interface.actions[learner]
        )
        lines = [["state", *(_label(action) for action in names)]]
        for state, row in zip(states, policy.look_up(learner, np.array(states)), strict=True):
            tried = row[VISITS, : len(names)] > 0
            if tried.any():
                best = np.where(tried, row[PREFERENCE, : len(names)], -np.inf).argmax()
                values = [number(q) if seen else "" for q, seen in zip(row[Q], tried, strict=False)]
                values[best] = "*" + values[best]
                lines.append([_label(state), *values])
        whose = f" of {interface.agents[learner]}" * (len(observed) > 1)
        click.secho(printable(f"\nQ-table{whose} (* best tried, blank never tried)"), bold=True)
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            click.echo("  " + "  ".join(map(str.rjust, line, widths)))


def _label(values: object) -> str:
    return ",".join(f"{value:g}" for value in np.ravel(np.asarray(values)))
