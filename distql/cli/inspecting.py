"""The commands that look at a trained run."""

import json

import click


@click.command("eval")
@click.argument("folder", metavar="DIR")
@click.option("--episodes", type=click.IntRange(min=1), help="Default: as in the run's config.")
@click.option("--seed", type=click.IntRange(min=0), help="Default: the run's own.")
@click.option("--best", is_flag=True, help="Score the best evaluated policy, not the last.")
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def evaluate(
    folder: str, episodes: int | None, seed: int | None, best: bool, as_json: bool
) -> None:
    """Score the saved policy in the real environment."""
    from distql import api
    from distql.cli.results import score_fields
    from distql.cli.text import print_fields

    run = api.load(folder)
    scores = (run.best() if best else run).evaluate(episodes, seed)
    if as_json:
        click.echo(json.dumps(scores, indent=2))
    else:
        print_fields(score_fields(scores, run.summary))


@click.command()
@click.argument("folder", metavar="DIR")
def show(folder: str) -> None:
    """Print the result again; for a small task, also the Q-table and the policy."""
    from distql import api
    from distql.cli.results import print_result

    print_result(api.load(folder), with_table=True)


COMMANDS = [evaluate, show]
