"""What the commands print on stdout."""

import math
from typing import Any

import click

from distql import references
from distql.cli.datasets import dataset_fields
from distql.cli.tables import print_arrows, print_q_table
from distql.cli.text import Fields, print_fields, printable
from distql.formatting import compact, counted, duration, number
from distql.run import Run
from distql.training.experiment import Experiment

_ENDINGS = {
    "max_time": "at `train.max_time`",
    "score": "on reaching the target score",
    "stable": "when the policy was stable",
}


def print_result(run: Run, with_table: bool = False) -> None:
    summary = run.summary
    click.secho(printable(f"{summary['env']}, {run.config.learner.describe()}"), bold=True)
    fields = [*score_fields(summary["eval"], summary), *_training_fields(summary)]
    if run.config.record:
        fields += dataset_fields(run.dataset.manifest)
    print_fields([*fields, ("files", str(run.folder))])
    print_arrows(run)
    if with_table:
        print_q_table(run)


def score_fields(scores: dict[str, Any], summary: dict[str, Any]) -> Fields:
    fields = []
    if episodes := scores.get("episodes"):
        error = number(float(f"{scores['std_return'] / math.sqrt(episodes):.2g}"))
        over = counted(episodes, "episode")
        fields.append(("score", f"{number(scores['mean_return'])} ± {error} over {over}"))
    for agent, own in scores.get("agent_returns", {}).items():
        fields.append((f"  {agent}", number(own)))
    for label, key in (
        ("exact", "exact_return"),
        ("optimum", "optimum"),
        ("random", "random_return"),
    ):
        if key in scores:
            fields.append((label, number(scores[key])))
    if scores.get("capped_episodes") and not summary["time_limit"]:
        episodes = counted(scores["capped_episodes"], "episode")
        cut = f"{episodes} cut off at {scores['horizon']:,} steps"
        fields.append(("capped", f"{cut}; `eval.max_episode_steps` sets the cap"))
    if scores.get("unseen_share"):
        share = f"{100 * scores['unseen_share']:.2g}%".replace("1e+02", "100")
        fields.append(("unseen", f"{share} of choices were in states that training never visited"))
    return fields


def _training_fields(summary: dict[str, Any]) -> Fields:
    work = f"{summary['steps']:,} steps, {counted(summary['episodes'], 'episode')}"
    path = "compiled" if summary["compiled"] else "Python environment"
    workers = counted(summary["workers"], "worker")
    how = f"{compact(summary['steps_per_second'])} steps/s ({path}, {workers})"
    fields = [("trained", f"{work} in {duration(summary['train_seconds'])}"), ("speed", how)]
    if best := summary["best"]:
        fields.append(("best", f"{number(best['mean_return'])} at step {best['steps']:,}"))
    if summary["stopped_by"] in _ENDINGS:
        fields.append(("stopped", _ENDINGS[summary["stopped_by"]]))
    if summary["restarts"]:
        fields.append(("recovered", f"{counted(summary['restarts'], 'time')} from a checkpoint"))
    if summary["planning_would_help"]:
        hint = "the environment's speed limits this run; `train.planning: true` needs fewer steps"
        fields.append(("hint", hint))
    if summary["status"] != "finished":
        fields.append(("status", f"{summary['status']}; `distql resume` continues it"))
    return fields


def print_check(experiment: Experiment, rehearsal: dict[str, Any]) -> None:
    task, layout, train = experiment.trained_on, experiment.layout, experiment.config.train
    interface = task.interface
    click.secho(
        printable(f"{references.name_of(task.settings.id)}: the config is valid"), bold=True
    )
    fields = []
    for number_, agent in enumerate(interface.agents):
        whose = f"{agent} " * (len(interface.agents) > 1)
        fields.append(
            (
                f"{whose}observations",
                " ".join(str(interface.observation_spaces[number_]).split())[:200],
            )
        )
        fields.append(
            (
                f"{whose}actions",
                f"{interface.action_spaces[number_]}{', masked' * interface.has_masks}",
            )
        )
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
            ("duration", f"{takes}, start-up aside" if expected else takes),
        ]
    )
