"""What the commands print about a study."""

import shlex
from collections import Counter

import click
from rich.cells import cell_len

from distql.cli.results import score_fields
from distql.cli.tables import print_arrows, print_q_table
from distql.cli.text import Fields, print_fields, printable
from distql.formatting import counted
from distql.study.loaded import Study, StudyRun
from distql.study.tables import text_table

_MOST_LINES = 100
_MOST_ERRORS = 3


def print_study(study: Study) -> None:
    summary = study.summary
    click.secho(f"Study of {study_size(len(study.table), summary['trials'])}", bold=True)
    _print_table(text_table(summary), len(summary["axes"]))
    fields = [*_failures(study), ("files", str(study.folder))]
    if any(row["optimal"] is not None for row in study.table):
        fields.insert(
            0, ("optimal", "under each variant's `learner.gamma`; scores are undiscounted")
        )
    if summary["status"] != "finished":
        done = f"{summary['finished']:,} of {counted(summary['runs'], 'run')} done"
        fields.append(("status", f"{summary['status']}, {done}; `distql resume` continues it"))
    click.echo()
    print_fields(fields)


def print_study_run(run: StudyRun) -> None:
    click.secho(printable(f"Run {run.number}: {run.variant}, seed {run.config.seed}"), bold=True)
    fields = list(score_fields(run.summary["eval"], run.summary))
    if (optimal := run.summary.get("optimal")) is not None:
        fields.append(("optimal", "yes" if optimal else f"no: {run.summary['first_mistake']}"))
    print_fields(fields)
    print_arrows(run)
    print_q_table(run)


def study_size(variants: int, trials: int) -> str:
    runs = counted(variants * trials, "run")
    return f"{runs}: {counted(variants, 'variant')} × {counted(trials, 'trial')}"


def _print_table(table: list[list[str]], labels: int) -> None:
    lines = [[" ".join(printable(c).split()) for c in line] for line in table[: _MOST_LINES + 1]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    is_text = [n < labels or head == "others settled on" for n, head in enumerate(lines[0])]
    for number, line in enumerate(lines):
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = (c + g if left else g + c for c, g, left in zip(line, gaps, is_text, strict=True))
        click.secho(f"  {'  '.join(cells)}".rstrip(), bold=number == 0 or None)
    if more := len(table) - len(lines):
        click.echo(f"  and {more:,} more in table.csv")


def _failures(study: Study) -> Fields:
    """The commonest causes, each with its first run."""
    if not study.summary["failed"]:
        return []
    failed = study.results.filter(study.results["error"].is_valid())
    causes = [error.splitlines()[-1] for error in failed["error"].to_pylist()]
    fields = []
    for cause, count in Counter(causes).most_common(_MOST_ERRORS):
        others = f" and {count - 1:,} more" * (count > 1)
        fields.append(("failed", f"run {failed['run'][causes.index(cause)]}{others}: {cause}"))
    folder, first = shlex.quote(str(study.folder)), failed["run"][0]
    advice = f"`distql rerun {folder} {first}` shows one in full; `distql resume` tries all again"
    return [*fields, ("", advice)]
