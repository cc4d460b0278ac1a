"""Every figure that applies to a run, a study or several runs, in the order of the page."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from distql.errors import UsageError
from distql.report import contrasts, curves, grids, slices, style, values
from distql.report.comparison import Comparison
from distql.report.evidence import Evidence
from distql.report.readings import can_be_read
from distql.report.style import Plot
from distql.report.subjects import open_run, open_subject
from distql.run import Run
from distql.storage.folder import Folder, Location
from distql.study.loaded import Study


class Section(NamedTuple):
    heading: str
    plots: list[Plot]


class Gallery:
    def __init__(self, subjects: Sequence[Any], dimensions: Sequence[int] | None = None) -> None:
        """`dimensions` are the two along which a slice runs."""
        opened = [open_subject(subject) for subject in subjects]
        if not opened:
            raise UsageError("name at least one run or study")
        self.about: Evidence | Comparison
        if len(opened) > 1:
            self.about = Comparison.of_runs([open_run(run) for run in opened])
        elif isinstance(opened[0], Study):
            self.about = Comparison.of_study(opened[0])
        else:
            self.about = Evidence(open_run(opened[0]))
        self.folder: Folder = opened[0].folder
        if isinstance(self.about, Evidence):
            parts = _of_run(self.about, dimensions)
        else:
            parts = {"Comparison": contrasts.plots(self.about)}
        sections = (Section(heading, list(plots)) for heading, plots in parts.items())
        self.sections = [section for section in sections if section.plots]

    @property
    def figures(self) -> dict[str, Figure]:
        return {plot.name: plot.figure for section in self.sections for plot in section.plots}

    def save_figures(self, location: Location, file_format: str) -> None:
        folder = Folder(location)
        for name, figure in self.figures.items():
            folder.write(f"{name}.{file_format}", style.encoded(figure, file_format))


def figures(*subjects: Any, dimensions: Sequence[int] | None = None) -> dict[str, Figure]:
    """Matplotlib figures by name, of a run, a study or several runs, loaded or as folders.

    `dimensions` are the two of the observation along which a slice of the policy runs.
    """
    return Gallery(subjects, dimensions).figures


def _of_run(evidence: Evidence, dimensions: Sequence[int] | None) -> dict[str, Iterable[Plot]]:
    if not evidence.summary["steps"]:
        return {}
    return {
        "Learning": curves.learning(evidence),
        "The team": curves.team(evidence),
        "Policy": _policy(evidence.run, dimensions),
        "The table": [*values.spread(evidence), *curves.states_seen(evidence)],
        "Convergence": curves.convergence(evidence),
        "Workers": curves.workers(evidence),
    }


def _policy(run: Run, dimensions: Sequence[int] | None) -> Iterator[Plot]:
    if can_be_read(run.policy):
        yield from grids.maps(run) if run.summary["grid"] else slices.views(run, dimensions)
