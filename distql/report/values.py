"""Figures of the table as a whole: how its values and its visits are spread."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes

from distql.arrays import Floats
from distql.report import style
from distql.report.evidence import Evidence
from distql.report.readings import is_tiled
from distql.report.style import BLUE, Plot


def histogram_edges(low: float, high: float) -> Floats:
    margin = 0.5 * max(abs(high), 1) if high - low <= 1e-9 * max(abs(high), 1e-200) else 0
    return np.linspace(low - margin, high + margin, 41)


def draw_histogram(axes: Axes, values: Floats, edges: Floats) -> None:
    counts, _ = np.histogram(values, len(edges) - 1, (edges[0], edges[-1]))
    axes.stairs(counts, edges, fill=True, color=BLUE, linewidth=0)
    style.label(axes, "Histogram of Q", "Q", "state-action pairs tried")
    style.count_ticks(axes.yaxis)


def spread(evidence: Evidence) -> Iterator[Plot]:
    values, visits = evidence.tried_values, evidence.state_visits
    surveys = [survey for survey in evidence.summary["surveys"] if survey["q_quantiles"]]
    if len(surveys) > 1:
        yield _over_time(surveys, "Tile weights" if is_tiled(evidence.run.policy) else "Q")
    if len(values):
        figure, axes = style.new_axes()
        draw_histogram(axes, values, histogram_edges(values.min(), values.max()))
        source = "At random observations" if is_tiled(evidence.run.policy) else "The latest table"
        yield Plot("histogram", f"{source}. Actions never tried are left out.", figure)
    if len(visits) > len(evidence.summary["agents"]):
        yield _visits_by_rank(visits)


def _over_time(surveys: list[dict], what: str) -> Plot:
    steps = [survey["steps"] for survey in surveys]
    quantiles = np.array([survey["q_quantiles"] for survey in surveys]).T  # every 5%
    figure, axes = style.new_axes()
    axes.plot(steps, quantiles[10], label="median", **style.line_style(0))
    for low, name, colour in (
        (0, "all", "#e0eef6"),
        (1, "middle 90%", "#b3d5e8"),
        (5, "middle half", "#80b9d9"),
    ):
        axes.fill_between(
            steps, quantiles[low], quantiles[-1 - low], color=colour, lw=0, label=name
        )
    style.over_steps(axes, f"{what} over time", what)
    style.legend(axes)
    return Plot(
        "values-over-time", "Bands that still drift are values still being learned.", figure
    )


def _visits_by_rank(visits: Floats) -> Plot:
    ranks = np.unique(np.geomspace(1, len(visits), 300).round().astype(int))
    figure, axes = style.new_axes()
    axes.loglog(ranks, np.sort(visits)[-ranks], **style.line_style(0))
    style.label(axes, "Visits by state", "states, most visited first", "visits")
    style.log_count_ticks(axes.xaxis)
    style.log_count_ticks(axes.yaxis)
    once = np.mean(visits <= 1)
    return Plot("visits-by-state", f"{len(visits):,} states, {once:.0%} of them seen once.", figure)
