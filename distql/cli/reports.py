"""The commands that draw what a run learned."""

import click

from distql.cli.text import printable

_MOST_STEPS = 3000  # every frame is held in memory

_dimensions = click.option(
    "--slice",
    "dimensions",
    type=(int, int),
    metavar="X Y",
    help="The observation's two dimensions to draw. Default: those that matter most.",
)


@click.command()
@click.argument("folders", metavar="DIR...", nargs=-1, required=True)
@click.option(
    "--out", metavar="FILE", help="Default: DIR/report.html; of several, comparison.html."
)
@click.option("--figures", metavar="DIR", help="Also save each figure in this folder.")
@click.option(
    "--format",
    "file_format",
    type=click.Choice(["png", "svg", "pdf"]),
    help="Of --figures. Default: png.",
)
@_dimensions
def report(
    folders: tuple[str, ...],
    out: str | None,
    figures: str | None,
    file_format: str | None,
    dimensions: tuple[int, int] | None,
) -> None:
    """Write an HTML page about a run, a study or several runs."""
    if file_format and not figures:
        raise click.UsageError("--format needs --figures DIR")
    from distql.report.gallery import Gallery
    from distql.report.page import write_page

    gallery = Gallery(folders, dimensions)
    click.echo(printable(write_page(gallery, out)))
    if figures:
        gallery.save_figures(figures, file_format or "png")


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--out", metavar="FILE", help="Default: DIR/replay.gif, or DIR/values.gif.")
@click.option("--text", is_flag=True, help="Print the frames instead.")
@click.option("--values", is_flag=True, help="Animate the values over training instead.")
@click.option(
    "--steps", type=click.IntRange(1, _MOST_STEPS), default=500, help="At most. Default: 500."
)
@click.option("--seed", type=click.IntRange(min=0), help="Default: the run's own.")
@click.option("--best", is_flag=True, help="Play the best evaluated policy, not the last.")
@_dimensions
def replay(
    folder: str,
    out: str | None,
    text: bool,
    values: bool,
    steps: int,
    seed: int | None,
    best: bool,
    dimensions: tuple[int, int] | None,
) -> None:
    """Write a GIF of the policy playing one episode."""
    if text and (values or out):
        raise click.UsageError("--text prints an episode, so it takes no --values or --out")
    from rich.console import Console

    from distql.cli.progress import announcing_compilation
    from distql.report.cameras import marked
    from distql.report.history import values_gif
    from distql.report.replay import Replay
    from distql.report.subjects import file_at, open_run

    click.get_current_context().with_resource(announcing_compilation())
    run = open_run(folder)
    target, name = file_at(out) if out else (run.folder, "values.gif" if values else "replay.gif")
    if values:
        target.write(name, values_gif(run, dimensions))
    else:
        episode = Replay(run.best() if best else run, steps, seed, _tell)
        if text:
            console = Console(soft_wrap=True)
            for frame in episode.as_text():
                frame.plain = printable(frame.plain)
                console.print(frame if console.color_system else marked(frame), end="\n\n")
            return
        target.write(name, episode.as_gif())
    click.echo(printable(target.show(name)))


def _tell(message: str) -> None:
    click.echo(printable(message), err=True)


COMMANDS = [report, replay]
