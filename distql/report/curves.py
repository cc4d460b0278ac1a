"""Figures of how training went, step by step."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from distql.arrays import Floats
from distql.report import style
from distql.report.evidence import Evidence
from distql.report.style import COLOURS, INK, MUTED, ORANGE, Plot, plain

#: A curve whose lowest point is this many times as far from 0 as its highest gets a log scale.
_DEEP_DIVE = 30


def trace(axes: Axes, steps: Floats, values: Floats, **look: Any) -> None:
    """A line across any gaps, with dots where there are too few points to read it alone."""
    known = np.isfinite(values)
    marker = "o" if known.sum() <= 20 else None
    axes.plot(steps[known], values[known], marker=marker, ms=3, **style.line_style(0) | look)


def fit_returns(axes: Axes) -> str:
    """Huge early losses would flatten the rest. Returns the axis's label."""
    returns = np.concatenate([np.asarray(line.get_ydata(), float) for line in axes.lines])
    returns = returns[np.isfinite(returns)]
    if len(returns) and returns.min() < -_DEEP_DIVE * max(abs(returns.max()), 1):
        axes.set_yscale("symlog", linthresh=10 ** np.ceil(np.log10(max(abs(returns.max()), 1))))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        return "return (log scale)"
    return "return"


def draw_returns(axes: Axes, evidence: Evidence) -> None:
    curves, scores = evidence.curves, evidence.scores
    source = "in the data" if evidence.run.config.data else "while exploring"
    trace(axes, curves["steps"], curves["mean_return"], label=source)
    greedy = [(entry["steps"], entry["mean_return"]) for entry in evidence.summary["evaluations"]]
    if scores and evidence.score is not None:
        greedy.append((evidence.summary["steps"], evidence.score))
    if greedy:
        look: dict[str, Any] = {"ms": 3, "lw": 1.6} if len(greedy) > 1 else {"ms": 6, "lw": 0}
        axes.plot(
            *np.transpose(greedy), "o-", color=ORANGE, label="greedy policy", zorder=3, **look
        )
    levels = {"optimum": scores.get("optimum"), "random": scores.get("random_return")}
    if levels["optimum"] is None:
        levels["threshold"] = evidence.summary["threshold"]
    for name, level in levels.items():
        if level is not None:
            colour, dashes = (MUTED, ":") if name == "random" else (INK, "--")
            axes.axhline(level, color=colour, linestyle=dashes, linewidth=1, label=name)
    style.over_steps(axes, "Return", fit_returns(axes))
    style.legend(axes)


def _single(name: str, title: str, y: str, caption: str, steps: Floats, values: Floats) -> Plot:
    figure, axes = style.new_axes()
    trace(axes, steps, values)
    known = values[np.isfinite(values)]
    if len(known) and known.min() > 0 and known.max() > 300 * known.min():
        axes.set_yscale("log")
        y += " (log scale)"
    else:
        axes.set_ylim(0, 1.06 * known.max(initial=0) or 1)
        if y.startswith("share"):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        elif known.max(initial=0) > 5000:
            style.count_ticks(axes.yaxis)
    style.over_steps(axes, title, y)
    return Plot(name, caption, figure)


def learning(evidence: Evidence) -> Iterator[Plot]:
    curves = evidence.curves
    figure, axes = style.new_axes()
    draw_returns(axes, evidence)
    caption = "Exploring usually scores below the greedy policy."
    yield Plot("return", caption, figure)
    caption = "The mean length of the episodes that ended in each stretch of training."
    yield _single(
        "length", "Episode length", "steps", caption, curves["steps"], curves["mean_length"]
    )


def convergence(evidence: Evidence) -> Iterator[Plot]:
    curves, merges = evidence.curves, evidence.merges
    caption = "It falls to zero in a deterministic task, and to the noise in others."
    residual = curves["steps"], curves["residual"]
    yield _single("residual", "Bellman residual", "mean |TD error|", caption, *residual)
    caption = "Of the behaviour policy. At zero, nothing new is tried."
    yield _single(
        "entropy", "Exploration", "entropy (nats)", caption, curves["steps"], curves["entropy"]
    )
    if merges:
        caption = "A flat return is not convergence: the policy has settled when this is zero."
        changed = merges["steps"], merges["greedy_changes"] / np.maximum(merges["rows"], 1)
        title = "Greedy actions changed"
        yield _single("policy-changes", title, "share of a round's states", caption, *changed)
        caption = "The most that any one value moved between two merges."
        moved = merges["steps"], merges["largest_change"]
        yield _single("largest-change", "Largest change in Q", "|ΔQ|", caption, *moved)


def states_seen(evidence: Evidence) -> Iterator[Plot]:
    summary = evidence.summary
    if summary["table_rows"] > len(summary["agents"]) and summary["surveys"]:
        caption = "Rows of the table. While this climbs, the agent is meeting new states."
        seen = np.array([(s["steps"], s["table_rows"]) for s in summary["surveys"]], float)
        yield _single("states-seen", "States seen", "states", caption, *seen.T)


def workers(evidence: Evidence) -> Iterator[Plot]:
    merges, count = evidence.merges, evidence.summary["workers"]
    if count == 1 or not merges:
        return
    # Asynchronous pushes come in bursts, so rates are taken over several merges.
    ends = np.unique(np.searchsorted(merges["steps"], np.linspace(0, merges["steps"][-1], 21)[1:]))
    steps = merges["steps"][ends]
    taken, seconds, busy = (
        np.diff(merges[name][ends], prepend=0) for name in ("steps", "seconds", "busy_seconds")
    )
    seconds = np.where(seconds > 0, seconds, np.nan)
    caption = f"All {count:,} workers together, merges included."
    yield _single("throughput", "Throughput", "steps per second", caption, steps, taken / seconds)
    caption = "Time not spent stepping. Longer rounds lower it, unless workers share a core."
    waiting = np.clip(1 - busy / (count * seconds), 0, 1)
    yield _single("waiting", "Waiting", "share of the workers' time", caption, steps, waiting)
    if evidence.run.config.train.mode == "sync":
        caption = "How far the workers' values lay from the merged one, where several moved it."
        gaps = merges["steps"], merges["disagreement"]
        yield _single(
            "disagreement", "Disagreement at merges", "mean |worker's Q − Q|", caption, *gaps
        )


def team(evidence: Evidence) -> Iterator[Plot]:
    curves = evidence.curves
    if joint := _family(curves, "joint/"):
        yield _joint_actions(curves["steps"], joint)
    own = _family(curves, "return/")
    if len({returns.tobytes() for returns in own.values()}) > 1:
        figure, axes = style.new_axes()
        for number, (agent, returns) in enumerate(list(own.items())[: style.MOST_LINES]):
            trace(
                axes, curves["steps"], returns, label=plain(agent, 16), **style.line_style(number)
            )
        style.over_steps(axes, "Each agent's return", "return")
        style.legend(axes)
        some = f" These are the first {style.MOST_LINES} of {len(own)}." * (
            len(own) > style.MOST_LINES
        )
        yield Plot(
            "agent-returns", f"From each agent's own rewards, while exploring.{some}", figure
        )


def _family(curves: dict[str, Floats], prefix: str) -> dict[str, Floats]:
    return {k.removeprefix(prefix): v for k, v in curves.items() if k.startswith(prefix)}


def _joint_actions(steps: Floats, shares: dict[str, Floats]) -> Plot:
    ranked = sorted(shares, key=lambda actions: -np.nansum(shares[actions]))
    shown = [f"({actions.replace(',', ', ')})" for actions in ranked[:6]]
    layers = [np.nan_to_num(shares[actions]) for actions in ranked]
    colours = list(COLOURS[: len(shown)])
    if len(ranked) > len(shown):
        layers[len(shown) :] = [np.sum(layers[len(shown) :], axis=0)]
        shown, colours = [*shown, "others"], [*colours, "#cbd2d9"]
    figure, axes = style.new_axes()
    axes.stackplot(steps, layers, labels=shown, colors=colours, edgecolor="white", linewidth=0.4)
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    style.over_steps(axes, "Joint actions", "share of steps")
    style.legend(axes, beside=True)
    caption = "One action for each agent, numbered from 0. The most frequent is at the bottom."
    return Plot("joint-actions", caption, figure)
