"""Maps of a task whose states are the cells of a grid."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize, to_rgba
from matplotlib.ticker import MaxNLocator

from distql.arrays import Floats
from distql.learning.policy import Policy
from distql.report import style
from distql.report.readings import Reading, read
from distql.report.style import INK, Plot
from distql.run import Actor

#: Cells along a side. A larger map is drawn in blocks, and has an arrow for each larger block.
_MOST_PIXELS, _MOST_ARROWS, _MOST_BLOCK_ARROWS = 250, 32, 16
_DIRECTIONS = {"←": (-1, 0), "→": (1, 0), "↑": (0, -1), "↓": (0, 1)}
_GROUND = {"#": "#3e4c59", "X": "#cbd2d9", "G": "#ffffff"}
_MARKS = {"X": ("x", "#52606d"), "G": ("*", "#D55E00")}
KEY = "★ is a goal, × a trap, and the ringed cell the start."


def block_means(values: Floats, most: int) -> tuple[Floats, int]:
    """Means over square blocks, of the values that are not NaN, and the side of a block."""
    side = -(-max(values.shape) // most)
    padded = np.pad(values, [(0, -n % side) for n in values.shape], constant_values=np.nan)
    blocks = padded.reshape(len(padded) // side, side, -1, side)
    with np.errstate(invalid="ignore"):
        return np.nansum(blocks, axis=(1, 3)) / np.isfinite(blocks).sum(axis=(1, 3)), side


class GridMap:
    def __init__(self, grid: dict[str, Any]) -> None:
        self.cells = np.array(grid["rows"]).view("U1").reshape(len(grid["rows"]), -1)
        self.height, self.width = self.cells.shape
        self._moves = np.array([_DIRECTIONS.get(arrow, (0, 0)) for arrow in grid["arrows"]], float)

    @property
    def figure_size(self) -> tuple[float, float]:
        return style.HALF[0], float(np.clip(3.7 * self.height / self.width + 0.8, 2.2, 4.5))

    def read(self, policy: Policy) -> Reading:
        """A noisy sensor may report a cell that no one can act in, so those are left blank."""
        reading = read(policy, 0, np.arange(self.cells.size)[:, None])
        reading.value[np.isin(self.cells.ravel(), list(_GROUND))] = np.nan
        return reading

    def draw_values(self, axes: Axes, reading: Reading, scale: Normalize | None = None) -> None:
        values = reading.value.reshape(self.cells.shape)
        image = self._paint(axes, values, style.VALUE_MAP, scale)
        style.colour_bar(axes, image, "value")
        moves = np.where(np.isnan(reading.value)[:, None], np.nan, self._moves[reading.action])
        most = _MOST_ARROWS if max(self.cells.shape) <= _MOST_ARROWS else _MOST_BLOCK_ARROWS
        (across, side), (down, _), (under, _) = (
            block_means(plane.reshape(self.cells.shape), most) for plane in (*moves.T, values)
        )
        rows, columns = np.nonzero(np.isfinite(across))
        if len(rows):
            axes.quiver(
                *((place + 0.5) * side - 0.5 for place in (columns, rows)),
                across[rows, columns],
                down[rows, columns],
                color=style.readable_on(image, under[rows, columns]),
                angles="xy",
                units="xy",
                scale_units="xy",
                scale=1 / (0.55 if side == 1 else 0.9 * side),
                width=(0.05 if max(across.shape) <= 16 else 0.08) * side,
                headwidth=4.5,
                headlength=4,
                headaxislength=3.6,
                pivot="middle",
            )
        self.draw_landmarks(axes, "Policy and values")

    def draw_visits(self, axes: Axes, reading: Reading) -> None:
        visits = np.where(np.isnan(reading.value), np.nan, reading.visits).reshape(self.cells.shape)
        image = self._paint(axes, visits, style.VISIT_MAP, visit_scale(visits))
        style.log_count_ticks(style.colour_bar(axes, image, "visits").ax.yaxis)
        self.draw_landmarks(axes, "Visits")

    def _paint(self, axes: Axes, values: Floats, colours: str, scale: Normalize | None) -> Any:
        means, side = block_means(values, _MOST_PIXELS)
        return self._show(axes, means, side, cmap=style.colour_map(colours), norm=scale)

    def _show(self, axes: Axes, pixels: np.ndarray, side: int, **look: Any) -> Any:
        extent = -0.5, pixels.shape[1] * side - 0.5, len(pixels) * side - 0.5, -0.5
        return axes.imshow(pixels, extent=extent, interpolation="nearest", **look)

    def draw_landmarks(self, axes: Axes, title: str) -> None:
        longest = max(self.cells.shape)
        for kind, colour in _GROUND.items():
            share, side = block_means((self.cells == kind).astype(float), _MOST_PIXELS)
            if share.any():
                pixels = np.tile(to_rgba(colour), (*share.shape, 1))
                pixels[..., 3] = share
                self._show(axes, pixels, side)
        cell = min(250 / longest, 60)  # in points, roughly
        for kind, (marker, colour) in _MARKS.items():
            rows, columns = np.nonzero(self.cells == kind)
            if longest <= _MOST_ARROWS or (kind == "G" and len(rows) <= 100):
                size = max(0.6 * cell, 9) if kind == "G" else 0.3 * cell
                axes.plot(columns, rows, marker, color=colour, ms=size, mew=1.2, clip_on=False)
        rows, columns = np.nonzero(self.cells == "S")
        if len(rows) <= 100:
            for colour, width in (("white", 2.6), (INK, 1.0)):
                size = max(0.78 * cell, 7)
                axes.plot(
                    columns, rows, "o", ms=size, mfc="none", mec=colour, mew=width, clip_on=False
                )
        if longest <= _MOST_ARROWS:
            lines: dict[str, Any] = {"color": "white", "linewidth": 0.8}
            axes.hlines(np.arange(self.height) - 0.5, -0.5, self.width - 0.5, **lines)
            axes.vlines(np.arange(self.width) - 0.5, -0.5, self.height - 0.5, **lines)
        axes.set(xlim=(-0.5, self.width - 0.5), ylim=(self.height - 0.5, -0.5), aspect="equal")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
        style.label(axes, title, "column", "row", gridded=False)


def visit_scale(visits: Floats) -> LogNorm:
    seen = visits[np.isfinite(visits)]
    low = seen.min() if len(seen) else 1
    return LogNorm(low, seen.max(initial=3 * low))


def maps(run: Actor) -> Iterator[Plot]:
    grid = GridMap(run.summary["grid"])
    reading = grid.read(run.policy)
    figure, axes = style.new_axes(grid.figure_size)
    grid.draw_values(axes, reading)
    whose = (
        "mean greedy move of a block" if max(grid.cells.shape) > _MOST_ARROWS else "greedy action"
    )
    yield Plot("policy", f"Each arrow is the {whose}. {KEY}", figure)
    figure, axes = style.new_axes(grid.figure_size)
    grid.draw_visits(axes, reading)
    yield Plot("visits", "Steps taken from each cell. Pale cells were never visited.", figure)
