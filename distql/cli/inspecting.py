"""The commands that look at a trained run."""

import json
from typing import Any

import click

from distql.errors import UsageError

_run = click.option("--run", "number", type=click.IntRange(min=0), help="Which run of a study.")


@click.command("eval")
@click.argument("folder", metavar="DIR")
@click.option("--episodes", type=click.IntRange(min=1), help="Default: as in the run's config.")
@click.option("--seed", type=click.IntRange(min=0), help="Default: the run's own.")
@click.option("--best", is_flag=True, help="Score the best evaluated policy, not the last.")
@_run
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def evaluate(
    folder: str,
    episodes: int | None,
    seed: int | None,
    best: bool,
    number: int | None,
    as_json: bool,
) -> None:
    """Score the saved policy in the real environment."""
    from distql.cli.progress import announcing_compilation
    from distql.cli.results import score_fields
    from distql.cli.text import print_fields

    run = _load(folder, number, trust_code=True)  # it runs the folder's environment anyway
    if run.summary["kind"] == "dataset":
        raise UsageError(
            f"{folder} is a dataset, and has no policy to score; learn one with `data`"
        )
    if run.summary["kind"] == "study":
        last = run.summary["runs"] - 1
        raise UsageError(
            f"{folder} is a study; choose one of its runs with --run, from 0 to {last}"
        )
    if best and number is not None:
        raise UsageError("a study keeps only last policies; `distql rerun` also keeps the best")
    with announcing_compilation():
        scores = (run.best() if best else run).evaluate(episodes, seed)
    if as_json:
        click.echo(json.dumps(scores, indent=2))
    else:
        print_fields(score_fields(scores, run.summary))


@click.command()
@click.argument("folder", metavar="DIR")
@_run
def show(folder: str, number: int | None) -> None:
    """Print the result again; for a small task, also the Q-table and the policy."""
    print_loaded(_load(folder, number), with_table=True)


def print_loaded(loaded: Any, with_table: bool = False) -> None:
    from distql.cli.results import print_collection, print_result
    from distql.cli.study_results import print_study, print_study_run
    from distql.run import Collection
    from distql.study.loaded import Study, StudyRun

    if isinstance(loaded, Study):
        print_study(loaded)
    elif isinstance(loaded, StudyRun):
        print_study_run(loaded)
    elif isinstance(loaded, Collection):
        print_collection(loaded)
    else:
        print_result(loaded, with_table)


def _load(folder: str, number: int | None, trust_code: bool = False) -> Any:
    from distql import api

    loaded = api.load(folder, trust_code=trust_code)
    if number is None:
        return loaded
    if loaded.summary["kind"] != "study":
        raise UsageError(f"--run is for studies, and {folder} is not one")
    return loaded.run(number)


COMMANDS = [evaluate, show]
