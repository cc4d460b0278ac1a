"""What the commands print on stdout."""

from typing import Any

import click

from distql.cli.tables import print_arrows, print_q_table
from distql.cli.text import Fields, print_fields, printable
from distql.formatting import compact, counted, duration, number, standard_error
from distql.run import Collection, Run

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
        error = standard_error(scores["std_return"], episodes)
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


def dataset_fields(manifest: dict[str, Any]) -> Fields:
    size = f"{counted(manifest['rows'], 'row')}, {counted(manifest['episodes'], 'episode')}"
    fields = [("recorded", f"{size}, {compact(manifest['bytes'])}B")]
    if returns := manifest["returns"]:
        mean, deviation, low, high = (number(returns[k]) for k in ("mean", "std", "min", "max"))
        fields.append(("returns", f"mean {mean}, deviation {deviation}, from {low} to {high}"))
    return fields


def print_collection(collection: Collection) -> None:
    policy, summary = collection.manifest["policy"], collection.summary
    actor = "a random policy"
    if policy["kind"] == "saved":
        actor = f"{policy['run'].rstrip('/')}/{policy['file']} at ε {policy['epsilon']:g}"
    click.secho(printable(f"{summary['env']}, collected from {actor}"), bold=True)
    status = [] if summary["status"] == "finished" else [("status", summary["status"])]
    print_fields([*dataset_fields(collection.manifest), *status, ("files", str(collection.folder))])
