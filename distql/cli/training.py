"""The commands that train."""

import click

from distql.cli import options


@click.command()
@click.argument("config")
@options.overrides
@click.option("--out", metavar="DIR", help="A new folder or URI. Default: one under runs/.")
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

    if may_resume and out is None:
        raise click.UsageError("--resume needs --out")
    source = Source.of(config).with_assignments(assignments)
    source.validate()

    from distql import api
    from distql.cli.progress import progress_display
    from distql.cli.results import print_result
    from distql.training.launch import Launch

    with progress_display() as watcher:
        result = api.carry_out(source, Launch(out, address, not no_ray, watcher), may_resume)
    print_result(result)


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
    """Continue a run or a study. A larger train.steps extends a finished run."""
    from distql import api
    from distql.cli.progress import progress_display
    from distql.cli.results import print_result
    from distql.storage.run_folder import RunFolder
    from distql.training.launch import Launch

    saved = RunFolder(folder)
    source = saved.source().with_assignments(assignments)
    with progress_display() as watcher:
        result = api.carry_on(saved, source, Launch(None, address, not no_ray, watcher), checkpoint)
    print_result(result)


@click.command()
@click.argument("config")
@options.overrides
def check(config: str, assignments: tuple[str, ...]) -> None:
    """Validate CONFIG, try it briefly, and say what a run would be like."""
    from distql.cli.progress import progress_display
    from distql.cli.results import print_check
    from distql.config.reading import Source
    from distql.training import checking, runs
    from distql.training.launch import Launch

    source = Source.of(config).with_assignments(assignments)
    with progress_display() as watcher, Launch(watcher=watcher).announcing_compilation():
        experiment = runs.prepare(source)
        rehearsal = checking.rehearse(experiment)
    print_check(experiment, rehearsal)


COMMANDS = [run, check, resume]
