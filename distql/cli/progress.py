"""Progress on stderr: a live bar on a terminal, and a few plain lines anywhere else."""

import sys
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import click

from distql.cli.text import printable
from distql.formatting import compact, number
from distql.training.launch import Launch
from distql.training.watcher import Watcher

_SECONDS_BETWEEN_LINES = 2.0


class PlainLines(Watcher):
    """At most one line for each tenth of the work."""

    def __init__(self) -> None:
        self._total, self._unit, self._tenth = 1, "", 0
        self._said_at, self._stages = time.monotonic(), {"evaluating"}

    def begin(self, total: int, unit: str) -> None:
        self._total, self._unit, self._tenth, self._said_at = total, unit, 0, time.monotonic()

    def progress(self, done: int, mean_return: float | None = None) -> None:
        tenth, now = 10 * done // self._total, time.monotonic()
        if tenth > self._tenth and now - self._said_at > _SECONDS_BETWEEN_LINES:
            self._tenth, self._said_at = tenth, now
            self.tell(f"{done / self._total:4.0%}  {self._describe(done, mean_return)}")

    def stage(self, doing: str) -> None:
        if doing not in self._stages:
            self._stages.add(doing)
            self.tell(f"{doing[0].upper()}{doing[1:]}...")

    def tell(self, text: str) -> None:
        click.echo(printable(text), err=True)

    def note(self, text: str) -> None:
        self.tell(f"Note: {text}")

    def _describe(self, done: int, mean_return: float | None) -> str:
        score = "" if mean_return is None else f", return {number(mean_return)}"
        return f"{compact(done)}/{compact(self._total)} {self._unit}{score}"


class LiveBar(PlainLines):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
        self.bar = progress.Progress(
            progress.SpinnerColumn(),
            progress.BarColumn(24),
            progress.TextColumn("{task.description}", markup=False),
            progress.TimeRemainingColumn(compact=True),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=5,
        )
        self._task = self.bar.add_task("preparing", total=None)
        self._stage = ""

    def begin(self, total: int, unit: str) -> None:
        super().begin(total, unit)
        self._stage = ""
        self.bar.update(self._task, total=total, description="starting")

    def progress(self, done: int, mean_return: float | None = None) -> None:
        text = (
            self._stage
            if done >= self._total and self._stage
            else self._describe(done, mean_return)
        )
        self.bar.update(self._task, completed=done, description=text)

    def stage(self, doing: str) -> None:
        self._stage = doing
        self.bar.update(self._task, description=doing, refresh=True)

    def tell(self, text: str) -> None:
        self.bar.console.out(printable(text), highlight=False)


@contextmanager
def watched_launch(
    out: str | None = None, address: str | None = None, no_ray: bool = False
) -> Iterator[Launch]:
    watcher = LiveBar() if sys.stderr.isatty() else PlainLines()
    with watcher.bar if isinstance(watcher, LiveBar) else nullcontext():
        yield Launch(out, address, not no_ray, watcher)


def announcing_compilation() -> AbstractContextManager[None]:
    """For a command that shows no progress."""
    return Launch(watcher=PlainLines()).announcing_compilation()
