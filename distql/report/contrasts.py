"""Figures that set variants side by side: curves, scores, a two-way heat map and cross-play."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from distql.arrays import Floats
from distql.formatting import number
from distql.report import style
from distql.report.comparison import Comparison, Variant
from distql.report.curves import fit_returns
from distql.report.style import INK, Plot, plain

_MOST_SCORES, _MOST_MATRICES, _MOST_PANELS = 24, 4, 6
_MOST_TICKS, _MOST_NUMBERS = 20, 10
_WORKERS = "train.workers"


def plots(comparison: Comparison) -> Iterator[Plot]:
    scored = [variant for variant in comparison.variants if variant["mean"] is not None]
    yield from _steps_against_workers(comparison)
    yield from _curves(comparison)
    if comparison.is_study and len(comparison.axes) == 2 and scored:
        yield from _heat_maps(comparison.axes, scored)
    elif len(scored) > 1:
        yield _scores(scored)
    yield from _cross_play([variant for variant in scored if variant.get("cross_play_matrix")])


def _short(variant: Variant, most: int = 60) -> str:
    return plain(re.sub(r"\b(learner|train|env\.kwargs)\.(?=[\w.]+=)", "", variant["name"]), most)


def _best(variants: list[Variant], most: int) -> tuple[list[Variant], str]:
    """In their own order, with a sentence for the caption if some are left out."""
    ranked = sorted(variants, key=lambda v: np.inf if v["mean"] is None else -v["mean"])
    kept = {variant["name"] for variant in ranked[:most]}
    note = f" These are the best {most} of {len(variants):,}." * (len(variants) > most)
    return [variant for variant in variants if variant["name"] in kept], note


def _curves(comparison: Comparison) -> Iterator[Plot]:
    """Returns of different tasks, or over different units, do not share a panel."""
    panels: dict[tuple[str, str], list[Variant]] = {}
    for variant in comparison.variants:
        if variant["name"] in comparison.curves:
            panels.setdefault((variant["env"], variant["unit"]), []).append(variant)
    for place, ((env, unit), variants) in enumerate(list(panels.items())[:_MOST_PANELS]):
        shown, note = _best(variants, style.MOST_LINES)
        figure, axes = style.new_axes(style.WIDE)
        for line, variant in enumerate(shown):
            curve, look = comparison.curves[variant["name"]], style.line_style(line)
            known = np.isfinite(curve["mean_return"])
            x, mean, low, high = (
                curve[k][known] for k in ("position", "mean_return", "low", "high")
            )
            axes.plot(x, mean, label=_short(variant), **look)
            axes.fill_between(x, low, high, color=look["color"], alpha=0.18, linewidth=0)
        if len(optima := {variant["optimum"] for variant in shown}) == 1 and None not in optima:
            axes.axhline(optima.pop(), color=INK, linestyle="--", linewidth=1, label="optimum")
        title = "Return" + f" on {plain(env)}" * (len(panels) > 1)
        style.over_steps(axes, title, fit_returns(axes))
        if unit != "steps":
            axes.set_xlabel(unit)
        style.legend(axes, beside=True)
        caption = f"While exploring: the mean over seeds, with its 95% confidence band.{note}"
        if place + 1 == _MOST_PANELS < len(panels):
            caption += f" Only {_MOST_PANELS} of the {len(panels):,} tasks have their curves drawn."
        yield Plot("curves" + f"-{place}" * (len(panels) > 1), caption, figure)


def _steps_against_workers(comparison: Comparison) -> Iterator[Plot]:
    """For a study that sweeps the number of workers, and stops its runs early."""
    lines: dict[str, dict[int, float]] = {}
    for variant in comparison.variants:
        others = dict(variant["labels"])
        workers = str(others.pop(_WORKERS, ""))
        if workers.isdecimal() and variant["median_steps"]:
            line = lines.setdefault(", ".join(map(str, others.values())) or "measured", {})
            line[int(workers)] = variant["median_steps"] / int(workers)
    shown = [(name, own) for name, own in lines.items() if len(own) > 1][: style.MOST_LINES]
    if not shown:
        return
    figure, axes = style.new_axes(style.WIDE)
    for place, (name, own) in enumerate(shown):
        counts, steps = np.transpose(sorted(own.items()))
        axes.loglog(counts, steps, marker="o", ms=4, label=plain(name), **style.line_style(place))
    for place, (_, own) in enumerate(shown):
        ends = np.array([min(own), max(own)])
        ideal = own[min(own)] * min(own) / ends
        name = "" if place else "ideal: 1/workers"
        axes.plot(ends, ideal, ":", color=style.MUTED, linewidth=0.8, zorder=1, label=name)
    ticks = sorted({count for _, own in shown for count in own})
    axes.set_xticks(ticks[:: -(-len(ticks) // _MOST_TICKS)])
    axes.set_xticks([], minor=True)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    style.log_count_ticks(axes.yaxis)
    style.label(axes, "Steps to the target", "workers", "median steps per worker")
    style.legend(axes, beside=True)
    caption = "Both scales are logarithmic. A point is missing where most runs never got there."
    some = f" These are {len(shown)} of {len(lines):,} settings." * (len(lines) > len(shown))
    yield Plot("steps-against-workers", caption + some, figure)


def _scores(variants: list[Variant]) -> Plot:
    shown, note = _best(variants, _MOST_SCORES)
    figure, axes = style.new_axes((style.WIDE[0], 1.1 + 0.28 * len(shown)))
    mean, low, high = np.array(
        [[v[k] for v in shown] for k in ("mean", "mean_low", "mean_high")], float
    )
    places = range(len(shown))
    axes.hlines(places, low, high, color=style.BLUE, linewidth=2, alpha=0.5)
    axes.plot(mean, places, "o", color=style.BLUE)
    axes.set_yticks(places, list(map(_short, shown)))
    axes.set_ylim(len(shown) - 0.5, -0.5)
    style.label(axes, "Final score", "return of the greedy policy", "setting")
    return Plot("scores", f"The mean over seeds, with its 95% confidence interval.{note}", figure)


def _heat_maps(names: Sequence[str], variants: list[Variant]) -> Iterator[Plot]:
    places: list[dict[str, int]] = [{}, {}]
    cells = [
        tuple(
            p.setdefault(str(v["labels"].get(n)), len(p))
            for n, p in zip(names, places, strict=True)
        )
        for v in variants
    ]
    for key, name, title, what, caption in (
        ("mean", "heat-map", "Final score", "mean return", "The mean over seeds."),
        ("optimal", "heat-map-optimal", "Optimal runs", "share of seeds", "By the exact optimum."),
    ):
        matrix = np.full([len(own) for own in places], np.nan)
        matrix[tuple(np.transpose(cells))] = np.array([v.get(key) for v in variants], float)
        if np.isfinite(matrix).any():
            figure, axes = style.new_axes((style.HALF[0], 3.9))
            scale = Normalize(0, 1) if key == "optimal" else None
            _draw_matrix(axes, matrix, [list(own) for own in places], what, scale)
            style.label(axes, title, plain(names[1]), plain(names[0]), gridded=False)
            yield Plot(
                name, caption + " Pale cells have no result." * bool(np.isnan(matrix).any()), figure
            )


def _cross_play(variants: list[Variant]) -> Iterator[Plot]:
    """On one scale. Of many, those that lose the most to a change of partner."""
    ranked = sorted(variants, key=lambda variant: variant["cross_play"] - variant["mean"])
    matrices = [np.array(v["cross_play_matrix"], float) for v in ranked[:_MOST_MATRICES]]
    some = f" One of the {_MOST_MATRICES} settings that lose most by it." * (
        len(ranked) > _MOST_MATRICES
    )
    for place, (variant, matrix) in enumerate(zip(ranked, matrices, strict=False)):
        scale = Normalize(min(map(np.nanmin, matrices)), max(map(np.nanmax, matrices)))
        figure, axes = style.new_axes((style.HALF[0], 4.2))
        _draw_matrix(axes, matrix, [range(count) for count in matrix.shape], "return", scale)
        title = "Cross-play" + f"\n{_short(variant, 42)}" * (len(variants) > 1)
        style.label(axes, title, "trial of the other agents", "trial of the first agent", False)
        caption = (
            "Agents that trained together lie on the diagonal. "
            f"Off it, the mean is {number(variant['cross_play'])}.{some}"
        )
        yield Plot(f"cross-play-{place}", caption, figure)


def _draw_matrix(
    axes: Axes, matrix: Floats, labels: list[Sequence[Any]], what: str, scale: Normalize | None
) -> None:
    colours = style.colour_map(style.VALUE_MAP)
    image = axes.imshow(matrix, cmap=colours, norm=scale, aspect="auto", interpolation="nearest")
    style.colour_bar(axes, image, what)
    for axis, own in zip((axes.yaxis, axes.xaxis), labels, strict=True):
        shown = range(0, len(own), -(-len(own) // _MOST_TICKS))
        texts = [plain(own[place], 24) for place in shown]
        crowded = axis is axes.xaxis and len(texts) * max(map(len, texts)) > 40
        slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if crowded else {}
        axis.set_ticks(shown, texts, **slant)
    if max(matrix.shape) <= _MOST_NUMBERS:
        rows, columns = np.nonzero(np.isfinite(matrix))
        inks = style.readable_on(image, matrix[rows, columns])
        size = style.FONT_SIZE - 0.3 * matrix.shape[1]
        for row, column, ink in zip(rows.tolist(), columns.tolist(), inks, strict=True):
            text = number(float(f"{matrix[row, column]:.3g}"))
            axes.text(column, row, text, color=ink, fontsize=size, ha="center", va="center")
