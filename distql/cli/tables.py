"""A small task's policy and values, as text."""

import itertools
import math

import click
import numpy as np

from distql.cli.text import printable
from distql.envs.central import learners_view
from distql.formatting import number
from distql.report.readings import action_names, can_be_read, numbers_label, read
from distql.run import Actor

_WIDEST_GRID, _TALLEST_GRID = 40, 24
_MOST_STATES, _MOST_ACTIONS = 1000, 16


def print_arrows(run: Actor) -> None:
    """G is a goal, X a trap, # a wall, and · a cell that training never left."""
    grid = run.summary["grid"]
    if not grid or len(grid["rows"]) > _TALLEST_GRID or len(grid["rows"][0]) > _WIDEST_GRID:
        return
    if not can_be_read(run.policy):
        return
    cells = np.array(list("".join(grid["rows"])))
    reading = read(run.policy, 0, np.arange(len(cells))[:, None])
    arrows = np.where(reading.visits > 0, np.array(list(grid["arrows"]))[reading.action], "·")
    marks = np.where(np.isin(cells, list("GX#")), cells, arrows)
    click.echo()
    for row in marks.reshape(len(grid["rows"]), -1):
        click.echo("  " + " ".join(row))


def print_q_table(run: Actor) -> None:
    """One for each table. The star marks the action that the policy takes, tried or not."""
    policy = run.policy
    if not can_be_read(policy):
        return
    observed, action_counts = learners_view(policy.interface, policy.central)
    tables = len(policy.initial_q)
    for learner, dimensions in enumerate(observed[:tables]):
        sizes = [d.high - d.low + 1 if d.whole else math.inf for d in dimensions]
        if math.prod(sizes) > _MOST_STATES or action_counts[learner] > _MOST_ACTIONS:
            continue
        states = list(itertools.product(*(range(int(d.low), int(d.high) + 1) for d in dimensions)))
        reading = read(policy, learner, np.array(states))
        grid = run.summary["grid"]
        lines = [["state", *(grid["arrows"] if grid else action_names(policy, learner))]]
        for state in np.flatnonzero(reading.visits > 0):
            values = ["" if math.isnan(q) else number(q) for q in reading.q[state]]
            values[reading.action[state]] = "*" + values[reading.action[state]]
            lines.append([numbers_label(states[state]), *values])
        whose = f" of {policy.interface.agents[learner]}" * (tables > 1)
        click.secho(printable(f"\nQ-table{whose} (* greedy, blank never tried)"), bold=True)
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            click.echo("  " + "  ".join(map(str.rjust, line, widths)))
