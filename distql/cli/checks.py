"""What `distql check` prints."""

import math
from typing import Any

import click

from distql import references
from distql.cli.study_results import study_size
from distql.cli.text import print_fields, printable
from distql.formatting import compact, counted, duration
from distql.study.plan import Plan
from distql.training.experiment import Experiment


def print_check(experiment: Experiment, rehearsal: dict[str, Any]) -> None:
    task, layout, train = experiment.trained_on, experiment.layout, experiment.config.train
    interface = task.interface
    click.secho(
        printable(f"{references.name_of(task.settings.id)}: the config is valid"), bold=True
    )
    fields = []
    spaces = zip(
        interface.agents, interface.observation_spaces, interface.action_spaces, strict=True
    )
    for agent, observed, actions in spaces:
        whose = f"{agent} " * (len(interface.agents) > 1)
        fields.append((f"{whose}observations", " ".join(str(observed).split())[:200]))
        fields.append((f"{whose}actions", f"{actions}{', masked' * interface.has_masks}"))
    row_bytes = layout.initial[0].nbytes
    if layout.dense:
        size = f"{layout.possible_rows:,} rows, {compact(layout.possible_rows * row_bytes)}B"
    else:
        possible = f"10^{math.log10(layout.possible_rows):.0f}"
        size = f"hashed: {row_bytes} bytes for each state seen, of {possible} possible"
    expected = rehearsal["expected_seconds"]
    takes = f"about {duration(expected)}" if expected else "unknown: no episode ended in the trial"
    print_fields(
        [
            *fields,
            ("table", size),
            ("path", "compiled" if task.compiled else f"Python, because {task.why_python}"),
            ("speed", f"{compact(rehearsal['steps_per_second'])} steps/s on one worker"),
            ("budget", f"{train.budget:,} {train.unit} on {counted(train.workers, 'worker')}"),
            (
                "duration",
                f"{takes}, start-up{' and planning' * train.planning} aside" if expected else takes,
            ),
        ]
    )


def print_study_check(plan: Plan, seconds: float | None) -> None:
    click.secho(f"The study is valid: {study_size(len(plan.cells), plan.trials)}", bold=True)
    labels = [cell.labels for cell in plan.cells]
    fields = [
        (axis, ", ".join(dict.fromkeys(str(own[axis]) for own in labels))[:200])
        for axis in labels[0]
    ]
    reasons = sorted({cell.why_python for cell in plan.cells} - {""})
    fields.append(("path", f"Python, because {reasons[0]}" if reasons else "compiled"))
    fields.append(("seeds", f"{plan.first_seed} to {plan.first_seed + plan.trials - 1}"))
    takes = seconds and f"about {duration(seconds)} of training, merges and evaluation aside"
    print_fields([*fields, ("duration", takes or "unknown: no episode ended in the trial")])
