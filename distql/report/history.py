"""An animation of how the values and their histogram changed, from a run's snapshots."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import Normalize

from distql.errors import UsageError
from distql.report import gifs, style
from distql.report.evidence import tried_values
from distql.report.grids import GridMap
from distql.report.readings import can_be_read
from distql.report.slices import Slice
from distql.report.values import draw_histogram, histogram_edges
from distql.run import Run

_MOST_FRAMES = 40
_MILLISECONDS = 500


def values_gif(run: Run, dimensions: Sequence[int] | None = None) -> bytes:
    """Every frame has the same scales. In a game, the map is the first agent's."""
    kept = [s for s in run.summary["surveys"] if s["snapshot"] and s["q_quantiles"]]
    if not kept:
        raise UsageError(f"{run.folder} has no snapshots to animate; set `train.snapshots`")
    kept = kept[::-1][:: -(-len(kept) // _MOST_FRAMES)][::-1]
    ends = [(v.min(), v.max()) for v in (tried_values(run.snapshot(s["snapshot"])) for s in kept)]
    edges = histogram_edges(np.min(ends), np.max(ends))
    scale, readable = Normalize(edges[0], edges[-1]), can_be_read(run.policy)
    grid = GridMap(run.summary["grid"]) if readable and run.summary["grid"] else None
    cut = Slice(run.policy, 0, dimensions) if readable and not grid else None
    figures = []
    for survey in kept:
        snapshot = run.snapshot(survey["snapshot"])
        figures.append(figure := style.new_figure((9.0, 3.7) if readable else style.HALF))
        axes = figure.subplots(1, 1 + readable, squeeze=False)[0]
        if grid:
            grid.draw_policy(axes[0], grid.read(snapshot), scale)
        elif cut:
            cut.draw_values(axes[0], cut.read(snapshot.policy), scale)
        draw_histogram(axes[-1], tried_values(snapshot), edges)
    tallest = max(figure.axes[-1].get_ylim()[1] for figure in figures)
    for figure in figures:
        figure.axes[-1].set_ylim(0, tallest)
    frames = (
        gifs.captioned(gifs.of_figure(figure), f"after {survey['steps']:,} steps")
        for figure, survey in zip(figures, kept, strict=True)
    )
    return gifs.encode(frames, _MILLISECONDS)
