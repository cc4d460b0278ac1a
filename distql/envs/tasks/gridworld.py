"""Grid worlds drawn as text, and a maze in which the agent is unsure where it stands."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Annotated, Any, Self

import numpy as np
from gymnasium.spaces import Discrete
from pydantic import Field, field_validator, model_validator

from distql.arrays import Ints
from distql.compiled import Random
from distql.config.base import Count, Number, Settings, Share, Whole
from distql.config.validation import validate
from distql.envs.frame import Environment, Frame
from distql.envs.interface import Interface
from distql.envs.tabular import Model, Tabular
from distql.envs.task import Grid, Task
from distql.envs.tasks.adapter import CompiledEnv

_LONGEST_SIDE = 1000
_SHORTEST_TIME_LIMIT = 100
_Side = Annotated[Count, Field(le=_LONGEST_SIDE)]


class GridSettings(Settings):
    map: list[str] = Field(default=["S...", ".X.X", "...X", "...G"])
    """Rows, or one text: S start, G goal, X trap, # wall, . floor."""
    size: tuple[_Side, _Side] | None = None
    """Rows and columns of a random map, in place of `map`."""
    map_seed: Whole = 0
    """Which random map."""
    walls: Share = 0.2
    """The share of a random map's cells that are walls."""
    traps: Share = 0.0
    """The share of a random map's cells that are traps."""
    slip: Share = 0.0
    """The chance of moving to one side instead of ahead."""
    step_reward: Number = -1.0
    """For a step that reaches neither a goal nor a trap."""
    goal_reward: Number = 10.0
    """For reaching a goal."""
    trap_reward: Number = -5.0
    """For falling into a trap."""

    @field_validator("map", mode="before")
    @classmethod
    def _text_as_rows(cls, given: Any) -> Any:
        return given.split() if isinstance(given, str) else given

    @field_validator("map")
    @classmethod
    def _check_map(cls, rows: list[str]) -> list[str]:
        marks = set("".join(rows))
        if strange := sorted(marks - set("SGX#.")):
            raise ValueError(f"{strange[0]!r} is none of S, G, X, # and .")
        if "S" not in marks:
            raise ValueError("expected a start, marked S")
        if len(set(map(len, rows))) > 1:
            raise ValueError("expected rows of one length")
        if max(len(rows), len(rows[0])) > _LONGEST_SIDE:
            raise ValueError(f"expected at most {_LONGEST_SIDE:,} rows and columns")
        return rows

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.size and "map" in self.model_fields_set:
            raise ValueError("give `map` or `size`, not both")
        if not self.size and (unused := self.model_fields_set & {"map_seed", "walls", "traps"}):
            raise ValueError(f"`{min(unused)}` goes with `size`")
        if self.size == (1, 1) or self.walls + self.traps > 1:
            raise ValueError("this leaves no room for a start and a goal")
        return self

    def rows(self) -> list[str]:
        """A random map keeps one staircase from corner to corner clear."""
        if not self.size:
            return self.map
        rng = np.random.default_rng(self.map_seed)
        draws = rng.random(self.size)
        cells = np.select([draws < self.walls, draws < self.walls + self.traps], ["#", "X"], ".")
        down = rng.permutation(np.arange(sum(self.size) - 2) < self.size[0] - 1)
        cells[np.cumsum(down), np.cumsum(~down)] = "."
        cells[0, 0], cells[-1, -1] = "S", "G"
        return ["".join(row) for row in cells.tolist()]


def marks_of(rows: list[str]) -> np.ndarray:
    """[cell]"""
    return np.array(list("".join(rows)))


def moves_of(rows: list[str]) -> Ints:
    """[cell, action]: where up, right, down and left lead. An edge or a wall blocks."""
    cells = np.arange(len(rows) * len(rows[0])).reshape(len(rows), -1)
    padded = np.pad(cells, 1, mode="edge")
    sides = padded[:-2, 1:-1], padded[1:-1, 2:], padded[2:, 1:-1], padded[1:-1, :-2]
    ahead = np.stack(sides, axis=-1).reshape(-1, 4)
    return np.where((marks_of(rows) == "#")[ahead], cells.reshape(-1, 1), ahead)


class GridWorld(CompiledEnv):
    """The observation is the cell's number, counted by rows."""

    Arguments: type[GridSettings] = GridSettings

    def __init__(self, render_mode: str | None = None, **kwargs: Any) -> None:
        self.settings: Any = validate(self.Arguments, kwargs, "env.kwargs")
        self.grid = Grid(self.settings.rows(), "↑→↓←")
        cells = len(self.grid.rows) * len(self.grid.rows[0])
        self.max_episode_steps = max(_SHORTEST_TIME_LIMIT, cells)
        super().__init__(Discrete(cells), Discrete(4), render_mode)

    @cached_property
    def model(self) -> Model:
        settings, marks = self.settings, marks_of(self.grid.rows)
        chances = np.array([1 - settings.slip, settings.slip / 2, settings.slip / 2])
        headings = (np.arange(4)[:, None] + np.array([0, 1, -1])[chances > 0]) % 4
        following = moves_of(self.grid.rows)[:, headings]  # [cell, action, outcome]
        over = np.isin(marks, ["G", "X", "#"])
        following[over] = np.flatnonzero(over)[:, None, None]
        prizes = [settings.goal_reward, settings.trap_reward]
        reward = np.select([marks == "G", marks == "X"], prizes, settings.step_reward)[following]
        reward[over] = 0.0
        return Model(
            action_counts=(4,),
            start=(marks == "S") / np.sum(marks == "S"),
            legal=np.ones((len(marks), 1, 4), np.bool_),
            first=np.arange(0, following.size + 1, headings.shape[1]),
            probability=np.tile(chances[chances > 0], 4 * len(marks)),
            next_state=following.ravel(),
            reward=reward.reshape(-1, 1),
            terminated=over[following].ravel(),
        )

    def builder(self, interface: Interface) -> Callable[[Frame], Environment]:
        return self.model.environment

    def compiled_task(self, task: Task) -> Task:
        return replace(super().compiled_task(task), model=self.model, grid=self.grid)

    @property
    def state(self) -> int:
        """The cell that the agent is really in."""
        return int(self.part.state[0])

    def picture(self) -> str:
        rows = list(self.grid.rows)
        row, column = divmod(self.state, len(rows[0]))
        rows[row] = f"{rows[row][:column]}@{rows[row][column + 1 :]}"
        return "\n".join(rows) + "\n"


class MazeSettings(GridSettings):
    map: list[str] = Field(default=["S..X...", "XX.X.X.", "...X.X.", ".XXX.X.", ".....XG"])
    noise: Share = 0.2
    """The chance that the cell reported is the one that a random move would lead to."""
    goal_reward: Number = 50.0
    trap_reward: Number = -20.0


class Blurred(Tabular):
    moves: Ints
    noise: float

    @classmethod
    def of(cls, model: Model, moves: Ints, noise: float, frame: Frame) -> "Blurred":
        return cls(*model.environment(frame), moves, noise)  # type: ignore[call-arg]

    def reset(self, rng: Random) -> bool:
        _exact_reset(self, rng)
        return self.blur(rng)

    def step(self, rng: Random) -> bool:
        _exact_step(self, rng)
        return self.blur(rng)

    def blur(self, rng: Random) -> bool:
        if rng.random() < self.noise:
            self.frame.obs[0, 0] = self.moves[self.state[0], rng.below(4)]
        return True


# Compiled code has no super().
_exact_reset, _exact_step = Tabular.reset, Tabular.step


class NoisyMaze(GridWorld):
    """One report cannot be trusted, but with the last few and the moves between, it can."""

    Arguments = MazeSettings

    def builder(self, interface: Interface) -> Callable[[Frame], Environment]:
        return partial(Blurred.of, self.model, moves_of(self.grid.rows), self.settings.noise)

    def compiled_task(self, task: Task) -> Task:
        """The model's states are hidden, so it gives no exact results."""
        return replace(super().compiled_task(task), model=None)
