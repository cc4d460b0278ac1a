"""How every figure looks. Each is styled directly, so Matplotlib's own settings stay untouched."""

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from distql.formatting import compact

#: The palette of Okabe and Ito, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#F0E442")
BLUE, ORANGE = COLOURS[:2]
INK, MUTED, RULE, BLANK = "#1f2933", "#616e7c", "#e4e7eb", "#f0f2f4"
VALUE_MAP, VISIT_MAP = "viridis", "plasma"
FONT_SIZE = 9.5
#: In inches: half the page, and all of it.
HALF, WIDE = (5.2, 3.2), (10.6, 3.8)

#: That a figure can tell apart by colour. Yellow is left out: it is too faint for a line.
MOST_LINES = len(COLOURS) - 1


class Plot(NamedTuple):
    """A figure, with what the page says about it."""

    name: str
    caption: str
    figure: Figure


def plain(text: object, most: int = 60) -> str:
    """A user's text as a label: on one line, short, and never read as mathematics."""
    line = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", str(text))
    return (
        line if len(line) <= most else f"{line[: most // 3]}…{line[most // 3 + 1 - most :]}"
    ).replace("$", r"\$")


def line_style(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number], "linewidth": 1.6}


def new_figure(size: tuple[float, float] = HALF) -> Figure:
    return Figure(size, layout="constrained", facecolor="white")


def new_axes(size: tuple[float, float] = HALF) -> tuple[Figure, Axes]:
    figure = new_figure(size)
    return figure, figure.add_subplot()


def label(axes: Axes, title: str, x: str, y: str, gridded: bool = True) -> None:
    axes.set_title(title, loc="left", fontsize=FONT_SIZE + 1.5, fontweight="bold", color=INK)
    axes.set_xlabel(x, fontsize=FONT_SIZE, color=MUTED)
    axes.set_ylabel(y, fontsize=FONT_SIZE, color=MUTED)
    axes.tick_params(which="both", labelsize=FONT_SIZE - 0.5, labelcolor=MUTED, length=0, pad=4)
    axes.spines[:].set_visible(False)
    if gridded:
        axes.spines["bottom"].set(visible=True, color=MUTED, linewidth=0.6)
        axes.grid(axis="y", color=RULE, linewidth=0.8)
        axes.set_axisbelow(True)


def count_ticks(axis: Any) -> None:
    axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: compact(value)))


def log_count_ticks(axis: Any) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5), numticks=8))
    axis.set_major_formatter(FuncFormatter(lambda value, _: compact(value)))
    axis.set_minor_locator(NullLocator())


def over_steps(axes: Axes, title: str, y: str) -> None:
    label(axes, title, "environment steps", y)
    count_ticks(axes.xaxis)
    axes.set_xlim(left=0)


def legend(axes: Axes, columns: int = 4, beside: bool = False, title: str | None = None) -> None:
    """Outside the axes, where it hides nothing. Labels are passed on so that `_name` shows too."""
    artists: list[Artist] = [*axes.lines, *axes.collections]
    named = [a for a in artists if not re.fullmatch(r"_child\d+|_nolegend_|", str(a.get_label()))]
    axes.figure.legend(
        named,
        [str(artist.get_label()) for artist in named],
        loc="outside right center" if beside else "outside lower left",
        ncols=1 if beside else columns,
        title=title,
        title_fontsize=FONT_SIZE - 0.5,
        fontsize=FONT_SIZE - 0.5,
        labelcolor=INK,
        frameon=False,
        columnspacing=1.2,
        handlelength=1.6,
        alignment="left",
    )


def colour_bar(axes: Axes, image: ScalarMappable, name: str) -> Any:
    bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.035, 1)))
    bar.set_label(name, fontsize=FONT_SIZE, color=MUTED)
    bar.ax.tick_params(which="both", labelsize=FONT_SIZE - 0.5, labelcolor=MUTED, length=0)
    bar.ax.spines[:].set_visible(False)
    return bar


def colour_map(name: str) -> Any:
    return matplotlib.colormaps[name].with_extremes(bad=BLANK)


def readable_on(image: ScalarMappable, values: Sequence[float] | np.ndarray) -> list[str]:
    """White or ink, whichever stands out on each value's colour."""
    brightness = image.to_rgba(np.ma.masked_invalid(values))[:, :3] @ (0.299, 0.587, 0.114)
    return [INK if bright > 0.5 else "white" for bright in brightness]


def encoded(figure: Figure, file_format: str, dpi: int = 200) -> bytes:
    """An SVG keeps its text as text, which any script's letters survive."""
    buffer = io.BytesIO()
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=file_format, dpi=dpi)
    return buffer.getvalue()
