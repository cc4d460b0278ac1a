"""The commands that train."""

from functools import partial
from typing import Any

import click

from distql.cli import options
from distql.errors import DistqlError, UsageError

_out = click.option("--out", metavar="DIR", help="A new folder or URI. Default: one under runs/.")


@click.command()
@click.argument("config")
@options.overrides
@_out
@options.address
@options.no_ray
@click.option("--resume", "may_resume", is_flag=True, help="Continue --out if it exists.")
def run(
    config: str,
    assignments: tuple[str, ...],
    out: str | None,
    address: str | None,
    no_ray: bool,
    may_resume: bool,
) -> None:
    """Train one run, or a study if CONFIG has `trials` or `sweep`."""
    from distql.config.reading import Source
    from distql.config.study import is_study

    if may_resume and out is None:
        raise click.UsageError("--resume needs --out")
    source = Source.of(config).with_assignments(assignments)
    if not is_study(source.data):
        source.validate()  # before the slow imports

    from distql import api
    from distql.cli.progress import watched_launch

    with watched_launch(out, address, no_ray) as launch:
        result = api.carry_out(source, launch, may_resume)
    _conclude(result)


@click.command()
@click.argument("folder", metavar="DIR")
@options.overrides
@click.option("--checkpoint", metavar="NAME", help="Go back to this older checkpoint.")
@options.address
@options.no_ray
def resume(
    folder: str,
    assignments: tuple[str, ...],
    checkpoint: str | None,
    address: str | None,
    no_ray: bool,
) -> None:
    """Continue a run or a study. A larger train.steps extends a run, and more trials a study."""
    from distql import api
    from distql.cli.progress import watched_launch
    from distql.storage.run_folder import RunFolder

    saved = RunFolder(folder)
    source = saved.source().with_assignments(assignments)
    with watched_launch(None, address, no_ray) as launch:
        result = api.carry_on(saved, source, launch, checkpoint)
    _conclude(result)


@click.command()
@click.argument("config")
@options.overrides
def check(config: str, assignments: tuple[str, ...]) -> None:
    """Validate CONFIG, try it briefly, and say what a run would be like."""
    from distql.cli.checks import print_check, print_study_check
    from distql.cli.progress import watched_launch
    from distql.config.reading import Source
    from distql.config.study import is_study
    from distql.study import plan
    from distql.training import checking, runs

    source = Source.of(config).with_assignments(assignments)
    with watched_launch() as launch, launch.announcing_compilation():
        if is_study(source.data):
            planned = plan.prepare(source, launch.watcher)
            show = partial(print_study_check, planned, plan.expected_seconds(planned))
        else:
            experiment = runs.prepare(source)
            show = partial(print_check, experiment, checking.rehearse(experiment))
    show()


@click.command()
@click.argument("folder", metavar="DIR")
@click.argument("number", metavar="RUN", type=click.IntRange(min=0))
@options.overrides
@_out
@options.address
@options.no_ray
def rerun(
    folder: str,
    number: int,
    assignments: tuple[str, ...],
    out: str | None,
    address: str | None,
    no_ray: bool,
) -> None:
    """Repeat one run of a study alone, into a folder of its own."""
    from distql import api
    from distql.cli.progress import watched_launch
    from distql.config.reading import Source
    from distql.study.loaded import Study

    if not isinstance(study := api.load(folder), Study):
        raise UsageError(f"{folder} is not a study; `distql run` on its config.yaml repeats it")
    source = Source.of(study.settings(number)).with_assignments(assignments)
    with watched_launch(out, address, no_ray) as launch:
        result = api.carry_out(source, launch, False)
    _conclude(result)


def _conclude(result: Any) -> None:
    from distql.cli.inspecting import print_loaded

    print_loaded(result)
    if failed := result.summary.get("failed"):
        raise DistqlError(f"{failed:,} of {result.summary['runs']:,} runs failed")


COMMANDS = [run, check, resume, rerun]
