"""Two predators and one prey on a torus, after Matignon, Laurent and Le Fort-Piat (2007).

A capture takes one predator on the prey and the other beside it. To pounce alone, or to run
into each other, costs dearly, so a learner whose partner still explores learns to keep away.
"""

from dataclasses import replace
from typing import Annotated

import numpy as np
from gymnasium.spaces import Discrete, MultiDiscrete
from pydantic import Field

from distql.arrays import Ints
from distql.compiled import Random
from distql.config.base import Count, Number, Settings, Share
from distql.config.env import EnvSettings
from distql.config.validation import validate
from distql.envs.frame import Environment, Frame
from distql.envs.games.own import agent_names, own_game
from distql.envs.interface import Interface
from distql.envs.task import Task

#: The change of row and of column for each action: up, down, left, right, stay.
_MOVES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1), (0, 0)])
_DIRECTIONS = 4
_TIME_LIMIT = 1000


class PursuitSettings(Settings):
    size: Annotated[Count, Field(ge=3, le=1000)] = 10
    """The side of the torus."""
    capture: Number = 10.0
    """The reward for a capture."""
    penalty: Number = -50.0
    """The reward for pouncing alone, and for a collision."""
    rest: Share = 0.2
    """The chance that the prey stays where it is."""
    slip: Share = 0.0
    """The chance that a predator takes a random action instead of its own."""

    def environment(self, frame: Frame) -> "Pursuit":
        offsets = np.zeros((2, 2), np.int64)
        return Pursuit(frame, offsets, _MOVES, **self.model_dump())


class Pursuit(Environment):
    offsets: Ints  # [predator, (row, column)] from the prey, from 0 to size - 1
    moves: Ints
    size: int
    capture: float
    penalty: float
    rest: float
    slip: float

    carried = ("offsets",)

    def reset(self, rng: Random) -> bool:
        self.scatter(rng)
        self.show()
        return True

    def step(self, rng: Random) -> bool:
        frame, offsets = self.frame, self.offsets
        for predator in range(2):
            action = frame.action[predator]
            if self.slip > 0 and rng.random() < self.slip:
                action = rng.below(len(self.moves))
            self.shift(predator, action, 1)
        first, second = self.distance(0), self.distance(1)
        collided = offsets[0, 0] == offsets[1, 0] and offsets[0, 1] == offsets[1, 1]
        reward = 0.0
        if collided or first == 0 or second == 0:
            reward = self.capture if first + second == 1 else self.penalty
            self.scatter(rng)
        elif rng.random() >= self.rest:
            self.flee(rng)
        frame.reward[0] = frame.reward[1] = reward
        self.show()
        return True

    def wrapped(self, offset: int) -> int:
        return self.size - 1 if offset < 0 else 0 if offset == self.size else offset

    def shift(self, predator: int, move: int, sign: int) -> None:
        for axis in range(2):
            moved = self.offsets[predator, axis] + sign * self.moves[move, axis]
            self.offsets[predator, axis] = self.wrapped(moved)

    def distance(self, predator: int) -> int:
        row, column = self.offsets[predator, 0], self.offsets[predator, 1]
        return min(row, self.size - row) + min(column, self.size - column)

    def is_blocked(self, move: int) -> bool:
        row, column = self.wrapped(self.moves[move, 0]), self.wrapped(self.moves[move, 1])
        blocked = False
        for predator in range(2):
            blocked |= self.offsets[predator, 0] == row and self.offsets[predator, 1] == column
        return blocked

    def flee(self, rng: Random) -> None:
        """The prey steps to a free cell, which moves both offsets the other way."""
        move = rng.below(_DIRECTIONS)
        while self.is_blocked(move):
            move = rng.below(_DIRECTIONS)
        for predator in range(2):
            self.shift(predator, move, -1)

    def scatter(self, rng: Random) -> None:
        """Three different cells, of which the prey's is number 0."""
        cells = self.size * self.size
        first, second = 1 + rng.below(cells - 1), 1 + rng.below(cells - 2)
        second += second >= first
        self.offsets[0, 0], self.offsets[0, 1] = divmod(first, self.size)
        self.offsets[1, 0], self.offsets[1, 1] = divmod(second, self.size)

    def show(self) -> None:
        """Each sees its own offset first, so that both can share a table."""
        for predator in range(2):
            for axis in range(2):
                self.frame.obs[predator, axis] = self.offsets[predator, axis]
                self.frame.obs[predator, 2 + axis] = self.offsets[1 - predator, axis]


def _draw(game: Pursuit) -> str:
    """The prey stays in the middle."""
    middle = game.size // 2
    cells = np.full((game.size, game.size), ".")
    cells[middle, middle] = "*"
    for predator, offset in enumerate(game.offsets):
        cells[tuple((offset + middle) % game.size)] = str(predator)
    return "\n".join(map(" ".join, cells))


def open_game(settings: EnvSettings, seed: int) -> Task:
    pursuit = validate(PursuitSettings, settings.kwargs, "env.kwargs")
    seen, moves = MultiDiscrete([pursuit.size] * 4), Discrete(len(_MOVES))
    task = own_game(
        settings.model_copy(update={"kwargs": pursuit.model_dump()}),
        Interface(agent_names(2), (seen, seen), (moves, moves)),
        pursuit.environment,
        _draw,
        time_limit=_TIME_LIMIT,
        rewards_are_equal=True,
    )
    return replace(task, defaults={"learner": {"gamma": 0.9}})
