"""An animation of how the values and their histogram changed, from a run's snapshots."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.colors import Normalize

from distql.arrays import Floats
from distql.errors import UsageError
from distql.report import gifs, style
from distql.report.evidence import Snapshots
from distql.report.grids import GridMap
from distql.report.readings import can_be_read, tried_values
from distql.report.slices import Slice
from distql.report.values import draw_histogram, histogram_edges
from distql.run import Run

_MILLISECONDS = 500


def values_gif(run: Run, dimensions: Sequence[int] | None = None) -> bytes:
    """Every frame has the same scales. In a game, the map is the first agent's."""
    if not (kept := Snapshots(run)) or not len(tried_values(run.policy)):
        raise UsageError(f"{run.folder} has no snapshots to animate; set `train.snapshots`")
    view: GridMap | Slice | None = None
    if can_be_read(run.policy):
        grid = run.summary["grid"]
        view = GridMap(grid) if grid else Slice(run.policy, 0, dimensions)
    edges = histogram_edges(*_ends(map(tried_values, kept)))
    scale = Normalize()
    if view:
        is_point = isinstance(view, Slice) and not view.along
        scale = Normalize(*_ends(r.q if is_point else r.value for r in map(view.read, kept)))
    figures = []
    for policy in kept:
        figures.append(figure := style.new_figure((9.0, 3.7) if view else style.HALF))
        axes = figure.subplots(1, 2 if view else 1, squeeze=False)[0]
        if view:
            view.draw_values(axes[0], view.read(policy), scale)
        draw_histogram(axes[-1], tried_values(policy), edges)
    tallest = max(figure.axes[-1].get_ylim()[1] for figure in figures)
    for figure in figures:
        figure.axes[-1].set_ylim(0, tallest)
    film = gifs.Film()
    for figure, steps in zip(figures, kept.steps, strict=True):
        film.add(gifs.of_figure(figure), f"after {steps:,} steps")
    return film.encoded(_MILLISECONDS)


def _ends(arrays: Iterable[Floats]) -> tuple[float, float]:
    known = (values[np.isfinite(values)] for values in arrays)
    ends = [(values.min(), values.max()) for values in known if len(values)] or [(0, 1)]
    return np.min(ends), np.max(ends)
