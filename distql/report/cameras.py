"""Ways to picture an environment while it is played."""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import numpy as np
from PIL import Image, ImageDraw
from rich.console import Console
from rich.text import Text

from distql.envs.bridge import Bridge
from distql.envs.task import Task
from distql.report import gifs, style
from distql.report.grids import GridMap
from distql.report.readings import can_be_read, numbers_label
from distql.run import Actor

#: Cells of a large map that a text frame shows around the agent, down and across.
_WINDOW = 21, 39


class Camera:
    """Shows what each agent observes, which needs nothing of the environment."""

    render_mode: str | None = None
    milliseconds = 300  # a frame

    def text(self, bridge: Bridge) -> Text:
        interface = bridge.interface
        seen = zip(interface.agents, bridge.frame.obs, interface.dimensions, strict=True)
        lines = (f"{agent} sees {numbers_label(obs[: len(own)])}" for agent, obs, own in seen)
        return Text("\n".join(lines))

    def picture(self, bridge: Bridge) -> Image.Image:
        return gifs.of_text(self.text(bridge))


class OwnText(Camera):
    render_mode = "ansi"

    def text(self, bridge: Bridge) -> Text:
        rendered = bridge.env.render()
        return Text.from_ansi(getattr(rendered, "getvalue", lambda: rendered)().rstrip())


class OwnPicture(Camera):
    render_mode = "rgb_array"

    def picture(self, bridge: Bridge) -> Image.Image:
        rate = getattr(bridge.env, "metadata", {}).get("render_fps") or 10
        self.milliseconds = max(round(1000 / rate), 20)  # browsers slow a shorter frame down
        return gifs.of_array(bridge.env.render())


class OverGrid(Camera):
    """The agent on distql's own map of the policy."""

    milliseconds = 160

    def __init__(self, run: Actor) -> None:
        self._run, self._grid = run, GridMap(run.summary["grid"])
        self._backdrop: Image.Image | None = None

    def _cell(self, bridge: Bridge) -> tuple[int, int]:
        """A noisy maze's observation is not where the agent is."""
        state = getattr(getattr(bridge.env, "unwrapped", None), "state", None)
        cell = state if isinstance(state, int | np.integer) else bridge.frame.obs[0, 0]
        return divmod(int(cell), self._grid.width)

    def text(self, bridge: Bridge) -> Text:
        cell, cells = self._cell(bridge), self._grid.cells
        top, left = np.clip(
            np.subtract(cell, np.floor_divide(_WINDOW, 2)),
            0,
            np.subtract(cells.shape, _WINDOW).clip(0),
        )
        shown = cells[top : top + _WINDOW[0], left : left + _WINDOW[1]].copy()
        shown[cell[0] - top, cell[1] - left] = "@"
        return Text("\n".join(map(" ".join, shown)))

    def picture(self, bridge: Bridge) -> Image.Image:
        if self._backdrop is None:
            figure, self._axes = style.new_axes(self._grid.figure_size)
            if can_be_read(self._run.policy):
                self._grid.draw_values(self._axes, self._grid.read(self._run.policy))
            else:
                self._axes.set_facecolor(style.BLANK)
                self._grid.draw_landmarks(self._axes, "Map")
            self._backdrop = gifs.of_figure(figure)
        row, column = self._cell(bridge)
        (x, y), (beside, _) = self._axes.transData.transform([(column, row), (column + 1, row)])
        picture, radius = self._backdrop.copy(), max(0.33 * (beside - x), 5)
        ImageDraw.Draw(picture).circle((x, picture.height - y), radius, "#D55E00", "white", 2)
        return picture


def marked(text: Text) -> Text:
    """For a reader without colours: @ where a background colour marked a place."""
    console = Console()
    looks = (text.get_style_at_offset(console, place) for place in range(len(text)))
    return Text(
        "".join("@" if look.bgcolor else c for c, look in zip(text.plain, looks, strict=True))
    )


def choose_camera(run: Actor, task: Task, as_text: bool, tell: Callable[[str], None]) -> Camera:
    """The best one that works here."""
    if task.grid:
        return OverGrid(run)
    for name in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
        os.environ.setdefault(name, "dummy")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    with closing(task.bridge(task.make(), task.interface, 0)) as bridge:
        offered = getattr(bridge.env, "metadata", {}).get("render_modes") or ()
    for camera in [OwnText()] if as_text else [OwnPicture(), OwnText()]:
        if camera.render_mode not in offered:
            continue
        try:
            _try_out(camera, task)
            return camera
        except Exception as error:  # a renderer may need a library or a display
            cause = str(error).strip().splitlines()[-1:] or [type(error).__name__]
            advice = "pip install 'distql[render]'" if "pygame" in str(error) else cause[0]
            tell(f"The environment cannot render as {camera.render_mode}: {advice}")
    return Camera()


def _try_out(camera: Camera, task: Task) -> None:
    make: Any = task.make
    bridge = task.bridge(make(render_mode=camera.render_mode), task.interface, 0)
    try:
        bridge.reset(0)
        camera.picture(bridge)
    finally:
        with suppress(Exception):
            bridge.close()
