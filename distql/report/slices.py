"""A learner's policy over what it observes: on a plane, on a line, or at a single point."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.ticker import MaxNLocator

from distql.arrays import Floats
from distql.encoders.cuts import names_of
from distql.errors import UsageError
from distql.learning.policy import Policy
from distql.report import style
from distql.report.evidence import Snapshots
from distql.report.grids import visit_scale
from distql.report.readings import Reading, Region, action_names, read
from distql.report.style import COLOURS, Plot, plain
from distql.run import Run

_SIDE, _LINE = 120, 1000  # points along a plane's side, and along a lone dimension
_MOST_LEARNERS, _MOST_BARS = 4, 40
_SIZE = style.HALF[0], 3.7


class Slice:
    """Cuts through the observation that a learner was most often in."""

    def __init__(self, policy: Policy, learner: int, along: Sequence[int] | None = None) -> None:
        self._policy, self._learner = policy, learner
        self._region = region = Region(policy, learner)
        self._observed, self._points, free = region.dimensions, region.points, list(region.spans)
        if along and (len(set(along)) != 2 or not set(along) <= set(free)):
            raise UsageError(f"a slice takes two of the dimensions {free}, not {list(along)}")
        self._anchor = region.origin
        self._find_anchor()
        self.along = list(along or sorted(sorted(free[:32], key=self._influence, reverse=True)[:2]))
        self._held = [n for n in free if n not in self.along]
        most = _SIDE if len(self.along) == 2 else _LINE
        self._ticks = [self._points(n, most) for n in self.along]

    def _vary(self, dimensions: Sequence[int], values: Sequence[Floats]) -> Floats:
        observations = np.tile(self._anchor, (values[0].size if len(values) else 1, 1))
        for dimension, column in zip(dimensions, values, strict=True):
            observations[:, dimension] = column.ravel()
        return observations

    def _find_anchor(self) -> None:
        """Keys cannot be turned back into observations, so search: at random, then by dimension."""
        self._move_to_busiest(self._region.sample())
        for dimension in 2 * list(self._region.spans)[:32]:
            self._move_to_busiest(self._vary([dimension], [self._points(dimension, _SIDE)]))

    def _move_to_busiest(self, candidates: Floats) -> None:
        observations = np.vstack([candidates, self._anchor])
        visits = np.nan_to_num(read(self._policy, self._learner, observations).visits)
        if visits.any():
            busiest = np.flatnonzero(visits == visits.max())
            self._anchor = observations[busiest[(len(busiest) - 1) // 2]]

    def _influence(self, dimension: int) -> tuple[bool, float]:
        """How much the actions' values change against each other along it. Flags come last."""
        line = self._vary([dimension], [self._points(dimension, _SIDE)])
        q = np.ma.masked_invalid(read(self._policy, self._learner, line).q)
        return len(line) > 2, float((q - q.mean(axis=1, keepdims=True)).std(axis=0).filled(0).sum())

    def _name(self, dimension: int) -> str:
        if any(isinstance(key, str) for key in self._observed[dimension].path):
            return names_of(self._observed)[dimension]
        return f"observation[{dimension}]" if len(self._observed) > 1 else "observation"

    @property
    def where(self) -> str:
        if not self._held:
            return ""
        held = [f"{self._name(n)} = {self._anchor[n]:.3g}" for n in self._held[:6]]
        return (
            f" At {', '.join(held)}{', …' * (len(self._held) > 6)}, as in the busiest state found."
        )

    def read(self, policy: Policy) -> Reading:
        return read(policy, self._learner, self._vary(self.along, np.meshgrid(*self._ticks)))

    def draw_values(self, axes: Axes, reading: Reading, scale: Normalize | None = None) -> None:
        if not self.along:
            self._draw_bars(axes, reading.q[0])
        else:
            self._draw(
                axes, "Values", "value", reading.value, style.colour_map(style.VALUE_MAP), scale
            )
        if scale and len(self.along) < 2:
            axes.update_datalim(np.array([(0, scale.vmin), (0, scale.vmax)]), updatex=False)
            axes.autoscale_view()

    def draw_actions(self, axes: Axes, reading: Reading) -> None:
        names = action_names(self._policy, self._learner)
        few = len(names) <= len(COLOURS)
        colours = (
            ListedColormap(COLOURS[: len(names)]) if few else style.colour_map(style.VALUE_MAP)
        )
        actions = np.where(np.isnan(reading.value), np.nan, reading.action)
        scale = Normalize(-0.5, len(names) - 0.5)
        colours = colours.with_extremes(bad=style.BLANK)
        axis = self._draw(axes, "Policy", "greedy action", actions, colours, scale)
        shown = range(0, len(names), -(-len(names) // 10))
        axis.set_ticks(shown, [names[action] for action in shown])

    def draw_visits(self, axes: Axes, reading: Reading) -> None:
        visits = np.where(reading.visits > 0, reading.visits, np.nan)
        if len(self.along) == 1:
            axes.set_yscale("log")
        colours = style.colour_map(style.VISIT_MAP)
        style.log_count_ticks(
            self._draw(axes, "Visits", "visits", visits, colours, visit_scale(visits))
        )

    def _draw(
        self,
        axes: Axes,
        title: str,
        what: str,
        values: Floats,
        colours: Any,
        scale: Normalize | None,
    ) -> Any:
        """Returns the axis along which the values are read off."""
        names = [plain(self._name(dimension)) for dimension in self.along]
        for dimension, axis in zip(self.along, (axes.xaxis, axes.yaxis), strict=False):
            whole = self._observed[dimension].whole
            axis.set_major_locator(MaxNLocator(7, integer=whole, steps=[1, 2, 5, 10]))
        if len(self.along) == 1:
            size = 4 if len(values) <= 100 else 2
            axes.plot(self._ticks[0], values, "o", color=style.BLUE, ms=size, mew=0)
            style.label(axes, self.titled(title), names[0], what)
            return axes.yaxis
        halves = [(ticks[1] - ticks[0]) / 2 for ticks in self._ticks]
        ends = [(t[0] - half, t[-1] + half) for t, half in zip(self._ticks, halves, strict=True)]
        image = axes.imshow(
            values.reshape(-1, len(self._ticks[0])),
            cmap=colours,
            norm=scale,
            extent=(*ends[0], *ends[1]),
            origin="lower",
            aspect="auto",
            interpolation="nearest",
        )
        style.label(axes, self.titled(title), names[0], names[1], gridded=False)
        return style.colour_bar(axes, image, what).ax.yaxis

    def _draw_bars(self, axes: Axes, q: Floats) -> None:
        """Of many actions, the best."""
        shown = np.sort(np.argsort(-q, kind="stable")[:_MOST_BARS])
        names = action_names(self._policy, self._learner)
        bars = axes.bar(range(len(shown)), np.nan_to_num(q[shown]), 0.6, color=style.BLUE)
        axes.set_xticks(
            range(len(shown)), [names[a] for a in shown], rotation=90 * (len(shown) > 12)
        )
        if len(shown) <= 12:
            labels = ["untried" if np.isnan(value) else f"{value:.3g}" for value in q[shown]]
            axes.bar_label(bars, labels, padding=2, fontsize=style.FONT_SIZE - 1, color=style.INK)
        axes.use_sticky_edges = False
        axes.margins(y=0.12)
        style.label(axes, self.titled("Values"), "joint " * self._policy.central + "action", "Q")

    def titled(self, title: str) -> str:
        if len(self._policy.initial_q) == 1:
            return title
        return f"{title} of {plain(self._policy.interface.agents[self._learner], 30)}"


def views(run: Run, along: Sequence[int] | None) -> Iterator[Plot]:
    """Of each table, up to a few. Among several, each shows its values and its policy only."""
    policy = run.policy
    tables = len(policy.initial_q)
    for learner in range(min(tables, _MOST_LEARNERS)):
        cut, suffix = Slice(policy, learner, along), f"-{learner}" * (tables > 1)
        if not cut.along and len(policy.rows.keys) > tables:  # many states, but on endless axes
            continue
        reading = cut.read(policy)
        drawings: list[tuple[str, str, Any]] = [("values", "Q of each action.", cut.draw_values)]
        if cut.along:
            has_gaps = len(cut.along) == 2 and bool(np.isnan(reading.value).any())
            notes = cut.where + " Pale areas were never visited." * has_gaps
            drawings = [
                ("values", f"Q of the greedy action.{notes}", cut.draw_values),
                ("policy", "The action that the policy takes there.", cut.draw_actions),
                ("visits", "Steps taken from each state.", cut.draw_visits),
            ][: 3 if tables == 1 else 2]
        for name, caption, draw in drawings:
            figure, axes = style.new_axes(_SIZE if len(cut.along) == 2 else style.HALF)
            draw(axes, reading)
            yield Plot(name + suffix, caption, figure)
        if not cut.along and len(kept := Snapshots(run)) > 1 and reading.q.size <= style.MOST_LINES:
            figure, axes = style.new_axes()
            history = np.transpose([cut.read(earlier).q[0] for earlier in kept])
            for action, name in enumerate(action_names(policy, learner)):
                axes.plot(kept.steps, history[action], label=name, **style.line_style(action))
            style.over_steps(axes, cut.titled("Values") + " over time", "Q")
            style.legend(axes, beside=True, title="action")
            yield Plot("action-values" + suffix, "Q of each action, at each snapshot.", figure)
